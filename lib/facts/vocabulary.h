// The part of rules/ that earlier stages need, as plain data. docs/rules.md says what each key means.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "lib/facts/enums.h"
#include "lib/text/pattern.h"

namespace sbdiag {

// The two verdicts that name no cause.
inline constexpr const char* kUndetermined = "undetermined";
inline constexpr const char* kAgentPolicy = "agent-policy";
inline constexpr const char* kFullDiskAccess = "kTCCServiceSystemPolicyAllFiles";
inline constexpr const char* kNoIncident = "none";

// The mechanisms whose records have more structure than a rule's pattern can take apart.
inline constexpr const char* kSeatbelt = "seatbelt";
inline constexpr const char* kSystemPolicy = "system-policy";

// How a sandbox is told to allow something.
enum class GrantStyle { kNone, kSbpl, kPaths };
constexpr auto Spellings(GrantStyle /*tag*/) { return std::array{"none", "sbpl", "paths"}; }

struct Cause {
  std::string id;
  std::string label;    // "Seatbelt sandbox"
  std::string subject;  // of a sentence: "A Seatbelt sandbox"
  int64_t order = 0;    // among hypotheses that nothing tells apart
  std::vector<Os> systems;
  std::vector<Os> usual_on;  // where it is listed even if no rule speaks of it
  GrantStyle grants = GrantStyle::kNone;
  bool blames_component = false;  // its target is the part of the path that blocks
  std::string fix;                // offered when no rule has a better one
  std::string risk;
};

// A line is a sign when it holds one of the literals and, if there is a pattern, matches that too.
// The literals feed the search that skims large logs, so no rule can be starved by it.
struct Sign {
  std::string id;
  std::vector<std::string> literals;
  Pattern pattern;
};

// Something that logs its refusals.
struct Mechanism {
  Sign sign;  // of its record, unless C++ parses that
  std::string label;
  Os os = Os::kUnknown;
  std::string matter;                // denials of different matters are separate incidents
  std::string operation;             // for a record that names none
  bool judges_places = false;        // it refuses a place to many programs alike, whatever their names
  std::vector<std::string> senders;  // the programs and kernel extensions that write its records
};

// The operations of a denial that start with `prefix`.
struct Operation {
  std::string prefix;
  Access access = Access::kSystem;
  bool incidental = false;          // a lookup that programs make in passing and mostly survive
  bool forbidden = false;           // no grant lifts it
  bool has_target = false;          // a record that shows none was cut short
  std::string filter;               // the SBPL filter that names its target
  std::vector<std::string> needed;  // by these calls, or else these kinds of access
  std::string label;                // what is blocked, where its kind of access does not say: "a second sandbox"
};

// Where a symptom counts. In `output`, which is any command's, and in an agent's `calls`, it only stands in for an
// errno.
enum class Scope { kAnywhere, kOutput, kCalls };
constexpr auto Spellings(Scope /*tag*/) { return std::array{"anywhere", "output", "calls"}; }

// Error text that means a refusal, often without saying so.
struct Symptom {
  Sign sign;
  std::string cause;                 // that it speaks firmly for, if any
  std::optional<std::string> error;  // replaces the errno that the text shows
  std::optional<Access> access;
  std::string operation;  // the denial that it points to...
  Pattern target;         // ...and that denial's target; unset: any
  std::string grant;      // the target to allow when no denial was logged
  bool weak = false;      // has everyday causes too, so it is no incident by itself
  bool daemons = false;   // counts in a daemon's line too; otherwise it tells only of its writer's own trouble
  Scope scope = Scope::kAnywhere;
  std::string call;
  std::string refused_by;  // a server, whose refusal is no failure here

  // An operation of "*" points to any denial of the target.
  bool PointsTo(string_view denied_operation, string_view denied_target) const {
    return !operation.empty() && (operation == "*" || absl::StartsWith(denied_operation, operation)) &&
           (!target.IsSet() || target.Matches(denied_target));
  }
  bool NamesOperation() const { return !operation.empty() && operation != "*"; }
};

struct Tool {
  Sign sign;
  std::string name;  // several signs can show one tool
  bool confines = false;
  Pattern program;                 // shows it when a command runs such a program...
  Pattern arguments;               // ...with such arguments; unset: any
  std::string settings;            // the usual place of its settings file
  Pattern paths;                   // its own files, which show it too
  std::vector<std::string> keeps;  // names that its sandbox keeps closed in any folder that it opens
  std::string label;               // as people call it: "Claude Code"
  std::string sandbox;             // as the subject of a sentence: "Claude Code's sandbox"
};

enum class Demotion { kNoise, kSystem, kDoubtful };
constexpr auto Spellings(Demotion /*tag*/) { return std::array{"noise", "system", "doubtful"}; }

// Denials that are known to be harmless or not the user's. An unset pattern matches anything.
struct Noise {
  std::string id;
  Demotion demotion = Demotion::kNoise;
  std::vector<std::string> processes;
  Pattern process;
  Pattern except;  // processes that `process` would otherwise match
  Pattern operation;
  Pattern target;
  std::string reason;

