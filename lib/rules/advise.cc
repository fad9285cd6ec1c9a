#include "lib/rules/advise.h"

#include "absl/algorithm/container.h"
#include "lib/rules/closed_parts.h"
#include "lib/rules/episode_records.h"
#include "lib/rules/guard.h"
#include "lib/rules/needs.h"
#include "lib/rules/next_needs.h"
#include "lib/rules/settings_fixes.h"
#include "lib/text/sorting.h"

namespace sbdiag {

namespace {

constexpr Cap kFixesPerRule{4, "", "similar fix"};

FixKind KindOf(const Rule& rule, string_view snippet) {
  if (rule.kind) return *rule.kind;
  constexpr std::pair<char, FixKind> kStarts[] = {{'{', FixKind::kJson},
                                                  {'[', FixKind::kToml},
                                                  {'(', FixKind::kSbpl},
                                                  {'-', FixKind::kFlags},
                                                  {'<', FixKind::kManual}};
  for (const auto& [start, kind] : kStarts) {
    if (absl::StartsWith(snippet, string_view(&start, 1))) return kind;
  }
  return snippet.empty() ? FixKind::kManual : FixKind::kShell;
}

// A fix for the tool, the blocker or the record that was seen comes before the usual remedy for the error.
bool RestsOnState(const Rule& rule) {
  return absl::c_any_of(rule.when, [](const Selector& selector) {
    return OneOf(selector.fact, {"contrast", "tool", "blocker", "denial", "mount", "path", "tcc-fault"}) ||
           absl::c_any_of(selector.where, [](const Condition& test) { return OneOf(test.field, {"marks", "tools"}); });
  });
}

std::optional<Fix> MakeFix(const Rule& rule, const std::vector<Binding>& bindings, const HomeSpelling& spelling) {
  const std::optional<std::string> snippet = Render(rule.snippet, bindings, spelling);
  if (!snippet) return std::nullopt;
  const auto optional = [&](const Template& text) {
    return text.parts.empty() ? std::nullopt : Render(text, bindings, spelling);
  };
  Fix fix{Render(rule.says, bindings, spelling).value_or(""),
          *snippet,
          rule.risk,
          rule.restart,
          rule.id,
          KindOf(rule, *snippet),
          optional(rule.settings_file),
          optional(rule.prepare)};
  if (fix.kind != FixKind::kJson && fix.kind != FixKind::kToml && bindings.size() > 1) {
    std::vector<std::string> lines;
    for (const Binding& binding : bindings) AddOnce(lines, Render(rule.snippet, {binding}, spelling).value_or(""));
    fix.snippet = Join(lines, fix.kind == FixKind::kFlags ? " " : "\n");
  }
  return fix;
}

void AddFixes(const Rule& rule, const std::vector<Binding>& bindings, const FixGuard& guard, const SettingsTrial& trial,
              const HomeSpelling& spelling, Os os, Diagnosis& diagnosis) {
  std::vector<Fix>& fixes = diagnosis.incident.fixes;
  const size_t before = fixes.size();
  const auto add = [&](const Fix& fix) {
    diagnosis.fired.insert(rule.id);
    const auto same = [&](const Fix& other) {
      return fix.snippet.empty() ? other.text == fix.text : other.snippet == fix.snippet;
    };
    if (absl::c_none_of(fixes, same) && diagnosis.cuts.Admit(fixes.size() - before, kFixesPerRule, kAnalysisSource))
      fixes.push_back(fix);
  };
  std::vector<Binding> allowed;
  std::vector<std::string> objections;
  const auto try_out = [&](const std::vector<Binding>& some) {
    SettingsTrial::Outcome outcome = trial.Try(*MakeFix(rule, some, {}), some);
    if (outcome.objection) AddOnce(objections, *outcome.objection);
    return outcome;
  };
  for (const Binding& binding : bindings) {
    if (!Render(rule.snippet, {binding})) continue;
    if (const std::optional<std::string> objection = guard.Objection(rule, binding)) {
      AddOnce(objections, *objection);
    } else if (!rule.combine || !try_out({binding}).objection) {
      allowed.push_back(binding);
    }
  }
  for (size_t i = 0; i < (rule.combine ? std::min<size_t>(allowed.size(), 1) : allowed.size()); ++i) {
    const std::vector<Binding> some = rule.combine ? allowed : std::vector<Binding>{allowed[i]};
    const SettingsTrial::Outcome outcome = try_out(some);
    if (outcome.objection) continue;
    Fix fix = *MakeFix(rule, some, spelling);
    if (outcome.file) fix.file = spelling.Of(*outcome.file);
    // A fix may name the flag itself.
    if (!outcome.caveat.empty() && !absl::StrContains(fix.text, " without -"))
      absl::StrAppend(&fix.text, " ", outcome.caveat);
    if (os == Os::kLinux && !rule.linux_risk.empty()) absl::StrAppend(&fix.risk, " ", rule.linux_risk);
    fix.checked = outcome.checked;
    add(fix);
  }
  for (const std::string& objection : objections) add({objection, "", "None.", false, "guard"});
}

// The remedy for an error or a cause names no path, so it is judged by the incident's.
void AddAdvice(Fix advice, size_t place, const FixGuard& guard, Incident& incident) {
  std::vector<Fix>& fixes = incident.fixes;
  const std::optional<std::string> objection = guard.Vet(advice.text, incident.target.value_or(""));
  if (objection && absl::c_none_of(fixes, [](const Fix& fix) { return fix.rule == "guard"; }))
    fixes.insert(fixes.begin() + static_cast<ptrdiff_t>(place), {*objection, "", "None.", false, "guard"});
  if (objection && absl::StrContains(advice.risk, "owned")) advice.risk = "None.";
  if (!advice.text.empty()) fixes.insert(fixes.begin() + static_cast<ptrdiff_t>(place), std::move(advice));
}

}  // namespace

void Advise(const Episode& episode, const DiagnosisContext& context, std::vector<Finding> findings, RecordTable& table,
            Diagnosis& diagnosis) {
  const Vocabulary& vocabulary = context.rules.vocabulary;
  Incident& incident = diagnosis.incident;
  const Cause& cause = vocabulary.CauseNamed(incident.verdict.cause);
  const bool sandbox = cause.grants != GrantStyle::kNone;
  if (sandbox || cause.id == kAgentPolicy) {
    std::vector<Need> needs = sandbox ? NeedsOf(episode, vocabulary) : std::vector<Need>();
    absl::c_move(NextNeeds(episode, vocabulary, context.os, incident.notes), std::back_inserter(needs));
    diagnosis.grants = NarrowestGrants(
        std::move(needs),
        {vocabulary, context.profiles, sandbox ? cause.grants : GrantStyle::kPaths, context.tilde, episode.home},
        diagnosis.cuts);
  }
  CloseGuardedParts(episode, context, diagnosis.grants);
  std::erase_if(findings, [&](const Finding& finding) {
    return finding.cause != incident.verdict.cause || finding.effect > Effect::kOpen;
  });
  RankBy(findings, [](const Finding& finding) {
    return std::pair(finding.effect == Effect::kOpen ? Effect::kPossible : finding.effect, finding.weight);
  });
  std::vector<Record> outcome = OutcomeRecords(episode, incident, diagnosis.grants, vocabulary);
  const auto lacking =
      absl::c_find_if(findings, [](const Finding& finding) { return !finding.rule->capability.empty(); });
  const auto call =
      absl::c_find_if(episode.failures, [](const Failure* failure) { return !failure->capability.empty(); });
  if (call != episode.failures.end()) outcome.front().Set("capability", (*call)->capability);
  if (lacking != findings.end()) outcome.front().Set("capability", lacking->rule->capability);
  table.Add(std::move(outcome));
  size_t specific = 0;
  const FixGuard guard(episode, context, incident.verdict);
  const SettingsTrial trial(episode, context.evidence);
  const HomeSpelling spelling{context.tilde, guard.home()};
  if (context.evidence.collected)
    incident.home = guard.home().empty() ? std::string(HomeOf(incident.target.value_or(""))) : guard.home();
  for (const Rule& rule : context.rules.rules) {
    const bool wanted = rule.type == RuleType::kFix || (rule.type == RuleType::kCheck && incident.next_check.empty());
    if (!wanted || Lacks(rule, context.evidence, diagnosis.cuts)) continue;
    const std::vector<Binding> bindings = table.Match(rule, diagnosis.cuts);
    if (rule.type == RuleType::kFix) {
      const size_t before = incident.fixes.size();
      AddFixes(rule, bindings, guard, trial, spelling, context.os, diagnosis);
      if (RestsOnState(rule) && specific == before) specific = incident.fixes.size();
    } else if (const auto command = bindings.empty() ? std::nullopt : Render(rule.snippet, {bindings[0]}, spelling)) {
      incident.next_check = Render(rule.says, {bindings[0]}).value_or("");
      incident.next_command = *command;
      diagnosis.fired.insert(rule.id);
    }
  }
  const size_t apart = incident.fixes.size();
  trial.Join(spelling, incident.fixes);
  specific -= std::min(specific, apart - incident.fixes.size());
  // The first fix must answer the headline, and only a profile's rule opens a wide folder without what is in it.
  const auto sbpl = absl::c_find_if(incident.fixes, [](const Fix& fix) { return fix.kind == FixKind::kSbpl; });
  if (sbpl != incident.fixes.end() && !diagnosis.grants.empty() && diagnosis.grants[0].wide)
    std::rotate(incident.fixes.begin(), sbpl, sbpl + 1);
  std::erase_if(findings, [](const Finding& finding) { return finding.remedy.empty(); });
  for (size_t i = 0; i < std::min<size_t>(findings.size(), 2) && (i == 0 || findings[i].remedy != findings[0].remedy);
       ++i) {
    const Rule& rule = *findings[i].rule;
    AddAdvice({findings[i].remedy, "", rule.risk.empty() ? "None." : rule.risk, false, rule.id},
              i == 0 ? specific : incident.fixes.size(), guard, incident);
  }
  // A sandbox's usual fix is a grant. None lifts a forbidden operation, and a known policy has had its own say.
  const bool settled = vocabulary.OperationNamed(incident.operation.value_or("")).forbidden ||
                       (episode.policy != nullptr && cause.grants != GrantStyle::kNone);
  if (sandbox && incident.tool && incident.fixes.empty()) {
    incident.fixes.push_back({absl::StrCat("No setting of ", *incident.tool,
                                           " is known that allows this. Run that one command outside its sandbox."),
                              "", "That command runs with no sandbox at all.", false, cause.id});
  } else if (!cause.fix.empty() && (incident.fixes.empty() || (incident.fixes.size() == 1 && specific == 0 &&
                                                               incident.fixes[0].rule != "guard" && !settled)))
    AddAdvice({cause.fix, "", cause.risk, false, cause.id}, incident.fixes.size(), guard, incident);
}

}  // namespace sbdiag
