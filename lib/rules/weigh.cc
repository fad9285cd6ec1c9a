#include "lib/rules/weigh.h"

#include <algorithm>
#include <map>

namespace sbdiag {

namespace {

struct Tally {
  Hypothesis hypothesis;
  std::optional<Grade> grade;
  int64_t weight = 0;
  bool ruled_out = false;
};

bool CanHappenOn(Os os, Cause cause) {
  if (os == Os::kUnknown || cause == Cause::kPermissions || cause == Cause::kResource) return true;
  return (cause == Cause::kLinuxSandbox) == (os == Os::kLinux);
}

void Count(const Finding& finding, Tally& tally) {
  const Rule& rule = *finding.rule;
  const bool speaks_for = rule.effect <= Effect::kOpen;
  std::vector<Claim>& claims = speaks_for ? tally.hypothesis.support : tally.hypothesis.against;
  claims.insert(rule.effect == Effect::kRulesOut ? claims.begin() : claims.end(), finding.claims.begin(),
                finding.claims.end());
  if (rule.effect <= Effect::kConfirmed) {
    tally.grade = std::max(tally.grade.value_or(Grade::kPossible), static_cast<Grade>(rule.effect));
    tally.weight += rule.weight;
  }
  if (rule.effect == Effect::kAgainst) tally.weight -= rule.weight;
  tally.ruled_out |= rule.effect == Effect::kRulesOut;
}

// A record of the refusal outweighs any reasoning against it. Short of that, a contradiction leaves it open.
void Settle(Tally& tally) {
  if (tally.grade == Grade::kConfirmed) {
    tally.ruled_out = false;
  } else if (tally.ruled_out && tally.grade == Grade::kLikely) {
    tally.ruled_out = false;
    tally.grade = Grade::kPossible;
  } else if (tally.ruled_out || (tally.grade == Grade::kPossible && tally.weight <= 0)) {
    tally.grade.reset();
  }
  if (tally.ruled_out) tally.hypothesis.standing = Standing::kRuledOut;
}

}  // namespace

void Weigh(const std::vector<Finding>& findings, Os os, Incident& incident) {
  std::vector<const Finding*> strongest_first;
  strongest_first.reserve(findings.size());
  for (const Finding& finding : findings) strongest_first.push_back(&finding);
  const auto strength = [](const Finding* finding) {
    return std::pair(finding->rule->effect <= Effect::kConfirmed ? static_cast<int>(finding->rule->effect) : -1,
                     finding->rule->weight);
  };
  std::stable_sort(strongest_first.begin(), strongest_first.end(),
                   [&](const Finding* a, const Finding* b) { return strength(a) > strength(b); });

  std::map<Cause, Tally> by_cause;
  for (const Cause usual : {Cause::kSeatbelt, Cause::kTcc, Cause::kPermissions,
                            os == Os::kLinux ? Cause::kLinuxSandbox : Cause::kPermissions}) {
    if (CanHappenOn(os, usual)) by_cause[usual];
  }
  for (const Finding* finding : strongest_first) {
    const std::optional<Cause> cause = finding->rule->cause;
    if (!cause) incident.notes.insert(incident.notes.end(), finding->claims.begin(), finding->claims.end());
    if (cause && CanHappenOn(os, *cause)) Count(*finding, by_cause[*cause]);
  }
  std::vector<Tally> tallies;
  for (auto& [cause, tally] : by_cause) {
    tally.hypothesis.cause = cause;
    Settle(tally);
    tallies.push_back(std::move(tally));
  }
  const auto rank = [](const Tally& tally) { return std::tuple(!tally.ruled_out, tally.grade, tally.weight); };
  std::stable_sort(tallies.begin(), tallies.end(), [&](const Tally& a, const Tally& b) { return rank(a) > rank(b); });

  Tally& leader = tallies[0];
  const Tally& rival = tallies[1];
  incident.verdict.cause = Cause::kUndetermined;
  if (leader.grade && rank(leader) != rank(rival)) {
    incident.verdict.cause = leader.hypothesis.cause;
    incident.verdict.grade = leader.grade == rival.grade ? Grade::kPossible : leader.grade;
    leader.hypothesis.standing = Standing::kSupported;
  }
  for (Tally& tally : tallies) incident.hypotheses.push_back(std::move(tally.hypothesis));
}

}  // namespace sbdiag
