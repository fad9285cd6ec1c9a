// The calls that differ between Darwin and Linux. darwin/ and linux/ each define all of them.
#pragma once

#include <sys/stat.h>

#include <string>
#include <vector>

#include "lib/host/host.h"

namespace sbdiag::native {

Os ThisOs();
// Once, at start: on a Mac it stops reads from downloading cloud files.
void PrepareProcess();
// Between fork and exec: gives a child what this process was started with.
void UndoPreparation();
// Whether whoever started this process downloads a cloud file by reading it.
bool CallerDownloads();
// All the groups of a user, where the system asks a directory and not the process. Empty elsewhere, or if unknown.
std::vector<int64_t> GroupsOf(int64_t uid);
std::string OwnExecutable();

// Opens it to read without changing its time of access. Not open where the system or the file's owner rules that out.
Descriptor OpenUnseen(const std::string& path);
absl::Time ModifiedTime(const struct stat& info);
std::vector<std::string> FileFlags(const std::string& path, const struct stat& info);
// These do not follow a last link. A file system without ACLs or attributes has none.
absl::StatusOr<std::vector<std::string>> ReadAcl(const std::string& path);
absl::StatusOr<std::vector<std::string>> ListXattrs(const std::string& path);
absl::StatusOr<std::string> ReadXattr(const std::string& path, const std::string& name);

// As the process sees them; pid 0 is this one.
absl::StatusOr<std::vector<Mount>> Mounts(int64_t pid);
// The folder under which another process's view of the files can be read; "" when it is the same as ours.
std::string RootOf(int64_t pid);

absl::StatusOr<std::vector<ProcessEntry>> Processes();
absl::StatusOr<Process> DescribeProcess(int64_t pid);
std::optional<bool> ExecutableDeleted(int64_t pid);
// NAME=value strings.
absl::StatusOr<std::vector<std::string>> ReadEnvironment(int64_t pid);
// Makes descendants whose parent has exited children of this process, where the system can.
void AdoptOrphans();
// A name under which an open file can be opened afresh.
std::string PathOfDescriptor(int descriptor);
// Whether the sandbox of `pid` allows the Seatbelt operation. Unset when the system cannot be asked.
std::optional<bool> SandboxAllows(int64_t pid, const std::string& operation, const std::string& path);

absl::StatusOr<SegmentTable> Segments();
LogText SystemLog(const Window& window, const std::vector<std::string>& senders, absl::Duration patience);
// A command that prints denials as they happen; empty where there is none.
std::vector<std::string> LogStreamCommand(const std::vector<std::string>& senders);

// See Staging.
absl::Status ForbidWritesWithLandlock();
absl::Status ForbidSocketsWithSeccomp();
absl::Status SetImmutable(const std::string& path, bool immutable);
absl::Status DenyByAcl(const std::string& path, int64_t uid);

}  // namespace sbdiag::native
