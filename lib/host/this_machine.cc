// The live host that makes real calls.
#include <fcntl.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <cerrno>
#include <ctime>
#include <filesystem>

#include "absl/time/clock.h"
#include "lib/host/attempt.h"
#include "lib/host/child.h"
#include "lib/host/live_host.h"
#include "lib/host/native.h"
#include "lib/host/supervise.h"
#include "lib/host/users.h"
#include "lib/io/scratch_folder.h"
#include "lib/text/errors.h"

namespace sbdiag {

namespace {

// Another process's root folder and mounts.
class ProcessView : public FileHost {
 public:
  explicit ProcessView(int64_t pid) : FileHost(native::RootOf(pid)), pid_(pid) {}

  absl::StatusOr<std::vector<Mount>> Mounts() const override { return native::Mounts(pid_); }

 private:
  int64_t pid_;
};

class ThisMachine : public LiveHost {
 public:
  ThisMachine() : LiveHost("") {}

  Machine Describe() const override {
    Machine machine = FileHost::Describe();
    machine.os = native::ThisOs();
    if (utsname system{}; uname(&system) == 0) {
      machine.hostname = system.nodename;
      machine.kernel = absl::StrCat(system.sysname, " ", system.release, ", ", system.machine);
    }
    const User user = CallingUser();
    machine.user = user.name;
    machine.uid = user.uid;
    machine.gids = user.gids;
    machine.home = user.home;
    machine.search_path = Variable("PATH");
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
    if (chosen.empty()) return FileHost::ZoneName();
    std::string name = chosen.substr(static_cast<size_t>(chosen[0] == ':'));
    if (absl::TimeZone zone; absl::LoadTimeZone(name, &zone)) return name;
    // A POSIX rule, such as JST-9 or UTC+3, counts westwards. The C library knows them.
    const time_t now = absl::ToTimeT(Now());
    tm local{};
    tzset();
    localtime_r(&now, &local);
    return absl::FormatTime("%Ez", Now(), absl::FixedTimeZone(static_cast<int>(local.tm_gmtoff)));
  }

  std::vector<std::string> Homes() const override { return {CallingUser().home}; }

  PathState Inspect(const std::string& path, bool lstat_only) const override {
    PathState state = FileHost::Inspect(path, lstat_only);
    if (!state.uid || !state.gid) return state;
    state.owner = UserName(*state.uid);
    state.group = GroupName(*state.gid);
    return state;
  }

  bool BeginsAsScript(const std::string& path) const override {
    const Descriptor file =
        Stat(path).value_or(FileInfo()).type == FileType::kFile ? native::OpenUnseen(path) : Descriptor();
    return file.IsOpen() && FileStream(file).Peek(2) == "#!";
  }

  absl::StatusOr<std::vector<Mount>> Mounts() const override { return native::Mounts(0); }
  absl::StatusOr<std::vector<ProcessEntry>> Processes() const override { return native::Processes(); }
  absl::StatusOr<Process> DescribeProcess(int64_t pid) const override { return native::DescribeProcess(pid); }
  std::optional<bool> ExecutableDeleted(int64_t pid) const override { return native::ExecutableDeleted(pid); }
  absl::StatusOr<SegmentTable> Segments() const override { return native::Segments(); }
  LogText SystemLog(const Window& window, const std::vector<std::string>& senders,
                    absl::Duration patience) const override {
    return native::SystemLog(window, senders, patience);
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

  Self Myself() const override {
    std::error_code ignored;
    return {getpid(), geteuid(), native::OwnExecutable(), std::filesystem::current_path(ignored).string()};
  }
  void Sleep(absl::Duration span) const override { absl::SleepFor(span); }

  Probe Attempt(Probe asked, bool really_create) const override { return AttemptHere(std::move(asked), really_create); }
  absl::Status AttemptXattrs(const std::string& path) const override { return native::ListXattrs(path).status(); }
  std::optional<bool> SandboxAllows(int64_t pid, const std::string& operation, const std::string& path) const override {
    return native::SandboxAllows(pid, operation, path);
  }
  std::shared_ptr<const Host> ViewOf(int64_t pid) const override {
    if (native::RootOf(pid).empty()) return std::make_shared<ThisMachine>();
    return std::make_shared<ProcessView>(pid);
  }

  bool HasProgram(const std::string& name) const override { return !FindProgram(name).empty(); }
  Captured Run(Launch launch, absl::Duration patience, string_view input) const override {
    return Capture(std::move(launch), patience, input);
  }
  absl::StatusOr<Supervised> Supervise(const std::vector<std::string>& argv) const override {
    return SuperviseHere(argv);
  }
  absl::StatusOr<Lease<int64_t>> Start(const std::vector<std::string>& argv,
                                       const std::string& output_file) const override {
    const Descriptor output(output_file.empty() ? -1 : open(output_file.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600));
    if (!output_file.empty() && !output.IsOpen()) return SystemError(output_file, errno);
    absl::StatusOr<Child> child = Child::Start({.argv = argv, .out = output.get(), .err = output.get()});
    if (!child.ok()) return child.status();
    const int64_t pid = child->pid();
    const auto running = std::make_shared<std::pair<int64_t, Child>>(pid, *std::move(child));
    return Lease<int64_t>(running, &running->first);
  }
  std::vector<std::string> LogStreamCommand(const std::vector<std::string>& senders) const override {
    return native::LogStreamCommand(senders);
  }

  absl::StatusOr<Lease<std::string>> MakeScratchFolder(const std::string& parent) const override {
    const auto folder = std::make_shared<ScratchFolder>(parent);
    if (!folder->status().ok()) return folder->status();
    return Lease<std::string>(folder, &folder->path());
  }
  absl::StatusOr<std::unique_ptr<Staging>> BeginStaging() const override { return MakeStaging(); }
};

}  // namespace

std::shared_ptr<LiveHost> MakeLiveHost() { return std::make_shared<ThisMachine>(); }

}  // namespace sbdiag
