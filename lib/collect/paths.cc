#include "lib/text/paths.h"

#include <algorithm>

#include "lib/collect/collector.h"
#include "lib/collect/fact_line.h"

namespace sbdiag {

namespace {

constexpr size_t kMostPaths = 300;

}  // namespace

void InspectChain(const Host& host, const std::string& path, const std::function<bool(const std::string&)>& lstat_only,
                  std::vector<PathState>& states) {
  for (const std::string& spelling : {path, host.Resolve(path)}) {
    for (const std::string& component : PathAndAncestors(spelling)) {
      const bool known =
          std::any_of(states.begin(), states.end(), [&](const PathState& state) { return state.path == component; });
      if (!known) states.push_back(host.Inspect(component, lstat_only(host.Resolve(component))));
    }
  }
}

void CollectPaths(const Plan& plan, Haul& haul) {
  std::vector<std::string> paths = plan.request.paths;
  for (const Failure& failure : plan.so_far.failures) {
    if (IsAbsolute(failure.path) && paths.size() < kMostPaths) AddOnce(paths, failure.path);
  }
  std::vector<PathState> states;
  for (const std::string& path : paths)
    InspectChain(*plan.host, path, [&](const std::string& component) { return plan.IsOffLimits(component); }, states);
  std::vector<Mount> mounts = plan.host->Mounts().value_or(std::vector<Mount>());
  std::erase_if(mounts, [&](const Mount& mount) {
    return std::none_of(states.begin(), states.end(),
                        [&](const PathState& state) { return state.mount == mount.path; });
  });
  for (PathState& state : states) state.named = Has(plan.request.paths, state.path);
  haul.Add("paths.jsonl", SourceKind::kPaths, FactLines(states) + FactLines(mounts));
}

}  // namespace sbdiag
