#include "lib/host/file_host.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <climits>
#include <filesystem>

#include "absl/strings/strip.h"
#include "lib/host/native.h"
#include "lib/text/errors.h"
#include "lib/text/paths.h"
#include "lib/text/pattern.h"

namespace sbdiag {

namespace {

constexpr int kMostLinks = 40;
constexpr size_t kMostEntries = 200'000;

FileType TypeOf(mode_t mode) {
  if (S_ISREG(mode)) return FileType::kFile;
  if (S_ISDIR(mode)) return FileType::kFolder;
  return S_ISLNK(mode) ? FileType::kLink : FileType::kSpecial;
}

// Empty when it is no link.
std::string LinkTarget(const std::string& path) {
  std::array<char, PATH_MAX> target;
  const ssize_t size = readlink(path.c_str(), target.data(), target.size());
  return {target.data(), static_cast<size_t>(std::max<ssize_t>(size, 0))};
}

void ReadAttributes(const std::string& located, PathState& state) {
  const absl::StatusOr<std::vector<std::string>> acl = native::ReadAcl(located);
  const absl::StatusOr<std::vector<std::string>> names = native::ListXattrs(located);
  state.refusal.Update(acl.status());
  state.refusal.Update(names.status());
  state.acl = acl.value_or(std::vector<std::string>());
  for (const std::string& stored : names.value_or(std::vector<std::string>())) {
    // Linux keeps a Mac's attributes under a prefix.
    const bool prefixed = absl::StartsWith(stored, "user.com.") || absl::StartsWith(stored, "osx.com.");
    const std::string name = prefixed ? stored.substr(stored.find('.') + 1) : stored;
    state.xattrs.push_back(name);
    // Only the synced folder's root carries this, and realpath shows nothing of it.
    if (name != "com.apple.file-provider-domain-id") continue;
    const absl::StatusOr<std::string> value = native::ReadXattr(located, stored);
    state.refusal.Update(value.status());
    const std::string domain = value.value_or("");
    state.cloud = domain.empty() ? "a File Provider" : Printable(domain.substr(0, domain.find('/')));
  }
  state.partial = !state.refusal.ok();
  // The message names the path on this machine, which for an image is not the one that was asked about.
  if (state.partial)
    state.refusal = {state.refusal.code(),
                     absl::StrCat("the ACL or attributes of ", state.path, ": ", ErrnoOf(state.refusal))};
}

}  // namespace

absl::TimeZone Host::Zone() const {
  return ParseZone(ZoneName()).value_or(IsLive() ? absl::LocalTimeZone() : absl::UTCTimeZone());
}

absl::StatusOr<std::string> Host::Read(const std::string& path, size_t limit) const {
  const absl::StatusOr<Descriptor> file = Open(path);
  if (!file.ok()) return file.status();
  absl::StatusOr<std::string> bytes = FileStream(*file).ReadAll(limit);
  if (!bytes.ok()) return About(path, bytes.status());
  return bytes;
}

absl::StatusOr<std::string> FileHost::Follow(const std::string& path) const {
  std::vector<std::string> pending;
  const auto push = [&](string_view text) {
    const std::vector<string_view> parts = Split(text, '/');
    for (size_t i = parts.size(); i > 0; --i) pending.emplace_back(parts[i - 1]);
  };
  push(path);
  std::string done = "/";
  for (int links = 0; !pending.empty();) {
    const std::string next = CleanPath(JoinPath(done, pending.back()));
    pending.pop_back();
    const std::string target = next == "/" ? "" : LinkTarget(root_ + next);
    if (target.empty()) {
      done = next;
      continue;
    }
    if (++links > kMostLinks) return SystemError(path, ELOOP);
    if (IsAbsolute(target)) done = "/";
    push(target);
  }
  return done;
}

absl::StatusOr<std::string> FileHost::Locate(const std::string& path) const {
  if (root_.empty()) return path;
  const absl::StatusOr<std::string> followed = Follow(path);
  if (!followed.ok()) return followed.status();
  return root_ + *followed;
}

std::string FileHost::Resolve(const std::string& path) const { return Follow(path).value_or(path); }

absl::StatusOr<FileInfo> FileHost::Stat(const std::string& path) const {
  const absl::StatusOr<std::string> located = Locate(path);
  if (!located.ok()) return located.status();
  struct stat info{};
  if (stat(located->c_str(), &info) != 0) return SystemError(path, errno);
  return FileInfo{TypeOf(info.st_mode), info.st_size, native::ModifiedTime(info),
                  info.st_uid,          info.st_gid,  info.st_ino};
}

absl::StatusOr<std::vector<std::string>> FileHost::List(const std::string& path) const {
  const absl::StatusOr<std::string> located = Locate(path);
  if (!located.ok()) return located.status();
  std::vector<std::string> names;
  std::error_code error;
  for (std::filesystem::directory_iterator entry(*located, error), end; !error && entry != end;
       entry.increment(error)) {
    if (names.size() >= kMostEntries)
      return absl::ResourceExhaustedError(absl::StrCat(path, ": more than the limit of ", kMostEntries, " entries"));
    names.push_back(entry->path().filename().string());
  }
  if (error) return SystemError(path, error.value());
  std::sort(names.begin(), names.end());
  return names;
}

absl::StatusOr<Descriptor> FileHost::Open(const std::string& path) const {
  // Even opening a FIFO or a device has effects, so the type is checked first, and again in case it changed.
  const absl::StatusOr<std::string> located = Locate(path);
  if (!located.ok()) return located.status();
  struct stat info{};
  if (stat(located->c_str(), &info) != 0) return SystemError(path, errno);
  const auto not_a_file = [&] { return absl::UnimplementedError(path + ": not a regular file"); };
  if (!S_ISREG(info.st_mode)) return not_a_file();
  Descriptor file(open(located->c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC | (root_.empty() ? 0 : O_NOFOLLOW)));
  if (!file.IsOpen() || fstat(file.get(), &info) != 0) return SystemError(path, errno);
  if (!S_ISREG(info.st_mode)) return not_a_file();
  return file;
}

PathState FileHost::Inspect(const std::string& path, bool lstat_only) const {
  PathState state{.path = path, .partial = lstat_only};
  const absl::StatusOr<std::string> folder = Locate(std::string(Parent(path)));
  const std::string located = path == "/" ? root_ + "/" : JoinPath(folder.value_or(""), BaseName(path));
  struct stat info{};
  if (!folder.ok() || lstat(located.c_str(), &info) != 0) {
    state.error = folder.ok() ? ErrnoName(errno) : ErrnoOf(folder.status());
    return state;
  }
  state.type = TypeOf(info.st_mode);
  state.mode = info.st_mode & 07777;
  state.uid = info.st_uid;
  state.gid = info.st_gid;
  state.modified = native::ModifiedTime(info);
  state.flags = native::FileFlags(located, info);
  state.realpath = Resolve(path);
  if (info.st_uid == 0) state.owner = "root";
  if (IsUnder(WithTilde(state.realpath), "~/Library/Mobile Documents")) state.cloud = "iCloud Drive";
  if (IsUnder(Parent(WithTilde(state.realpath)), "~/Library/CloudStorage")) state.cloud = "a File Provider";
  if (!lstat_only && state.type != FileType::kLink) ReadAttributes(located, state);
  return state;
}

Machine FileHost::Describe() const {
  Machine machine;
  if (Stat("/etc/os-release").ok() || Stat("/home").ok()) machine.os = Os::kLinux;
  if (Stat("/System/Library").ok() || Stat("/Users").ok() || Stat("/private/var").ok()) machine.os = Os::kMacos;
  static const Pattern kName(R"re((?m)^PRETTY_NAME="?([^"\n]+))re");
  if (machine.os == Os::kLinux) machine.version = kName.Find(Read("/etc/os-release", 1 << 16).value_or("")).Text(1);
  machine.hostname = std::string(Trim(Read("/etc/hostname", 256).value_or("")));
  return machine;
}

std::string FileHost::ZoneName() const {
  for (const char* link : {"/etc", "/private/etc"}) {
    const std::string target = LinkTarget(Locate(link).value_or("") + "/localtime");
    if (const size_t name = target.rfind("zoneinfo/"); name != std::string::npos) return target.substr(name + 9);
  }
  return std::string(Trim(Read("/etc/timezone", 256).value_or("")));
}

std::vector<std::string> FileHost::Homes() const {
  std::vector<std::string> homes;
  for (const char* folder : {"/Users", "/home"}) {
    const absl::StatusOr<std::vector<std::string>> names = List(folder);
    if (!names.ok() && !absl::IsNotFound(names.status())) homes.emplace_back(folder);
    for (const std::string& name : names.value_or(std::vector<std::string>())) {
      if (name[0] != '.' && name != "Shared") homes.push_back(JoinPath(folder, name));
    }
  }
  for (const char* home : {"/root", "/private/var/root"}) {
    if (Stat(home).ok()) homes.emplace_back(home);
  }
  return homes;
}

absl::StatusOr<std::shared_ptr<Host>> MakeImageHost(const std::string& root) {
  struct stat info{};
  if (stat(root.c_str(), &info) != 0) return SystemError(root, errno);
  if (!S_ISDIR(info.st_mode)) return SystemError(root, ENOTDIR);
  return std::shared_ptr<Host>(std::make_shared<FileHost>(root));
}

}  // namespace sbdiag
