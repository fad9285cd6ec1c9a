// Things that happened. Each fact lists its fields once, in `Fields`: bundles, `sbdiag events`,
// rules and redaction all go by that list.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "lib/facts/enums.h"
#include "lib/text/timestamps.h"

namespace sbdiag {

// The file and line that a fact came from. Line 0 means the file as a whole.
struct Origin {
  std::string source;
  int64_t line = 0;
  Provenance provenance = Provenance::kCollected;
};

// Every refusal that one mechanism logged for one process name, operation and target.
struct Denial {
  static constexpr const char* kKind = "denial";
  static constexpr size_t kMostPids = 16;  // a list this long may be incomplete
  std::string mechanism;                   // the id of a row of that table
  std::string process;
  std::string operation;
  std::string target;
  int64_t count = 1;
  std::vector<int64_t> pids;
  When first;
  When last;
  std::string profile;      // AppArmor's profile, SELinux's source context
  std::string command;      // from a CMD64 tag, or the command whose output held the denial
  std::string responsible;  // from a sandboxd report
  std::string session;      // set when a session's own output held it
  std::string text;
  Origin origin;
  bool untagged = false;  // an old-style repeat, which loses the "System Policy" tag

  static void Fields(auto& self, auto&& field) {
    field("mechanism", self.mechanism);
    field("process", self.process);
    field("operation", self.operation);
    field("target", self.target);
    field("count", self.count);
    field("pids", self.pids);
    field("profile", self.profile);
    field("command", self.command);
    field("responsible", self.responsible);
  }
};

enum class PolicyAnswer { kUnknown, kAllows, kMayRefuse, kRefuses };
constexpr auto Spellings(PolicyAnswer /*tag*/) { return std::array{"unknown", "allows", "may-refuse", "refuses"}; }

// The part of an agent's sandbox policy that gave an answer.
enum class PolicyPart {
  kNone,
  kWritable,
  kReadOnly,
  kUnreadable,
  kUnixSockets,
  kNetwork,
  kLoopback,
  kAllowedHosts,
  kDeniedHosts
};
constexpr auto Spellings(PolicyPart /*tag*/) {
  return std::array{"none",    "writable", "read-only",     "unreadable",  "unix-sockets",
                    "network", "loopback", "allowed-hosts", "denied-hosts"};
}

// Where a setting stands. Without a file, it is the agent's default or one of its flags.
struct SettingPlace {
  std::optional<std::string> file;
  std::optional<int64_t> line;
  std::string key;
  std::string scope;

  // "writable_roots in config.toml:7"
  std::string Words() const {
    if (!file) return absl::StrCat(key, scope == "flags" ? ", as a flag set it" : ", by the agent's default");
    return absl::StrCat(key, key.empty() ? "" : " in ", *file, line ? absl::StrCat(":", *line) : "");
  }
  static void Fields(auto& self, auto&& field) {
    field("file", self.file);
    field("line", self.line);
    field("key", self.key);
  }
};

// What a policy says of one access.
struct Ruling {
  PolicyAnswer answer = PolicyAnswer::kUnknown;
  PolicyPart part = PolicyPart::kNone;
  std::string entry;                       // that decided; empty when the refusal is for want of an entry in `part`
  bool lifted = false;                     // the settings allow it by now
  std::optional<SettingPlace> decided_by;  // what refuses it
  std::optional<SettingPlace> doubted_by;  // what is not modelled, and may turn the answer round

  bool Objects() const { return answer >= PolicyAnswer::kMayRefuse; }
};

// An error that a program reported.
struct Failure {
  static constexpr const char* kKind = "failure";
  std::string error;  // an errno name; empty for a symptom that shows none
  std::string call;
  Access access = Access::kUnknown;
  std::string path;
  std::string process;
  std::optional<int64_t> pid;
  std::string symptom;  // the id of the symptom rule that matched
  std::string command;
  std::string session;
  std::optional<int64_t> ipc_key;
  int64_t count = 1;
  When time;
  When last;
  std::string text;
  Origin origin;

  std::string detail;  // what its symptom picked out of it
  std::string advice;  // the id of what the program went on to advise

  // The rest is known of an agent's tool calls.
  std::string call_id;
  bool call_failed = false;  // or its outcome is not known
  std::optional<bool> sandboxed;
  std::string cwd;
  std::string remote;    // the host that it could not reach
  std::string by_agent;  // AgentRefusal::by
  Ruling ruling;
  // What else its line says.
  std::string wording;  // with "…" for each path; only rules see it
  std::vector<std::string> other_symptoms;
  std::string capability;  // the Linux capability that its call needs
  std::optional<int64_t> port;
  bool weak = false;      // it has everyday causes too
  bool foreseen = false;  // nothing has failed yet: this is what a policy would do

  bool elsewhere = false;  // it happened on another machine, or in a container

  // Whether its call passed all the same.
  bool IsSurvived() const { return !call_id.empty() && !call_failed; }
  // Whether it is weak, and nothing in the session's policy makes a refusal of it.
  bool IsWeak() const { return weak && !ruling.Objects(); }
  // Such a name is looked for along PATH, and is no file of the working folder.
  bool NamesProgramOnPath() const {
    return access == Access::kExec && !path.empty() && path.find('/') == std::string::npos;
  }

