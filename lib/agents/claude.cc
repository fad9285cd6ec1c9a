// Claude Code. Its sandbox is sandbox-runtime, around each Bash command.

#include "absl/strings/strip.h"
#include "lib/agents/agent.h"
#include "lib/agents/claude_policy.h"
#include "lib/agents/dialect.h"
#include "lib/agents/surveyor.h"
#include "lib/text/paths.h"

namespace sbdiag::claude {

namespace {

void FindTranscripts(Surveyor& surveyor, const Account& account, const std::string& project) {
  JsonReader json;
  for (const std::string& path : surveyor.List(project)) {
    std::string id(Stem(path));
    if (!absl::EndsWith(path, ".jsonl")) {
      surveyor.List(path);
      for (const std::string& subagent : surveyor.List(JoinPath(path, "subagents"))) {
        if (absl::EndsWith(subagent, ".jsonl"))
          surveyor.LogsOf(account, BaseName(path)).push_back({SourceKind::kTranscript, subagent});
      }
      continue;
    }
    // Older subagents lie beside their session and name it only inside.
    if (absl::StartsWith(id, "agent-")) {
      const JsonValue parent = json.Parse(surveyor.FirstLine(path)).value_or(JsonValue())["sessionId"];
      if (parent.IsString()) id = parent.String();
    }
    surveyor.LogsOf(account, id).push_back({SourceKind::kTranscript, path});
  }
}

// sessions/<pid>.json exists while the process runs. The *.key files beside it are never opened.
void FindLiveSessions(Surveyor& surveyor, const Account& account) {
  JsonReader json;
  for (const std::string& path : surveyor.List(JoinPath(account.path, "sessions"))) {
    if (!absl::EndsWith(path, ".json") || !ToInteger(Stem(path))) continue;
    const JsonValue record = json.Parse(surveyor.Read(path)).value_or(JsonValue());
    if (!record["sessionId"].IsString()) continue;
    Session& session = surveyor.SessionOf(account, record["sessionId"].Text());
    const When started = TimeOfValue(record["startedAt"]);
    // A crash leaves a record behind, and the resumed session writes another.
    if (started < session.process_started) continue;
    session.process_started = started;
    session.pid = record["pid"].Integer();
    session.version = record["version"].String();
    if (record["nameSource"].Text() == "user") session.TakeName(record["name"].Text());
    session.cwd = record["cwd"].String();
  }
}

void FindSessions(Surveyor& surveyor, const Account& account) {
  for (const std::string& project : surveyor.List(JoinPath(account.path, "projects")))
    FindTranscripts(surveyor, account, project);
  for (const std::string& path : surveyor.List(JoinPath(account.path, "debug"))) {
    if (absl::EndsWith(path, ".txt") || absl::EndsWith(path, ".log"))
      surveyor.LogsOf(account, Stem(path)).push_back({SourceKind::kSessionLog, path});
  }
  FindLiveSessions(surveyor, account);
}

// It lies in the account's folder or, for the default account, beside it.
std::string FlagCachePath(const Host& host, const Account& account) {
  const std::string inside = JoinPath(account.path, ".claude.json");
  return BaseName(account.path) == ".claude" && !host.Stat(inside).ok() ? account.path + ".json" : inside;
}

// With members in order of name, so that a mere reordering is no change.
std::string Canonical(JsonValue value) {
  if (!value.IsObject()) return value.Dump();
  NamedValues members;
  for (const auto& [name, member] : value.Members()) members[std::string(name)] = Canonical(member);
  std::string text;
  for (const auto& [name, member] : members) absl::StrAppend(&text, name, ":", member, ",");
  return absl::StrCat("{", text, "}");
}

FlagCache ReadFlags(JsonValue file) {
  FlagCache cache{.refreshed = TimeOfValue(file["cachedGrowthBookFeaturesAt"])};
  for (const char* key :
       {"cachedGrowthBookFeatures", "cachedStatsigGates", "cachedDynamicConfigs", "cachedExperimentData"}) {
    for (const auto& [name, value] : file[key].Members()) cache.flags[std::string(name)] += Canonical(value);
  }
  for (const JsonValue name : file["cachedExperimentFeatures"].Items()) cache.flags[name.String()] += "+";
  return cache;
}

FlagBackups FindFlagBackups(Surveyor& surveyor, const Account& account) {
  const auto modified = [&](const std::string& path) {
    const absl::StatusOr<FileInfo> info = surveyor.host().Stat(path);
    return info.ok() ? When(info->modified) : std::nullopt;
  };
  FlagBackups backups;
  for (const std::string& path : surveyor.List(JoinPath(account.path, "backups"))) {
    if (!absl::StartsWith(BaseName(path), ".claude.json.backup")) continue;
    const When named = FromEpoch(ToInteger(path.substr(path.rfind('.') + 1)).value_or(0));
    if (const When time = named ? named : modified(path)) backups.copies.emplace_back(*time, path);
  }
  for (const std::string& path : surveyor.List(JoinPath(account.path, "statsig"))) {
    if (absl::StartsWith(BaseName(path), "statsig.cached")) KeepLatest(backups.older_cache, modified(path));
  }
  return backups;
}

std::optional<Change> ReadUpdate(JsonValue update) {
  const When time = TimeOfValue(update["timestamp"]);
  if (!time) return std::nullopt;
  const string_view outcome = update["outcome"].Text();
  return Change{.time = *time,
                .type = ChangeKind::kBinary,
                .text = absl::StrCat("claude-code update from ", update["version_from"].Text(), " to ",
                                     update["version_to"].Text(), outcome.empty() ? "" : ", ", outcome)};
}

// The proxy's lines in <sandbox_violations>. The kernel's name a process first.
std::optional<AgentRefusal> ReadViolation(string_view line) {
  static const Pattern kViolation(
      R"(^deny (network-outbound|socks-tunnel|http-request) (?:[A-Z]+ \w+://(?:[^\s/]*@)?)?(\[[\w:.]+\]|[\w.-]+)(:\d+)?\S*( \(.{1,80}\))?)");
  const Match violation = kViolation.Find(line);
  if (!violation) return std::nullopt;
  return AgentRefusal{.by = "network-proxy",
                      .access = Access::kConnect,
                      .host = violation.Text(2),
                      .text = absl::StrCat("deny ", violation[1], " ", violation[2], violation[3], violation[4])};
}

// What Claude Code answers in place of a call that it did not make. A command's output never comes first in a failed
// result. The rest of the answer may repeat the command or the prompt, and is dropped.
void ReadOwnAnswer(Turn& result) {
  struct Answer {
    Pattern start;      // its group, if it has one, is the path
    const char* words;  // null where the user said no, which they know
  };
  static const auto& kAnswers = *new std::vector<Answer>{
      {Pattern(R"(\A(?:Permission for this tool use was denied|The user doesn't want to ))"), nullptr},
      {Pattern(
           R"((?s)\APermission to \w+ .* (?:has been|was) (?:auto-)?denied|\A[\w ]+ denied by your permission settings)"),
       "A rule in the agent's settings denied the call"},
      {Pattern(R"(\APermission for this action (?:was|has been) denied)"), "Auto mode denied the call"},
      {Pattern(R"(\AThis (?:Bash )?command [^\n]*requires? approval|)"
               R"(\AClaude requested permissions to (?:(?:write to|read from|edit) (/[^\n]+?),? (?:but|which) |use ))"),
       "The call needed an approval that nobody gave"},
      {Pattern(R"(\A[\w -]+ '([^'\n]+)' (?:was|is) blocked\b)"), "The agent's own check of paths blocked the call"}};
  const string_view text = absl::StripPrefix(result.output, "<tool_use_error>");
  if (absl::StartsWith(text, "Exit code")) return;
  for (const Answer& answer : kAnswers) {
    const Match found = answer.start.Find(text);
    if (!found) continue;
    if (answer.words != nullptr)
      result.refusals.push_back({.by = "permission-rule", .path = found.Text(1), .text = answer.words});
    result.output.clear();
    return;
  }
}

bool Wrote(JsonValue record) {
  const string_view type = record["type"].Text();
  return (OneOf(type, {"user", "assistant", ""}) && record["message"]["content"].Exists()) ||
         record["leafUuid"].IsString() || absl::StartsWith(type, "file-history-") ||
         (record["sessionId"].IsString() &&
          OneOf(type, {"system", "attachment", "progress", "queue-operation", "permission-mode", "api-request-route"}));
}

// A command whose failure a pipe hides arrives as a success.
bool ReadHook(absl::Time now, JsonValue input, SessionEvents& events) {
  const JsonValue arguments = input["tool_input"];
  const JsonValue response = input["tool_response"];
  const bool failed = input["error"].IsString();
  if (!input["tool_name"].IsString() || input["is_interrupt"].Bool() == true) return false;
  events.session = input["session_id"].String();
  events
      .Call(now, "", input["tool_name"].Text(),
            arguments[arguments["command"].Exists() ? "command" : "file_path"].Text())
      .cwd = input["cwd"].String();
  Turn& result = events.Result(
      now, "",
      failed ? input["error"].String() : absl::StrCat(response["stdout"].Text(), "\n", response["stderr"].Text()),
      failed);
  if (arguments["dangerouslyDisableSandbox"].Bool() == true) result.sandboxed = false;
  return true;
}

std::string HookConfig(const std::vector<std::string>& command) {
  return NestedHookConfig(command, {"PostToolUse", "PostToolUseFailure"});
}

std::string HookObstacle(const std::string& settings) {
  JsonReader json;
  return json.Parse(settings).value_or(JsonValue())["disableAllHooks"].Bool() == true ? "disableAllHooks is set" : "";
}

class Transcript : public Dialect {
 public:
  bool Read(JsonValue record, SessionEvents& events) override {
    const auto [session, title, message, stamp, kind, data, result, version, cwd] = record.Pick(
        {"sessionId", "customTitle", "message", "timestamp", "type", "data", "toolUseResult", "version", "cwd"});
    if (session.IsString() && !std::exchange(named_, true)) events.session = session.String();
    if (title.IsString()) events.name = title.String();
    const When time = ParseTime(stamp.Text());
    const bool own = session.IsString() || Wrote(record);
    // Some versions repeat a subagent's records here, and a transcript that was copied alone has no others.
    if (const JsonValue inner = data["message"]; inner["timestamp"].IsString() && kind.Text() == "progress")
      Read(inner, events);
    if (!time) return own && !result.Exists() && kind.Text() != "user";

    const size_t first = events.turns.size();
    bool understood = own;
    for (const JsonValue block : message["content"].Items()) {
      const string_view type = block["type"].Text();
      if (type == "tool_use") ReadCall(*time, block, events);
      if (type == "tool_result") ReadResult(*time, record, block, events);
    }
    if (events.turns.size() == first) {
      understood &= !result.Exists();
      ReadOther(*time, record, events);
    }
    StateChange(version.Text(), version_, events.turns[first].version);
    StateChange(cwd.Text(), cwd_, events.turns[first].cwd);
    return understood;
  }

