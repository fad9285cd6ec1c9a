// GitHub Copilot CLI. Its sandbox is Seatbelt or bubblewrap, around each command.
#include "lib/agents/agent.h"
#include "lib/agents/dialect.h"
#include "lib/agents/session_settings.h"
#include "lib/agents/surveyor.h"
#include "lib/text/paths.h"

namespace sbdiag::copilot {

namespace {

void FindSessions(Surveyor& surveyor, const Account& account) {
  for (const std::string& path : surveyor.List(JoinPath(account.path, "session-state"))) {
    // Older versions keep a file for each session, and not a folder.
    if (absl::EndsWith(path, ".jsonl")) surveyor.LogsOf(account, Stem(path)).push_back({SourceKind::kTranscript, path});
    for (const std::string& file : surveyor.List(path)) {
      if (BaseName(file) == "events.jsonl")
        surveyor.LogsOf(account, BaseName(path)).push_back({SourceKind::kTranscript, file});
    }
  }
}

std::vector<SettingsFile> SettingsFiles(const Account& account, const Location& /*project*/, string_view /*user*/) {
  return {{"user", OwnSettingsFile(account)}};
}

// Nothing may be read unless it is granted. The deeper of two grants wins, and a denial beats both.
void AddFiles(const SessionSettings& settings, Policy& policy) {
  const std::string files = "sandbox.userPolicy.filesystem.";
  if (settings.Flag("sandbox.addCurrentWorkingDirectory") != false) {
    AddWithin(policy.writable, settings.project, {"."});
    AddWithin(policy.writable, settings.start.common_folder, {"."});
    AddWithin(policy.readable, settings.start.work_tree, {"."});
  }
  for (const SettingItem& path : settings.Paths(files + "readwritePaths")) {
    if (!settings.Locate(path.text).missing) AddEntries({path}, PolicyPart::kWritable, policy);
  }
  AddAll(policy.readable, policy.writable);
  AddAll(policy.readable, TextsOf(settings.Paths(files + "readonlyPaths")));
  for (const SettingItem& path : settings.Paths(files + "readonlyPaths")) {
    if (AnyHolds(policy.writable, path.text)) AddEntries({path}, PolicyPart::kReadOnly, policy);
  }
  for (SettingItem path : settings.Paths(files + "deniedPaths")) {
    path.text = settings.Resolve(path.text);
    for (const PolicyPart part : {PolicyPart::kReadOnly, PolicyPart::kUnreadable}) AddEntries({path}, part, policy);
    for (std::vector<std::string>* grants : {&policy.writable, &policy.readable})
      std::erase_if(*grants, [&](const std::string& grant) { return IsUnder(grant, path.text); });
  }
  AddOnce(policy.unreadable, "/");
  AddOnce(policy.writable, "$TMPDIR");
  AddOnce(policy.unsure, "/tmp");
  AddAll(policy.readable, {"/bin", "/sbin", "/usr", "/lib", "/lib64", "/System", "/private/var/folders/*/*/T"});
  policy.maybe_readable = {"/etc", "/var", "/opt", "/Library", "/Applications", "/dev", "/proc", "/sys", "/nix"};
  // Each command is granted the caches of the tools that it seems to use, and may read those on its PATH.
  if (settings.Flag("sandbox.allowDevToolAccess") != false) {
    AddWithin(policy.unsure, settings.home,
              {".cache", "Library/Caches", ".npm", ".cargo", ".gradle", ".ccache", ".m2", ".nuget", "go"});
    AddWithin(policy.maybe_readable, settings.home, {".*", "bin", "Library"});
  }
  policy.places[{PolicyPart::kWritable, ""}] = settings.PlaceOf(files + "readwritePaths");
  policy.places[{PolicyPart::kUnreadable, ""}] = settings.PlaceOf(files + "readonlyPaths");
}

std::optional<Policy> PolicyOfSettings(const SessionSettings& settings) {
  const std::optional<bool> enabled = settings.seen_sandboxed ? true : settings.Flag("sandbox.enabled");
  if (enabled != true) return enabled ? std::optional(Policy()) : std::nullopt;
  const std::string network = "sandbox.userPolicy.network.";
  Policy policy{.sandboxed = true, .writes_restricted = true};
  AddFiles(settings, policy);
  policy.places[{PolicyPart::kNetwork, ""}] = settings.PlaceOf(network + "allowOutbound");
  policy.places[{PolicyPart::kAllowedHosts, ""}] = settings.PlaceOf(network + "allowedHosts");
  AddEntries(settings.Items(network + "allowedHosts"), PolicyPart::kAllowedHosts, policy);
  AddEntries(settings.Items(network + "blockedHosts"), PolicyPart::kDeniedHosts, policy);
  policy.network = policy.allowed_hosts.empty() && policy.denied_hosts.empty() ? Network::kOpen : Network::kProxy;
  if (policy.network == Network::kProxy && policy.allowed_hosts.empty()) policy.allowed_hosts = {"*"};
  if (settings.Flag(network + "allowOutbound") == false) policy.network = Network::kOff;
  if (settings.on_mac) policy.local_binding = settings.Flag(network + "allowLocalNetwork") != false;
  return policy;
}

bool Wrote(JsonValue record) {
  static const Pattern kType(R"(^(?:session|user|assistant|tool)\.\w+$)");
  return record["data"].IsObject() && record["timestamp"].IsString() && kType.Matches(record["type"].Text());
}

// A command that exits with an error is a `success` here too, and only its last words tell.
// From the tag with which the tool ends a command's output, such as "<exited with exit code 1>".
std::optional<int64_t> ExitCodeIn(string_view output) {
  constexpr string_view kWords = "exit code ";
  for (size_t end = output.rfind('>'); end != kNowhere && end > 0; end = output.rfind('>', end - 1)) {
    const size_t digits = output.find_last_not_of("-0123456789", end - 1) + 1;
    const size_t tag =
        absl::EndsWith(output.substr(0, digits), kWords) ? output.find_last_of("<>\n", digits - 1) : kNowhere;
    if (tag != kNowhere && output[tag] == '<') return ToInteger(output.substr(digits, end - digits));
  }
  return std::nullopt;
}

bool ReadHook(absl::Time now, JsonValue input, SessionEvents& events) {
  const JsonValue result = input["toolResult"];
  if (!input["toolName"].IsString() || OneOf(result["resultType"].Text(), {"denied", "rejected"})) return false;
  // Earlier releases give the arguments as JSON in a string.
  JsonReader json;
  const JsonValue given = input["toolArgs"];
  const JsonValue arguments = given.IsString() ? json.Parse(given.Text()).value_or(JsonValue()) : given;
  events.session = input["sessionId"].String();
  events.Call(now, "", input["toolName"].Text(), arguments[arguments["path"].Exists() ? "path" : "command"].Text())
      .cwd = input["cwd"].String();
  const string_view output = result.IsObject() ? result["textResultForLlm"].Text() : input["error"].Text();
  events.Result(now, "", std::string(output),
                result["resultType"].Text() != "success" || ExitCodeIn(output).value_or(0) != 0);
  return true;
}

std::string HookConfig(const std::vector<std::string>& command) {
  const std::string entry = absl::StrCat(R"([{"type": "command", "bash": )", HookCommandInJson(command), "}]");
  return absl::StrCat("{\n  \"hooks\": {\n    \"postToolUse\": ", entry, ",\n    \"postToolUseFailure\": ", entry,
                      "\n  }\n}\n");
}

// No field is known that it shows to the user.
std::string HookReply(JsonValue /*input*/, const HookAnswer& answer) {
  return absl::StrCat(R"({"additionalContext":)", QuoteLines(answer.for_model), "}\n");
}

class Events : public Dialect {
 public:
  bool Read(JsonValue record, SessionEvents& events) override {
    const JsonValue data = record["data"];
    const When time = ParseTime(record["timestamp"].Text());
    if (!time || !data.IsObject()) return false;
    const string_view type = record["type"].Text();
    if (type == "tool.execution_start") {
      const JsonValue arguments = data["arguments"];
      events.Call(*time, data["toolCallId"].Text(), data["toolName"].Text(),
                  arguments[arguments["path"].Exists() ? "path" : "command"].Text());
    } else if (type == "tool.execution_complete") {
      ReadResult(*time, data, events);
    } else {
      Turn& note = events.Note(*time);
      note.version = data["copilotVersion"].String();
      note.cwd = (type == "session.context_changed" ? data : data["context"])["cwd"].String();
      if (type == "session.start") events.session = data["sessionId"].String();
      if (type == "permission.requested") ReadRequest(data["permissionRequest"], events);
    }
    return true;
  }

