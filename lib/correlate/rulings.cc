#include "lib/correlate/rulings.h"

#include <map>

#include "absl/algorithm/container.h"
#include "lib/agents/agent.h"
#include "lib/correlate/access.h"
#include "lib/text/paths.h"
#include "lib/text/shell_command.h"

namespace sbdiag {

namespace {

// An agent's debug log repeats the errors of its calls. Those are not the agent's own.
void AdoptEchoes(std::vector<Failure*>& failures) {
  std::multimap<absl::Time, const Failure*> calls;
  for (const Failure* failure : failures) {
    if (!failure->call_id.empty() && failure->time) calls.emplace(*failure->time, failure);
  }
  for (Failure* echo : failures) {
    if (!echo->call_id.empty() || !echo->time) continue;
    const auto end = calls.upper_bound(*echo->time + absl::Seconds(2));
    const auto same = std::find_if(calls.lower_bound(*echo->time - absl::Seconds(2)), end, [&](const auto& call) {
      return call.second->error == echo->error &&
             (echo->path.empty() || IsUnder(echo->path, "/proc") || SamePath(call.second->path, echo->path));
    });
    if (same == end) continue;
    Failure adopted = *same->second;
    std::tie(adopted.time, adopted.last, adopted.origin) = std::tie(echo->time, echo->last, echo->origin);
    *echo = std::move(adopted);
  }
}

Ruling AskNetwork(const Policy& policy, const Failure& failure) {
  static const Pattern kOffline(R"( --(?:offline|no-index)\b)");
  if (failure.weak && kOffline.Matches(failure.command)) return {};
  // Behind a proxy on Linux, only the filter on Unix sockets gives EPERM.
  if (failure.error == "EPERM" && failure.remote.empty() && !failure.port && policy.network == Network::kProxy &&
      policy.by_mounts)
    return RuleOnSockets(policy);
  Ruling ruling = RuleOnHost(policy, failure.remote, failure.port);
  if (failure.foreseen) return ruling;
  if (ruling.part == PolicyPart::kLoopback) {
    // The command may have been after a server of its own, inside the sandbox.
    if (ruling.Objects() && failure.error != "EPERM") ruling.answer = PolicyAnswer::kMayRefuse;
    return ruling;
  }
  const bool by_proxy = !failure.by_agent.empty() || absl::StartsWith(failure.symptom, "proxy-");
  // Behind a proxy there is no other way out, so a program that ignores it fails whichever hosts are allowed.
  if (policy.network == Network::kProxy && !by_proxy) return {PolicyAnswer::kMayRefuse, PolicyPart::kNetwork};
  return by_proxy && policy.network != Network::kProxy && failure.by_agent.empty() ? Ruling() : ruling;
}

Ruling Ask(const Policy& policy, const Failure& failure, const std::string& path, const Presence& present) {
  if (failure.access == Access::kConnect && path.empty()) return AskNetwork(policy, failure);
  if (failure.access == Access::kBind && path.empty()) return RuleOnListening(policy);
  if (path.empty() && Modifies(failure.access) && policy.writes_restricted == true && failure.error != "EACCES")
    return {PolicyAnswer::kMayRefuse, PolicyPart::kWritable};
  // Only a write meets a read-only file system, however the program words it.
  const bool writes = failure.error == "EROFS" && IsFileAccess(failure.access) && !Modifies(failure.access);
  Ruling ruling = RuleOnPath(policy, writes ? Access::kWrite : failure.access, path, present);
  // A mount over a closed name that is missing makes a placeholder of it, which only the sandbox sees.
  const bool placeholder =
      policy.by_mounts && ruling.part == PolicyPart::kReadOnly && ruling.entry == path && present(path) != true;
  return failure.error == "EEXIST" && !placeholder ? Ruling() : ruling;
}

// The program that reaches out has errors of its own too: those of its connection, and of its files in the home.
bool HappenedElsewhere(const Session& session, Os os, const Failure& failure) {
  const std::string& guest = AgentNamed(session.agent).guest_folder;
  if (!failure.by_agent.empty()) return false;
  if (os == Os::kMacos && IsUnder(session.cwd, guest)) return true;
  const string_view home = HomeOf(failure.cwd);
  return IsFileAccess(failure.access) && !failure.path.empty() && !absl::EndsWith(failure.path, ".sock") &&
         !IsUnder(failure.path, "~") &&
         (home.empty() ? !IsUnder(failure.path, failure.cwd) : !IsUnder(failure.path, home)) &&
         ShellCommand(failure.command).RunsElsewhere();
}

void RuleOn(const Session& session, Os os, const PathIndex& paths, const Presence& present, Failure& failure) {
  const Policy* policy = session.PolicyAt(failure.time);
  failure.elsewhere = HappenedElsewhere(session, os, failure);
  for (std::string* path : {&failure.path, &failure.cwd}) {
    if (const string_view home = HomeOf(session.cwd); IsUnder(*path, "~") && IsAbsolute(home))
      path->replace(0, 1, std::string(home));
  }
  if (policy == nullptr || failure.elsewhere) return;
  // File tools and the agent's own work are outside a sandbox that is put around each command.
  const bool inside = policy->covers_agent || session.launched ||
                      failure.sandboxed.value_or(!failure.command.empty() || failure.by_agent == "patch");
  if (!inside || (!policy->sandboxed && !failure.foreseen)) {
    if (failure.sandboxed == false) failure.ruling = {PolicyAnswer::kAllows};
    return;
  }
  failure.sandboxed = true;
  const std::string path = paths.Resolve(failure.path);
  Ruling& ruling = failure.ruling;
  ruling = failure.by_agent == "unfinished" ? Ruling{PolicyAnswer::kMayRefuse} : Ask(*policy, failure, path, present);
  if (ruling.Objects() && policy->configured != nullptr) {
    const Ruling now = Ask(*policy->configured, failure, path, present);
    ruling.lifted = now.answer == PolicyAnswer::kAllows && policy->configured->time > policy->time;
    ruling.decided_by = now.decided_by;
  }
  // Programs warn of what they can do without.
  static const Pattern kWarning(R"((?i)^\W*(?:\w+:? )?warn)");
  const bool guess = !path.empty() && ruling.answer == PolicyAnswer::kMayRefuse;
  if (failure.weak && (guess || !(failure.call_failed || session.launched) || kWarning.Matches(failure.text)))
    ruling = {};
}

std::string WhyUnknown(const Ruling& ruling) {
  if (!ruling.doubted_by) return "The sandbox may or may not allow it: that depends on more than its settings";
  const SettingPlace& place = *ruling.doubted_by;
  if (place.key.empty())
    return absl::StrCat("The policy is not known, since sbdiag could not read ", place.file.value_or("a flag"));
  return absl::StrCat("The policy is not known, since sbdiag does not model ", place.Words());
}

// What the policy refuses becomes a failure, though nothing has been tried.
void Answer(const Session& session, const PathIndex& paths, const Presence& present, Probe& probe, Evidence& evidence) {
  Failure failure{
      .call = probe.operation, .access = probe.access, .origin = probe.origin, .cwd = session.cwd, .foreseen = true};
  if (const size_t colon = probe.path.rfind(':'); IsAbsolute(probe.path)) {
    failure.path = probe.path;
  } else {
    failure.remote = probe.path.substr(0, colon);
    failure.port = ToInteger(probe.path.substr(colon + 1));
  }
  RuleOn(session, evidence.machine.os, paths, present, failure);
  const Ruling& ruling = failure.ruling;
  const PathState* program = probe.access == Access::kExec ? paths.Find(paths.Resolve(probe.path)) : nullptr;
  if (program != nullptr && program->mode && ruling.answer == PolicyAnswer::kUnknown && !ruling.doubted_by) {
    const Policy& policy = session.policies.back();
    failure.ruling = (*program->mode & 06000) != 0 && policy.writes_restricted
                         ? Ruling{PolicyAnswer::kRefuses}
                         : RuleOnPath(policy, Access::kRead, program->path);
  }
  probe.answered = ruling.answer == PolicyAnswer::kAllows || ruling.answer == PolicyAnswer::kRefuses;
  probe.detail = probe.answered ? "by the sandbox policy" : WhyUnknown(ruling);
  if (ruling.answer != PolicyAnswer::kRefuses) return;
  probe.error = "refused";
  failure.text = absl::StrCat(probe.operation, " ", probe.path, ": refused (predicted)");
  // The sandbox is what the question is about, even if the disk would refuse it too.
  evidence.failure_total -=
      static_cast<int64_t>(std::erase_if(evidence.failures, [](const Failure& other) { return !other.foreseen; }));
  evidence.failures.push_back(std::move(failure));
  ++evidence.failure_total;
}

}  // namespace

void AskPolicies(Evidence& evidence) {
  const PathIndex paths(evidence.paths);
  const Presence present = PresenceAmong(evidence.paths);
  absl::flat_hash_map<std::string, std::vector<Failure*>> by_session;
  const bool launched = absl::c_any_of(evidence.sessions, [](const Session& session) { return session.launched; });
  for (Failure& failure : evidence.failures) {
    // A probe of our own ran outside the sandbox.
    const bool printed = launched && !failure.command.empty();
    if (!failure.session.empty() || printed) by_session[failure.session].push_back(&failure);
  }
  for (const Session& session : evidence.sessions) {
    std::vector<Failure*>& failures = by_session[session.launched ? "" : session.Key()];
    AdoptEchoes(failures);
    for (Failure* failure : failures) RuleOn(session, evidence.machine.os, paths, present, *failure);
  }
  for (const Session& session : evidence.sessions) {
    for (Probe& probe : evidence.probes) {
      if (session.launched && probe.layer == Probe::kOfPolicy) Answer(session, paths, present, probe, evidence);
    }
  }
}

}  // namespace sbdiag
