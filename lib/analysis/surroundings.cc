#include "lib/analysis/surroundings.h"

#include "absl/algorithm/container.h"
#include "lib/text/json.h"

namespace sbdiag {

namespace {

std::string DescribeEnvironment(const Evidence& evidence, Os os) {
  const Machine& machine = evidence.machine;
  if (os == Os::kUnknown) return "";
  const char* system = os == Os::kMacos ? "macOS" : os == Os::kLinux ? "Linux" : "Windows";
  const bool named = absl::StrContains(machine.version, system);
  return absl::StrCat(named ? "" : system, named || machine.version.empty() ? "" : " ", machine.version,
                      machine.build.empty() ? "" : absl::StrCat(" (", machine.build, ")"),
                      machine.kernel.empty() ? "" : ", on ", machine.kernel);
}

// A list of paths, commands or hosts shows where someone works, and the incident names the entry that matters.
std::string DescribeValue(const Setting& setting) {
  JsonReader json;
  const JsonValue value = json.Parse(setting.value).value_or(JsonValue());
  return value.IsArray() ? absl::StrCat("a list of ", value.Items().size()) : Shorten(setting.value, 200);
}

// A line for each file. It is dated, since a file that was written after a fault began does not show what caused it.
std::vector<std::string> DescribeSettings(const Evidence& evidence) {
  std::vector<std::string> lines;
  std::string file;
  for (size_t i = 0; i < std::min<size_t>(evidence.settings.size(), 20); ++i) {
    const Setting& setting = evidence.settings[i];
    // An entry of a table of paths or hosts, or a file that was not read.
    if (setting.key.empty() || setting.key == "TMPDIR" || setting.key.find_first_of("/*") != kNowhere ||
        absl::StrContains(setting.key, ".domains."))
      continue;
    const std::string start = absl::StrCat(
        setting.account, ", ", setting.scope, " settings",
        setting.modified
            ? " as written at " + FormatLocal(*setting.modified, evidence.zone.value_or(absl::UTCTimeZone()))
            : "",
        ": ");
    const bool same = std::exchange(file, start) == start;
    absl::StrAppend(same ? &lines.back() : &lines.emplace_back(start), same ? "; " : "", setting.key, " is ",
                    DescribeValue(setting));
  }
  return lines;
}

}  // namespace

void AddSurroundings(const Evidence& evidence, Os os, bool fleet, Report& report) {
  if (const std::string system = DescribeEnvironment(evidence, os); !system.empty())
    AddOnce(report.environment, system);
  for (const Session& session : evidence.sessions) {
    const std::string& version = session.versions.empty() ? session.version : session.versions.front().second;
    if (!session.agent.empty()) AddOnce(report.environment, Trim(absl::StrCat(session.agent, " ", version)));
  }
  if (!fleet) absl::c_move(DescribeSettings(evidence), std::back_inserter(report.environment));
  if (!evidence.machine.confinement.empty())
    AddOnce(report.environment, "sbdiag itself ran confined: " + Join(evidence.machine.confinement, ", "));
  for (const std::string& note : evidence.notes) AddOnce(report.notes, note);
  for (const Source& source : evidence.sources) report.sources.push_back(source);
  report.probes.insert(report.probes.end(), evidence.probes.begin(), evidence.probes.end());

  for (const std::string& user : evidence.names.users) AddOnce(report.names.users, user);
  for (const std::string& host : evidence.names.hosts) AddOnce(report.names.hosts, host);
  for (const PathState& path : evidence.paths) AddOnce(report.names.users, path.owner);
  AddOnce(report.names.users, evidence.machine.user);
  AddOnce(report.names.hosts, evidence.machine.hostname);

  Totals& totals = report.totals;
  totals.denials += evidence.denial_total;
  totals.unexplained_calls += evidence.unexplained_calls;
  totals.failures += evidence.failure_total;
  totals.tcc_requests += static_cast<int64_t>(evidence.tcc_requests.size());
  totals.tcc_grants += static_cast<int64_t>(evidence.tcc_grants.size());
  totals.loss_events += static_cast<int64_t>(evidence.losses.size());
  ++totals.hosts;
}

}  // namespace sbdiag
