#include "lib/correlate/ties.h"

#include <algorithm>

#include "absl/container/flat_hash_set.h"
#include "lib/text/paths.h"

namespace sbdiag {

namespace {

// A tool's error is recorded when the tool ends, and the log delivers late.
constexpr absl::Duration kBeforeFailure = absl::Minutes(2);
constexpr absl::Duration kAfterFailure = absl::Seconds(30);
// A log in which this many of the system's processes are denied was not picked out by hand.
constexpr size_t kWholeLogProcesses = 10;
constexpr int kDeepestTree = 64;
constexpr string_view kNamedProcess = "--pid";

bool Coincides(const Denial& denial, const Failure& failure, When since) {
  if (!denial.first || !failure.time) return true;
  return *denial.last >= std::min(*failure.time, since.value_or(*failure.time)) - kBeforeFailure &&
         *denial.first <= failure.last.value_or(*failure.time) + kAfterFailure;
}

bool SameName(string_view logged, string_view name) {
  // Kernels cut names at 15 or 16 characters.
  return !logged.empty() && (logged == name || (logged.size() >= 15 && absl::StartsWith(name, logged)));
}

bool Compatible(Access denied, Access tried) {
  if (tried == Access::kUnknown || denied == Access::kUnknown || !IsFileAccess(denied) || !IsFileAccess(tried))
    return true;
  // Writing needs lookups and reads on the way, but reading needs no writes.
  return !Modifies(denied) || Modifies(tried);
}

// A failed getcwd falls back to listing each ancestor up to the root. Those denials follow from the first.
void DropAncestorWalk(std::vector<TiedDenial>& tied) {
  absl::flat_hash_set<std::pair<string_view, string_view>> listed;
  absl::flat_hash_set<std::pair<string_view, string_view>> parents;
  for (const TiedDenial& item : tied) {
    if (item.denial->operation != "file-read-data") continue;
    listed.emplace(item.denial->process, item.denial->target);
    if (item.denial->target != "/") parents.emplace(item.denial->process, Parent(item.denial->target));
  }
  for (TiedDenial& item : tied) {
    const Denial& denial = *item.denial;
    if (denial.operation != "file-read-data" || !parents.contains({denial.process, denial.target})) continue;
    string_view top = denial.target;
    while (Parent(top).size() > 1 && listed.contains({denial.process, Parent(top)})) top = Parent(top);
    if (Parent(top) == "/" && item.tie != Tie::kPath) item.tie = std::min(item.tie, Tie::kUnmatched);
  }
}

}  // namespace

bool IsIncidental(const Denial& denial) {
  for (const string_view prefix :
       {"sysctl-read", "user-preference", "file-read-metadata", "file-read-xattr", "file-test", "ipc-posix-shm-read",
        "system-info", "iokit-get", "process-info", "nvram-get", "system-socket", "system-fsctl", "capable"}) {
    if (absl::StartsWith(denial.operation, prefix)) return true;
  }
  return false;
}

DenialTies::DenialTies(const Evidence& evidence, const Vocabulary& vocabulary, const PathIndex& paths,
                       const Focus& focus)
    : evidence_(evidence), vocabulary_(vocabulary), paths_(paths), facts_(evidence.denials.size()) {
  absl::flat_hash_map<int64_t, int64_t> parent_of;
  absl::flat_hash_map<int64_t, std::string> roots;
  for (const Process& process : evidence.processes) {
    parent_of[process.pid] = process.parent;
    if (process.named) roots[process.pid] = std::string(kNamedProcess);
  }
  for (const Session& session : evidence.sessions) {
    if (session.pid) roots[*session.pid] = session.Key();
  }
  session_of_pid_ = roots;
  for (const Process& process : evidence.processes) {
    int64_t ancestor = process.pid;
    for (int depth = 0; depth < kDeepestTree && !roots.contains(ancestor) && parent_of.contains(ancestor); ++depth)
      ancestor = parent_of[ancestor];
    if (roots.contains(ancestor)) session_of_pid_[process.pid] = roots[ancestor];
  }
  Classify(focus);
}

string_view DenialTies::SessionOf(int64_t pid) const {
  const auto found = session_of_pid_.find(pid);
  return found == session_of_pid_.end() ? string_view() : string_view(found->second);
}

void DenialTies::Classify(const Focus& focus) {
  std::vector<std::string> asked;
  asked.reserve(focus.paths.size());
  for (const std::string& path : focus.paths) asked.push_back(KernelPath(path));
  for (const PathState& path : evidence_.paths) {
    if (path.named && evidence_.collected && evidence_.probes.empty())
      asked.push_back(KernelPath(paths_.Resolve(path.path)));
  }
  // Storms repeat a few processes and operations, so the rules that can apply are found once for each pair.
  absl::flat_hash_map<std::pair<string_view, string_view>, std::vector<const Noise*>> candidates;
  absl::flat_hash_set<string_view> system_processes;
  for (size_t i = 0; i < facts_.size(); ++i) {
    const Denial& denial = evidence_.denials[i];
    Facts& facts = facts_[i];
    const auto [rules, first] = candidates.try_emplace({denial.process, denial.operation});
    for (size_t n = 0; first && n < vocabulary_.noise.size(); ++n) {
      const Noise& noise = vocabulary_.noise[n];
      if ((!noise.operation.IsSet() || noise.operation.Matches(denial.operation)) &&
          noise.CoversProcess(denial.process))
        rules->second.push_back(&noise);
    }
    if (absl::StrContains(denial.target, '/')) facts.path = KernelPath(denial.target);
    const bool ours = !denial.session.empty() || std::any_of(denial.pids.begin(), denial.pids.end(),
                                                             [&](int64_t pid) { return !SessionOf(pid).empty(); });
    const bool named_process = std::any_of(focus.processes.begin(), focus.processes.end(),
                                           [&](const std::string& name) { return SameName(denial.process, name); });
    const bool named_path =
        std::any_of(asked.begin(), asked.end(), [&](const std::string& path) { return IsUnder(facts.path, path); });
    for (const Noise* noise : rules->second) {
      if (noise->demotion != Demotion::kNoise && (ours || named_process || denial.mechanism > Mechanism::kSystemPolicy))
        continue;
      if (facts.demoted == nullptr && (!noise->target.IsSet() || noise->target.Matches(denial.target)))
        facts.demoted = noise;
    }
    const bool system = facts.demoted != nullptr && facts.demoted->demotion == Demotion::kSystem;
    if (system) system_processes.insert(denial.process);
    facts.foreign = system || (!focus.processes.empty() && !named_process) ||
                    (!focus.paths.empty() && !named_path && IsAbsolute(facts.path));
    facts.named = named_process || named_path || std::any_of(denial.pids.begin(), denial.pids.end(), [&](int64_t pid) {
                    return SessionOf(pid) == kNamedProcess;
                  });
  }
  picked_ = !evidence_.collected && system_processes.size() < kWholeLogProcesses;
  // Among the system's own denials, a name like a daemon's is one more of them.
  for (Facts& facts : facts_)
    facts.foreign |=
        system_processes.size() >= 2 && facts.demoted != nullptr && facts.demoted->demotion == Demotion::kDoubtful;
}

std::optional<bool> DenialTies::SameProgram(const Denial& denial, const Failure& failure) const {
  if (!denial.session.empty() && !failure.session.empty()) {
    if (denial.session != failure.session) return false;
    if (denial.origin.line == failure.origin.line && denial.origin.source == failure.origin.source) return true;
  }
  std::optional<bool> same;
  for (const int64_t pid : denial.pids) {
    const string_view session = SessionOf(pid);
    if (pid == failure.pid ||
        (!session.empty() && session == (failure.session.empty() ? kNamedProcess : failure.session)))
      return true;
    if (!session.empty() && session != kNamedProcess && !failure.session.empty()) same = false;
  }
  if (same && denial.pids.size() < Denial::kMostPids) return same;
  if (SameName(denial.process, failure.process)) return true;
  if (!denial.command.empty() && absl::StartsWith(failure.command, denial.command)) return true;
  for (const string_view word : Words(failure.command)) {
    if (SameName(denial.process, BaseName(word))) return true;
  }
  return std::nullopt;
}

Tie DenialTies::ByPath(const Denial& denial, const Failure& failure) const {
  const std::string& target = About(denial).path;
  if (failure.path.empty() || !Compatible(AccessOf(denial.operation), failure.access)) return Tie::kNone;
  const auto [entry, first] = resolved_.try_emplace(failure.path);
  if (first) entry->second = KernelPath(paths_.Resolve(failure.path));
  const std::string& path = entry->second;
  const bool same_name = absl::EqualsIgnoreCase(BaseName(path), BaseName(denial.target)) ||
                         BaseName(failure.path) == BaseName(denial.target);
  if (same_name && (SamePath(path, denial.target) || SamePath(failure.path, denial.target))) return Tie::kPath;
  if (target.empty()) return Tie::kNone;
  // Making a deep path fails at its first missing folder, and a walk at the first file inside.
  const bool near = (IsUnder(path, target) && (Modifies(AccessOf(denial.operation)) || Parent(path) == target)) ||
                    (path.size() > 1 && IsUnder(target, path));
  // One name in two places is a link that the kernel resolved.
  return near || same_name ? Tie::kProcess : Tie::kNone;
}

Tie DenialTies::Between(const Denial& denial, const Failure& failure, When since) const {
  if (!Coincides(denial, failure, since)) return Tie::kNone;
  const Facts& facts = About(denial);
  const Tie by_path = ByPath(denial, failure);
  const Symptom* symptom = failure.symptom.empty() ? nullptr : vocabulary_.FindSymptom(failure.symptom);
  const bool pointed_to = symptom != nullptr && symptom->PointsTo(denial.operation, denial.target);
  if (by_path == Tie::kNone && !pointed_to && IsRooted(failure.path) && IsFileAccess(failure.access) &&
      !IsForbidden(denial))
    return Tie::kNone;

  const std::optional<bool> same = SameProgram(denial, failure);
  if (same == false || (facts.foreign && same != true)) return Tie::kNone;
  if (by_path == Tie::kPath) return by_path;
  // Short of the very path, a whole log has too many denials for anything but the program's own to count.
  if (!picked_ && same != true && (by_path == Tie::kNone || !failure.time)) return Tie::kNone;
  const bool noise = facts.demoted != nullptr && facts.demoted->demotion == Demotion::kNoise;
  if (pointed_to && (!noise || symptom->target.IsSet())) return Tie::kSymptom;
  if (noise) return Tie::kNone;
  const Access denied = AccessOf(denial.operation);
  const bool sysv = failure.access == Access::kIpc && absl::StartsWith(denial.target, "kern.sysv");
  const bool runs = IsForbidden(denial) && denied == Access::kExec && failure.access == Access::kExec;
  if (sysv || runs || denial.operation == failure.call ||
      (denied == failure.access && !IsFileAccess(denied) && denied != Access::kSystem))
    return denied == Access::kUnknown ? Tie::kProcess : Tie::kOperation;
  if (by_path != Tie::kNone) return by_path;
  const bool fits = failure.access == Access::kUnknown ||
                    (IsFileAccess(failure.access) && IsFileAccess(denied) && Compatible(denied, failure.access));
  return fits && !IsRooted(failure.path) && same == true ? Tie::kProcess : Tie::kNone;
}

Tie DenialTies::Untied(const Denial& denial, const std::vector<const Failure*>& failures, When since) const {
  const Facts& facts = About(denial);
  const auto nearby = [&](const Failure* failure) {
    const std::optional<bool> same = SameProgram(denial, *failure);
    return Coincides(denial, *failure, since) && (same == true || (picked_ && !same));
  };
  if (facts.foreign ||
      (failures.empty() ? evidence_.collected && !facts.named : std::none_of(failures.begin(), failures.end(), nearby)))
    return Tie::kNone;
  if (facts.demoted != nullptr && facts.demoted->demotion == Demotion::kNoise) return Tie::kNoise;
  if (failures.empty() && !denial.session.empty()) return Tie::kNone;
  // An error that says what was refused, and that this denial does not fit, is about something else.
  const auto specific = [](const Failure* failure) { return !failure->error.empty() && IsRooted(failure->path); };
  if (!failures.empty() && std::all_of(failures.begin(), failures.end(), specific)) return Tie::kUnmatched;
  return (picked_ && facts.demoted == nullptr) || facts.named ? Tie::kPicked : Tie::kDoubtful;
}

std::vector<TiedDenial> DenialTies::Find(const std::vector<const Failure*>& failures, When since) const {
  std::vector<TiedDenial> tied;
  for (const Denial& denial : evidence_.denials) {
    Tie tie = Tie::kNone;
    for (const Failure* failure : failures) tie = std::max(tie, Between(denial, *failure, since));
    if (tie == Tie::kNone) tie = Untied(denial, failures, since);
    if (tie != Tie::kNone) tied.push_back({&denial, tie});
  }
  DropAncestorWalk(tied);
  // A firm tie pushes loose ones aside, and among loose ones a refused deed pushes a refused lookup aside.
  Tie best = Tie::kNone;
  bool deeds = false;
  for (const TiedDenial& item : tied) {
    if (IsForbidden(*item.denial)) continue;
    best = std::max(best, item.tie);
    deeds |= item.IsCausal() && !IsIncidental(*item.denial);
  }
  for (TiedDenial& item : tied) {
    const bool loose = item.IsCausal() && item.tie <= Tie::kProcess && !IsForbidden(*item.denial);
    if (!loose) continue;
    // A symptom tells of the first obstacle only; a refused write or bind is then the next one.
    const Access access = AccessOf(item.denial->operation);
    const bool next_obstacle = best == Tie::kSymptom && (Modifies(access) || access == Access::kBind);
    const bool outranked = best == Tie::kPath || (best > Tie::kProcess && item.tie == Tie::kPicked && !next_obstacle);
    if (outranked || (deeds && IsIncidental(*item.denial))) item.tie = Tie::kUnmatched;
  }
  // Among equals the input's own order stands: the first denial is the likeliest cause of the rest.
  const auto rank = [](const TiedDenial& item) {
    return std::tuple(item.tie, !IsIncidental(*item.denial), item.denial->operation != "mach-lookup");
  };
  std::stable_sort(tied.begin(), tied.end(),
                   [&](const TiedDenial& a, const TiedDenial& b) { return rank(a) > rank(b); });
  return tied;
}

RankedDenial DenialTies::Rank(const Denial& denial) const {
  const Facts& facts = About(denial);
  RankedDenial ranked{.denial = denial, .host = evidence_.host};
  if (facts.demoted != nullptr) ranked.reason = facts.demoted->reason;
  if (facts.demoted != nullptr && facts.demoted->demotion == Demotion::kNoise) ranked.role = Role::kNoise;
  const bool elsewhere =
      evidence_.collected && !session_of_pid_.empty() && denial.session.empty() && denial.command.empty() &&
      !facts.named &&
      std::all_of(denial.pids.begin(), denial.pids.end(), [&](int64_t pid) { return SessionOf(pid).empty(); });
  if (facts.foreign || (elsewhere && ranked.role != Role::kNoise)) ranked.role = Role::kUnrelated;
  if (ranked.role == Role::kUnrelated && ranked.reason.empty()) ranked.reason = "not a process or path in question";
  return ranked;
}

}  // namespace sbdiag
