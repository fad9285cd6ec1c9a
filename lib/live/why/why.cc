#include "lib/live/why/why.h"

#include <algorithm>
#include <cerrno>

#include "lib/collect/collect.h"
#include "lib/collect/collector.h"
#include "lib/collect/path_states.h"
#include "lib/correlate/access.h"
#include "lib/host/deadline.h"
#include "lib/live/probing/probe.h"
#include "lib/text/errors.h"
#include "lib/text/paths.h"
#include "lib/text/pattern.h"

namespace sbdiag {

namespace {

// An execute bit alone does not tell: a script may lack it, and some disks give it to every file.
bool IsProgram(const LiveHost& host, const std::string& path) {
  static const Pattern kShellScript(R"(\.(?:sh|bash|zsh|command)$)");
  static const Pattern kRunnable(R"(/[^/.]+$|\.(?:py|rb|pl|m?js|AppImage)$)");
  return kShellScript.Matches(path) || host.BeginsAsScript(path) ||
         (kRunnable.Matches(path) && (host.Inspect(host.Resolve(path), true).mode.value_or(0) & 0111) != 0);
}

std::vector<Access> AccessesToTry(const std::shared_ptr<const LiveHost>& host, const WhyRequest& request, bool folder) {
  if (request.access == Access::kWrite && folder) return {Access::kStat, Access::kCreate};
  if (request.access) return {Access::kStat, *request.access};
  if (folder) return {Access::kStat, Access::kList, Access::kCreate};
  if (Within<bool>(request.patience, [host, path = request.path] { return IsProgram(*host, path); }).value_or(false))
    return {Access::kStat, Access::kExec, Access::kRead, Access::kWrite};
  return {Access::kStat, Access::kRead, Access::kWrite};
}

absl::StatusOr<std::vector<Probe>> ProbeHere(const std::shared_ptr<const LiveHost>& host, const WhyRequest& request) {
  const absl::StatusOr<FileInfo> info =
      Within<FileInfo>(request.patience, [host, path = request.path] { return host->Stat(path); });
  if (request.access == Access::kList && info.ok() && info->type != FileType::kFolder)
    return SystemError(request.path, ENOTDIR);
  std::vector<Probe> probes;
  for (const Access access : AccessesToTry(host, request, info.ok() && info->type == FileType::kFolder)) {
    probes.push_back(TryAccess(host, request.path, access, request.really_create, request.patience));
    if (!probes.back().answered && probes.back().observed) return probes;  // the rest would hang too
  }
  const bool missing = OneOf(probes.front().error, {"ENOENT", "ENOTDIR", "ELOOP", "ENAMETOOLONG"});
  // A file that does not exist may be one that the user is failing to create.
  if (missing && !(probes.front().error == "ENOENT" && (request.access == Access::kWrite || request.really_create ||
                                                        OneOf(probes.back().error, {"EACCES", "EPERM", "EROFS"}))))
    return info.ok() ? SystemError(request.path, ENOENT) : info.status();
  if (!request.access && !missing) probes.push_back(TryXattrs(host, request.path, request.patience));
  return probes;
}

// sandbox_check is believed only if it allows a process that is known to be free, which also shows that
// the path exists: a missing one reads as denied for everybody.
std::optional<bool> SandboxAnswer(const LiveHost& host, int64_t pid, const std::string& operation,
                                  const std::string& path) {
  return host.SandboxAllows(1, operation, path) == true ? host.SandboxAllows(pid, operation, path) : std::nullopt;
}

// Sandboxes forbid creating a writable folder itself, so that it cannot be swapped for another, and they protect some
// of what is in it. So this asks about several things inside, and a no must hold for the folder's data too.
std::optional<bool> SandboxAnswerInside(const LiveHost& host, int64_t pid, const std::string& folder) {
  constexpr size_t kMostAsked = 32;
  std::vector<std::string> names = host.List(folder).value_or(std::vector<std::string>());
  std::erase_if(names, [](const std::string& name) { return absl::StartsWith(name, "."); });
  names.resize(std::min(names.size(), kMostAsked));
  bool refused = false;
  for (const std::string& name : names) {
    const std::string path = JoinPath(folder, name);
    // A link would be answered for where it leads.
    if (host.Resolve(path) != path) continue;
    const std::optional<bool> answer = SandboxAnswer(host, pid, "file-write-create", path);
    if (answer == true) return true;
    refused |= answer == false;
  }
  if (refused && SandboxAnswer(host, pid, "file-write-data", folder) == false) return false;
  return SandboxAnswer(host, pid, "file-write-create", folder) == true ? std::optional(true) : std::nullopt;
}

void AskSandbox(const std::shared_ptr<const LiveHost>& host, const Process& process, const Vocabulary& vocabulary,
                absl::Duration patience, Probe& probe) {
  if (process.sandboxed == false) return;
  // sandbox_check knows this one operation only by its wildcard.
  const std::string operation =
      probe.access == Access::kExec ? "process-exec*" : vocabulary.OperationFor("", probe.access);
  const auto ask = [host, pid = process.pid, operation, path = probe.path] {
    return operation == "file-write-create" ? SandboxAnswerInside(*host, pid, host->Resolve(path))
                                            : SandboxAnswer(*host, pid, operation, path);
  };
  const bool askable = Has(process.confinement, "seatbelt");
  const std::optional<bool> allowed =
      askable ? Within<std::optional<bool>>(patience, ask).value_or(std::optional<bool>()) : std::nullopt;
  if (allowed) {
    probe.layer = "sandbox";
    probe.detail = "by sandbox_check, tested against launchd";
    if (!*allowed) probe.error = "EPERM";
  } else if (probe.error.empty()) {
    probe.answered = false;
    probe.detail = absl::StrCat("Its permissions allow it, but what the confinement of pid ", process.pid, " (",
                                process.confinement.empty() ? "unknown" : Join(process.confinement, ", "),
                                ") allows cannot be seen from outside");
  }
}

// TCC cannot be asked about another process, and sandbox_check may give TCC's no as its own. Only a process under our
// own app has the grants that we have.
void AllowForTcc(const std::shared_ptr<const LiveHost>& host, const Process& process, const Place& place,
                 absl::Duration patience, Probe& probe) {
  const std::string guards =
      absl::StrCat("TCC, which guards ", place.label, " and holds ",
                   process.responsible.empty() ? "an unknown app" : process.responsible, " responsible");
  if (probe.error.empty() && probe.answered) {
    probe.answered = false;
    probe.detail = "No sandbox or permission refuses it, so if it fails it is " + guards;
  }
  if (probe.layer.empty() || probe.error != "EPERM") return;
  if (!process.responsible.empty() &&
      process.responsible == host->DescribeProcess(host->Myself().pid).value_or(Process()).responsible) {
    const Probe own = TryAccess(host, probe.path, probe.access, false, patience);
    if (own.answered && own.error.empty()) return;
  }
  probe.layer = "";
  probe.detail = "sandbox_check says no, which may be the answer of its sandbox or of " + guards;
}

// The path's components as another process sees them.
struct Walk {
  absl::Status entered;
  std::vector<PathState> states;
  absl::Status mounts;
};

Walk WalkIn(const Host& view, const std::string& path) {
  Walk walk{.entered = view.Stat("/").status()};
  if (!walk.entered.ok()) return walk;
  InspectChain(view, path, [](const std::string&) { return false; }, walk.states);
  const absl::StatusOr<std::vector<Mount>> mounts = view.Mounts();
  walk.mounts = mounts.status();
  if (mounts.ok()) PlaceOnMounts(*mounts, walk.states);
  return walk;
}

// Predicts from the process's credentials and its own view of the mounts, which it leaves in `paths`.
absl::StatusOr<std::vector<Probe>> ProbeFor(const std::shared_ptr<const LiveHost>& host, int64_t pid,
                                            const Vocabulary& vocabulary, const WhyRequest& request,
                                            CollectedSource& paths) {
  const absl::StatusOr<Process> process = host->DescribeProcess(pid);
  if (!process.ok()) return process.status();
  const absl::StatusOr<Walk> walk =
      Within<Walk>(request.patience, [view = host->ViewOf(pid), path = request.path] { return WalkIn(*view, path); });
  paths = walk.ok() ? MakeSource(kPathsFile, SourceKind::kPaths, FactsOf(walk->states),
                                 PathRefusals(walk->states, walk->mounts).StatusOf(kPathsFile))
                    : MakeSource(kPathsFile, SourceKind::kPaths, "", walk.status());
  if (!walk.ok())
    return std::vector{Unanswered({.operation = "stat", .access = Access::kStat, .path = request.path}, walk.status(),
                                  request.patience)};
  if (!walk->entered.ok()) return About(absl::StrCat("the files as pid ", pid, " sees them (try sudo)"), walk->entered);

  const Machine machine = host->Describe();
  const bool mac = machine.os == Os::kMacos;
  const PathIndex index(walk->states);
  const PathState* leaf = index.Find(index.Resolve(request.path));
  if (leaf != nullptr && leaf->error == "ENOENT" && request.access != Access::kWrite)
    return SystemError(request.path, ENOENT);
  if (leaf != nullptr && leaf->error.empty() && leaf->type != FileType::kFolder && request.access == Access::kList)
    return SystemError(request.path, ENOTDIR);
  Actor actor{process->uid, process->uid == machine.uid ? machine.user : "", process->gids, !process->gids.empty()};
  if (leaf != nullptr && leaf->uid == process->uid) actor.name = leaf->owner;
  std::vector<Probe> probes;
  for (const Access access : AccessesToTry(host, request, leaf != nullptr && leaf->type == FileType::kFolder)) {
    const AccessCheck check = index.Check(request.path, access, actor);
    Probe probe{.operation = Name(access),
                .access = access,
                .path = request.path,
                .error = check.blocker && !check.unjudged ? check.blocker->error : "",
                .observed = false,
                .pid = pid};
    AskSandbox(host, *process, vocabulary, request.patience, probe);
    if (check.unjudged && probe.error.empty() && access != Access::kStat) {
      probe.answered = false;
      probe.detail = "An ACL entry on the way may or may not apply to that process";
    }
    const Place* place = mac ? vocabulary.FindPlace(index.Resolve(request.path)) : nullptr;
    if (place != nullptr && place->guard != "sip" && access != Access::kStat)
      AllowForTcc(host, *process, *place, request.patience, probe);
    probes.push_back(probe);
    // A mount that is read-only for that process alone is its sandbox's.
    if (probe.error != "EROFS") continue;
    probes.push_back(TryAccess(host, request.path, access, false, request.patience));
    probes.back().control = true;
  }
  return probes;
}

}  // namespace

absl::StatusOr<Collection> InvestigatePath(const std::shared_ptr<const LiveHost>& host, const Vocabulary& vocabulary,
                                           const WhyRequest& request) {
  CollectedSource paths;
  const absl::StatusOr<std::vector<Probe>> probes =
      request.pid ? ProbeFor(host, *request.pid, vocabulary, request, paths) : ProbeHere(host, request);
  if (!probes.ok()) return probes.status();
  CollectRequest collect{.since = "1m",
                         .paths = {request.path},
                         .pids = {request.pid.value_or(host->Myself().pid)},
                         .given = {MakeSource("probes.jsonl", SourceKind::kProbes, FactsOf(*probes))},
                         .skip = {SourceKind::kSession, SourceKind::kUpdates, SourceKind::kIpc},
                         .patience = request.patience,
                         .log_patience = 4 * request.patience};
  // Only a Mac's log and TCC.db can add anything, and only to EPERM.
  const bool refused =
      std::any_of(probes->begin(), probes->end(), [](const Probe& probe) { return probe.error == "EPERM"; });
  if (!refused || host->Describe().os != Os::kMacos)
    collect.skip.insert(collect.skip.end(), {SourceKind::kSystemLog, SourceKind::kTcc});
  if (request.pid) {
    collect.skip.push_back(SourceKind::kPaths);
    collect.given.push_back(std::move(paths));
  }
  return Collect(host, vocabulary, collect);
}

}  // namespace sbdiag
