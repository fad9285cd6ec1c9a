// A report of sbdiag's, pasted back. Its reasons and advice would read as evidence.

#include "absl/algorithm/container.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "lib/parse/framing/paste.h"
#include "lib/parse/lines/formats.h"
#include "lib/text/pattern.h"

namespace sbdiag {
namespace {

class OwnReportReader : public LineReader {
 public:
  explicit OwnReportReader(TextState& state) : state_(state) {}

  bool Read(const Message& message) override {
    if (state_.mode != TextMode::kTerminal) return false;
    string_view line = message.text;
    // Only Markdown quotes whole prompts.
    if (within_ && !markdown_ && !absl::StartsWith(line, "> ") && ParsePrompt(line)) within_ = false;
    if (!within_) {
      markdown_ = absl::ConsumePrefix(&line, "# ");
      if (!IsHeadline(line)) return false;
      AddOnce(state_.evidence().notes, absl::StrCat(state_.context.source,
                                                    " holds a report of sbdiag's, which was passed over. Give the "
                                                    "bundle or the text that it was made from."));
    }
    static const Pattern kLastLine("Fingerprint `?sbd-|(?:^|ore: )--verbose$");
    within_ = !kLastLine.Matches(line);
    return true;
  }

 private:
  bool IsHeadline(string_view line) const {
    static const Pattern kOther("^Undetermined(?:$|: .* failed(?:$|:))");
    static const Pattern kGraded(
        R"(^(?:\d+\. )?(.+?) (?:may have blocked|blocked|would block) .*?(:.*|\((?:possible|likely|confirmed)\))$)");
    if (!absl::StrContains(line, " block") && !absl::StartsWith(line, "Undetermined")) return false;
    if (kOther.Matches(line)) return true;
    const Match graded = kGraded.Find(line);
    const Vocabulary& vocabulary = state_.builder.lexicon().vocabulary();
    const auto of_tool = [&](const Tool& tool) {
      return !tool.label.empty() && (graded[1] == tool.sandbox || absl::StartsWith(graded[1], tool.label + "'s "));
    };
    return graded &&
           (absl::c_any_of(vocabulary.tools, of_tool) ||
            absl::c_any_of(vocabulary.causes, [&](const Cause& cause) { return cause.subject == graded[1]; }));
  }

  TextState& state_;
  bool within_ = false;
  bool markdown_ = false;
};

}  // namespace

LineFormat OwnReportLines() { return {{}, StartReader<OwnReportReader>}; }

}  // namespace sbdiag
