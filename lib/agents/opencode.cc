// opencode. It has no sandbox, only rules of its own for which tools may do what.
#include <set>

#include "lib/agents/agent.h"
#include "lib/agents/dialect.h"
#include "lib/agents/surveyor.h"
#include "lib/text/paths.h"
#include "lib/text/quoting.h"

namespace sbdiag::opencode {

namespace {

// The database holds credentials too, in tables that these never touch. A subagent's session counts as its parent's.
constexpr const char* kSessions = "SELECT id, coalesce(parent_id, id), time_updated FROM session";
constexpr const char* kPlaces = R"sql(
  SELECT session_id, rowid FROM part
    WHERE session_id IN (SELECT value FROM json_each(?1)) AND time_updated >= CAST(?2 AS INTEGER)
    ORDER BY time_created, id)sql";
// A cross join keeps the order of its left side.
constexpr const char* kRecords = R"sql(
  SELECT '{"opencode":' || time_created || ',"version":' || json_quote(version) || ',"directory":',
         json_quote(directory), '}'
    FROM session WHERE id = ?1
  UNION ALL
  SELECT '{"opencode":' || time_created || ',"part":', data, '}'
    FROM json_each(?2) AS place CROSS JOIN part ON part.rowid = place.value WHERE session_id = ?1)sql";

void FindSessions(Surveyor& surveyor, const Account& account) {
  bool found = false;
  // Each release channel has a database of its own.
  for (const std::string& path : surveyor.List(account.path)) {
    if (!NameMatches("opencode*.db", BaseName(path))) continue;
    surveyor.AddDatabase(account, path);
    found = true;
  }
  if (const std::string older = JoinPath(account.path, "storage/session"); !found && !surveyor.List(older).empty())
    surveyor.Note(absl::UnimplementedError(older + ": sessions from before opencode.db are not read"));
}

std::vector<SettingsFile> SettingsFiles(const Account& account, const Location& project, string_view /*user*/) {
  std::vector<SettingsFile> files;
  const auto add = [&](const char* scope, const std::string& path) {
    files.push_back({scope, path + "c"});
    files.push_back({scope, path});
  };
  if (IsAbsolute(project.realpath)) add("project", JoinPath(project.realpath, "opencode.json"));
  add("user", OwnSettingsFile(account));
  return files;
}

// What `opencode export` prints has the same rows, in one document.
bool IsExport(JsonValue record) {
  return record["messages"].IsArray() && absl::StartsWith(record["info"]["id"].Text(), "ses_");
}

bool Wrote(JsonValue record) { return record["opencode"].Integer().has_value() || IsExport(record); }

// It has plugins in place of hooks. This one is not called for a tool that throws, as a refused file tool does.
constexpr const char* kPlugin = R"js(
export const Sbdiag = async ({ client, directory }) => ({
  "tool.execute.after": async (input, output) => {
    if (input.tool !== "bash") return
    try {
      const { tool, sessionID, args } = input
      const call = { tool, sessionID, args, directory, output: output.output, exit: output.metadata?.exit }
      const text = await new Promise((resolve) => {
        const child = execFile(command[0], command.slice(1), (_error, stdout) => resolve(stdout))
        child.stdin.on("error", () => {}).end(JSON.stringify(call))
      })
      if (!text) return
      const { context, message } = JSON.parse(text)
      output.output += "\n\n" + context
      await client.tui.showToast({ body: { message, variant: "warning" } })
    } catch {}
  },
})
)js";

std::string HookConfig(const std::vector<std::string>& command) {
  std::vector<std::string> words;
  words.reserve(command.size());
  for (const std::string& word : command) words.push_back(QuoteJson(word));
  return absl::StrCat("import { execFile } from \"node:child_process\"\n\nconst command = [", Join(words, ", "), "]\n",
                      kPlugin);
}

bool ReadHook(absl::Time now, JsonValue input, SessionEvents& events) {
  if (!input["output"].IsString()) return false;
  events.session = input["sessionID"].String();
  Turn& call = events.Call(now, "", input["tool"].Text(), input["args"]["command"].Text());
  call.cwd = input["directory"].String();
  call.workdir = input["args"]["workdir"].String();
  events.Result(now, "", input["output"].String(), input["exit"].Integer().value_or(0) != 0);
  return true;
}

std::string HookReply(JsonValue /*input*/, const HookAnswer& answer) {
  return absl::StrCat(R"({"context":)", QuoteLines(answer.for_model), R"(,"message":)", QuoteJson(answer.for_user),
                      "}\n");
}

class Parts : public Dialect {
 public:
  bool Read(JsonValue record, SessionEvents& events) override {
    if (IsExport(record)) return ReadExport(record, events);
    const When time = TimeOfValue(record["opencode"]);
    return time && ReadRow(*time, record, record["part"], events);
  }

