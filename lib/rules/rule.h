#pragma once

#include <optional>
#include <string>
#include <vector>

#include "lib/facts/report.h"
#include "lib/rules/record.h"
#include "lib/text/pattern.h"

namespace sbdiag {

struct Condition {
  enum class Operator { kIs, kIsNot, kUnder, kRegex, kRange, kProgram };
  std::string field;
  Operator op = Operator::kIs;
  std::vector<std::string> values;
  Pattern pattern;
  double least = 0;
  double most = 0;
};

// "failure.path": a field of the record that an earlier selector picked.
struct Reference {
  size_t selector = 0;
  std::string field;
};

struct Selector {
  std::string fact;
  std::string name;
  std::vector<Condition> where;
  std::vector<std::pair<std::string, Reference>> same;
  std::optional<double> within_s;  // of the first selector's record
};

// Text with ${name.field} or ${name.field|quoting} placeholders.
struct Template {
  struct Part {
    std::string text;
    std::optional<Reference> reference;
    std::string quoting;
  };
  std::vector<Part> parts;
};

// Evidence for `analyze`, as a paste, a bundle or both, and the verdict that it must give.
struct Example {
  struct Member {
    SourceKind kind = SourceKind::kText;
    std::string account;
    std::string session;
    std::string text;
  };
  std::string text;
  std::vector<Member> members;
  std::string verdict;          // "seatbelt likely"; empty: any
  std::vector<Record> records;  // in place of all that: facts that go straight to the rule
};

enum class RuleType { kDiagnosis, kFix, kCheck, kSymptom, kNoise, kTool, kPlace, kSuspects };
constexpr auto Spellings(RuleType /*tag*/) {
  return std::array{"diagnosis", "fix", "check", "symptom", "noise", "tool", "place", "suspects"};
}

// The first three are spelled as the grades that they give. kOpen speaks for a cause without making it lead.
enum class Effect { kPossible, kLikely, kConfirmed, kOpen, kAgainst, kRulesOut, kNote };
constexpr auto Spellings(Effect /*tag*/) {
  return std::array{"possible", "likely", "confirmed", "open", "against", "rules-out", "note"};
}

struct Rule {
  std::string id;
  RuleType type = RuleType::kDiagnosis;
  std::string file;
  std::string json;  // of an added rule; see JsonOf
  std::string title;
  std::string source;
  bool built_in = false;

  std::vector<Selector> when;
  std::vector<Selector> unless;
  std::vector<SourceKind> needs;
  Template says;

  // A diagnosis, or a symptom that speaks for a cause.
  std::vector<std::string> causes;  // of several, those that the system has
  Effect effect = Effect::kNote;
  int64_t weight = 1;
  // A row of the table of likelihoods: what the clue adds for each cause, the greatest first.
  std::vector<std::pair<std::string, int64_t>> weights;
  Template remedy;
  std::string capability;  // the Linux capability that the failure lacks

  // A fix or a check.
  Template snippet;
  std::optional<FixKind> kind;  // unset: told by how the snippet starts
  Template settings_file;
  Template prepare;
  std::string setting;  // that the snippet changes, for when it is withheld
  std::string risk;
  std::string linux_risk;  // besides
  bool restart = false;
  bool combine = false;  // all matches make one fix: a line each or, in JSON and TOML, an item each
};

}  // namespace sbdiag
