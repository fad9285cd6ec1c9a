#include <grp.h>
#include <pwd.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>

#include "lib/host/file_host.h"
#include "lib/host/native.h"
#include "lib/host/users.h"
#include "lib/text/paths.h"

namespace sbdiag {

namespace {

class LiveHost : public FileHost {
 public:
  LiveHost() : FileHost(""), mounts_(native::Mounts(0)) {}

  bool IsLive() const override { return true; }

  Machine Describe() const override {
    Machine machine = FileHost::Describe();
    machine.os = native::ThisOs();
    if (utsname system{}; uname(&system) == 0) {
      machine.hostname = system.nodename;
      if (machine.os == Os::kLinux) machine.build = absl::StrCat("kernel ", system.release);
    }
    const User user = CallingUser();
    machine.user = user.name;
    machine.uid = user.uid;
    machine.gids = user.gids;
    machine.home = user.home;
    if (const absl::StatusOr<Process> self = native::DescribeProcess(getpid()); self.ok())
      machine.confinement = self->confinement;
    // bubblewrap leaves no mark of its own on a process, but stays among its ancestors.
    absl::StatusOr<Process> ancestor = native::DescribeProcess(getppid());
    for (int depth = 0; !machine.confinement.empty() && ancestor.ok() && depth < 32;
         ++depth, ancestor = native::DescribeProcess(ancestor->parent)) {
      if (ancestor->name == "bwrap") AddOnce(machine.confinement, "bubblewrap");
    }
    return machine;
  }

  std::string ZoneName() const override {
    const std::string chosen = Variable("TZ");
    return chosen.empty() ? FileHost::ZoneName() : chosen.substr(static_cast<size_t>(chosen[0] == ':'));
  }

  std::vector<std::string> Homes() const override { return {CallingUser().home}; }

  PathState Inspect(const std::string& path, bool lstat_only) const override {
    PathState state = FileHost::Inspect(path, lstat_only);
    if (!state.uid || !state.gid) return state;
    state.owner = UserName(*state.uid);
    state.group = GroupName(*state.gid);
    if (mounts_.ok()) PlaceOnMount(*mounts_, state);
    return state;
  }

  absl::StatusOr<std::vector<Mount>> Mounts() const override { return mounts_; }
  absl::StatusOr<std::vector<ProcessEntry>> Processes() const override { return native::Processes(); }
  absl::StatusOr<Process> DescribeProcess(int64_t pid) const override { return native::DescribeProcess(pid); }
  std::optional<bool> ExecutableDeleted(int64_t pid) const override { return native::ExecutableDeleted(pid); }
  absl::StatusOr<SegmentTable> Segments() const override { return native::Segments(); }
  LogText SystemLog(const Window& window, absl::Duration patience) const override {
    return native::SystemLog(window, patience);
  }

  absl::StatusOr<Environment> ReadEnvironment(int64_t pid, const std::vector<std::string>& names) const override {
    Environment chosen;
    if (pid == getpid()) {
      for (const std::string& name : names) {
        if (std::string value = Variable(name.c_str()); !value.empty()) chosen[name] = std::move(value);
      }
      return chosen;
    }
    const absl::StatusOr<std::vector<std::string>> all = native::ReadEnvironment(pid);
    if (!all.ok()) return all.status();
    for (const std::string& entry : *all) {
      const size_t equals = entry.find('=');
      if (equals != std::string::npos && Has(names, entry.substr(0, equals)))
        chosen[entry.substr(0, equals)] = entry.substr(equals + 1);
    }
    return chosen;
  }

 private:
  absl::StatusOr<std::vector<Mount>> mounts_;
};

}  // namespace

void PlaceOnMount(const std::vector<Mount>& mounts, PathState& state) {
  const Mount* best = nullptr;
  for (const Mount& mount : mounts) {
    // Of two mounts on one folder, the later hides the earlier.
    if (IsUnder(state.realpath, mount.path) && (best == nullptr || mount.path.size() >= best->path.size()))
      best = &mount;
  }
  // A Mac's root is sealed, but firmlinks put nearly everything that is used on the Data volume.
  const auto data = std::find_if(mounts.begin(), mounts.end(),
                                 [](const Mount& mount) { return mount.path == "/System/Volumes/Data"; });
  const auto firmlinked = [&](string_view folder) { return IsUnder(state.realpath, folder); };
  static constexpr string_view kFirmlinks[] = {"/Users",   "/private", "/Applications", "/Library",
                                               "/Volumes", "/opt",     "/usr/local",    "/cores"};
  if (best != nullptr && best->path == "/" && data != mounts.end() &&
      std::any_of(std::begin(kFirmlinks), std::end(kFirmlinks), firmlinked))
    best = &*data;
  if (best == nullptr) return;
  state.mount = best->path;
  state.read_only = best->ReadOnly();
}

std::shared_ptr<Host> MakeLiveHost() { return std::make_shared<LiveHost>(); }

}  // namespace sbdiag
