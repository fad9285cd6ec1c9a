#include <membership.h>
#include <sys/acl.h>
#include <sys/mount.h>
#include <sys/resource.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <array>
#include <cerrno>

#include "lib/host/darwin_formats.h"
#include "lib/host/native.h"
#include "lib/text/errors.h"

namespace sbdiag::native {

namespace {

// Negative until PrepareProcess has asked.
int& InheritedDownloadPolicy() {
  static int policy = -1;
  return policy;
}

}  // namespace

Os ThisOs() { return Os::kMacos; }

void PrepareProcess() {
  InheritedDownloadPolicy() = getiopolicy_np(IOPOL_TYPE_VFS_MATERIALIZE_DATALESS_FILES, IOPOL_SCOPE_PROCESS);
  setiopolicy_np(IOPOL_TYPE_VFS_MATERIALIZE_DATALESS_FILES, IOPOL_SCOPE_PROCESS, IOPOL_MATERIALIZE_DATALESS_FILES_OFF);
}

// A child inherits the policy across fork and exec.
void UndoPreparation() {
  if (InheritedDownloadPolicy() >= 0)
    setiopolicy_np(IOPOL_TYPE_VFS_MATERIALIZE_DATALESS_FILES, IOPOL_SCOPE_PROCESS, InheritedDownloadPolicy());
}

bool CallerDownloads() { return InheritedDownloadPolicy() != IOPOL_MATERIALIZE_DATALESS_FILES_OFF; }

Descriptor OpenUnseen(const std::string& /*path*/) { return Descriptor(); }

absl::Time ModifiedTime(const struct stat& info) { return absl::TimeFromTimespec(info.st_mtimespec); }

std::vector<std::string> FileFlags(const std::string& /*path*/, const struct stat& info) {
  return DarwinFlagNames(info.st_flags);
}

absl::StatusOr<std::vector<std::string>> ReadAcl(const std::string& path) {
  acl_t acl = acl_get_link_np(path.c_str(), ACL_TYPE_EXTENDED);
  // ENOENT also means that there is no ACL.
  if (acl == nullptr && errno != ENOENT && errno != ENOTSUP) return SystemError(path, errno);
  if (acl == nullptr) return std::vector<std::string>();
  char* text = acl_to_text(acl, nullptr);
  std::vector<std::string> entries = AclEntriesInText(text != nullptr ? text : "");
  if (text != nullptr) acl_free(text);
  acl_free(acl);
  return entries;
}

absl::StatusOr<std::vector<std::string>> ListXattrs(const std::string& path) {
  std::string names(1 << 16, '\0');
  const ssize_t size = listxattr(path.c_str(), names.data(), names.size(), XATTR_NOFOLLOW);
  if (size < 0 && errno != ENOTSUP) return SystemError(path, errno);
  const std::vector<string_view> split = Split({names.data(), static_cast<size_t>(std::max<ssize_t>(size, 0))}, '\0');
  return std::vector<std::string>(split.begin(), split.end());
}

absl::StatusOr<std::string> ReadXattr(const std::string& path, const std::string& name) {
  std::string value(1 << 16, '\0');
  const ssize_t size = getxattr(path.c_str(), name.c_str(), value.data(), value.size(), 0, XATTR_NOFOLLOW);
  if (size < 0) return SystemError(path, errno);
  value.resize(static_cast<size_t>(size));
  return value;
}

absl::StatusOr<std::vector<Mount>> Mounts(int64_t /*pid*/) {
  // MNT_NOWAIT takes cached figures, so a dead network mount cannot block it.
  std::vector<struct statfs> table(static_cast<size_t>(std::max(getfsstat(nullptr, 0, MNT_NOWAIT), 0)) + 8);
  const int count = getfsstat(table.data(), static_cast<int>(table.size() * sizeof(struct statfs)), MNT_NOWAIT);
  if (count < 0) return SystemError("getfsstat", errno);
  table.resize(static_cast<size_t>(count));
  std::vector<Mount> mounts;
  for (const struct statfs& entry : table) {
    Mount& mount = mounts.emplace_back(Mount{entry.f_mntonname, entry.f_fstypename});
    if ((entry.f_flags & MNT_RDONLY) != 0) mount.options.emplace_back("read-only");
    if ((entry.f_flags & MNT_LOCAL) != 0) mount.options.emplace_back("local");
    if ((entry.f_flags & MNT_NOEXEC) != 0) mount.options.emplace_back("noexec");
  }
  return mounts;
}

std::string RootOf(int64_t /*pid*/) { return ""; }

absl::Status ForbidWritesWithLandlock() { return absl::UnimplementedError("macOS has no Landlock"); }
absl::Status ForbidSocketsWithSeccomp() { return absl::UnimplementedError("macOS has no seccomp"); }

absl::Status SetImmutable(const std::string& path, bool immutable) {
  return chflags(path.c_str(), immutable ? UF_IMMUTABLE : 0) == 0 ? absl::OkStatus() : SystemError("chflags", errno);
}

absl::Status DenyByAcl(const std::string& path, int64_t uid) {
  uuid_t user;
  if (const int error = mbr_uid_to_uuid(static_cast<uid_t>(uid), user)) return SystemError("mbr_uid_to_uuid", error);
  acl_t acl = acl_init(1);
  acl_entry_t entry = nullptr;
  acl_permset_t rights = nullptr;
  const bool set = acl_create_entry(&acl, &entry) == 0 && acl_set_tag_type(entry, ACL_EXTENDED_DENY) == 0 &&
                   acl_set_qualifier(entry, user) == 0 && acl_get_permset(entry, &rights) == 0 &&
                   acl_add_perm(rights, ACL_READ_DATA) == 0 && acl_set_file(path.c_str(), ACL_TYPE_EXTENDED, acl) == 0;
  const int error = errno;
  acl_free(acl);
  return set ? absl::OkStatus() : SystemError("acl_set_file", error);
}

}  // namespace sbdiag::native