  static void Fields(auto& self, auto&& field) {
    field("error", self.error);
    field("call", self.call);
    field("access", self.access);
    field("path", self.path);
    field("process", self.process);
    field("pid", self.pid);
    field("symptom", self.symptom);
    field("command", self.command);
    field("session", self.session);
    field("ipc_key", self.ipc_key);
    field("count", self.count);
    field("text", self.text);
    field("detail", self.detail);
    field("cwd", self.cwd);
    field("remote", self.remote);
    field("by_agent", self.by_agent);
    field("advice", self.advice);

    field("capability", self.capability);
    field("port", self.port);
    field("weak", self.weak);
    field("elsewhere", self.elsewhere);
  }
};

enum class TccAnswer { kUnknown, kDenied, kAllowed };
constexpr auto Spellings(TccAnswer /*tag*/) { return std::array{"unknown", "denied", "allowed"}; }
// tccd's authValue: 0 denied, 1 unknown, and 2 to 5 kinds of yes.
constexpr TccAnswer FromAuthValue(int64_t value) {
  if (value == 0) return TccAnswer::kDenied;
  return value == 1 ? TccAnswer::kUnknown : TccAnswer::kAllowed;
}

// One chain of tccd's AUTHREQ lines.
struct TccRequest {
  static constexpr const char* kKind = "tcc-request";
  std::string id;
  std::string service;
  std::string subject;
  std::string responsible;  // the path of the program that needs the grant
  std::string accessing;
  std::optional<int64_t> pid;
  bool preflight = false;
  TccAnswer answer = TccAnswer::kUnknown;
  std::optional<int64_t> auth_reason;
  When time;
  std::string text;
  Origin origin;

  static void Fields(auto& self, auto&& field) {
    field("id", self.id);
    field("service", self.service);
    field("subject", self.subject);
    field("responsible", self.responsible);
    field("accessing", self.accessing);
    field("pid", self.pid);
    field("preflight", self.preflight);
    field("answer", self.answer);
    field("auth_reason", self.auth_reason);
  }
};

enum class TccFaultType { kAttribution, kRequirement, kRejected, kNoPrompt };
constexpr auto Spellings(TccFaultType /*tag*/) {
  return std::array{"attribution", "requirement", "rejected", "no-prompt"};
}

// A line in which tccd, sandboxd or the kernel says that a privacy check went wrong.
struct TccFault {
  static constexpr const char* kKind = "tcc-fault";
  TccFaultType type = TccFaultType::kAttribution;
  std::string service;
  std::string subject;
  std::string path;
  std::optional<int64_t> pid;
  When time;
  std::string text;
  Origin origin;

  static void Fields(auto& self, auto&& field) {
    field("type", self.type);
    field("service", self.service);
    field("subject", self.subject);
    field("path", self.path);
    field("pid", self.pid);
    field("text", self.text);
  }
};

enum class ChangeKind {
  kFlags,
  kFlagRefresh,
  kSettings,
  kBinary,
  kOs,
  kSoftware,
  kCredentials,
  kFile,
  kPolicy,
  kRestart
};
constexpr auto Spellings(ChangeKind /*tag*/) {
  return std::array{"flags",    "flag-cache",  "settings", "binary", "os",
                    "software", "credentials", "file",     "policy", "restart"};
}

struct Change {
  static constexpr const char* kKind = "change";
  absl::Time time;
  When after;  // set when all that is known is that it happened between this and `time`
  ChangeKind type = ChangeKind::kFile;
  std::string account;
  std::string text;
  Origin origin;

  static void Fields(auto& self, auto&& field) {
    field("time", self.time);
    field("after", self.after);
    field("type", self.type);
    field("account", self.account);
    field("text", self.text);
  }
};

// A sign that a known tool was in use: its command line or its banner.
struct ToolSighting {
  static constexpr const char* kKind = "tool";
  std::string id;
  bool confines = false;  // the sign shows that the tool's sandbox was on
  std::string session;
  std::string command;
  std::string text;
  Origin origin;
  std::string settings;            // the file in which a grant belongs
  std::string mode;                // the agent's word for its policy
  std::string profile;             // the permission profile that its settings choose
  std::vector<std::string> roots;  // that its settings open already

  static void Fields(auto& self, auto&& field) {
    field("id", self.id);
    field("confines", self.confines);
    field("text", self.text);
  }
};

// An access that sbdiag tried, or predicted, while the fault was there.
struct Probe {
  static constexpr const char* kKind = "probe";
  // A question for the launched session's policy, which the analysis answers. Its `path` may be a HOST:PORT.
  static constexpr const char* kOfPolicy = "policy";
  std::string operation;
  Access access = Access::kUnknown;
  std::string path;
  std::string error;     // empty: allowed
  bool observed = true;  // false: predicted
  bool answered = true;  // false: it timed out, or could not be told
  bool control = false;  // tried from outside the failing process
  std::string layer;     // "sandbox" when the kernel's sandbox was asked directly, or kOfPolicy
  std::optional<int64_t> pid;
  std::string detail;
  Origin origin;

  static void Fields(auto& self, auto&& field) {
    field("operation", self.operation);
    field("access", self.access);
    field("path", self.path);
    field("error", self.error);
    field("observed", self.observed);
    field("answered", self.answered);
    field("control", self.control);
    field("layer", self.layer);
    field("pid", self.pid);
    field("detail", self.detail);
  }
};

// The log system's own record that it dropped messages.
struct LogLoss {
  static constexpr const char* kKind = "loss";
  When time;
  std::string text;
  Origin origin;

  static void Fields(auto& self, auto&& field) { field("text", self.text); }
};

}  // namespace sbdiag
