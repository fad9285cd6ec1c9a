#include "lib/rules/diagnose.h"

#include "absl/algorithm/container.h"
#include "lib/rules/advise.h"
#include "lib/rules/describe.h"
#include "lib/rules/episode_records.h"
#include "lib/rules/weigh.h"

namespace sbdiag {

namespace {

Finding ToFinding(const Rule& rule, const std::vector<Binding>& bindings) {
  Finding finding{&rule};
  finding.remedy = Render(rule.remedy, {bindings.front()}).value_or("");
  // A few records or notes each add something; one instance of a line of reasoning is enough.
  const bool each = rule.effect == Effect::kConfirmed || rule.effect == Effect::kLikely || rule.causes.empty();
  for (const Binding& binding : bindings) {
    for (const Record* record : binding) {
      if (record->kind != "incident") finding.cited.push_back(record->origin);
    }
    if (finding.claims.size() >= (each ? 3U : 1U)) continue;
    const auto cited = absl::c_find_if(
        binding, [](const Record* record) { return record->kind != "incident" && !record->origin.source.empty(); });
    const Record& record = **(cited == binding.end() ? binding.begin() : cited);
    Claim claim{Render(rule.says, {binding}).value_or(""), record.origin, record.excerpt, rule.id,
                rule.type == RuleType::kSymptom};
    if (!claim.text.empty() &&
        absl::c_none_of(finding.claims, [&](const Claim& other) { return other.text == claim.text; }))
      finding.claims.push_back(std::move(claim));
  }
  return finding;
}

void AddFindings(const Rule& rule, const std::vector<Binding>& bindings, const Vocabulary& vocabulary,
                 std::vector<Finding>& findings) {
  const Finding whole = ToFinding(rule, bindings);
  if (rule.causes.empty()) findings.push_back(whole);
  // A log's record shows its own system, whatever else the evidence holds.
  const std::optional<Os> os = FromName<Os>(Join(bindings[0][0]->Get("os"), ""));
  for (size_t i = 0; i < rule.causes.size(); ++i) {
    const std::vector<Os>& systems = vocabulary.CauseNamed(rule.causes[i]).systems;
    if (rule.causes.size() > 1 && os > Os::kUnknown && !absl::c_linear_search(systems, *os)) continue;
    Finding& finding = findings.emplace_back(whole);
    finding.cause = rule.causes[i];
    if (rule.weights.empty()) continue;
    const int64_t weight = rule.weights[i].second;
    finding.effect = weight > 0 ? Effect::kPossible : weight < 0 ? Effect::kAgainst : Effect::kOpen;
    finding.weight = std::abs(weight);
    // The row's words are for the first of its causes that this system has.
    if (findings.size() < 2 || findings.end()[-2].rule != &rule) continue;
    finding.remedy.clear();
    if (weight >= 0 && !finding.claims.empty()) finding.claims[0].text = kMerelyFits;
  }
}

// The episode less the facts that confirm another cause and not this one.
Episode PartFor(const std::string& cause, Episode episode, const std::vector<Finding>& findings) {
  const auto is_others = [&](const Origin& origin) {
    const auto cites = [&](bool own) {
      return absl::c_any_of(findings, [&](const Finding& finding) {
        return finding.rule->effect == Effect::kConfirmed && (finding.cause == cause) == own &&
               absl::c_any_of(finding.cited,
                              [&](const Origin& at) { return at.line == origin.line && at.source == origin.source; });
      });
    };
    return cites(false) && !cites(true);
  };
  for (const TiedDenial& tied : episode.denials) {
    if (is_others(tied.denial->origin)) std::erase(episode.failures, tied.failure);
  }
  std::erase_if(episode.denials, [&](const TiedDenial& tied) { return is_others(tied.denial->origin); });
  std::erase_if(episode.failures, [&](const Failure* failure) { return is_others(failure->origin); });
  std::erase_if(episode.blockers, [&](const Blocker& blocker) { return is_others(blocker.origin); });
  return episode;
}

void AddDiagnoses(const Episode& episode, const DiagnosisContext& context, bool may_split,
                  std::vector<Diagnosis>& diagnoses) {
  const Vocabulary& vocabulary = context.rules.vocabulary;
  Diagnosis diagnosis{episode.incident, episode.cuts};
  Incident& incident = diagnosis.incident;
  // Containers, and nearly all servers, are Linux, whatever machine their errors came back to.
  const bool elsewhere = !episode.failures.empty() &&
                         absl::c_all_of(episode.failures, [](const Failure* failure) { return failure->elsewhere; });
  const Os os = elsewhere ? Os::kLinux : context.os;
  RecordTable table;
  table.Add(EpisodeRecords(episode, context.evidence, os, vocabulary, diagnosis.cuts));

  std::vector<Finding> findings;

  std::vector<std::pair<const Rule*, std::string>> not_evaluable;
  for (const Rule& rule : context.rules.rules) {
    if (rule.type != RuleType::kDiagnosis && rule.type != RuleType::kSymptom && rule.type != RuleType::kSuspects)
      continue;
    const std::optional<std::string> lack = Lacks(rule, context.evidence, diagnosis.cuts);
    // What a damaged source does hold still counts. Only reasoning from its silence does not.
    const bool rests_on_silence = !rule.unless.empty() || rule.effect == Effect::kRulesOut;
    const std::vector<Binding> bindings =
        lack && rests_on_silence ? std::vector<Binding>() : table.Match(rule, diagnosis.cuts);
    if (!bindings.empty()) {
      AddFindings(rule, bindings, vocabulary, findings);

      diagnosis.fired.insert(rule.id);
    } else if (lack && table.Concerns(rule)) {
      not_evaluable.emplace_back(&rule, *lack);
    }
  }
  // Once a cause is confirmed, it no longer matters what else can give such an error.
  if (absl::c_any_of(findings, [](const Finding& finding) { return finding.effect == Effect::kConfirmed; })) {
    std::erase_if(findings, [&](const Finding& finding) {
      const bool suspects = finding.rule->type == RuleType::kSuspects && finding.effect != Effect::kAgainst;
      if (suspects) diagnosis.fired.erase(finding.rule->id);
      return suspects;
    });
  }
  const std::vector<std::string> confirmed = Weigh(findings, vocabulary.causes, os, incident);
  if (may_split && confirmed.size() > 1) {
    std::vector<Diagnosis> parts;
    for (const std::string& cause : confirmed) AddDiagnoses(PartFor(cause, episode, findings), context, false, parts);
    // Unless they rest on the same facts, which makes them rivals, they are separate faults.
    if (absl::c_all_of(parts, [](const Diagnosis& part) { return part.incident.verdict.grade == Grade::kConfirmed; })) {
      absl::c_move(parts, std::back_inserter(diagnoses));
      return;
    }
  }
  for (const auto& entry : not_evaluable) {
    const Rule& rule = *entry.first;
    const bool considered =
        absl::c_any_of(incident.hypotheses, [&](const Hypothesis& other) { return Has(rule.causes, other.cause); });
    if ((considered || rule.causes.empty()) && incident.verdict.grade != Grade::kConfirmed)
      incident.not_checked.push_back(absl::StrCat(rule.title, ": needs ", entry.second));
  }
  // Nothing need be changed for what a command survived, and nothing here for what happened elsewhere.
  const bool slight = !episode.failures.empty() && absl::c_all_of(episode.failures, [](const Failure* failure) {
    return failure->IsSurvived() || failure->elsewhere;
  });
  if (slight && incident.verdict.grade) incident.verdict.grade = Grade::kPossible;
  Describe(episode, vocabulary, incident);
  Advise(episode, context, findings, table, diagnosis);
  if (slight) {
    incident.next_check = episode.failures[0]->elsewhere
                              ? "It was refused on another machine or in a container. Run sbdiag there."
                              : "The command passed all the same, so nothing need be changed.";
    incident.next_command.clear();
    incident.fixes = {{incident.next_check, "", "None.", false, "guard"}};
  }
  diagnoses.push_back(std::move(diagnosis));
}

}  // namespace

std::optional<std::string> Lacks(const Rule& rule, const Evidence& evidence, const Cuts& cuts) {
  for (const SourceKind kind : rule.needs) {
    if (evidence.Covers(kind)) continue;
    for (const Source& source : evidence.sources) {
      if (source.kind == kind && !source.ReadInFull())
        return absl::StrCat(source.InWords(), " (", StatusInWords(source.status), ")");
    }
    return absl::StrCat(SourceInWords(kind), " (not in the input)");
  }
  for (const Selector& selector : rule.unless) {
    // Blockers are found among paths.
    if (cuts.Touch(selector.fact) ||
        evidence.cuts.Touch(selector.fact == Blocker::kKind ? PathState::kKind : selector.fact))
      return absl::StrCat("every ", selector.fact, " (some were left out)");
  }
  return std::nullopt;
}

std::vector<Diagnosis> Diagnose(const Episode& episode, const DiagnosisContext& context) {
  std::vector<Diagnosis> diagnoses;
  AddDiagnoses(episode, context, true, diagnoses);
  return diagnoses;
}

}  // namespace sbdiag
