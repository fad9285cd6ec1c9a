#include "lib/analysis/analyze.h"

#include <algorithm>

#include "absl/algorithm/container.h"
#include "lib/analysis/profiles.h"
#include "lib/analysis/surroundings.h"
#include "lib/correlate/correlate.h"
#include "lib/correlate/fleet.h"
#include "lib/correlate/lives.h"
#include "lib/correlate/rulings.h"
#include "lib/facts/version.h"
#include "lib/privacy/needed_words.h"
#include "lib/rules/describe.h"
#include "lib/rules/diagnose.h"
#include "lib/rules/match.h"
#include "lib/text/sorting.h"

namespace sbdiag {

namespace {

// One machine, read and correlated. The correlation points into the evidence, so this stays where it is.
struct Examined {
  Evidence evidence;
  std::vector<Profile> profiles;
  Correlation correlation;
};

Fault FaultOf(const Episode& episode, const Examined& host, const Vocabulary& vocabulary) {
  const std::string error =
      episode.failures.empty() || episode.failures[0]->error == "EPERM" ? "" : episode.failures[0]->error;
  Fault fault{absl::StrCat(Fingerprint(episode, vocabulary, ""), error, episode.doubt ? "" : Name(host.correlation.os)),
              "", episode.incident};
  if (!episode.failures.empty() && episode.failures[0]->ruling.Objects()) fault.refuser = Policy::kKind;
  if (!episode.blockers.empty()) fault.refuser = Blocker::kKind;
  if (!episode.denials.empty() && episode.denials[0].IsCausal()) fault.refuser = episode.denials[0].denial->mechanism;
  if (!host.evidence.host.empty()) fault.incident.hosts = {host.evidence.host};
  return fault;
}

// A collector keeps only what its own rules know, so it has dropped whatever an added symptom would have found.
void DoubtDroppedOutput(const RuleSet& rules, Examined& examined) {
  const Evidence& evidence = examined.evidence;
  if (!evidence.collected || evidence.unexplained_calls == 0 || evidence.collected_by == rules.version ||
      !examined.correlation.episodes.empty() ||
      absl::c_none_of(rules.rules, [](const Rule& rule) { return !rule.built_in && rule.type == RuleType::kSymptom; }))
    return;
  examined.correlation.episodes.push_back(
      {.doubt = Claim{absl::StrCat(
           "The output of ", Plural(evidence.unexplained_calls, "failed call"),
           " was not kept, so your symptoms could not be looked for in it. Collect again with --rules.")}});
}

void HideTimes(Correlation& correlation) {
  for (Episode& episode : correlation.episodes)
    std::tie(episode.incident.onset, episode.incident.last_seen) = std::pair(Onset(), When());
  for (RankedDenial& ranked : correlation.denials) ranked.denial.first = ranked.denial.last = std::nullopt;
}

// All that a machine is needed for afterwards is to be a control.
Evidence OnlySessions(const Evidence& evidence) {
  return {.host = evidence.host,
          .failures = evidence.failures,
          .processes = evidence.processes,
          .sessions = evidence.sessions};
}

void Conclude(const std::optional<Claim>& server_refusal, const RuleSet& rules, Report& report) {
  const auto rank = [](const Incident& incident) {
    const int64_t affected = incident.Count(State::kAffected);
    // Of equals, what the agent refused comes last, since it has said so plainly itself.
    const bool open = !incident.recovery && !incident.lifted;
    return std::tuple(incident.hosts.size(), open && affected > 0 && incident.verdict.grade >= Grade::kLikely,
                      affected > 1 ? affected : 0, incident.verdict.grade.has_value(),
                      !incident.secondary || incident.verdict.grade == Grade::kConfirmed, incident.verdict.grade, open,
                      !incident.secondary, incident.verdict.cause != kAgentPolicy, incident.last_seen);
  };
  RankBy(report.incidents, rank);
  report.totals.denials_omitted = report.totals.denials;
  for (const RankedDenial& ranked : report.denials) report.totals.denials_omitted -= ranked.denial.count;
  if (!report.incidents.empty()) {
    report.verdict = report.incidents.front().verdict;
    return;
  }
  std::string& summary = report.verdict.summary;
  summary = report.probes.empty() ? "No command or session was refused, as far as the evidence shows."
                                  : "Nothing that was tried was refused.";
  if (!report.probes.empty() && report.probes[0].layer == Probe::kOfPolicy)
    summary = "The agent's sandbox, as its settings stand, would not refuse it.";
  if (server_refusal) {
    summary = absl::StrCat("It was ", server_refusal->text, " that refused, and nothing on this machine. ",
                           Render(rules.Find(server_refusal->rule)->remedy, {}).value_or(""));
  }
  if (report.totals.denials > 0)
    absl::StrAppend(&summary, " It has ", Plural(report.totals.denials, "denial"), ", none tied to a failure.");
  if (report.totals.unexplained_calls > 0)
    absl::StrAppend(&summary, " ", Plural(report.totals.unexplained_calls, "call"),
                    " failed, in words that tell of no refusal.");
  const bool blind = absl::c_any_of(report.sources, [](const Source& source) {
    return source.kind == SourceKind::kSystemLog && !source.ReadInFull();
  });
  if (blind) absl::StrAppend(&summary, " The system log could not be read, so denials may have gone unseen.");
}

absl::StatusOr<Report> AnalyzeHosts(const std::vector<HostInputs>& hosts, std::vector<std::string> notes,
                                    const RuleSet& rules, const AnalysisOptions& options) {
  Report report;
  report.notes = std::move(notes);
  report.tool_version = kVersion;
  report.rules_version = rules.version;
  const Lexicon lexicon(rules.vocabulary);

  const bool fleet = hosts.size() > 1;
  // Only one machine is held at a time. One that tells a fleet's story is read again when its turn comes.
  std::unique_ptr<Examined> examined;
  size_t held = hosts.size();
  const auto examine = [&](size_t index) {
    if (std::exchange(held, index) == index) return absl::OkStatus();
    examined.reset();
    absl::StatusOr<Evidence> evidence = ReadHost(hosts[index], lexicon, options.selection, fleet);
    if (!evidence.ok()) return evidence.status();
    examined = std::make_unique<Examined>(Examined{*std::move(evidence)});
    if (options.aliases) ReduceQuotes(rules.vocabulary, examined->evidence);
    if (!options.agent.empty()) {
      examined->evidence.tools.push_back({.id = options.agent, .text = "--agent " + options.agent});
      AddOnce(examined->evidence.marks, "agent");
    }
    examined->profiles = LoadProfiles(examined->evidence, options.profile_parameters);
    JoinLives(examined->evidence);
    AskPolicies(examined->evidence);
    examined->correlation = Correlate(examined->evidence, rules.vocabulary, options.selection.focus);
    DoubtDroppedOutput(rules, *examined);
    if (examined->evidence.undated) HideTimes(examined->correlation);
    return absl::OkStatus();
  };

  std::optional<absl::TimeZone> zone = options.selection.zone;
  std::vector<Evidence> controls;
  std::vector<Fault> faults;
  std::vector<Fault> doubts;
  Cuts cuts;
  std::optional<Claim> server_refusal;
  for (size_t index = 0; index < hosts.size(); ++index) {
    if (absl::Status status = examine(index); !status.ok()) return status;
    auto& [evidence, profiles, correlation] = *examined;
    if (options.on_evidence) options.on_evidence(evidence);
    if (!zone) zone = evidence.zone;
    if (!server_refusal) server_refusal = evidence.server_refusal;
    for (size_t n = 0; n < correlation.episodes.size(); ++n) {
      const Episode& episode = correlation.episodes[n];
      Fault& fault = (episode.doubt ? doubts : faults).emplace_back(FaultOf(episode, *examined, rules.vocabulary));
      std::tie(fault.host, fault.episode) = std::pair(index, n);
    }
    cuts.Add(correlation.cuts);
    NameProfileRules(evidence, profiles, correlation.denials);
    std::move(correlation.denials.begin(), correlation.denials.end(), std::back_inserter(report.denials));
    KeepTopDenials(report.denials);
    AddSurroundings(evidence, correlation.os, fleet, report);
    report.bundles.insert(report.bundles.end(), hosts[index].bundles.begin(), hosts[index].bundles.end());
    if (fleet) controls.push_back(OnlySessions(evidence));
  }
  report.zone = zone.value_or(absl::UTCTimeZone());
  // A machine about which nothing can be said is no incident beside those that have one.
  if (faults.empty()) faults = std::move(doubts);
  if (fleet) faults = MergeAcrossHosts(std::move(faults), controls, cuts);
  SortBy(faults, [](const Fault& fault) { return fault.host; });
  for (Fault& fault : faults) {
    if (absl::Status status = examine(fault.host); !status.ok()) return status;
    auto& [evidence, profiles, correlation] = *examined;
    if (fault.episode >= correlation.episodes.size())
      return absl::DataLossError(absl::StrCat(evidence.host, ": it changed while it was being read"));
    Episode& episode = correlation.episodes[fault.episode];
    episode.incident = std::move(fault.incident);
    for (Diagnosis& diagnosis :
         Diagnose(episode, {rules, evidence, profiles, correlation.os, options.aliases || evidence.aliased})) {
      CheckGrants(evidence, profiles, episode, diagnosis);
      if (options.on_diagnosis) options.on_diagnosis(episode, diagnosis, evidence);
      cuts.Add(diagnosis.cuts);
      if (options.fired != nullptr) options.fired->merge(diagnosis.fired);
      report.incidents.push_back(std::move(diagnosis.incident));
    }
  }
  cuts.Mark(report.sources);
  Conclude(server_refusal, rules, report);
  return report;
}

}  // namespace

absl::StatusOr<Report> Analyze(const std::vector<Input>& inputs, const RuleSet& rules, const AnalysisOptions& options) {
  std::vector<std::string> notes;
  const std::vector<HostInputs> hosts = GroupByHost(inputs, notes);
  return AnalyzeHosts(hosts, std::move(notes), rules, options);
}

absl::StatusOr<Report> AnalyzeCollection(const Collection& collection, const RuleSet& rules,
                                         const AnalysisOptions& options, const Input* loose) {
  HostInputs host{.collection = &collection};
  if (loose != nullptr) host.inputs.push_back(loose);
  return AnalyzeHosts({host}, {}, rules, options);
}

}  // namespace sbdiag
