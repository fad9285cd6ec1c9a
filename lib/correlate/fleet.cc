#include "lib/correlate/fleet.h"

#include <algorithm>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "lib/correlate/contrast.h"
#include "lib/correlate/sessions.h"

namespace sbdiag {

namespace {

// Controls are worked out for the most widespread incidents only: each needs a row for every session.
constexpr size_t kMostSessionRows = 50'000;

void Absorb(Incident& into, Incident other) {
  // The best-supported machine tells the story.
  if (other.verdict.grade > into.verdict.grade) std::swap(into, other);
  into.onset.Widen(other.onset.first);
  into.onset.Widen(other.onset.last);
  KeepLatest(into.last_seen, other.last_seen);
  for (const std::string& host : other.hosts) AddOnce(into.hosts, host);
  std::move(other.sessions.begin(), other.sessions.end(), std::back_inserter(into.sessions));
}

// A machine with the same fault twice lists its sessions twice; the worse state stands.
void KeepOneRowEach(std::vector<SessionOutcome>& sessions) {
  const auto key = [](const SessionOutcome& session) { return std::tie(session.host, session.account, session.id); };
  std::stable_sort(sessions.begin(), sessions.end(), [&](const SessionOutcome& a, const SessionOutcome& b) {
    return key(a) != key(b) ? key(a) < key(b) : std::tie(a.state, a.onset) < std::tie(b.state, b.onset);
  });
  sessions.erase(std::unique(sessions.begin(), sessions.end(),
                             [&](const SessionOutcome& a, const SessionOutcome& b) { return key(a) == key(b); }),
                 sessions.end());
}

}  // namespace

std::vector<Incident> MergeAcrossHosts(std::vector<Incident> incidents, const std::vector<Evidence>& hosts) {
  std::vector<Incident> merged;
  absl::flat_hash_map<std::string, size_t> by_fingerprint;
  for (Incident& incident : incidents) {
    const auto [known, first] = by_fingerprint.emplace(incident.fingerprint, merged.size());
    if (first) {
      merged.push_back(std::move(incident));
    } else {
      Absorb(merged[known->second], std::move(incident));
    }
  }
  std::stable_sort(merged.begin(), merged.end(),
                   [](const Incident& a, const Incident& b) { return a.hosts.size() > b.hosts.size(); });
  size_t rows = 0;
  for (Incident& incident : merged) {
    std::sort(incident.hosts.begin(), incident.hosts.end());
    KeepOneRowEach(incident.sessions);
    SumUpSessions(incident);
    if (rows > kMostSessionRows) {
      incident.not_checked.emplace_back(
          "Other machines as controls: there are too many incidents. Narrow it with --since, --until or --path.");
    } else {
      for (const Evidence& host : hosts) {
        if (std::binary_search(incident.hosts.begin(), incident.hosts.end(), host.host)) continue;
        for (const Session& session : host.sessions)
          incident.sessions.push_back(DescribeBystander(host, session, incident));
      }
    }
    rows += incident.sessions.size();
    KeepOneRowEach(incident.sessions);
    ContrastSessions(incident);
  }
  return merged;
}

}  // namespace sbdiag
