#include "lib/io/output_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>

#include "absl/cleanup/cleanup.h"
#include "lib/io/signals_held.h"
#include "lib/io/stream.h"
#include "lib/text/errors.h"
#include "lib/text/paths.h"

namespace sbdiag {

namespace {

absl::Status Taken(const std::string& path) {
  return absl::AlreadyExistsError(path + ": already exists. Choose another name with -o, or replace it with --force.");
}

// Whoever ran sudo could not read a private file of root's. Only a folder where they could have made one themselves
// gets a file of theirs.
int GiveToCallerOfSudo(int file, const std::string& folder) {
  const auto id_in = [](const char* name) {
    const char* value = std::getenv(name);
    return ToInteger(value != nullptr ? value : "");
  };
  const std::optional<int64_t> uid = id_in("SUDO_UID");
  struct stat info{};
  if (geteuid() != 0 || !uid || stat(folder.empty() ? "." : folder.c_str(), &info) != 0 ||
      (info.st_uid != static_cast<uid_t>(*uid) && (info.st_mode & S_IWOTH) == 0))
    return 0;
  return fchown(file, static_cast<uid_t>(*uid), static_cast<gid_t>(id_in("SUDO_GID").value_or(-1)));
}

int Publish(const std::string& temporary, const std::string& path, Existing existing) {
  if (existing == Existing::kKeep) {
    // Unlike rename, link refuses a name that appeared meanwhile. Some file systems have no links.
    if (link(temporary.c_str(), path.c_str()) == 0) return 0;
    if (errno == EEXIST) return EEXIST;
  }
  return rename(temporary.c_str(), path.c_str()) == 0 ? 0 : errno;
}

}  // namespace

bool IsStreamName(const std::string& path) {
  return path == "/dev/stdout" || path == "/dev/stderr" || IsUnder(path, "/dev/fd");
}

absl::Status CheckOutputName(const std::string& path, Existing existing) {
  struct stat info{};
  if (stat(path.c_str(), &info) == 0 && S_ISDIR(info.st_mode)) return SystemError(path, EISDIR);
  if (existing == Existing::kKeep && !IsStreamName(path) && lstat(path.c_str(), &info) == 0) return Taken(path);
  const std::string folder(Parent(path));
  if (!folder.empty() && stat(folder.c_str(), &info) != 0) return SystemError(path, errno);
  return absl::OkStatus();
}

absl::Status WritePrivateFile(const std::string& path, string_view bytes, Existing existing) {
  const auto produce = [&](ByteSink sink) {
    sink(bytes);
    return absl::OkStatus();
  };
  return WritePrivateFile(path, produce, existing);
}

absl::Status WritePrivateFile(const std::string& path, absl::FunctionRef<absl::Status(ByteSink)> produce,
                              Existing existing) {
  if (absl::Status status = CheckOutputName(path, existing); !status.ok()) return status;
  const auto fill = [&](const Descriptor& file) {
    int error = 0;
    const absl::Status produced = produce([&](string_view bytes) {
      if (error == 0) error = WriteAll(file.get(), bytes);
    });
    return error == 0 ? produced : SystemError(path, error);
  };
  struct stat info{};
  if (stat(path.c_str(), &info) == 0 && (!S_ISREG(info.st_mode) || IsStreamName(path))) {
    const Descriptor device(open(path.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC));
    return device.IsOpen() ? fill(device) : SystemError(path, errno);
  }
  const SignalsHeld held;
  std::string temporary = JoinPath(Parent(path), ".sbdiag-XXXXXX");
  const Descriptor file(mkstemp(temporary.data()));
  if (!file.IsOpen()) return SystemError(path, errno);
  const absl::Cleanup remove = [&] { unlink(temporary.c_str()); };
  GiveToCallerOfSudo(file.get(), std::string(Parent(path)));  // some file systems have no owners
  if (absl::Status status = fill(file); !status.ok()) return status;
  const int error = fsync(file.get()) == 0 ? Publish(temporary, path, existing) : errno;
  if (error == EEXIST) return Taken(path);
  return error == 0 ? absl::OkStatus() : SystemError(path, error);
}

}  // namespace sbdiag