 private:
  bool ReadRow(absl::Time time, JsonValue session, JsonValue part, SessionEvents& events) {
    if (part["type"].Text() == "tool") return ReadTool(time, part, events);
    Turn& note = events.Note(time);
    note.version = session["version"].String();
    note.cwd = session["directory"].String();
    return true;
  }

  bool ReadExport(JsonValue document, SessionEvents& events) {
    const JsonValue info = document["info"];
    const When created = TimeOfValue(info["time"]["created"]);
    events.session = info["id"].String();
    bool understood = created && ReadRow(*created, info, {}, events);
    for (const JsonValue message : document["messages"].Items()) {
      const When time = TimeOfValue(message["info"]["time"]["created"]);
      for (const JsonValue part : message["parts"].Items()) understood &= time && ReadRow(*time, {}, part, events);
    }
    return understood;
  }

  // One row holds a call and its result, and is rewritten as the call goes on.
  bool ReadTool(absl::Time time, JsonValue part, SessionEvents& events) {
    const JsonValue state = part["state"];
    const JsonValue input = state["input"];
    const string_view status = state["status"].Text();
    if (!OneOf(status, {"completed", "error"})) return OneOf(status, {"pending", "running"});
    if (finished_.size() >= SessionEvents::kMostOpenCalls) finished_.clear();
    const std::string id = part["callID"].String();
    const absl::Time start = TimeOfValue(state["time"]["start"]).value_or(time);
    if (!finished_.insert(absl::StrCat(id, absl::ToUnixMillis(start))).second) return true;
    events.Call(start, id, part["tool"].Text(), input[input["command"].Exists() ? "command" : "filePath"].Text())
        .workdir = input[input["workdir"].Exists() ? "workdir" : "path"].String();
    Turn& turn = events.Result(TimeOfValue(state["time"]["end"]).value_or(start), id,
                               state[status == "error" ? "error" : "output"].String(),
                               status == "error" || state["metadata"]["exit"].Integer().value_or(0) != 0);
    if (status != "error") return true;
    // Its file tools give EACCES as the name of an error class.
    static const Pattern kRefused(R"(^PermissionDenied: FileSystem\.(\w+) \((.+)\)$)");
    if (const Match refused = kRefused.Find(turn.output))
      turn.output = absl::StrCat("FileSystem.", refused[1], " '", refused[2], "': Permission denied");
    // With nobody to ask, it answers at once in the user's name.
    if (absl::StartsWith(turn.output, "The user rejected permission")) {
      turn.output.clear();
      if (turn.time - start < absl::Milliseconds(700))
        turn.refusals.push_back({.by = "permission-rule", .text = "The call needed an approval that nobody gave"});
    }
    if (absl::StartsWith(turn.output, "The user has specified a rule")) {
      turn.output.clear();
      turn.refusals.push_back({.by = "permission-rule", .text = "A rule in the agent's settings denied the call"});
    }
    return true;
  }

  std::set<std::string> finished_;
};

}  // namespace

Agent Describe() {
  return {.id = "opencode",
          .words = {"opencode"},
          .folder = ".local/share/opencode",
          .variable = "XDG_DATA_HOME",
          .below_variable = "opencode",
          .markers = {"opencode.db", "storage/session", "snapshot"},
          .process_name = Pattern(R"(^\.?opencode)"),
          .find_sessions = FindSessions,
          .credentials = {"auth.json", "mcp-auth.json"},
          .bulk = {"opencode*.db*", "log", "snapshot", "storage", "tool-output", "repos", "worktree", "bin"},
          .own_settings = "../../../.config/opencode/opencode.json",
          .setting_keys = {{"permission.external_directory*", SettingType::kAny},
                           {"permission.edit*", SettingType::kAny},
                           {"permission.read*", SettingType::kAny}},
          .settings_files = SettingsFiles,
          .transcript_head = Pattern(R"re(\A\{\s*"info": ?\{[^{}]*"id": ?"ses_)re"),
          .wrote = Wrote,
          .dialect = MakeDialect<Parts>,
          .shell_tools = {"bash"},
          .reading_tools = {"read", "glob", "grep", "list"},
          .writing_tools = {"write", "edit"},
          .sessions_query = kSessions,
          .places_query = kPlaces,
          .records_query = kRecords,
          .hook = {"opencode",
                   "Save this as ~/.config/opencode/plugins/sbdiag.js.",
                   HookConfig,
                   ReadHook,
                   HookReply,
                   {"../../../.config/opencode/plugins/sbdiag.js"}}};
}

}  // namespace sbdiag::opencode
