#include "lib/rules/diagnose.h"

#include <algorithm>

#include "absl/strings/strip.h"
#include "lib/rules/describe.h"
#include "lib/rules/episode_records.h"
#include "lib/rules/match.h"
#include "lib/rules/weigh.h"
#include "lib/text/paths.h"

namespace sbdiag {

namespace {

constexpr size_t kMostClaimsPerRule = 3;
constexpr size_t kMostFixesPerRule = 4;
constexpr size_t kMostBindings = 64;
constexpr size_t kMostNeeds = 5'000;

// The kind of source that the rule needs and the evidence lacks, with what became of it.
std::optional<std::string> MissingSource(const Rule& rule, const Evidence& evidence) {
  for (const SourceKind kind : rule.needs) {
    if (evidence.Covers(kind)) continue;
    for (const Source& source : evidence.sources) {
      if (source.kind == kind && !source.ReadInFull()) return absl::StrCat(source.name, " (", Name(source.status), ")");
    }
    return absl::StrCat(Name(kind), " (not in the input)");
  }
  return std::nullopt;
}

Finding ToFinding(const Rule& rule, const std::vector<Binding>& bindings) {
  Finding finding{&rule};
  // Records and notes each add something; one instance of a line of reasoning is enough.
  const bool each = rule.effect == Effect::kConfirmed || rule.effect == Effect::kLikely || rule.effect == Effect::kNote;
  for (const Binding& binding : bindings) {
    Claim claim{.text = Render(rule.says, binding).value_or(""), .rule = rule.id};
    const auto cited = std::find_if(binding.begin(), binding.end(), [](const Record* record) {
      return record->kind != "incident" && !record->origin.source.empty();
    });
    const Record& record = **(cited == binding.end() ? binding.begin() : cited);
    claim.origin = record.origin;
    claim.excerpt = record.excerpt;
    const bool known = std::any_of(finding.claims.begin(), finding.claims.end(),
                                   [&](const Claim& other) { return other.text == claim.text; });
    if (!known && !claim.text.empty() && finding.claims.size() < (each ? kMostClaimsPerRule : 1))
      finding.claims.push_back(std::move(claim));
  }
  return finding;
}

std::vector<Need> NeedsOf(const Episode& episode, const Vocabulary& vocabulary) {
  std::vector<Need> needs;
  for (const TiedDenial& tied : episode.denials) {
    const Denial& denial = *tied.denial;
    if (tied.tie >= Tie::kDoubtful && denial.mechanism == Mechanism::kSeatbelt && needs.size() < kMostNeeds)
      needs.push_back({denial.operation, denial.target, denial.origin});
  }
  if (!needs.empty()) return needs;
  for (const Failure* failure : episode.failures) {
    const Symptom* symptom = vocabulary.FindSymptom(failure->symptom);
    if (symptom != nullptr && symptom->NamesOperation()) {
      needs.push_back({symptom->operation, failure->path.empty() ? symptom->grant : failure->path, failure->origin});
    } else if (!failure->error.empty()) {
      // An open of unknown intent gets the lesser right first.
      const bool unclear = failure->access == Access::kUnknown;
      needs.push_back(
          {unclear ? (failure->error == "EROFS" ? "file-write-data" : "file-read-data") : OperationFor(*failure),
           failure->path, failure->origin});
    }
  }
  return needs;
}

// Grants spell paths as Darwin's kernel does. On Linux, /tmp, /var and /etc are not links into /private.
void SpellForLinux(std::vector<Grant>& grants) {
  for (Grant& grant : grants) {
    std::string shorter(absl::StripPrefix(grant.target, "/private"));
    if (KernelPath(shorter) == grant.target) grant.target = std::move(shorter);
  }
}

void AddFixes(const Rule& rule, const std::vector<Binding>& bindings, bool tilde, std::vector<Fix>& fixes) {
  const size_t before = fixes.size();
  std::vector<std::string> snippets;
  for (const Binding& binding : bindings) {
    const std::optional<std::string> text = Render(rule.says, binding, tilde);
    const std::optional<std::string> snippet = Render(rule.snippet, binding, tilde);
    if (!text || !snippet || Has(snippets, *snippet)) continue;
    snippets.push_back(*snippet);
    if (rule.combine && fixes.size() > before) {
      absl::StrAppend(&fixes.back().snippet, "\n", *snippet);
    } else if (fixes.size() - before < kMostFixesPerRule) {
      fixes.push_back({*text, *snippet, rule.risk, rule.restart, rule.id});
    }
  }
}

void Advise(const RecordTable& table, const DiagnosisContext& context, Diagnosis& diagnosis) {
  Incident& incident = diagnosis.incident;
  for (const Rule& rule : context.rules.rules) {
    const bool wanted = rule.type == RuleType::kFix || (rule.type == RuleType::kCheck && incident.next_check.empty());
    if (!wanted || MissingSource(rule, context.evidence)) continue;
    const std::vector<Binding> bindings = table.Match(rule, rule.type == RuleType::kFix ? kMostBindings : 1);
    const size_t fixes = incident.fixes.size();
    if (rule.type == RuleType::kFix) {
      AddFixes(rule, bindings, context.tilde, incident.fixes);
      if (incident.fixes.size() > fixes) diagnosis.fired.insert(rule.id);
    } else if (const std::optional<std::string> command =
                   bindings.empty() ? std::nullopt : Render(rule.snippet, bindings[0], context.tilde)) {
      incident.next_check = Render(rule.says, bindings[0]).value_or("");
      incident.next_command = *command;
      diagnosis.fired.insert(rule.id);
    }
  }
}

}  // namespace

Diagnosis Diagnose(const Episode& episode, const DiagnosisContext& context) {
  const Vocabulary& vocabulary = context.rules.vocabulary;
  Diagnosis diagnosis{episode.incident};
  Incident& incident = diagnosis.incident;
  if (!context.evidence.host.empty()) incident.hosts = {context.evidence.host};
  RecordTable table;
  table.Add(EpisodeRecords(episode, context.evidence, context.os, vocabulary));

  std::vector<Finding> findings;
  std::vector<std::pair<const Rule*, std::string>> not_evaluable;
  for (const Rule& rule : context.rules.rules) {
    if ((rule.type != RuleType::kDiagnosis && rule.type != RuleType::kSymptom) || rule.says.pieces.empty()) continue;
    const std::optional<std::string> missing = MissingSource(rule, context.evidence);
    // What a damaged source does hold still counts. Only reasoning from its silence does not.
    const bool rests_on_silence = !rule.unless.empty() || rule.effect == Effect::kRulesOut;
    const std::vector<Binding> bindings =
        missing && rests_on_silence ? std::vector<Binding>() : table.Match(rule, kMostBindings);
    if (!bindings.empty()) {
      findings.push_back(ToFinding(rule, bindings));
      diagnosis.fired.insert(rule.id);
    } else if (missing && table.Concerns(rule)) {
      not_evaluable.emplace_back(&rule, *missing);
    }
  }
  Weigh(findings, context.os, incident);
  for (const auto& [rule, missing] : not_evaluable) {
    const std::optional<Cause> cause = rule->cause;
    const bool considered = std::any_of(incident.hypotheses.begin(), incident.hypotheses.end(),
                                        [&](const Hypothesis& hypothesis) { return hypothesis.cause == cause; });
    if ((considered || !cause) && incident.verdict.grade != Grade::kConfirmed)
      incident.not_checked.push_back(absl::StrCat(rule->title, ": needs ", missing));
  }
  Describe(episode, vocabulary, incident);

  if (incident.verdict.cause == Cause::kSeatbelt || incident.verdict.cause == Cause::kLinuxSandbox)
    diagnosis.grants = NarrowestGrants(NeedsOf(episode, vocabulary), context.tilde, context.profiles);
  if (incident.verdict.cause == Cause::kLinuxSandbox) SpellForLinux(diagnosis.grants);
  std::vector<Record> outcome = ConsentRecords(episode, vocabulary);
  outcome.push_back(VerdictRecord(incident));
  for (const Grant& grant : diagnosis.grants) outcome.push_back(ToRecord(grant));
  table.Add(std::move(outcome));
  Advise(table, context, diagnosis);
  return diagnosis;
}

}  // namespace sbdiag
