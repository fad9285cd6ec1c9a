#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "lib/facts/events.h"

namespace sbdiag {

enum class TurnType { kNote, kCall, kResult, kEnd };
constexpr auto Spellings(TurnType /*tag*/) { return std::array{"note", "call", "result", "end"}; }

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
  std::string command;
  bool shell = false;
  bool background = false;
  bool failed = false;
  std::string output;
  std::string output_file;  // where a background command writes

  static void Fields(auto& self, auto&& field) {
    field("time", self.time);
    field("type", self.type);
    field("id", self.id);
    field("version", self.version);
    field("cwd", self.cwd);
    field("tool", self.tool);
    field("command", self.command);
    field("shell", self.shell);
    field("background", self.background);
    field("failed", self.failed);
    field("output", self.output);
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

  static void Fields(auto& self, auto&& field) {
    field("text", self.text);
    field("session", self.session);
    field("end", self.end);
    field("refused", self.refused);
  }
};

struct Session {
  static constexpr const char* kKind = "session";
  std::string id;
  std::string account;
  Agent agent = Agent::kNone;
  std::string version;  // of the running process, or else the transcript's first
  std::optional<int64_t> pid;
  When started;          // the earliest sign of it
  When process_started;  // later than `started` when it was resumed
  std::string cwd;
  std::vector<std::pair<absl::Time, std::string>> versions;
  std::vector<Activity> logs;
  Origin origin;

  std::string Key() const { return absl::StrCat(account, "/", id); }
  static void Fields(auto& self, auto&& field) {
    field("id", self.id);
    field("account", self.account);
    field("agent", self.agent);
    field("version", self.version);
    field("pid", self.pid);
    field("started", self.started);
    field("process_started", self.process_started);
    field("cwd", self.cwd);
  }
};

}  // namespace sbdiag