 private:
  // Every record repeats these.
  static void StateChange(string_view now, std::string& last, std::string& stated) {
    if (!now.empty() && now != last) stated = last = std::string(now);
  }

  static void ReadCall(absl::Time time, JsonValue block, SessionEvents& events) {
    const auto [command, file, background, path, let_out] =
        block["input"].Pick({"command", "file_path", "run_in_background", "path", "dangerouslyDisableSandbox"});
    Turn& call =
        events.Call(time, block["id"].Text(), block["name"].Text(), (command.Exists() ? command : file).Text());
    call.background = background.Bool().value_or(false);
    call.workdir = path.String();  // of a search
    if (let_out.Bool() == true) call.sandboxed = false;
  }

  void ReadResult(absl::Time time, JsonValue record, JsonValue block, SessionEvents& events) {
    static const Pattern kBackground(
        R"(\ACommand [^\n]*in (?:the )?background with ID: ([\w-]+)(?:.*written to: (/\S+\.output))?)");
    const JsonValue content = block["content"];
    const string_view id = block["tool_use_id"].Text();
    const bool failed = block["is_error"].Bool().value_or(false);
    Turn& turn = events.Result(time, id, !failed && runs_no_command(id) ? "" : TextOfBlocks(content), failed);
    turn.sandboxed = record["sandboxed"].Bool();
    if (failed) ReadOwnAnswer(turn);
    const Match moved =
        absl::StartsWith(turn.output, "Command ") ? kBackground.Find(string_view(turn.output).substr(0, 600)) : Match();
    const std::string task = moved ? moved.Text(1) : record["toolUseResult"]["backgroundTaskId"].String();
    if (task.empty()) return;
    turn.background = true;
    turn.output_file = moved.Text(2);
    if (events.HasRoom(background_calls_.size())) background_calls_[task] = turn.id;
  }

