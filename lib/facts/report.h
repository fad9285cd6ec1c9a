// The outcome of an analysis. The field lists are the JSON report.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "lib/facts/evidence.h"
#include "lib/facts/vocabulary.h"

namespace sbdiag {

// All that speaks for a cause which merely fits the error.
inline constexpr const char* kMerelyFits = "It can give the same error.";

struct Hypothesis {
  std::string cause;
  std::string label;
  Standing standing = Standing::kOpen;
  std::vector<Claim> support;
  std::vector<Claim> against;

  static void Fields(auto& self, auto&& field) {
    field("cause", self.cause);
    field("standing", self.standing);
    field("for", self.support);
    field("against", self.against);
  }
};

// How a fix's snippet is applied.
enum class FixKind { kShell, kJson, kToml, kSbpl, kFlags, kManual };
constexpr auto Spellings(FixKind /*tag*/) { return std::array{"shell", "json", "toml", "sbpl", "flags", "manual"}; }

// How a fix is known to work: the settings allow the access once it is merged into them.
enum class FixCheck { kPolicy, kSandbox };
constexpr auto Spellings(FixCheck /*tag*/) { return std::array{"policy", "sandbox"}; }

struct Fix {
  std::string text;
  std::string snippet;
  std::string risk;
  bool restart = false;
  std::string rule;
  FixKind kind = FixKind::kManual;
  std::optional<std::string> file;     // into which the snippet is merged
  std::optional<std::string> prepare;  // a command to run first
  std::optional<FixCheck> checked;

  static void Fields(auto& self, auto&& field) {
    field("text", self.text);
    field("snippet", self.snippet);
    field("kind", self.kind);
    field("file", self.file);
    field("prepare", self.prepare);
    field("risk", self.risk);
    field("restart", self.restart);
    field("checked", self.checked);
    field("rule", self.rule);
  }
};

struct Interval {
  absl::Time from;
  absl::Time to;
};

// One session's part in one incident.
struct SessionOutcome {
  std::string id;
  std::string account;
  std::string host;
  State state = State::kUnknown;
  When onset;
  When recovery;
  std::string version;
  std::optional<double> uptime_s;
  std::optional<int64_t> pid;
  std::optional<bool> sandboxed;
  std::string responsible;
  Origin origin;  // the line that shows its state
  Origin recovery_origin;
  std::string name;  // that a person gave it
  When restart;      // the first after its onset
  // For the picture.
  std::vector<Interval> active;
  std::optional<Interval> stall;
  std::vector<absl::Time> failures;

  // A UUID's first block tells sessions apart, unless it is of version 7 and starts with the time.
  std::string Label() const {
    if (!name.empty()) return name;
    if (id.size() != 36 || id[8] != '-') return id;
    return id[14] == '7' ? "…" + id.substr(28) : id.substr(0, 8);
  }

  static void Fields(auto& self, auto&& field) {
    field("id", self.id);
    field("account", self.account);
    field("host", self.host);
    field("state", self.state);
    field("onset", self.onset);
    field("recovery", self.recovery);
    field("version", self.version);
    field("uptime_s", self.uptime_s);
    field("pid", self.pid);
    field("sandboxed", self.sandboxed);
    field("responsible", self.responsible);
    field("source", self.origin.source);
    field("line", self.origin.line);
    field("recovery_source", self.recovery_origin.source);
    field("recovery_line", self.recovery_origin.line);
    field("name", self.name);
    field("restart", self.restart);
  }
};

enum class Separation { kSeparates, kDoesNot, kNotTestable };
constexpr auto Spellings(Separation /*tag*/) { return std::array{"separates", "does-not-separate", "not-testable"}; }

struct Contrast {
  static constexpr const char* kKind = "contrast";
  std::string axis;
  Separation result = Separation::kNotTestable;
  std::string affected;  // the values seen on each side
  std::string unaffected;
  Origin origin;

  static void Fields(auto& self, auto&& field) {
    field("axis", self.axis);
    field("result", self.result);
    field("affected", self.affected);
    field("unaffected", self.unaffected);
  }
};

struct NearbyChange {
  absl::Time time;
  ChangeKind kind = ChangeKind::kFile;
  std::string text;
  bool circumstantial = false;  // it happens all the time, so its timing says nothing
  Origin origin;

  static void Fields(auto& self, auto&& field) {
    field("time", self.time);
    field("kind", self.kind);
    field("text", self.text);
    field("circumstantial", self.circumstantial);
    field("source", self.origin.source);
    field("line", self.origin.line);
  }
};

struct Onset {
  When first;
  When last;
  std::optional<double> spread_s;

  void Widen(When time) {
    KeepEarliest(first, time);
    KeepLatest(last, time);
    if (first && last) spread_s = absl::ToDoubleSeconds(*last - *first);
  }
  static void Fields(auto& self, auto&& field) {
    field("first", self.first);
    field("last", self.last);
    field("spread_s", self.spread_s);
  }
};

struct Verdict {
  std::string cause = kNoIncident;
  std::string label = "No incident";
  std::optional<Grade> grade;
  std::string summary;

