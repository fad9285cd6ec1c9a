#include "lib/correlate/contrast.h"

#include <algorithm>
#include <functional>
#include <map>
#include <set>

#include "absl/algorithm/container.h"
#include "absl/container/flat_hash_set.h"
#include "lib/text/sorting.h"

namespace sbdiag {

namespace {

using Sessions = std::vector<const SessionOutcome*>;

// An empty value is unknown. One unknown affected session is enough to leave a split untested.
Contrast ByValue(const char* axis, const Sessions& sessions,
                 const std::function<std::string(const SessionOutcome&)>& value) {
  std::set<std::string> affected;
  std::set<std::string> unaffected;
  Contrast contrast{axis};
  for (const SessionOutcome* session : sessions) {
    (session->state == State::kAffected ? affected : unaffected).insert(value(*session));
    if (session->state == State::kUnaffected && contrast.origin.source.empty()) contrast.origin = session->origin;
  }
  const bool gaps = affected.erase("") > 0;
  unaffected.erase("");
  contrast.affected = Listing({affected.begin(), affected.end()});
  contrast.unaffected = Listing({unaffected.begin(), unaffected.end()});
  if (absl::c_any_of(affected, [&](const std::string& seen) { return unaffected.contains(seen); })) {
    contrast.result = Separation::kDoesNot;
  } else if (!affected.empty() && !unaffected.empty() && !gaps) {
    contrast.result = Separation::kSeparates;
  }
  return contrast;
}

Contrast ByUptime(const Sessions& sessions) {
  std::vector<double> affected;
  std::vector<double> unaffected;
  for (const SessionOutcome* session : sessions) {
    if (session->uptime_s) (session->state == State::kAffected ? affected : unaffected).push_back(*session->uptime_s);
  }
  Contrast contrast{"uptime"};
  if (affected.empty() || unaffected.empty()) return contrast;
  const auto describe = [](std::vector<double>& uptimes) {
    std::sort(uptimes.begin(), uptimes.end());
    const std::string least = FormatSpan(absl::Seconds(uptimes.front()));
    const std::string most = FormatSpan(absl::Seconds(uptimes.back()));
    return least == most ? least : absl::StrCat(least, " to ", most);
  };
  contrast.affected = describe(affected);
  contrast.unaffected = describe(unaffected);
  // A handful of sessions falls into two ranges by chance, so the ranges must lie well apart.
  const auto far_below = [](double low, double high) { return high >= 2 * low && high - low >= 60; };
  contrast.result = far_below(affected.back(), unaffected.front()) || far_below(unaffected.back(), affected.front())
                        ? Separation::kSeparates
                        : Separation::kDoesNot;
  return contrast;
}

// Accounts and aliases belong to their machine, so they are compared only where one machine has both kinds of session.
Sessions OnMixedHosts(const Sessions& sessions) {
  absl::flat_hash_set<std::pair<std::string, State>> seen;
  for (const SessionOutcome* session : sessions) seen.emplace(session->host, session->state);
  Sessions mixed;
  for (const SessionOutcome* session : sessions) {
    if (seen.contains({session->host, State::kAffected}) && seen.contains({session->host, State::kUnaffected}))
      mixed.push_back(session);
  }
  return mixed;
}

// What a runner does depends on all of its command line, of which only a number may be known.
std::string ProgramOf(const Command& command) {
  const string_view text = Trim(command.text);
  const string_view first = text.substr(0, text.find(' '));
  if (!first.empty() &&
      !OneOf(first, {"python", "python3", "node", "sh", "bash", "zsh", "npm", "uv", "make", "cargo", "go"}))
    return std::string(first);
  return command.variant == 0 ? command.text : absl::StrCat(command.origin.source, ":", command.variant);
}

}  // namespace

void ContrastSessions(Incident& incident) {
  Sessions sessions;
  bool several_hosts = false;
  for (const SessionOutcome& session : incident.sessions) {
    if (session.state != State::kUnknown) sessions.push_back(&session);
    several_hosts |= session.host != incident.sessions.front().host;
  }
  const auto known =
      absl::c_find_if(incident.contrasts, [](const Contrast& contrast) { return contrast.axis == "overlap"; });
  const Contrast overlap = known != incident.contrasts.end() ? *known : Contrast{"overlap"};
  incident.contrasts = {ByValue("account", OnMixedHosts(sessions),
                                [&](const auto& s) {
                                  return several_hosts && !s.account.empty() ? absl::StrCat(s.host, ":", s.account)
                                                                             : s.account;
                                }),
                        ByValue("version", sessions, [](const auto& s) { return s.version; }),
                        ByValue("host", several_hosts ? sessions : Sessions(), [](const auto& s) { return s.host; }),
                        ByUptime(sessions),
                        ByValue("responsible-process", sessions, [](const auto& s) { return s.responsible; }),
                        ByValue("sandboxed", sessions,
                                [](const auto& s) {
                                  return std::string(!s.sandboxed.has_value() ? "" : *s.sandboxed ? "yes" : "no");
                                }),
                        overlap};
  incident.separated_by.clear();
  incident.not_separated_by.clear();
  for (const Contrast& contrast : incident.contrasts) {
    if (contrast.result == Separation::kSeparates) incident.separated_by.push_back(contrast.axis);
    if (contrast.result == Separation::kDoesNot) incident.not_separated_by.push_back(contrast.axis);
  }
}

Contrast ContrastOverlap(const Evidence& evidence, const std::vector<const Failure*>& failures) {
  Contrast contrast{"overlap"};
  absl::flat_hash_set<std::pair<string_view, absl::Time>> ends;
  for (const Failure* failure : failures) ends.emplace(failure->session, failure->time.value_or(absl::InfinitePast()));
  absl::flat_hash_set<std::string> programs;
  for (const Command& command : evidence.commands) {
    if (command.refused == true && command.end && ends.contains({command.session, *command.end}))
      programs.insert(ProgramOf(command));
  }
  std::vector<const Command*> commands;
  commands.reserve(evidence.commands.size());
  for (const Command& command : evidence.commands) commands.push_back(&command);
  const auto identity = [](const Command* command) {
    return std::tie(command->start, command->end, command->session, command->text);
  };
  SortBy(commands, identity);
  // One that two files record does not overlap itself.
  const auto twice = [&](const Command* a, const Command* b) {
    return identity(a) == identity(b) && a->origin.source != b->origin.source;
  };
  commands.erase(std::unique(commands.begin(), commands.end(), twice), commands.end());

  struct Tally {
    int64_t runs = 0;
    int64_t refused = 0;
  };
  struct Runs {
    Tally alone;
    Tally overlapping;
    Origin origin;
  };
  std::map<std::string, Runs> by_program;
  absl::Time busy_until = absl::InfinitePast();
  for (size_t i = 0; i < commands.size(); ++i) {
    const Command& command = *commands[i];
    const absl::Time end = command.end.value_or(command.start);
    const bool overlaps = command.start < busy_until || (i + 1 < commands.size() && commands[i + 1]->start < end);
    // A command with no recorded end may have run for any time; a few minutes is the cautious guess.
    busy_until = std::max(busy_until, command.end.value_or(command.start + absl::Minutes(10)));
    if (!command.refused || !programs.contains(ProgramOf(command))) continue;
    Runs& runs = by_program[ProgramOf(command)];
    Tally& tally = overlaps ? runs.overlapping : runs.alone;
    ++tally.runs;
    tally.refused += static_cast<int64_t>(*command.refused);
    if (*command.refused && runs.origin.source.empty()) runs.origin = command.origin;
  }
  // Only runs of one program compare; the one that ran most often both ways speaks.
  const auto both_ways = [](const auto& entry) {
    return std::min(entry.second.alone.runs, entry.second.overlapping.runs);
  };
  const auto best =
      absl::c_max_element(by_program, [&](const auto& a, const auto& b) { return both_ways(a) < both_ways(b); });
  if (best == by_program.end() || both_ways(*best) == 0) return contrast;
  const auto& [alone, overlapping, origin] = best->second;
  contrast.origin = origin;
  contrast.affected = absl::StrCat(overlapping.refused, " of ", overlapping.runs, " overlapping");
  contrast.unaffected = absl::StrCat(alone.refused, " of ", alone.runs, " alone");
  const bool splits = overlapping.refused * 10 >= overlapping.runs * 9 && alone.refused * 10 <= alone.runs;
  // One run each way splits by chance as often as not.
  contrast.result = !splits                ? Separation::kDoesNot
                    : both_ways(*best) > 1 ? Separation::kSeparates
                                           : Separation::kNotTestable;
  return contrast;
}

}  // namespace sbdiag
