#include "lib/correlate/context.h"

#include <algorithm>

#include "absl/algorithm/container.h"
#include "lib/agents/agent.h"
#include "lib/correlate/sessions.h"
#include "lib/text/paths.h"
#include "lib/text/sorting.h"

namespace sbdiag {

namespace {

constexpr Cap kBlockers{100, Blocker::kKind, "blocking path"};
constexpr Cap kPaths{1'000, PathState::kKind, "path"};
constexpr int64_t kMacSegmentSlots = 32;

const Session* FindSession(const Evidence& evidence, string_view key) {
  const auto found = absl::c_find_if(evidence.sessions, [&](const Session& session) { return session.HasKey(key); });
  return found == evidence.sessions.end() ? nullptr : &*found;
}

// Best known first: the process, the owner of its account's folder, whoever collected, a home in the path.
Actor ActorOf(const Evidence& evidence, const Failure& failure) {
  if (absl::StartsWith(failure.command, "sudo ") && !absl::StrContains(failure.command, " -u")) return {.uid = 0};
  const Machine& machine = evidence.machine;
  const auto named = [&](Actor actor) {
    if (actor.uid != machine.uid) return actor;
    return Actor{machine.uid, machine.user, actor.all_gids ? actor.gids : machine.gids,
                 actor.all_gids || !machine.gids.empty()};
  };
  const Session* session = FindSession(evidence, failure.session);
  const Process* best = session != nullptr ? ProcessAt(evidence, *session, failure.time) : nullptr;
  for (const Process& process : evidence.processes) {
    if (process.uid && (process.pid == failure.pid || (best == nullptr && session == nullptr && process.named)))
      best = &process;
  }
  if (best != nullptr && best->uid) return named({best->uid, "", best->gids, !best->gids.empty()});
  for (const Account& account : evidence.accounts) {
    if (session != nullptr && account.name == session->account && account.uid)
      return named({account.uid, "", {account.gid.value_or(-1)}});
  }
  Actor actor = named({machine.uid});
  if (const string_view home = HomeOf(failure.path); actor.name.empty() && IsAbsolute(home))
    actor.name = std::string(BaseName(home));
  return actor;
}

void AddBlocker(Blocker blocker, Episode& episode) {
  for (Blocker& known : episode.blockers) {
    if (known.path != blocker.path || known.type != blocker.type) continue;
    known.explains |= blocker.explains;
    if (!absl::StrContains(known.lacks, blocker.lacks)) known.lacks += blocker.lacks;
    return;
  }
  if (episode.cuts.Admit(episode.blockers.size(), kBlockers, kAnalysisSource))
    episode.blockers.push_back(std::move(blocker));
}

void AddPath(const PathState* path, Episode& episode) {
  if (!absl::c_linear_search(episode.paths, path) && episode.cuts.Admit(episode.paths.size(), kPaths, kAnalysisSource))
    episode.paths.push_back(path);
}

void JoinListedPaths(const Evidence& evidence, const PathIndex& index, Episode& episode) {
  const Failure nothing;
  const Failure& failure = episode.failures.empty() ? nothing : *episode.failures.front();
  const bool blocked = !episode.blockers.empty();
  for (const PathState& path : evidence.paths) {
    if (!path.named || !path.error.empty()) continue;
    const bool elsewhere =
        IsRooted(failure.path) && IsRooted(path.path) && !IsUnder(WithTilde(path.path), WithTilde(failure.path));
    const bool checked = absl::c_linear_search(episode.paths, &path);
    if (elsewhere || checked || (evidence.collected && !episode.failures.empty())) continue;
    if (!path.flags.empty() || !path.xattrs.empty() || path.signature == "broken") AddPath(&path, episode);
    if (blocked || !evidence.probes.empty() || (!episode.failures.empty() && !IsFileAccess(failure.access))) continue;
    const Actor actor = ActorOf(evidence, {.path = path.path});
    std::optional<Blocker> oddity = index.Check(path.path, Access::kStat, actor).blocker;
    if (!oddity) oddity = FindOddity(path, actor);
    if (oddity) AddBlocker(*std::move(oddity), episode);
  }
}

void AddTool(Episode& episode, ToolSighting tool) {
  const bool known = absl::c_any_of(
      episode.tools, [&](const ToolSighting& other) { return other.id == tool.id && other.confines == tool.confines; });
  if (!known && !tool.id.empty()) episode.tools.push_back(std::move(tool));
}

// An agent's settings have a bearing only on what its sandbox ran, or may have.
void JoinPolicy(const Evidence& evidence, const Session& session, const Failure& failure, Episode& episode) {
  const Policy* policy = session.PolicyAt(failure.time);
  ToolSighting tool{.id = session.agent, .confines = failure.sandboxed == true, .origin = session.origin};
  for (const Account& account : evidence.accounts) {
    if (account.name == session.account) tool.settings = OwnSettingsFile(account);
  }
  if (policy != nullptr)
    std::tie(tool.text, tool.origin, tool.mode) = std::tuple(policy->Summary(), policy->origin, policy->mode);
  // A fix goes into the settings as they stand now.
  if (const Policy* now = policy != nullptr ? policy->configured.get() : nullptr; now != nullptr && now->sandboxed) {
    tool.profile = now->profile.value_or("");
    tool.roots = now->roots;
    if (now->profile == "") tool.mode = now->mode;
  }
  if (&failure == episode.failures.front() || (episode.policy == nullptr && failure.ruling.Objects()))
    std::tie(episode.policy, episode.session) = std::pair(policy, &session);
  if (tool.confines || !failure.by_agent.empty() || (policy == nullptr && !failure.command.empty()))
    AddTool(episode, std::move(tool));
}

}  // namespace

std::optional<Blocker> BlockerOf(const Evidence& evidence, const PathIndex& index, const Failure& failure) {
  if (failure.path.empty() || evidence.paths.empty()) return std::nullopt;
  return index.Check(failure.path, failure.access, ActorOf(evidence, failure)).blocker;
}

bool IsBlocked(const Evidence& evidence, const PathIndex& index, const Failure& failure) {
  if (!failure.call_failed || failure.elsewhere || !IsAbsolute(failure.path) || failure.error == "EEXIST") return false;
  const PathState* program = failure.access == Access::kExec ? index.Find(index.Resolve(failure.path)) : nullptr;
  if (program != nullptr)
    return OneOf(program->signature, {"missing", "broken"}) || Has(program->xattrs, "com.apple.quarantine");
  return Modifies(failure.access) && BlockerOf(evidence, index, failure);
}

void JoinPaths(const Evidence& evidence, const PathIndex& index, Episode& episode) {
  bool all_clear = true;
  for (const Failure* failure : episode.failures) {
    // chroot and mknod name a path, but it is the call that EPERM refuses.
    if (failure->path.empty() || failure->elsewhere ||
        (failure->access == Access::kSystem && failure->error == "EPERM"))
      continue;
    AccessCheck check = index.Check(failure->path, failure->access, ActorOf(evidence, *failure));
    for (const PathState* component : check.components) AddPath(component, episode);
    all_clear = all_clear && !check.blocker;
    // Once the command's own folder is gone, the disk no longer shows what it met.
    const PathState* folder = IsUnder(failure->path, failure->cwd) ? index.Find(failure->cwd) : nullptr;
    if (check.clear && (folder == nullptr || folder->error.empty())) episode.clear_paths.push_back(*check.clear);
    if (!check.blocker) continue;
    // A program that names no errno, or the wrong one, was stopped by whatever blocks its write.
    const bool unnamed = !OneOf(failure->error, {"EPERM", "EACCES", "EROFS"}) && Modifies(failure->access) &&
                         !failure->ruling.Objects() && failure->call_failed;
    check.blocker->explains = check.blocker->error == failure->error || unnamed;
    AddBlocker(*std::move(check.blocker), episode);
  }
  if (!all_clear) episode.clear_paths.clear();
  JoinListedPaths(evidence, index, episode);
  RankBy(episode.blockers, [](const Blocker& blocker) { return blocker.explains; });
}

void JoinProcesses(const Evidence& evidence, const Vocabulary& vocabulary, Episode& episode) {
  for (const Process& process : evidence.processes) {
    if (process.named && episode.incident.sessions.empty()) episode.processes.push_back(&process);
  }
  for (const Failure* failure : episode.failures) {
    if (const Session* session = failure->elsewhere ? nullptr : evidence.SessionOf(*failure))
      JoinPolicy(evidence, *session, *failure, episode);
  }
  for (const Process* process : episode.processes)
    AddTool(episode, {.id = process->tool,
                      .confines = true,
                      .text = absl::StrCat("the environment of pid ", process->pid),
                      .origin = process->origin});
  for (const ToolSighting& tool : evidence.tools) {
    const auto ran = [&](const Failure* failure) {
      return failure->session == tool.session && (tool.command.empty() || tool.command == failure->command);
    };
    if (tool.session.empty() || absl::c_any_of(episode.failures, ran)) AddTool(episode, tool);
  }
  for (ToolSighting& seen : episode.tools) {
    for (const Tool& tool : vocabulary.tools) {
      if (seen.settings.empty() && tool.name == seen.id) seen.settings = tool.settings;
    }
  }
}

void JoinSegments(const Evidence& evidence, Os os, Episode& episode) {
  if (evidence.segments.empty()) return;
  SegmentUse use{.origin = evidence.segments.front().origin};
  // A plain `ps` shows one terminal. A listing is whole if it runs from the first process to ps itself.
  const bool whole_listing =
      absl::c_any_of(evidence.processes, [](const Process& process) { return process.pid == 1; }) &&
      absl::c_any_of(evidence.processes, [](const Process& process) { return process.name == "ps"; });
  for (Segment segment : evidence.segments) {
    // Pasted listings may repeat a segment.
    if (absl::c_any_of(episode.segments, [&](const Segment& seen) { return seen.shmid == segment.shmid; })) continue;
    if (!segment.creator_alive && segment.creator && !evidence.collected) {
      const bool listed =
          absl::c_any_of(evidence.processes, [&](const Process& process) { return process.pid == segment.creator; });
      if (listed || whole_listing) segment.creator_alive = listed;
    }
    ++use.used;
    use.unattached += static_cast<int64_t>(segment.attached == 0);
    episode.segments.push_back(std::move(segment));
  }
  if (os != Os::kLinux) use.slots = kMacSegmentSlots;
  if (!evidence.ipc_limits.empty()) use.slots = evidence.ipc_limits.back().slots;
  if (use.slots <= 0) return;
  use.percent = 100 * use.used / use.slots;
  episode.segment_use = use;
}

}  // namespace sbdiag
