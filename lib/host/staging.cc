#include "lib/host/staging.h"

#include <fcntl.h>
#include <sys/shm.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <filesystem>

#include "lib/host/native.h"
#include "lib/host/pseudo_terminal.h"
#include "lib/io/output_file.h"
#include "lib/io/signals_held.h"
#include "lib/text/errors.h"
#include "lib/text/paths.h"

namespace sbdiag {

namespace {

// Takes the result of a call that returns -1 and sets errno.
absl::Status Outcome(int result, string_view thing) {
  return result < 0 ? SystemError(thing, errno) : absl::OkStatus();
}

class ThisStaging : public Staging {
 public:
  bool Interrupted() const override {
    if (SignalsHeld::AnyWaits()) seen_ = true;
    return seen_;
  }
  bool CallerDownloads() const override { return native::CallerDownloads(); }

  absl::Status MakeOpenFile(const std::string& path) override {
    const std::string folder(Parent(path));
    if (mkdir(folder.c_str(), 0700) != 0 && errno != EEXIST) return SystemError(folder, errno);
    absl::Status status = WritePrivateFile(path, "staged\n", Existing::kReplace);
    status.Update(SetMode(path, 0666));
    status.Update(SetMode(folder, 0777));
    return status;
  }

  absl::Status CopyForEveryone(const std::string& from, const std::string& to) override {
    std::error_code error;
    std::filesystem::copy(from, to, std::filesystem::copy_options::recursive, error);
    if (error) return SystemError(from, error.value());
    absl::Status status = SetMode(to, 0755);
    for (std::filesystem::directory_iterator entry(to, error), end; !error && entry != end; entry.increment(error))
      status.Update(SetMode(entry->path().string(), entry->is_directory() ? 0755 : 0644));
    return status;
  }

  absl::Status Remove(const std::string& path) override { return Outcome(unlink(path.c_str()), path); }
  absl::Status SetMode(const std::string& path, int mode) override {
    return Outcome(chmod(path.c_str(), static_cast<mode_t>(mode)), path);
  }
  absl::Status SetImmutable(const std::string& path, bool immutable) override {
    return native::SetImmutable(path, immutable);
  }
  absl::Status DenyByAcl(const std::string& path, int64_t uid) override { return native::DenyByAcl(path, uid); }

  absl::StatusOr<Lease<int64_t>> MakeSegment() override {
    const int id = shmget(IPC_PRIVATE, 4096, IPC_CREAT | 0666);
    if (id < 0) return SystemError("shmget", errno);
    const auto name = std::make_shared<int64_t>(id);
    return Lease<int64_t>(name.get(), [name, id](const int64_t* /*name*/) { shmctl(id, IPC_RMID, nullptr); });
  }

  Captured RunOnTerminal(const std::vector<std::string>& argv, string_view cue) override {
    return CaptureOnTerminal(argv, cue, absl::Minutes(1));
  }
  absl::Status LeaveForeground(string_view cue) override {
    const int error = setpgid(0, 0) == 0 ? WriteAll(STDOUT_FILENO, cue) : errno;
    return error == 0 ? absl::OkStatus() : SystemError("leaving the foreground", error);
  }

  absl::Status ForbidWritesWithLandlock() override { return native::ForbidWritesWithLandlock(); }
  absl::Status ForbidSocketsWithSeccomp() override { return native::ForbidSocketsWithSeccomp(); }

  absl::Status OpenForWriting(const std::string& path) override {
    const std::string thing = "cannot write " + path;
    return Outcome(Descriptor(open(path.c_str(), O_WRONLY | O_CLOEXEC)).get(), thing);
  }
  absl::Status OpenSocket() override { return Outcome(Descriptor(socket(AF_UNIX, SOCK_STREAM, 0)).get(), "socket"); }
  absl::Status StatSegment(int64_t id) override {
    shmid_ds segment{};
    return Outcome(shmctl(static_cast<int>(id), IPC_STAT, &segment), "shmctl");
  }

 private:
  SignalsHeld held_;
  mutable std::atomic<bool> seen_ = false;
};

}  // namespace

std::unique_ptr<Staging> MakeStaging() { return std::make_unique<ThisStaging>(); }

}  // namespace sbdiag