 private:
  void ReadRequest(JsonValue request, SessionEvents& events) {
    const JsonValue grant = request["sandboxPathGrant"];
    if (!grant.IsObject() || !events.HasRoom(grants_.size())) return;
    const bool write = grant["access"].Text() == "readWrite";
    grants_[request["toolCallId"].String()] = {
        .by = "sandbox-request",
        .access = write ? Access::kWrite : Access::kRead,
        .path = grant["path"].String(),
        .text = write ? "The sandbox needs a grant to write" : "The sandbox needs a grant to read"};
  }

  // A command that exits with an error is still a `success` of the tool.
  void ReadResult(absl::Time time, JsonValue data, SessionEvents& events) {
    const JsonValue error = data["error"];
    const string_view output = error.IsObject() ? error["message"].Text() : data["result"]["content"].Text();
    std::optional<int64_t> exit_code = data["shellExecution"]["exitCode"].Integer();
    if (!exit_code) exit_code = ExitCodeIn(output);
    Turn& turn = events.Result(time, data["toolCallId"].Text(), std::string(output),
                               data["success"].Bool() == false || exit_code.value_or(0) != 0);
    turn.sandboxed = data["sandboxed"].Bool();
    const JsonValue applied = data["toolTelemetry"]["properties"]["sandboxApplied"];
    if (!turn.sandboxed && applied.IsString()) turn.sandboxed = applied.Text() == "true";
    // It asks for a grant even when the sandbox itself could not start, which no grant would mend.
    if (auto grant = grants_.extract(turn.id); grant && turn.failed && !absl::StartsWith(output, "<error: "))
      turn.refusals.push_back(std::move(grant.mapped()));
    // These say "Permission denied" too, and are not the system's doing.
    if (OneOf(error["code"].Text(), {"denied", "rejected"})) turn.output.clear();
    if (error["code"].Text() == "denied")
      turn.refusals.push_back({.by = "permission-rule", .text = "The agent's own permission check denied the call"});
  }

