#include "lib/rules/weigh.h"

#include "absl/algorithm/container.h"
#include "lib/text/sorting.h"

namespace sbdiag {

namespace {

struct Tally {
  Hypothesis hypothesis;
  int64_t order = 0;
  std::optional<Grade> grade;
  int64_t weight = 0;
  int64_t clues = 0;
  bool ruled_out = false;

  auto Rank() const { return std::tuple(!ruled_out, grade, weight); }
};

std::optional<Grade> GradeGiven(const Finding& finding) { return FromName<Grade>(Name(finding.effect)); }

void Count(const Finding& finding, Tally& tally) {
  const std::optional<Grade> grade = GradeGiven(finding);
  std::vector<Claim>& claims =
      grade || finding.effect == Effect::kOpen ? tally.hypothesis.support : tally.hypothesis.against;
  claims.insert(finding.effect == Effect::kRulesOut ? claims.begin() : claims.end(), finding.claims.begin(),
                finding.claims.end());
  tally.grade = std::max(tally.grade, grade);
  int64_t& sum = finding.IsClue() ? tally.clues : tally.weight;
  if (grade) sum += finding.weight;
  if (finding.effect == Effect::kAgainst) sum -= finding.weight;
  tally.ruled_out |= finding.effect == Effect::kRulesOut;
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
  // What is settled is not argued both ways.
  if (tally.grade == Grade::kConfirmed) tally.hypothesis.against.clear();
  if (!tally.ruled_out) return;
  tally.hypothesis.standing = Standing::kRuledOut;
  tally.hypothesis.support.clear();
}

}  // namespace

std::vector<std::string> Weigh(std::vector<Finding> findings, const std::vector<Cause>& causes, Os os,
                               Incident& incident) {
  RankBy(findings, [](const Finding& finding) { return std::pair(GradeGiven(finding), finding.weight); });
  for (const Finding& finding : findings) {
    if (finding.cause.empty()) absl::c_copy(finding.claims, std::back_inserter(incident.notes));
  }
  std::vector<Tally> tallies;
  std::vector<std::string> confirmed;
  for (const Cause& cause : causes) {
    if (os != Os::kUnknown && !absl::c_linear_search(cause.systems, os)) continue;
    Tally tally{{cause.id, cause.label}, cause.order};
    bool listed = absl::c_linear_search(cause.usual_on, os);
    for (const Finding& finding : findings) {
      if (finding.cause == cause.id) Count(finding, tally);
      listed |= finding.cause == cause.id;
    }
    if (listed) tallies.push_back(std::move(tally));
  }
  constexpr int64_t kMostForClues = 5;
  int64_t excess = 0;
  for (const Tally& tally : tallies) excess = std::max(excess, tally.clues - kMostForClues);
  for (Tally& tally : tallies) {
    tally.weight += std::max(tally.clues - excess, std::min<int64_t>(tally.clues, 1));
    Settle(tally);
    if (tally.grade == Grade::kConfirmed) confirmed.push_back(tally.hypothesis.cause);
  }
  RankBy(tallies, [](const Tally& tally) { return std::pair(tally.Rank(), -tally.order); });

  incident.verdict = {kUndetermined, "Undetermined"};
  const Tally rival = tallies.size() > 1 ? tallies[1] : Tally();
  if (!tallies.empty() && tallies[0].grade && tallies[0].Rank() != rival.Rank()) {
    Hypothesis& leader = tallies[0].hypothesis;
    incident.verdict = {leader.cause, leader.label,
                        tallies[0].grade == rival.grade ? Grade::kPossible : tallies[0].grade};
    leader.standing = Standing::kSupported;
  }
  for (Tally& tally : tallies) incident.hypotheses.push_back(std::move(tally.hypothesis));
  return confirmed;
}

}  // namespace sbdiag
