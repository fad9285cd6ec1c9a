// How things stood when they were looked at.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "lib/facts/events.h"
#include "lib/text/paths.h"

namespace sbdiag {

struct Machine {
  static constexpr const char* kKind = "machine";
  Os os = Os::kUnknown;
  std::string version;
  std::string build;
  std::string hostname;
  std::string user;
  std::optional<int64_t> uid;
  std::vector<int64_t> gids;
  std::string home;
  std::vector<std::string> confinement;  // of sbdiag itself; see Process::confinement
  Origin origin;
  std::string search_path;  // PATH, which is never stored
  std::string kernel;       // "Darwin 24.6.0, arm64"

  static void Fields(auto& self, auto&& field) {
    field("os", self.os);
    field("version", self.version);
    field("build", self.build);
    field("kernel", self.kernel);
    field("hostname", self.hostname);
    field("user", self.user);
    field("uid", self.uid);
    field("gids", self.gids);
    field("home", self.home);
    field("confinement", self.confinement);
  }
};

// Of a path's flags, those that forbid every change, and those that forbid all but additions.
inline bool IsImmutableFlag(string_view flag) { return OneOf(flag, {"uchg", "schg", "immutable"}); }
inline bool IsAppendOnlyFlag(string_view flag) { return OneOf(flag, {"uappnd", "sappnd", "append-only"}); }

// How what is written to a path comes to run outside a sandbox.
enum class Outlet { kNone, kSearchPath, kLink, kRepositories };
constexpr auto Spellings(Outlet /*tag*/) { return std::array{"none", "search-path", "link", "repositories"}; }

struct PathState {
  static constexpr const char* kKind = "path";
  std::string path;
  std::string realpath;
  std::string error;  // why lstat failed
  FileType type = FileType::kUnknown;
  std::optional<int64_t> mode;
  std::string owner;
  std::string group;
  std::optional<int64_t> uid;
  std::optional<int64_t> gid;
  std::vector<std::string> flags;  // as `ls -O` names them; Linux has "immutable" and "append-only"
  // macOS: "group:everyone deny delete". POSIX: "user:1001:r--", with numeric ids.
  std::vector<std::string> acl;
  std::vector<std::string> xattrs;  // names only
  std::string mount;
  bool read_only = false;
  std::string cloud;      // the File Provider that syncs it
  std::string signature;  // of a Mach-O program: missing, broken, ad-hoc or signed
  When modified;
  std::vector<std::string> holds;  // of a folder that a sandbox might be told to open: the guarded names in it
  Outlet outlet = Outlet::kNone;
  bool named = false;    // by the user, with --path or in a listing
  bool partial = false;  // its ACL or xattrs were not read
  absl::Status refusal;  // while collecting: why not, if they were asked for
  std::string text;      // the listing's line
  Origin origin;

  static void Fields(auto& self, auto&& field) {
    field("path", self.path);
    field("realpath", self.realpath);
    field("error", self.error);
    field("type", self.type);
    field("mode", self.mode);
    field("owner", self.owner);
    field("group", self.group);
    field("uid", self.uid);
    field("gid", self.gid);
    field("flags", self.flags);
    field("acl", self.acl);
    field("xattrs", self.xattrs);
    field("mount", self.mount);
    field("read_only", self.read_only);
    field("cloud", self.cloud);
    field("signature", self.signature);
    field("holds", self.holds);
    field("outlet", self.outlet);
    field("modified", self.modified);
    field("named", self.named);
    field("partial", self.partial);
  }
};

struct Mount {
  static constexpr const char* kKind = "mount";
  std::string path;
  std::string type;
  std::vector<std::string> options;
  Origin origin;

  bool ReadOnly() const { return Has(options, "ro") || Has(options, "read-only"); }
  static void Fields(auto& self, auto&& field) {
    field("path", self.path);
    field("type", self.type);
    field("options", self.options);
  }
};

// The deepest mount above `path`, or null. Of two on one folder, the later hides the earlier.
inline const Mount* MountHolding(const std::vector<Mount>& mounts, string_view path) {
  const Mount* best = nullptr;
  for (const Mount& mount : mounts) {
    if (IsUnder(path, mount.path) && (best == nullptr || mount.path.size() >= best->path.size())) best = &mount;
  }
  return best;
}

struct Process {
  static constexpr const char* kKind = "process";
  int64_t pid = 0;
  int64_t parent = 0;
  std::string name;
  std::string executable;
  bool executable_deleted = false;
  When started;
  std::optional<int64_t> uid;
  std::vector<int64_t> gids;
  std::optional<bool> sandboxed;  // unset: could not be told
  // "seatbelt", or on Linux "seccomp", "no_new_privs", "mount-namespace", "user-namespace" and the like.
  std::vector<std::string> confinement;
  std::string responsible;  // the executable that TCC holds responsible
  std::string tool;         // the sandbox tool that its environment names
  bool named = false;       // by --pid, or started by `sbdiag run`
  Origin origin;

