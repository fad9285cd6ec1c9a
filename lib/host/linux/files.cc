#include <acl/libacl.h>
#include <fcntl.h>
#include <linux/fs.h>
#include <sys/acl.h>
#include <sys/ioctl.h>
#include <sys/xattr.h>

#include <cerrno>

#include "lib/host/linux/proc.h"
#include "lib/host/native.h"
#include "lib/text/errors.h"
#include "lib/text/pattern.h"

namespace sbdiag::native {

Os ThisOs() { return Os::kLinux; }

// Linux has no cloud files to keep from downloading.
void PrepareProcess() {}
void UndoPreparation() {}
bool CallerDownloads() { return true; }
std::vector<int64_t> GroupsOf(int64_t /*uid*/) { return {}; }

Descriptor OpenUnseen(const std::string& path) {
  return Descriptor(open(path.c_str(), O_RDONLY | O_NOATIME | O_NONBLOCK | O_CLOEXEC));
}

absl::Time ModifiedTime(const struct stat& info) { return absl::TimeFromTimespec(info.st_mtim); }

std::vector<std::string> FileFlags(const std::string& path, const struct stat& /*info*/) {
  // Unlike the ioctl that lsattr uses, statx needs no right to open the file.
  struct statx extended{};
  std::vector<std::string> flags;
  if (statx(AT_FDCWD, path.c_str(), AT_SYMLINK_NOFOLLOW | AT_NO_AUTOMOUNT, 0, &extended) != 0) return flags;
  if ((extended.stx_attributes & STATX_ATTR_IMMUTABLE) != 0) flags.emplace_back("immutable");
  if ((extended.stx_attributes & STATX_ATTR_APPEND) != 0) flags.emplace_back("append-only");
  return flags;
}

absl::StatusOr<std::vector<std::string>> ReadAcl(const std::string& path) {
  const int extended = acl_extended_file_nofollow(path.c_str());
  if (extended == 0 || (extended < 0 && errno == ENOTSUP)) return std::vector<std::string>();
  acl_t acl = acl_get_file(path.c_str(), ACL_TYPE_ACCESS);
  if (acl == nullptr) return SystemError(path, errno);
  char* text = acl_to_any_text(acl, nullptr, ',', TEXT_NUMERIC_IDS);
  const std::vector<string_view> split = Split(text != nullptr ? text : "", ',');
  std::vector<std::string> entries(split.begin(), split.end());
  acl_free(text);
  acl_free(acl);
  return entries;
}

absl::StatusOr<std::vector<std::string>> ListXattrs(const std::string& path) {
  std::string names(1 << 16, '\0');
  const ssize_t size = llistxattr(path.c_str(), names.data(), names.size());
  if (size < 0 && errno != ENOTSUP) return SystemError(path, errno);
  const std::vector<string_view> split = Split({names.data(), static_cast<size_t>(std::max<ssize_t>(size, 0))}, '\0');
  return std::vector<std::string>(split.begin(), split.end());
}

absl::StatusOr<std::string> ReadXattr(const std::string& path, const std::string& name) {
  std::string value(1 << 16, '\0');
  const ssize_t size = lgetxattr(path.c_str(), name.c_str(), value.data(), value.size());
  if (size < 0) return SystemError(path, errno);
  value.resize(static_cast<size_t>(size));
  return value;
}

absl::StatusOr<std::vector<Mount>> Mounts(int64_t pid) {
  const absl::StatusOr<std::string> table =
      ReadProc(pid == 0 ? "/proc/self/mounts" : absl::StrCat("/proc/", pid, "/mounts"));
  if (!table.ok()) return table.status();
  static const Pattern kOctal(R"(\\([0-7]{3}))");
  std::vector<Mount> mounts;
  for (const string_view line : Lines(*table)) {
    const std::vector<string_view> fields = Words(line);
    if (fields.size() < 4) continue;
    Mount& mount = mounts.emplace_back(Mount{
        kOctal.Replace(
            fields[1],
            [](const Match& code) { return std::string(1, static_cast<char>(ToInteger(code[1], 8).value_or('?'))); }),
        std::string(fields[2])});
    // Options with values can name servers and users.
    for (const string_view option : Split(fields[3], ',')) {
      if (!absl::StrContains(option, '=')) mount.options.emplace_back(option);
    }
  }
  return mounts;
}

std::string RootOf(int64_t pid) { return absl::StrCat("/proc/", pid, "/root"); }

absl::Status SetImmutable(const std::string& path, bool immutable) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  int flags = 0;
  if (!file.IsOpen() || ioctl(file.get(), FS_IOC_GETFLAGS, &flags) != 0)
    return SystemError("reading the file's attributes", errno);
  flags = immutable ? flags | FS_IMMUTABLE_FL : flags & ~FS_IMMUTABLE_FL;
  return ioctl(file.get(), FS_IOC_SETFLAGS, &flags) == 0
             ? absl::OkStatus()
             : SystemError("setting the immutable flag, which needs root", errno);
}

absl::Status DenyByAcl(const std::string& path, int64_t uid) {
  struct stat info{};
  if (stat(path.c_str(), &info) == 0 && info.st_uid == uid)
    return absl::UnimplementedError("a POSIX ACL cannot deny a file's owner, so this needs root");
  acl_t acl = acl_from_text(absl::StrCat("u::rw-,g::rw-,o::rw-,m::rw-,u:", uid, ":---").c_str());
  const int error = acl != nullptr && acl_set_file(path.c_str(), ACL_TYPE_ACCESS, acl) == 0 ? 0 : errno;
  acl_free(acl);
  return error == 0 ? absl::OkStatus() : SystemError("setting an ACL", error);
}

}  // namespace sbdiag::native