  // Whether it names the system's own processes, whatever they do.
  bool ListsSystemProcesses() const { return demotion == Demotion::kSystem && !operation.IsSet() && !target.IsSet(); }
  bool CoversProcess(string_view name) const;
  bool Covers(string_view process_name, string_view operation_name, string_view target_name) const;
};

// A part of the file system that macOS guards in its own way.
struct Place {
  std::string id;
  Pattern path;
  std::string guard;  // "tcc", "sip", ...
  std::string service;
  std::string label;
};

// A page of System Settings > Privacy & Security.
struct Pane {
  std::string name;
  Pattern services;
};

enum class ListName {
  kRunners,       // programs that run others, so that a process bears their name and its messages another
  kWide,          // folders that hold everything, or secrets among other things
  kUnits,         // folders that a tool needs whole
  kShared,        // folders in which many tools keep one each
  kWork,          // tools' caches, logs, state and temporary folders
  kReserved,      // the system's folders, and those of the home that hold settings
  kPublic,        // those of them that hold nothing private
  kChangeable,    // those of them in which a user may own a folder
  kGenerated,     // folders all of whose content one tool made
  kGuardedNames,  // looked for in a folder before it is opened
  kExemptable,    // programs that may be let out of a sandbox
};
constexpr auto Spellings(ListName /*tag*/) {
  return std::array{"runners", "wide",       "units",     "shared",        "work",      "reserved",
                    "public",  "changeable", "generated", "guarded-names", "exemptable"};
}

struct NamedList {
  ListName name = ListName::kRunners;
  Pattern items;
  std::vector<std::string> names;  // those under `is`, as they are written
};

// Text that shows the system, or something in use on it, such as Docker.
struct Mark {
  std::string id;
  Pattern line;
  Pattern wording;  // the line without its paths
  Pattern path;
  Pattern program;
  Os os = Os::kUnknown;
  int64_t weight = 1;  // for that system
};

// What programs tell their users to do after a refusal.
struct Advice {
  std::string id;
  Pattern words;                    // a match is kept of the output, so it must hold nothing else
  std::string says;                 // "sudo chown"
  std::vector<std::string> futile;  // the causes that it cannot mend
};

// What a fix does to a path: lets a sandbox read it, lets one write or connect to it, or changes it directly.
enum class Act { kRead, kWrite, kChange };
constexpr auto Spellings(Act /*tag*/) { return std::array{"read", "write", "change"}; }

// Paths for which no fix has a snippet.
struct Guard {
  std::string id;
  std::vector<Act> acts;
  Pattern paths;
  Pattern except;
  std::string says;  // follows the path: why not, and what to do in its place
  // If there are any, the folder may be opened as long as these stay closed.
  std::vector<std::string> parts;
  std::vector<std::string> macos_parts;  // on Linux, closing these would put an empty one in the way
};

// The folders in which a program keeps what it downloads.
struct DownloadCache {
  Pattern programs;
  std::vector<std::string> folders;
  std::vector<std::string> macos_folders;  // where they differ
};

struct Vocabulary {
  std::string version;  // of the rules
  std::vector<Cause> causes;
  std::vector<Mechanism> mechanisms;
  std::vector<Operation> operations;
  std::vector<Symptom> symptoms;
  std::vector<Tool> tools;
  std::vector<Noise> noise;
  std::vector<Place> places;
  std::vector<Pane> panes;
  std::vector<NamedList> lists;
  std::vector<Guard> guards;
  std::vector<Mark> marks;
  std::vector<Advice> advice;
  std::vector<DownloadCache> caches;
  absl::flat_hash_set<std::string> words;  // that rules look for, in lower case

  // These three give a row of defaults for a name that the table lacks.
  const Cause& CauseNamed(string_view id) const;
  const Mechanism& MechanismNamed(string_view id) const;
  // By the longest prefix. It may be Seatbelt's or a Linux audit record's.
  const Operation& OperationNamed(string_view name) const;

  // The Seatbelt operation that a failed call needed, for when no denial was logged. Empty if it is unclear.
  std::string OperationFor(string_view call, Access access) const;
  // The entry that says what people call the tool of that name; null if none does.
  const Tool* FindLabelled(string_view tool) const;
  const Symptom* FindSymptom(string_view id) const;
  // The first place that holds `path`, or null. Places and lists see a path as Darwin's kernel does, and the home as
  // `~`.
  const Place* FindPlace(string_view path) const;
  bool IsListed(ListName list, string_view name_or_path) const;
  // The first guard against doing that to the path, or null.
  const Guard* FindGuard(string_view path, Act act) const;
  // The allow-list for fixes. A path that it has must still pass the guards.
  bool MayOffer(string_view path, Act act) const;
  bool IsSystemProcess(string_view name) const;
  // Those of every mechanism.
  std::vector<std::string> Senders() const;
};

}  // namespace sbdiag
