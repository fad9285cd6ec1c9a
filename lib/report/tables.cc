#include "lib/report/tables.h"

#include <algorithm>

#include "lib/report/phrases.h"
#include "lib/text/sorting.h"

namespace sbdiag {

namespace {

// A column that says nothing is left out.
std::vector<Row> WithoutBlankColumns(std::vector<Row> rows) {
  if (rows.size() < 2) return {};
  for (size_t column = rows[0].size(); column-- > 0;) {
    if (std::any_of(rows.begin() + 1, rows.end(), [&](const Row& row) { return !row[column].empty(); })) continue;
    for (Row& row : rows) row.erase(row.begin() + static_cast<ptrdiff_t>(column));
  }
  return rows;
}

}  // namespace

std::vector<Row> TimelineTable(const Incident& incident, absl::TimeZone zone, bool with_host, size_t most) {
  std::vector<std::pair<absl::Time, std::string>> events;
  size_t shown = 0;
  for (const SessionOutcome& session : incident.sessions) {
    if (!session.onset || ++shown > most) continue;
    const std::string name = SessionName(session, with_host);
    const bool stalled = session.stall && session.stall->from == *session.onset;
    events.emplace_back(*session.onset, stalled ? absl::StrCat("The log of ", name, " stops") : name + " first fails");
    if (session.recovery) events.emplace_back(*session.recovery, name + " works again");
  }
  for (size_t i = 0; i < std::min(incident.changes.size(), most); ++i)
    events.emplace_back(incident.changes[i].time, incident.changes[i].text);
  if (events.size() < 2) return {};
  SortBy(events, [](const auto& event) { return event.first; });
  const std::string label = ZoneLabel(events[0].first, zone);
  std::vector<Row> rows = {{absl::StrCat("Time (", label, ")"), "UTC", "What"}};
  for (const auto& [time, text] : events) {
    rows.push_back({absl::FormatTime("%Y-%m-%d %H:%M:%S", time, zone),
                    label == "UTC" ? "" : absl::FormatTime("%m-%d %H:%M:%S", time, absl::UTCTimeZone()), text});
  }
  if (shown > most) rows.push_back({"", "", absl::StrCat(shown - most, " more affected sessions are left out")});
  return WithoutBlankColumns(std::move(rows));
}

std::vector<Row> SessionTable(const Incident& incident, absl::TimeZone zone, bool with_host) {
  std::vector<SessionOutcome> sessions = incident.sessions;
  SortBy(sessions, [](const SessionOutcome& session) { return std::pair(session.state, session.onset); });
  std::vector<Row> rows = {
      {"Session", "Account", "State", "Version", "Uptime", "Sandboxed", "Started by", "Onset", "Recovery"}};
  const auto clock = [&](When time) { return time ? FormatClock(*time, zone) : ""; };
  for (const SessionOutcome& session : sessions) {
    const char* sandboxed = session.sandboxed.value_or(false) ? "yes" : "no";
    rows.push_back({SessionName(session, with_host), session.account, Name(session.state), session.version,
                    session.uptime_s ? FormatSpan(absl::Seconds(*session.uptime_s)) : "",
                    session.sandboxed ? sandboxed : "", session.responsible, clock(session.onset),
                    clock(session.recovery)});
  }
  return WithoutBlankColumns(std::move(rows));
}

std::vector<Row> ProbeTable(const Report& report) {
  std::vector<Row> rows = {{"Access", "Result", "How", "Path", "Note"}};
  for (const Probe& probe : report.probes) {
    const std::string result = probe.error.empty() ? "allowed" : probe.error;
    rows.push_back({probe.operation, probe.answered ? result : "unknown",
                    absl::StrCat(probe.observed ? "tried" : "predicted", probe.control ? ", from outside" : ""),
                    probe.path, probe.detail});
  }
  return WithoutBlankColumns(std::move(rows));
}

std::vector<Row> DenialTable(const Report& report) {
  std::vector<Row> rows = {{"Role", "Count", "Logged by", "Process", "Operation", "Target", "Why"}};
  for (const RankedDenial& ranked : report.denials) {
    const Denial& denial = ranked.denial;
    rows.push_back({Name(ranked.role), absl::StrCat(denial.count), denial.mechanism, denial.process, denial.operation,
                    Shorten(denial.target, 300),
                    absl::StrCat(ranked.reason, ranked.reason.empty() || ranked.profile_rule.empty() ? "" : "; ",
                                 ranked.profile_rule)});
  }
  return WithoutBlankColumns(std::move(rows));
}

}  // namespace sbdiag
