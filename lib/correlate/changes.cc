#include "lib/correlate/changes.h"

#include <algorithm>

#include "lib/correlate/sessions.h"
#include "lib/text/sorting.h"

namespace sbdiag {

namespace {

// How long before the onset a change of this kind could still be its trigger.
absl::Duration Reach(ChangeKind kind) {
  switch (kind) {
    case ChangeKind::kOs:
    case ChangeKind::kBinary:
      return absl::Hours(24);
    case ChangeKind::kCredentials:
      return absl::Minutes(15);
    default:
      return absl::Hours(3);
  }
}

std::string Relative(absl::Time time, absl::Time onset) {
  return absl::StrCat(FormatSpan(time - onset), time <= onset ? " before" : " after", " onset");
}

// What came of something that was done after the onset.
std::string Sequel(const Incident& incident, absl::Time done) {
  When last_failure;
  for (const SessionOutcome& session : incident.sessions) {
    if (!session.failures.empty()) KeepLatest(last_failure, session.failures.back());
  }
  if (done <= incident.onset.first) return "";
  if (last_failure > done)
    return absl::StrCat("; failures went on for ", FormatSpan(*last_failure - done), " after it");
  if (incident.recovery < done) return "";
  const absl::Duration wait = *incident.recovery - done;
  return absl::StrCat("; all worked again ", wait < absl::Seconds(1) ? "at once" : FormatSpan(wait) + " later");
}

// Sessions that were restarted together were so by one act.
void AddRestarts(Incident& incident) {
  std::vector<const SessionOutcome*> restarted;
  for (const SessionOutcome& session : incident.sessions) {
    if (session.restart && (!session.recovery || session.restart <= session.recovery)) restarted.push_back(&session);
  }
  SortBy(restarted, [](const SessionOutcome* session) { return session->restart; });
  for (auto first = restarted.begin(); first != restarted.end();) {
    const absl::Time time = *(*first)->restart;
    const auto end = std::find_if(first, restarted.end(),
                                  [&](const SessionOutcome* one) { return one->restart > time + absl::Minutes(5); });
    Incident theirs{.onset = incident.onset};
    std::vector<std::string> names;
    for (auto session = first; session != end; ++session) {
      names.push_back((*session)->Label());
      SessionOutcome& after = theirs.sessions.emplace_back(**session);
      std::erase_if(after.failures, [&](absl::Time failure) { return failure < after.restart; });
    }
    SumUpSessions(theirs);
    incident.changes.push_back({time, ChangeKind::kRestart,
                                absl::StrCat(Listing(names), names.size() > 1 ? " were" : " was", " restarted (",
                                             Relative(time, *incident.onset.first), ")", Sequel(theirs, time)),
                                false, (*first)->recovery_origin});
    first = end;
  }
}

// The usual gap between rewrites of the flag cache, if it has one.
std::optional<absl::Duration> Cadence(const Account& account) {
  std::vector<absl::Duration> gaps;
  for (size_t i = 1; i < account.flag_writes.size(); ++i)
    gaps.push_back(account.flag_writes[i] - account.flag_writes[i - 1]);
  std::sort(gaps.begin(), gaps.end());
  return gaps.size() >= 2 && gaps[gaps.size() / 2] <= absl::Minutes(30) ? std::optional(gaps[gaps.size() / 2])
                                                                        : std::nullopt;
}

std::optional<NearbyChange> DescribeFlagCache(const Evidence& evidence, const Account& account,
                                              const std::vector<std::string>& affected, absl::Time onset) {
  if (account.flag_writes.empty() || account.flag_writes.back() < onset - Reach(ChangeKind::kFlagRefresh))
    return std::nullopt;
  const std::optional<absl::Duration> cadence = Cadence(account);
  std::string text = absl::StrCat("the cached feature flags of ", account.name,
                                  cadence ? " are rewritten about every " + FormatSpan(*cadence)
                                          : " were last written " + Relative(account.flag_writes.back(), onset));
  for (const Account& other : evidence.accounts) {
    if (Has(affected, other.name) || other.flag_writes.empty() || other.flag_writes.back() > onset - absl::Hours(24))
      continue;
    absl::StrAppend(&text, ", while those of ", other.name, " had not been for ",
                    FormatSpan(onset - other.flag_writes.back()));
    break;
  }
  return NearbyChange{account.flag_writes.back(), ChangeKind::kFlagRefresh,
                      text + ". That alone does not show that a flag changed", true, account.origin};
}

}  // namespace

void JoinChanges(const Evidence& evidence, Episode& episode) {
  const Incident& incident = episode.incident;
  if (!incident.onset.first) return;
  const absl::Time onset = *incident.onset.first;
  const absl::Time end = incident.recovery.value_or(incident.last_seen.value_or(onset)) + absl::Minutes(5);
  std::vector<std::string> affected;
  for (const SessionOutcome& session : incident.sessions) {
    if (session.state == State::kAffected) AddOnce(affected, session.account);
  }
  std::vector<NearbyChange>& changes = episode.incident.changes;
  for (const Change& change : evidence.changes) {
    if (change.type == ChangeKind::kFile) continue;  // routine, and `events` lists it
    // Accounts share the agent's binary, whichever of them recorded the update.
    const bool relevant = change.account.empty() || change.type == ChangeKind::kBinary || Has(affected, change.account);
    if (!relevant || change.time < onset - Reach(change.type) || change.after.value_or(change.time) > end) continue;
    const std::string when =
        change.after ? absl::StrCat("between ", Relative(*change.after, onset), " and ", Relative(change.time, onset))
                     : Relative(change.time, onset);
    changes.push_back({change.time, change.type,
                       absl::StrCat(change.account, change.account.empty() ? "" : ": ", change.text, " (", when, ")",
                                    change.type == ChangeKind::kSettings ? Sequel(incident, change.time) : ""),
                       false, change.origin});
  }
  for (const Account& account : evidence.accounts) {
    if (!Has(affected, account.name)) continue;
    if (std::optional<NearbyChange> cache = DescribeFlagCache(evidence, account, affected, onset))
      changes.push_back(*std::move(cache));
  }
  AddRestarts(episode.incident);
  SortBy(changes,
         [](const NearbyChange& change) { return std::pair(change.kind != ChangeKind::kPolicy, change.time); });
}

}  // namespace sbdiag
