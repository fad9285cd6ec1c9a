#pragma once

#include <string>
#include <vector>

#include "lib/facts/cuts.h"
#include "lib/facts/events.h"
#include "lib/facts/session.h"
#include "lib/facts/state.h"

namespace sbdiag {

// A statement and the evidence behind it.
struct Claim {
  std::string text;
  Origin origin;
  std::string excerpt;  // the evidence line itself
  std::string rule;
  bool of_words = false;  // it rests on how that line is worded

  static void Fields(auto& self, auto&& field) {
    field("text", self.text);
    field("source", self.origin.source);
    field("line", self.origin.line);
    field("excerpt", self.excerpt);
    field("rule", self.rule);
  }
};

struct ProfileText {
  std::string source;
  std::string text;
};

// Names that identify people and machines, for redaction.
struct Names {
  std::vector<std::string> users;
  std::vector<std::string> hosts;
};

struct Window {
  When since;
  When until;

  // A fact with no time is in every window.
  bool Holds(When time) const { return !time || ((!since || *time >= *since) && (!until || *time <= *until)); }
  static void Fields(auto& self, auto&& field) {
    field("since", self.since);
    field("until", self.until);
  }
};

// How each note starts that says what was assumed of a source's times.
inline constexpr const char* kNoteOfTimes = "Times in ";

// Everything known about one machine.
struct Evidence {
  std::string host;        // the bundle's file name; empty for loose files
  bool collected = false;  // gathered wholesale by sbdiag or sysdiagnose, not picked out by a person
  bool aliased = false;    // user names are aliases
  When collected_at;
  When disk_seen_at;  // set when an earlier bundle shows the disk
  Window window;
  When newest;
  bool undated = false;                // no time states its year, so times may be compared and not shown
  std::optional<absl::TimeZone> zone;  // the evidence's own
  Machine machine;
  Names names;
  std::vector<Source> sources;
  Cuts cuts;
  std::vector<std::string> notes;

  std::vector<Denial> denials;
  int64_t denial_total = 0;  // exact, even where `denials` had to leave some out
  std::vector<Failure> failures;
  int64_t failure_total = 0;
  int64_t log_records = 0;
  int64_t unexplained_calls = 0;  // that failed, and of whose output nothing was kept
  int64_t unread_calls = 0;       // those of them that sounded refused
  Origin first_unread;
  std::string collected_by;             // the version of the rules that chose what to keep
  std::optional<Claim> complaint;       // the first line that sounds like an error but is no known shape
  std::optional<Claim> server_refusal;  // the first, which is nothing of this machine's
  std::vector<TccRequest> tcc_requests;
  std::vector<TccFault> tcc_faults;
  std::vector<TccGrant> tcc_grants;
  std::vector<LogLoss> losses;
  std::vector<ToolSighting> tools;
  std::vector<std::string> marks;  // the ids of those that its text bears
  std::vector<Probe> probes;
  std::vector<Change> changes;
  std::vector<PathState> paths;
  std::vector<Mount> mounts;
  std::vector<Process> processes;
  std::vector<Segment> segments;
  std::vector<IpcLimit> ipc_limits;
  std::vector<Account> accounts;
  std::vector<Setting> settings;
  std::vector<Location> locations;
  std::vector<Session> sessions;
  std::vector<Command> commands;
  std::vector<ProfileText> profiles;

  // Null when none is known.
  const Session* SessionOf(const Failure& failure) const {
    for (const Session& session : sessions) {
      if (failure.session.empty() ? session.launched : session.HasKey(failure.session)) return &session;
    }
    return nullptr;
  }

  // True when there is a source of this kind and one of them was read in full, none in part.
  bool Covers(SourceKind kind) const {
    bool read = false;
    for (const Source& source : sources) {
      if (source.kind != kind || source.status == SourceStatus::kMissing) continue;
      if (!source.ReadInFull()) return false;
      read = true;
    }
    return read;
  }
};

}  // namespace sbdiag
