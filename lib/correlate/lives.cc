#include "lib/correlate/lives.h"

#include <map>

#include "absl/algorithm/container.h"
#include "lib/text/sorting.h"

namespace sbdiag {

namespace {

constexpr absl::Duration kLongestStart = absl::Seconds(10);
constexpr absl::Duration kHandOver = absl::Seconds(2);

// Until an agent knows which session it is to be, it logs under a name of its own.
bool IsStartUpLog(const Session& session) {
  return !session.agent.empty() && !session.pid && session.started && session.logs.size() == 1 &&
         !session.logs[0].transcript && session.LastSign() && *session.LastSign() - *session.started < kLongestStart;
}

// How soon after `time` one of its logs went on from a longer silence, or began.
absl::Duration HandOverGap(const Session& session, absl::Time time, absl::Time start) {
  absl::Duration gap = absl::InfiniteDuration();
  for (const Activity& log : session.logs) {
    const auto next = absl::c_partition_point(log.beats, [&](const Beat& beat) { return beat.time < start; });
    if (next != log.beats.end() && next->time >= time) gap = std::min(gap, next->time - time);
  }
  return gap;
}

void Succeed(Session later, Session& session) {
  if (later.started) session.restarts.push_back(*later.started);
  absl::c_copy(later.restarts, std::back_inserter(session.restarts));
  absl::c_move(later.logs, std::back_inserter(session.logs));
  absl::c_move(later.versions, std::back_inserter(session.versions));
  for (Policy& policy : later.policies) {
    policy.time = std::max(policy.time, later.started.value_or(policy.time));
    session.policies.push_back(std::move(policy));
  }
  session.mended.merge(later.mended);
  if (session.pid) session.earlier_pids.push_back(*session.pid);
  absl::c_copy(later.earlier_pids, std::back_inserter(session.earlier_pids));
  session.pid = later.pid;
  session.process_started = later.process_started ? later.process_started : later.started;
}

class Lives {
 public:
  explicit Lives(Evidence& evidence) : evidence_(evidence) {}

  void JoinStartUpLogs() {
    for (const Session& start : evidence_.sessions) {
      if (!IsStartUpLog(start)) continue;
      Session* best = nullptr;
      absl::Duration least = kHandOver;
      for (Session& session : evidence_.sessions) {
        if (session.account != start.account || IsStartUpLog(session)) continue;
        if (const absl::Duration gap = HandOverGap(session, *start.LastSign(), *start.started); gap < least)
          std::tie(best, least) = std::pair(&session, gap);
      }
      const auto failed = [&](const Failure& failure) { return start.HasKey(failure.session) && !failure.IsWeak(); };
      // One that was refused and led to no session is all that there is of a session.
      if (best == nullptr && absl::c_any_of(evidence_.failures, failed)) continue;
      if (best != nullptr && best->started < *start.started) best->restarts.push_back(*start.started);
      moved_[start.Key()] = best == nullptr ? "" : best->Key();
    }
  }

  void JoinNamesakes() {
    std::vector<Session*> named;
    for (Session& session : evidence_.sessions) {
      if (!session.name.empty() && session.started) named.push_back(&session);
    }
    SortBy(named, [](const Session* session) { return std::tie(session->account, session->name, session->started); });
    Session* first = nullptr;
    for (Session* session : named) {
      if (first == nullptr || first->account != session->account || first->name != session->name ||
          first->cwd != session->cwd || absl::c_any_of(first->logs, [&](const Activity& log) {
            return !log.beats.empty() && log.beats.back().time > *session->started + kHandOver;
          })) {
        first = session;
        continue;
      }
      moved_[session->Key()] = first->Key();
      Succeed(*session, *first);
    }
  }

  void Finish() {
    std::erase_if(evidence_.sessions, [&](const Session& session) { return moved_.contains(session.Key()); });
    Move(evidence_.failures);
    Move(evidence_.commands);
    Move(evidence_.denials);
    Move(evidence_.tools);
    for (Session& session : evidence_.sessions) {
      if (session.process_started && session.started < *session.process_started - kHandOver)
        session.restarts.push_back(*session.process_started);
      absl::c_sort(session.restarts);
    }
  }

 private:
  template <class Fact>
  void Move(std::vector<Fact>& facts) const {
    if (moved_.empty()) return;
    std::erase_if(facts,
                  [&](const Fact& fact) { return moved_.contains(fact.session) && moved_.at(fact.session).empty(); });
    for (Fact& fact : facts) {
      while (moved_.contains(fact.session)) fact.session = moved_.at(fact.session);
    }
  }

  Evidence& evidence_;
  std::map<std::string, std::string> moved_;  // to the empty key: it belongs to no session
};

}  // namespace

void JoinLives(Evidence& evidence) {
  Lives lives(evidence);
  lives.JoinStartUpLogs();
  lives.JoinNamesakes();
  lives.Finish();
}

}  // namespace sbdiag