  std::map<std::string, AgentRefusal> grants_;  // by call
};

}  // namespace

Agent Describe() {
  using enum SettingType;
  return {.id = "copilot",
          .words = {"copilot"},
          .folder = ".copilot",
          .variable = "COPILOT_HOME",
          .markers = {"session-state", "session-store.db", "config.json", "settings.json"},
          .process_name = Pattern("^copilot"),
          .find_sessions = FindSessions,
          .credentials = {"mcp-oauth-config", "mcp-oauth-config/*"},
          .bulk = {"session-state", "session-store.db*", "logs", "pkg", "*.lock", "command-history-state.json"},
          .own_settings = "settings.json",
          .setting_keys = {{"sandbox.enabled", kFlag},
                           {"sandbox.addCurrentWorkingDirectory", kFlag},
                           {"sandbox.allowDevToolAccess", kFlag},
                           {"sandbox.allowBypass", kFlag},
                           {"sandbox.userPolicy.filesystem.readwritePaths", kList},
                           {"sandbox.userPolicy.filesystem.readonlyPaths", kList},
                           {"sandbox.userPolicy.filesystem.deniedPaths", kList},
                           {"sandbox.userPolicy.seatbelt.keychainAccess", kFlag},
                           {"sandbox.userPolicy.network.allowOutbound", kFlag},
                           {"sandbox.userPolicy.network.allowLocalNetwork", kFlag},
                           {"sandbox.userPolicy.network.allowedHosts", kList},
                           {"sandbox.userPolicy.network.blockedHosts", kList},
                           {"sandbox.userPolicy.network.proxy*", kPrivate},
                           {"sandbox.userPolicy.*", kUnmodelled}},
          .settings_files = SettingsFiles,
          .policy = PolicyOfSettings,
          .transcript_head = Pattern(R"re((?m)^\{"type": ?"(?:session\.start|tool\.execution_\w+)", ?"data")re"),
          .wrote = Wrote,
          .dialect = MakeDialect<Events>,
          .shell_tools = {"bash", "read_bash", "write_bash"},
          .reading_tools = {"view"},
          .writing_tools = {"create", "edit"},
          .hook = {.name = "copilot",
                   .setup = "Merge this into ~/.copilot/settings.json.",
                   .config = HookConfig,
                   .read = ReadHook,
                   .reply = HookReply,
                   .plugin = PluginInSettings}};
}

}  // namespace sbdiag::copilot