  void ReadOther(absl::Time time, JsonValue record, SessionEvents& events) {
    Turn& turn = events.Note(time);
    if (const JsonValue attachment = record["attachment"]; attachment["type"].Text() == "sandbox_instructions") {
      events.policies.push_back(PolicyOfInstructions(attachment["content"].Text(), record["cwd"].String()));
      events.policies.back().time = time;
    }
    if (background_calls_.empty()) return;
    static const Pattern kNotification(R"((?s)<task-notification>.*?<task-id>([\w-]+)<)");
    const std::string text =
        TextOfBlocks(record["message"].Exists() ? record["message"]["content"] : record["content"]);
    if (auto task = background_calls_.extract(kNotification.Find(text).Text(1))) {
      turn.type = TurnType::kEnd;
      turn.id = task.mapped();
    }
  }

  bool named_ = false;
  std::string version_;
  std::string cwd_;
  NamedValues background_calls_;  // by task id
};

}  // namespace

Agent Describe() {
  Agent agent{
      .id = "claude-code",
      .words = {"claude", "code"},
      .folder = ".claude",
      .other_folders = {"Library/Developer/Xcode/CodingAssistant/ClaudeAgentConfig",
                        "Library/Application Support/Claude/local-agent-mode-sessions/*/*/local_*/.claude"},
      .guest_folder = "/sessions",
      .variable = "CLAUDE_CONFIG_DIR",
      .markers = {"projects", "debug", ".claude.json", "statsig", "backups", "settings.json", "sessions"},
      // The native installer names the program after its version.
      .process_name = Pattern(R"(^(?:claude|\d+\.\d+\.\d+))"),
      .sandbox_variables = {"CLAUDECODE", "SANDBOX_RUNTIME"},
      .find_sessions = FindSessions,
      .credentials = {".credentials.json", ".device-keys.json"},
      .bulk = {"projects", "debug", "sessions", "backups", "statsig", "todos", "tasks", "plans", "file-history",
               "shell-snapshots", "session-env", "paste-cache", "telemetry", "history.jsonl", ".claude.json*",
               ".last-update*"},
      .flag_cache = FlagCachePath,
      .read_flags = ReadFlags,
      .flag_backups = FindFlagBackups,
      .update_record = ".last-update-result.json",
      .read_update = ReadUpdate,
      .transcript_head = Pattern(
          R"re((?m)^\{.*"(?:parentUuid|sessionId|leafUuid)": ?["n]|^\{.*"type": ?"(?:file-history-snapshot|tool_use|tool_result)")re"),
      .wrote = Wrote,
      .dialect = MakeDialect<Transcript>,
      .policy_mark = "\"sandbox_instructions\"",
      .name_mark = "\"customTitle\"",
      .shell_tools = {"Bash", "BashOutput", "TaskOutput"},
      .reading_tools = {"Read", "Glob", "Grep"},
      .writing_tools = {"Write", "Edit", "MultiEdit", "NotebookEdit"},
      .read_refusal = ReadViolation,
      .output_file = Pattern("^/private/(?:tmp/claude|var/folders/)"),
      .log_name = Pattern(R"((?:^|/)(?:debug/[^/]+|[0-9a-f-]{36})\.txt$)"),
      .log_head = Pattern(R"(\A\d{4}-\S+Z \[[A-Z]+\] )"),
      .hook = {"claude",
               "Merge this into ~/.claude/settings.json.",
               HookConfig,
               ReadHook,
               NestedHookReply,
               {"settings.json"},
               HookObstacle,
               PluginInSettings}};
  DescribeSettings(agent);
  return agent;
}

}  // namespace sbdiag::claude
