#pragma once

#include <vector>

#include "lib/facts/vocabulary.h"
#include "lib/parse/refusal/error_line.h"
#include "lib/text/literal_search.h"

namespace sbdiag {

// Finds the lines worth parsing. Its literals come from the parsers and from the rules.
class Lexicon {
 public:
  // The caller keeps `vocabulary` alive.
  explicit Lexicon(const Vocabulary& vocabulary);

  const Vocabulary& vocabulary() const { return vocabulary_; }
  // False means that no parser and no rule would make a fact of this log message.
  bool Mentions(string_view text) const { return search_.Contains(text); }
  // A position on the first line that may be a failure or a denial, or kNowhere. A tool's name makes neither.
  size_t FirstTrouble(string_view text) const { return trouble_search_.Locate(text); }
  // Like Mentions, for what a command printed. Where it surely passed, a tool's name or a weak symptom tells nothing.
  bool MayTellOfRefusal(string_view output, bool may_have_failed) const {
    return (may_have_failed ? search_ : firm_search_).Contains(output);
  }

  struct Signs {
    Spans spans;
    std::vector<SymptomMatch> symptoms;  // in the rules' order
    std::vector<const Tool*> tools;
  };
  // A literal counts only outside the paths of the line, which the caller keeps alive.
  Signs FindSigns(string_view line, bool by_daemon = false) const;

 private:
  enum class Weight { kTool, kWeak, kFirm };

  void Add(string_view literal, int id, Weight weight);

  const Vocabulary& vocabulary_;
  LiteralSearch search_;
  LiteralSearch trouble_search_;
  LiteralSearch firm_search_;
};

}  // namespace sbdiag