  static void Fields(auto& self, auto&& field) {
    field("pid", self.pid);
    field("parent", self.parent);
    field("name", self.name);
    field("executable", self.executable);
    field("executable_deleted", self.executable_deleted);
    field("started", self.started);
    field("uid", self.uid);
    field("gids", self.gids);
    field("sandboxed", self.sandboxed);
    field("confinement", self.confinement);
    field("responsible", self.responsible);
    field("tool", self.tool);
    field("named", self.named);
  }
};

// A row of TCC.db or of the MDM overrides.
struct TccGrant {
  static constexpr const char* kKind = "tcc-grant";
  std::string service;
  std::string client;
  TccAnswer answer = TccAnswer::kUnknown;
  std::optional<int64_t> auth_reason;
  bool managed = false;
  When modified;
  Origin origin;

  static void Fields(auto& self, auto&& field) {
    field("service", self.service);
    field("client", self.client);
    field("answer", self.answer);
    field("auth_reason", self.auth_reason);
    field("managed", self.managed);
    field("modified", self.modified);
  }
};

// A System V shared memory segment.
struct Segment {
  static constexpr const char* kKind = "segment";
  int64_t shmid = 0;
  int64_t ipc_key = 0;
  std::optional<int64_t> attached;
  std::optional<int64_t> creator;
  std::optional<bool> creator_alive;
  std::string text;
  Origin origin;
  std::string owner;  // a name or a number

  static void Fields(auto& self, auto&& field) {
    field("shmid", self.shmid);
    field("owner", self.owner);
    field("ipc_key", self.ipc_key);
    field("attached", self.attached);
    field("creator", self.creator);
    field("creator_alive", self.creator_alive);
  }
};

struct IpcLimit {
  static constexpr const char* kKind = "ipc-limit";
  int64_t slots = 0;  // shmmni
  Origin origin;

  static void Fields(auto& self, auto&& field) { field("slots", self.slots); }
};

// An agent's config directory.
struct Account {
  static constexpr const char* kKind = "account";
  std::string name;
  std::string agent;
  std::string path;
  std::optional<int64_t> uid;
  std::optional<int64_t> gid;
  std::vector<absl::Time> flag_writes;  // the flag cache's mtime and those of its backups, ascending
  When flags_refreshed;                 // by the cache's own account
  Origin origin;

  static void Fields(auto& self, auto&& field) {
    field("name", self.name);
    field("agent", self.agent);
    field("path", self.path);
    field("uid", self.uid);
    field("gid", self.gid);
    field("flag_writes", self.flag_writes);
    field("flags_refreshed", self.flags_refreshed);
  }
};

// One sandbox setting of one scope. One without a key stands for a file that could not be read.
struct Setting {
  static constexpr const char* kKind = "setting";
  static constexpr const char* kFlags = "flags";  // the scope of those that are in no file
  std::string account;
  std::string scope;
  std::string path;
  std::string key;
  std::string value;
  When modified;
  Origin origin;
  std::optional<int64_t> line;
  std::vector<int64_t> item_lines;

  SettingPlace Place() const { return {path.empty() ? std::nullopt : std::optional(path), line, key, scope}; }
  static void Fields(auto& self, auto&& field) {
    field("account", self.account);
    field("scope", self.scope);
    field("path", self.path);
    field("key", self.key);
    field("value", self.value);
    field("modified", self.modified);
    field("line", self.line);
    field("item_lines", self.item_lines);
  }
};

// What a sandbox finds at a session's folder, or at a path that its settings name.
struct Location {
  static constexpr const char* kKind = "location";
  std::string path;
  std::string realpath;
  bool missing = false;
  std::string work_tree;      // the top of the git checkout that it is in
  std::string git_folder;     // that checkout's own
  std::string common_folder;  // which differs from that for a linked worktree
  Origin origin;

  bool IsLinkedWorktree() const { return common_folder != git_folder; }
  // The top of the checkout that has the repository in it.
  std::string MainTree() const {
    return IsLinkedWorktree() && BaseName(common_folder) == ".git" ? std::string(Parent(common_folder)) : work_tree;
  }
  static void Fields(auto& self, auto&& field) {
    field("path", self.path);
    field("realpath", self.realpath);
    field("missing", self.missing);
    field("work_tree", self.work_tree);
    field("git_folder", self.git_folder);
    field("common_folder", self.common_folder);
  }
};

}  // namespace sbdiag
