#include "lib/correlate/sessions.h"

#include <algorithm>

#include "absl/algorithm/container.h"
#include "absl/container/flat_hash_map.h"

namespace sbdiag {

namespace {

constexpr size_t kMostMarks = 200;
constexpr absl::Duration kSameDay = absl::Hours(6);

std::vector<Interval> ActiveStretches(const Session& session, const std::optional<Interval>& stall) {
  std::vector<absl::Time> times;
  for (const Activity& log : session.logs) {
    for (const Beat& beat : log.beats) {
      if (!stall || beat.time <= stall->from || beat.time >= stall->to) times.push_back(beat.time);
    }
  }
  std::sort(times.begin(), times.end());
  std::vector<Interval> stretches;
  for (const absl::Time time : times) {
    const bool across_stall = stall && !stretches.empty() && stretches.back().to <= stall->from && time >= stall->to;
    if (stretches.empty() || across_stall || time - stretches.back().to > absl::Minutes(3))
      stretches.push_back({time, time});
    stretches.back().to = time;
  }
  return stretches;
}

bool IsOfAnotherDay(const Session& session, const OnsetWindow& window) {
  const auto near = [&](const Activity& log) {
    return absl::c_any_of(window, [&](const Spell& spell) {
      const auto next =
          absl::c_partition_point(log.beats, [&](const Beat& beat) { return beat.time <= spell.onset - kSameDay; });
      return next != log.beats.end() &&
             next->time < std::max(spell.last_seen, spell.recovery.value_or(spell.last_seen)) + kSameDay;
    });
  };
  return absl::c_any_of(session.logs, [](const Activity& log) { return !log.beats.empty(); }) &&
         absl::c_none_of(session.logs, near);
}

SessionOutcome Describe(const Evidence& evidence, const Session& session, absl::Time onset) {
  SessionOutcome outcome{.id = session.id,
                         .account = session.account,
                         .host = evidence.host,
                         .version = session.version,
                         .pid = session.pid,
                         .origin = session.origin,
                         .name = session.name};
  // A resumed session's live record shows the new process, so the transcript knows the old version better.
  const bool restarted = session.process_started > onset;
  if (!session.versions.empty() && (outcome.version.empty() || restarted || !session.process_started)) {
    outcome.version = session.versions.front().second;
    for (const auto& [time, version] : session.versions) {
      if (time <= onset) outcome.version = version;
    }
  }
  const When started = session.process_started && !restarted ? session.process_started : session.started;
  if (started && *started <= onset) outcome.uptime_s = static_cast<double>(absl::ToInt64Seconds(onset - *started));
  if (const Process* process = ProcessAt(evidence, session, onset)) {
    outcome.sandboxed = process->sandboxed;
    outcome.responsible = process->responsible;
  }
  // In a Linux container every process carries marks of confinement, so there the agent's own word comes first.
  if (const Policy* policy = session.PolicyAt(onset);
      policy != nullptr &&
      (policy->sandboxed || !outcome.sandboxed || (policy->recorded && evidence.machine.os == Os::kLinux)))
    outcome.sandboxed = policy->sandboxed;
  return outcome;
}

// The line written at `time`: the session's own or, after a restart, its successor's.
Origin LineAt(const Evidence& evidence, const Session& session, absl::Time time) {
  Origin found;
  const auto wrote_it = [&](const Session& writer) {
    if (writer.account != session.account) return false;
    for (const Activity& log : writer.logs) {
      const auto beat = std::lower_bound(log.beats.begin(), log.beats.end(), time,
                                         [](const Beat& other, absl::Time wanted) { return other.time < wanted; });
      if (beat != log.beats.end() && beat->time == time) found = {log.source, beat->line};
    }
    return !found.source.empty();
  };
  return wrote_it(session) || absl::c_any_of(evidence.sessions, wrote_it) ? found : Origin();
}

// Inside a container every process carries some marks. Only those that differ set a session apart.
void DiscountSharedConfinement(const Evidence& evidence, Incident& incident) {
  std::vector<std::pair<SessionOutcome*, const Process*>> known;
  for (size_t i = 0; i < incident.sessions.size(); ++i) {
    const Process* process = ProcessAt(evidence, evidence.sessions[i], incident.onset.first);
    if (process != nullptr && process->sandboxed && incident.sessions[i].state != State::kUnknown)
      known.emplace_back(&incident.sessions[i], process);
  }
  const auto shared = [&](const std::string& mark) {
    return absl::c_all_of(known, [&](const auto& pair) { return Has(pair.second->confinement, mark); });
  };
  const auto plain = [&](const auto& pair) { return absl::c_all_of(pair.second->confinement, shared); };
  if (absl::c_all_of(known, plain)) return;
  for (const auto& pair : known) {
    const Policy* policy =
        evidence.sessions[static_cast<size_t>(pair.first - incident.sessions.data())].PolicyAt(incident.onset.first);
    pair.first->sandboxed = !plain(pair) || (policy != nullptr && policy->sandboxed);
  }
}

}  // namespace

const Process* ProcessAt(const Evidence& evidence, const Session& session, When time) {
  for (const Process& process : evidence.processes) {
    // Start times from the kernel are coarser than those in logs.
    if ((process.pid == session.pid || (time && absl::c_linear_search(session.earlier_pids, process.pid))) &&
        (!time || !process.started || *process.started <= *time + absl::Seconds(2)))
      return &process;
  }
  return nullptr;
}

void SumUpSessions(Incident& incident) {
  bool recovered = true;
  When recovery;
  for (const SessionOutcome& session : incident.sessions) {
    if (session.state != State::kAffected) continue;
    incident.onset.Widen(session.onset);
    KeepLatest(recovery, session.recovery);
    recovered = recovered && session.recovery;
  }
  incident.recovery = recovered ? recovery : std::nullopt;
  incident.lost_s.reset();
  if (incident.recovery && incident.onset.first)
    incident.lost_s = absl::ToDoubleSeconds(*incident.recovery - *incident.onset.first);
}

Bystanders::Bystanders(const Evidence& evidence) : evidence_(evidence) {
  for (const Failure& failure : evidence.failures) {
    if (!failure.error.empty() || failure.ruling.Objects()) refusals_[failure.session].push_back(&failure);
  }
}

SessionOutcome Bystanders::Describe(const Session& session, const Incident& incident) const {
  SessionOutcome outcome = Judge(session, incident);
  outcome.active = ActiveStretches(session, std::nullopt);
  return outcome;
}

SessionOutcome Bystanders::Judge(const Session& session, const Incident& incident) const {
  const absl::Time first = incident.onset.first.value_or(absl::UnixEpoch());
  const absl::Time last = incident.onset.last.value_or(first);
  SessionOutcome outcome = sbdiag::Describe(evidence_, session, first);
  const absl::Time end = std::max(incident.recovery.value_or(incident.last_seen.value_or(last)), last);
  // It must outlast the onset window, or it may be a session that was hit and fell silent.
  const absl::Time from = last + std::min(kOnsetWindow, (end - last) / 2);
  const absl::Time to = std::max(end, last + kOnsetWindow);
  const auto own = refusals_.find(session.Key());
  const bool fails = own != refusals_.end() && absl::c_any_of(own->second, [&](const Failure* failure) {
                       return failure->last >= first && failure->time <= to;
                     });
  // One started after the onset, such as the restart that cured it, is no control.
  if (fails || !incident.onset.first || session.started > last + kOnsetWindow) return outcome;
  for (const Activity& log : session.logs) {
    const auto working = absl::c_find_if(
        log.beats, [&](const Beat& beat) { return beat.success && beat.time >= from && beat.time <= to; });
    if (working == log.beats.end()) continue;
    outcome.state = State::kUnaffected;
    outcome.origin = {log.source, working->line};
  }
  return outcome;
}

void DescribeSessions(const Evidence& evidence, const OnsetWindow& window, Episode& episode) {
  Incident& incident = episode.incident;
  absl::flat_hash_map<const Session*, SessionOutcome> affected;
  for (const Spell& spell : window) {
    SessionOutcome& outcome = affected[spell.session] = Describe(evidence, *spell.session, spell.onset);
    outcome.state = State::kAffected;
    outcome.onset = spell.onset;
    outcome.recovery = spell.recovery;
    outcome.origin = spell.origin;
    outcome.restart = spell.restart;
    if (spell.recovery) outcome.recovery_origin = LineAt(evidence, *spell.session, *spell.recovery);
    if (spell.stall) outcome.stall = Interval{spell.stall->last.time, spell.stall->end};
    outcome.active = ActiveStretches(*spell.session, outcome.stall);
    for (size_t i = 0; i < spell.failures.size(); i += (spell.failures.size() / kMostMarks) + 1)
      outcome.failures.push_back(*spell.failures[i]->time);
    if (spell.failures.size() >= kMostMarks) outcome.failures.back() = *spell.failures.back()->time;
    KeepLatest(incident.last_seen, spell.stall ? std::max(spell.stall->end, spell.last_seen) : spell.last_seen);
    incident.sessions.push_back(outcome);
    if (const Process* process = ProcessAt(evidence, *spell.session, spell.onset)) episode.processes.push_back(process);
  }
  SumUpSessions(incident);
  incident.sessions.clear();
  const Bystanders bystanders(evidence);
  for (const Session& session : evidence.sessions)
    incident.sessions.push_back(affected.contains(&session) ? affected[&session] : bystanders.Judge(session, incident));
  DiscountSharedConfinement(evidence, incident);
  // A session of another day is no part of the story.
  std::vector<SessionOutcome> all = std::exchange(incident.sessions, {});
  for (size_t i = 0; i < all.size(); ++i) {
    const Session& session = evidence.sessions[i];
    if (all[i].state == State::kUnknown && !all[i].pid && IsOfAnotherDay(session, window)) continue;
    if (all[i].state != State::kAffected) all[i].active = ActiveStretches(session, std::nullopt);
    incident.sessions.push_back(std::move(all[i]));
  }
}

}  // namespace sbdiag