  static void Fields(auto& self, auto&& field) {
    field("cause", self.cause);
    field("grade", self.grade);
    field("summary", self.summary);
  }
};

struct Incident {
  Verdict verdict;
  std::optional<std::string> fingerprint;  // unset when nothing is known to tell it from another
  std::string next_check;
  std::string next_command;
  std::optional<std::string> operation;
  std::optional<std::string> target;
  std::optional<std::string> command;  // that failed first, with its folder and the sandbox policy in force
  std::optional<std::string> folder;
  std::optional<std::string> policy;
  std::optional<SettingPlace> decided_by;
  std::vector<Claim> symptoms;
  Onset onset;
  When recovery;
  std::optional<double> lost_s;
  When last_seen;
  std::vector<std::string> hosts;
  std::vector<SessionOutcome> sessions;
  std::vector<std::string> separated_by;
  std::vector<std::string> not_separated_by;
  std::vector<Contrast> contrasts;
  std::vector<NearbyChange> changes;
  std::vector<Hypothesis> hypotheses;
  std::vector<Claim> notes;
  std::vector<std::string> not_checked;
  std::vector<Fix> fixes;
  std::optional<double> held_s;             // how long nothing has failed since the recovery
  std::optional<std::string> refused;       // "commands", or "agent" when its own process was refused
  std::vector<std::string> still_worked;    // programs that passed in the affected sessions meanwhile
  std::string headline;                     // "Codex's sandbox blocked a write"
  std::optional<std::string> program;       // that was refused...
  std::optional<std::string> attempt;       // ...when it tried to do this: "create /a/b"
  std::optional<std::string> tool;          // the agent or sandbox that it ran under, as people call it
  std::optional<std::string> wrong_advice;  // that the program gave
  std::string home;                         // of whoever was refused, if that is who collected
  bool lifted = false;                      // the settings now allow all that was refused
  bool secondary = false;                   // a separate matter, seen beside the main one

  int64_t Count(State state) const {
    int64_t count = 0;
    for (const SessionOutcome& session : sessions) count += static_cast<int64_t>(session.state == state);
    return count;
  }
  static void Fields(auto& self, auto&& field) {
    Verdict::Fields(self.verdict, field);
    field("headline", self.headline);
    field("fingerprint", self.fingerprint);
    field("next_check", self.next_check);
    field("next_command", self.next_command);
    field("operation", self.operation);
    field("target", self.target);
    field("program", self.program);
    field("attempt", self.attempt);
    field("tool", self.tool);
    field("command", self.command);
    field("folder", self.folder);
    field("policy", self.policy);
    field("decided_by", self.decided_by);
    field("symptoms", self.symptoms);
    field("onset", self.onset);
    field("recovery", self.recovery);
    field("lost_s", self.lost_s);
    field("held_s", self.held_s);
    field("refused", self.refused);
    field("still_worked", self.still_worked);
    field("last_seen", self.last_seen);
    field("hosts", self.hosts);
    field("sessions", self.sessions);
    field("separated_by", self.separated_by);
    field("not_separated_by", self.not_separated_by);
    field("contrasts", self.contrasts);
    field("changes", self.changes);
    field("hypotheses", self.hypotheses);
    field("notes", self.notes);
    field("not_checked", self.not_checked);
    field("fixes", self.fixes);
    field("wrong_advice", self.wrong_advice);
  }
};

struct RankedDenial {
  Denial denial;
  Role role = Role::kUnknown;
  std::string reason;
  std::string profile_rule;  // the rule of a given .sb file that decides it
  std::string host;

  static void Fields(auto& self, auto&& field) {
    field("mechanism", self.denial.mechanism);
    field("process", self.denial.process);
    field("operation", self.denial.operation);
    field("target", self.denial.target);
    field("count", self.denial.count);
    field("role", self.role);
    field("reason", self.reason);
    field("profile_rule", self.profile_rule);
    field("first", self.denial.first);
    field("last", self.denial.last);
    field("host", self.host);
    field("source", self.denial.origin.source);
    field("line", self.denial.origin.line);
  }
};

struct Totals {
  int64_t denials = 0;
  int64_t denials_omitted = 0;  // counted in `denials`, but in no row of the report
  int64_t failures = 0;
  int64_t unexplained_calls = 0;  // of agents, which failed with no sign of a refusal
  int64_t tcc_requests = 0;
  int64_t tcc_grants = 0;
  int64_t loss_events = 0;
  int64_t hosts = 0;

  static void Fields(auto& self, auto&& field) {
    field("denials", self.denials);
    field("denials_omitted", self.denials_omitted);
    field("failures", self.failures);
    field("unexplained_calls", self.unexplained_calls);
    field("tcc_requests", self.tcc_requests);
    field("tcc_grants", self.tcc_grants);
    field("loss_events", self.loss_events);
    field("hosts", self.hosts);
  }
};

struct BundleDigest {
  std::string name;
  std::string sha256;

  static void Fields(auto& self, auto&& field) {
    field("name", self.name);
    field("sha256", self.sha256);
  }
};

struct Report {
  int64_t schema = 1;
  Verdict verdict;
  std::vector<Incident> incidents;
  std::vector<RankedDenial> denials;
  Totals totals;
  std::vector<Source> sources;
  std::vector<Probe> probes;
  std::vector<std::string> environment;
  std::vector<std::string> notes;
  std::vector<BundleDigest> bundles;
  std::string tool_version;
  std::string rules_version;
  absl::TimeZone zone;
  Names names;

  static void Fields(auto& self, auto&& field) {
    field("schema", self.schema);
    field("verdict", self.verdict);
    field("incidents", self.incidents);
    field("denials", self.denials);
    field("totals", self.totals);
    field("sources", self.sources);
    field("probes", self.probes);
    field("environment", self.environment);
    field("notes", self.notes);
    field("bundles", self.bundles);
    field("tool_version", self.tool_version);
    field("rules_version", self.rules_version);
  }
};

}  // namespace sbdiag
