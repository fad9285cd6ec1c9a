#pragma once

#include <vector>

#include "absl/container/flat_hash_map.h"
#include "lib/correlate/onset.h"
#include "lib/facts/episode.h"

namespace sbdiag {

// The process of a session, if it was already running at `time`. A restarted one says nothing about then.
const Process* ProcessAt(const Evidence& evidence, const Session& session, When time);

// Sets the incident's onset, recovery and time lost from its affected sessions.
void SumUpSessions(Incident& incident);

// Describes every session of the machine for the incident that `window` opens, and joins the affected processes.
void DescribeSessions(const Evidence& evidence, const OnsetWindow& window, Episode& episode);

// The sessions of one machine that were not hit.
class Bystanders {
 public:
  explicit Bystanders(const Evidence& evidence);

  // Unaffected if it was seen working during the incident, else unknown.
  SessionOutcome Describe(const Session& session, const Incident& incident) const;
  // The same, without the stretches in which it was active.
  SessionOutcome Judge(const Session& session, const Incident& incident) const;

 private:
  const Evidence& evidence_;
  absl::flat_hash_map<string_view, std::vector<const Failure*>> refusals_;  // by session
};

}  // namespace sbdiag
