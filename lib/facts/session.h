#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "lib/facts/policy.h"

namespace sbdiag {

enum class TurnType { kNote, kCall, kResult, kEnd };
constexpr auto Spellings(TurnType /*tag*/) { return std::array{"note", "call", "result", "end"}; }

// A refusal that an agent made or reported itself, in place of an error or beside one.
struct AgentRefusal {
  // The last is no refusal for sure: the agent stopped without an answer to the call.
  static constexpr const char* kKinds[] = {"network-proxy", "patch", "permission-rule", "sandbox-request",
                                           "unfinished"};
  std::string by;  // one of those
  Access access = Access::kUnknown;
  std::string path;
  std::string host;
  std::string text;

  static void Fields(auto& self, auto&& field) {
    field("by", self.by);
    field("access", self.access);
    field("path", self.path);
    field("remote", self.host);
    field("text", self.text);
  }
};

// What is kept of a transcript record, whichever agent wrote it: no conversation text.
// A note only shows that the session was alive; an end closes a background command.
struct Turn {
  static constexpr const char* kKind = "turn";
  absl::Time time;
  TurnType type = TurnType::kNote;
  std::string id;  // pairs a call with its result
  std::string version;
  std::string cwd;
  std::string tool;
  // In a call, the programs of a shell command. In a result that failed, the command's outline or a file tool's path.
  std::string command;
  std::string workdir;  // where it ran, if not in `cwd`
  int64_t variant = 0;  // calls of one transcript share it when their commands are the same
  bool shell = false;
  bool background = false;
  std::optional<bool> sandboxed;
  bool failed = false;
  bool outcome_unknown = false;
  bool unread = false;  // it failed in words that may tell of a refusal, and that no reader knows
  std::string output;
  std::vector<AgentRefusal> refusals;
  std::vector<std::string> mends;  // the refused calls that tried what this one has now done
  std::string output_file;         // where a background command writes

  bool Refused() const { return !output.empty() || !refusals.empty(); }
  static void Fields(auto& self, auto&& field) {
    field("time", self.time);
    field("type", self.type);
    field("id", self.id);
    field("version", self.version);
    field("cwd", self.cwd);
    field("tool", self.tool);
    field("command", self.command);
    field("workdir", self.workdir);
    field("variant", self.variant);
    field("shell", self.shell);
    field("background", self.background);
    field("sandboxed", self.sandboxed);
    field("failed", self.failed);
    field("outcome_unknown", self.outcome_unknown);
    field("unread", self.unread);
    field("output", self.output);
    field("refusals", self.refusals);
    field("mends", self.mends);
    field("output_file", self.output_file);
  }
};

// One moment at which a log was written.
struct Beat {
  absl::Time time;
  int32_t line = 0;
  bool success = true;  // the line shows something working
};

struct Activity {
  std::string source;
  std::string path;  // on the machine that wrote it
  // A transcript follows the conversation, so its gaps say nothing about the machine.
  bool transcript = false;
  std::vector<Beat> beats;  // ascending
  When until;               // set where it was not read up to the end of the evidence

  std::vector<Beat>::const_iterator FirstAfter(absl::Time time) const {
    return std::partition_point(beats.begin(), beats.end(), [&](const Beat& beat) { return beat.time <= time; });
  }
};

// A shell command that a session ran.
struct Command {
  static constexpr const char* kKind = "command";
  std::string text;
  std::string session;
  absl::Time start;
  When end;
  std::optional<bool> refused;  // unset: its output was not seen
  Origin origin;
  std::optional<bool> sandboxed;
  int64_t variant = 0;
  bool passed = false;

  static void Fields(auto& self, auto&& field) {
    field("text", self.text);
    field("session", self.session);
    field("end", self.end);
    field("refused", self.refused);
    field("sandboxed", self.sandboxed);
  }
};

struct Session {
  static constexpr const char* kKind = "session";
  std::string id;
  std::string account;
  std::string agent;
  std::string version;  // of the running process, or else the transcript's first
  std::optional<int64_t> pid;
  When started;          // the earliest sign of it
  When process_started;  // later than `started` when it was resumed
  std::string cwd;
  std::vector<std::pair<absl::Time, std::string>> versions;
  std::vector<Activity> logs;
  std::vector<Policy> policies;              // ascending, each different from the one before
  std::map<std::string, absl::Time> mended;  // when each refused call was first done again with success
  Origin origin;
  // It stands for the sandbox that `run` started or that `why` asks about, and has the failures of no other session.
  bool launched = false;
  bool confined = false;  // where it keeps its records shows that the whole agent is in a sandbox
  std::string first_cwd;
  std::vector<Setting> implied_flags;  // that account for its policy where its settings do not

  std::string name;                  // that a person gave it
  std::vector<absl::Time> restarts;  // ascending
  std::vector<int64_t> earlier_pids;

  // A longer title may have been made from the prompt.
  void TakeName(string_view title) {
    if (!title.empty() && title.size() <= 32 && Words(title).size() <= 3 && title.find_first_of("(\n") == kNowhere)
      name = std::string(title);
  }
  When LastSign() const {
    When last;
    for (const Activity& log : logs) KeepLatest(last, log.beats.empty() ? When() : log.beats.back().time);
    return last;
  }
  // The folder that its sandbox was made for. `cwd` follows a command's `cd`, and the sandbox does not.
  const std::string& StartFolder() const {
    if (!policies.empty() && !policies.back().folder.empty()) return policies.back().folder;
    return !first_cwd.empty() && IsUnder(cwd, first_cwd) ? first_cwd : cwd;
  }
  // Null when none is known for that time.
  const Policy* PolicyAt(When time) const {
    const Policy* found = nullptr;
    for (const Policy& policy : policies) {
      if (!time || launched || policy.time <= *time) found = &policy;
    }
    return found;
  }
  static std::string KeyOf(string_view account, string_view id) { return absl::StrCat(account, "/", id); }
  std::string Key() const { return KeyOf(account, id); }
  bool HasKey(string_view key) const {
    return key.size() == account.size() + 1 + id.size() && absl::EndsWith(key, id) && key == Key();
  }
  static void Fields(auto& self, auto&& field) {
    field("id", self.id);
    field("account", self.account);
    field("agent", self.agent);
    field("version", self.version);
    field("pid", self.pid);
    field("started", self.started);
    field("process_started", self.process_started);
    field("cwd", self.cwd);
    field("launched", self.launched);
    field("confined", self.confined);
    field("name", self.name);
  }
};

}  // namespace sbdiag
