#include "lib/report/bug_report.h"

#include "absl/algorithm/container.h"
#include "lib/report/phrases.h"

namespace sbdiag {

namespace {

const Contrast* OverlapOf(const Incident& incident) {
  const auto found = absl::c_find_if(incident.contrasts, [](const Contrast& contrast) {
    return contrast.axis == "overlap" && contrast.result == Separation::kSeparates;
  });
  return found == incident.contrasts.end() ? nullptr : &*found;
}

bool FollowsOnset(const NearbyChange& change, ChangeKind kind, const Incident& incident) {
  return change.kind == kind && change.time > incident.onset.first;
}

bool WasDone(ChangeKind kind, const Incident& incident) {
  return absl::c_any_of(incident.changes,
                        [&](const NearbyChange& change) { return FollowsOnset(change, kind, incident); });
}

// "1 h 30 min to 6 days"
std::string UptimesOf(const Incident& incident) {
  std::vector<double> uptimes;
  for (const SessionOutcome& session : incident.sessions) {
    if (session.state == State::kAffected && session.uptime_s) uptimes.push_back(*session.uptime_s);
  }
  if (uptimes.empty()) return "";
  const auto [least, most] = absl::c_minmax_element(uptimes);
  std::vector<std::string> ends = {FormatSpan(absl::Seconds(*least))};
  AddOnce(ends, FormatSpan(absl::Seconds(*most)));
  return Join(ends, " to ");
}

}  // namespace

std::string Expectation(const Incident& incident) {
  if (OverlapOf(incident) != nullptr) return "The same result whether or not another command is running.";
  if (incident.symptoms.empty() && !incident.attempt) return "";
  const std::string who =
      incident.Count(State::kAffected) > 1 ? "The sessions" : incident.program.value_or("The program");
  return absl::StrCat(who, incident.attempt ? " should be able to " + *incident.attempt : " should not be refused",
                      incident.Count(State::kUnaffected) > 0 ? ". Other sessions went on working." : ".");
}

std::vector<Step> StepsToReproduce(const Incident& incident) {
  std::vector<Step> steps;
  const std::string folder = incident.folder ? " in " + *incident.folder : "";
  if (incident.tool)
    steps.push_back({absl::StrCat("Start ", *incident.tool, folder,
                                  incident.policy ? absl::StrCat(" (", *incident.policy, ")") : "", ".")});
  if (const Contrast* overlap = OverlapOf(incident))
    steps.push_back({absl::StrCat("Keep another sandboxed command running meanwhile. Runs that were refused: ",
                                  overlap->affected, ", and ", overlap->unaffected, ".")});
  if (incident.command) {
    steps.push_back({absl::StrCat(incident.tool ? "Have it run this" : "Run this" + folder,
                                  absl::StrContains(*incident.command, "…") ? ", where some words are left out:" : ":"),
                     *incident.command});
  } else if (const std::string uptimes = UptimesOf(incident); incident.refused == "agent" && !uptimes.empty()) {
    return {{absl::StrCat("None are known. It began with no command, after ", uptimes, " of running.")}};
  } else if (incident.attempt) {
    steps.push_back({absl::StrCat(incident.program ? absl::StrCat("Have ", *incident.program, " ") : "Try to ",
                                  *incident.attempt, ".")});
  }
  return steps;
}

Findings RuledOut(const Incident& incident) {
  Findings findings;
  for (const Hypothesis& hypothesis : incident.hypotheses) {
    if (hypothesis.standing == Standing::kRuledOut && !hypothesis.against.empty())
      findings.emplace_back(hypothesis.label, hypothesis.against.front().text);
  }
  for (const Contrast& contrast : incident.contrasts) {
    if (contrast.result != Separation::kDoesNot) continue;
    findings.emplace_back(
        Capitalized(AxisPhrase(contrast.axis)),
        contrast.axis == "overlap"
            ? absl::StrCat("Runs that were refused: ", contrast.affected, ", and ", contrast.unaffected, ".")
            : absl::StrCat("It does not set the affected (", contrast.affected, ") apart from the unaffected (",
                           contrast.unaffected, ")."));
  }
  return findings;
}

std::vector<std::string> RemediesTried(const Incident& incident, absl::TimeZone zone) {
  std::vector<std::string> tried;
  for (const NearbyChange& change : incident.changes) {
    if (FollowsOnset(change, ChangeKind::kSettings, incident) || FollowsOnset(change, ChangeKind::kRestart, incident))
      tried.push_back(absl::StrCat(FormatClock(change.time, zone), " ", change.text));
  }
  return tried;
}

Findings OpenQuestions(const Incident& incident) {
  Findings findings;
  for (const Hypothesis* rival : Rivals(incident)) {
    findings.emplace_back(rival->label + " (not ruled out)",
                          absl::StrCat(rival->support.front().text,
                                       rival->against.empty() ? "" : " Against that: " + rival->against.front().text));
  }
  if (WasDone(ChangeKind::kSettings, incident)) {
    findings.emplace_back("The settings at the onset",
                          "They were written again afterwards, and only that state shows.");
    if (incident.recovery && WasDone(ChangeKind::kRestart, incident))
      findings.emplace_back("What ended it",
                            "The restart came after the change of settings, so either it alone did, or both. Whether "
                            "the fault returns with the old settings was not seen.");
  }

  return findings;
}

}  // namespace sbdiag
