#include "lib/live/why.h"

#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "lib/collect/collect.h"
#include "lib/collect/collector.h"
#include "lib/collect/fact_line.h"
#include "lib/correlate/access.h"
#include "lib/host/file_host.h"
#include "lib/host/native.h"
#include "lib/live/probe.h"
#include "lib/sbpl/grants.h"
#include "lib/text/errors.h"
#include "lib/text/paths.h"

namespace sbdiag {

namespace {

std::vector<Access> AccessesToTry(const WhyRequest& request, bool folder) {
  if (request.access == Access::kWrite && folder) return {Access::kStat, Access::kCreate};
  if (request.access) return {Access::kStat, *request.access};
  if (folder) return {Access::kStat, Access::kList, Access::kCreate};
  return {Access::kStat, Access::kRead, Access::kWrite};
}

bool IsFolder(const std::shared_ptr<const Host>& host, const WhyRequest& request) {
  const auto look = [host](Probe& probe) { probe.detail = Name(host->Stat(probe.path).value_or(FileInfo()).type); };
  return Within(request.patience, {.path = request.path}, look).detail == Name(FileType::kFolder);
}

absl::StatusOr<std::vector<Probe>> ProbeHere(const std::shared_ptr<const Host>& host, const WhyRequest& request) {
  std::vector<Probe> probes;
  for (const Access access : AccessesToTry(request, IsFolder(host, request))) {
    probes.push_back(TryAccess(request.path, access, request.really_create, request.patience));
    if (!probes.back().answered) return probes;
  }
  const bool missing = OneOf(probes.front().error, {"ENOENT", "ENOTDIR", "ELOOP", "ENAMETOOLONG"});
  // A file that does not exist may be one that the user is failing to create.
  if (missing && !(probes.front().error == "ENOENT" && (request.access == Access::kWrite || request.really_create ||
                                                        OneOf(probes.back().error, {"EACCES", "EPERM", "EROFS"}))))
    return host->Stat(request.path).status();
  if (!request.access && !missing) probes.push_back(TryXattrs(host->Resolve(request.path), request.patience));
  return probes;
}

// sandbox_check is believed only if it allows a process that is known to be free, which also shows that
// the path exists: a missing one reads as denied for everybody.
void AskSandbox(const Process& process, Probe& probe) {
  const std::string operation = OperationFor({.access = probe.access});
  const std::optional<bool> allowed = native::SandboxAllows(process.pid, operation, probe.path);
  const bool control = native::SandboxAllows(1, operation, probe.path) == true;
  if (allowed && control && process.sandboxed == true) {
    probe.layer = "sandbox";
    probe.detail = "by sandbox_check, tested against launchd";
    if (!*allowed) probe.error = "EPERM";
  } else if (probe.error.empty() && process.sandboxed != false) {
    probe.answered = false;
    probe.detail = absl::StrCat("Its permissions allow it, but what the confinement of pid ", process.pid, " (",
                                process.confinement.empty() ? "unknown" : Join(process.confinement, ", "),
                                ") allows cannot be seen from outside");
  }
}

// Predicts from the process's credentials and its own view of the mounts.
absl::StatusOr<std::vector<Probe>> ProbeFor(const std::shared_ptr<const Host>& host, const Vocabulary& vocabulary,
                                            const WhyRequest& request, std::vector<PathState>& states) {
  const absl::StatusOr<Process> process = host->DescribeProcess(*request.pid);
  if (!process.ok()) return process.status();
  const std::string root = native::RootOf(*request.pid);
  const auto view = root.empty() ? host : std::make_shared<FileHost>(root);
  if (const absl::Status seen = view->Stat("/").status(); !seen.ok())
    return About(absl::StrCat("the files as pid ", *request.pid, " sees them (try sudo)"), seen);
  const auto inspected = std::make_shared<std::vector<PathState>>();
  const Probe walk = Within(request.patience, {.operation = "stat", .access = Access::kStat, .path = request.path},
                            [view, inspected](Probe& probe) {
                              InspectChain(*view, probe.path, [](const std::string&) { return false; }, *inspected);
                            });
  if (!walk.answered) return std::vector{walk};
  states = *inspected;
  const std::vector<Mount> mounts = native::Mounts(*request.pid).value_or(std::vector<Mount>());
  for (PathState& state : states) PlaceOnMount(mounts, state);

  const PathIndex index(states);
  const PathState* leaf = index.Find(index.Resolve(request.path));
  if (leaf != nullptr && leaf->error == "ENOENT" && request.access != Access::kWrite)
    return SystemError(request.path, ENOENT);
  std::vector<Probe> probes;
  for (const Access access : AccessesToTry(request, leaf != nullptr && leaf->type == FileType::kFolder)) {
    const std::optional<Blocker> blocker =
        index
            .Check(request.path, access,
                   {process->uid, leaf != nullptr && leaf->uid == process->uid ? leaf->owner : "", process->gids,
                    !process->gids.empty()})
            .blocker;
    Probe probe{.operation = Name(access),
                .access = access,
                .path = request.path,
                .error = blocker ? blocker->error : "",
                .observed = false,
                .pid = request.pid};
    AskSandbox(*process, probe);
    const Place* place = native::ThisOs() == Os::kMacos ? vocabulary.FindPlace(index.Resolve(request.path)) : nullptr;
    if (probe.error.empty() && probe.answered && place != nullptr && place->guard != "sip" && access != Access::kStat) {
      probe.answered = false;
      probe.detail = absl::StrCat(
          "No sandbox or permission refuses it, so if it fails it is TCC, which guards ", place->label, " and holds ",
          process->responsible.empty() ? "an unknown app" : process->responsible, " responsible");
    }
    probes.push_back(probe);
    // A mount that is read-only for that process alone is its sandbox's.
    if (probe.error != "EROFS") continue;
    probes.push_back(TryAccess(request.path, access, false, request.patience));
    probes.back().control = true;
  }
  return probes;
}

}  // namespace

absl::StatusOr<Bundle> InvestigatePath(const WhyRequest& request, const Vocabulary& vocabulary) {
  const std::shared_ptr<const Host> host = MakeLiveHost();
  std::vector<PathState> states;
  const absl::StatusOr<std::vector<Probe>> probes =
      request.pid ? ProbeFor(host, vocabulary, request, states) : ProbeHere(host, request);
  if (!probes.ok()) return probes.status();
  CollectRequest collect{.since = "1m",
                         .paths = {request.path},
                         .pids = {request.pid.value_or(getpid())},
                         .given = {MakePiece("probes.jsonl", SourceKind::kProbes, FactLines(*probes))},
                         .skip = {SourceKind::kSession, SourceKind::kUpdates, SourceKind::kIpc},
                         .patience = request.patience,
                         .log_patience = 4 * request.patience};
  // Only a Mac's log and TCC.db can add anything, and only to EPERM.
  const bool refused =
      std::any_of(probes->begin(), probes->end(), [](const Probe& probe) { return probe.error == "EPERM"; });
  if (!refused || native::ThisOs() != Os::kMacos)
    collect.skip.insert(collect.skip.end(), {SourceKind::kSystemLog, SourceKind::kTcc});
  if (request.pid) {
    collect.skip.push_back(SourceKind::kPaths);
    collect.given.push_back(MakePiece("paths.jsonl", SourceKind::kPaths, FactLines(states)));
  }
  return Collect(host, vocabulary, collect);
}

}  // namespace sbdiag
