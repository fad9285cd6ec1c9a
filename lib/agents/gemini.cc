// Google's Gemini CLI.
#include <set>

#include "absl/strings/strip.h"
#include "lib/agents/agent.h"
#include "lib/agents/dialect.h"
#include "lib/agents/gemini_policy.h"
#include "lib/agents/session_settings.h"
#include "lib/agents/surveyor.h"
#include "lib/text/paths.h"

namespace sbdiag::gemini {

namespace {

// A chat's name ends in the first eight characters of its session's id; a subagent's folder is the whole id.
constexpr size_t kShortId = 8;

struct Installation {
  std::string version;
  absl::Time since;
};

// Nothing in an account says which version wrote it, so the installed package has to.
Installation FindInstallation(Surveyor& surveyor, const Account& account) {
  const Host& host = surveyor.host();
  std::vector<std::string> folders = surveyor.programs();
  AddAll(folders, {"/opt/homebrew/bin", "/usr/local/bin", "/usr/bin"});
  AddWithin(folders, HomeOf(account.path), {".npm-global/bin", ".local/bin"});
  JsonReader json;
  for (const std::string& folder : folders) {
    const std::string program = host.Resolve(JoinPath(folder, "gemini"));
    const string_view name = "/@google/gemini-cli/";
    const size_t at = program.rfind(name.data());
    if (at == kNowhere) continue;
    const std::string package = program.substr(0, at + name.size());
    const absl::StatusOr<FileInfo> info = host.Stat(package);
    const JsonValue manifest = json.Parse(surveyor.Read(package + "package.json")).value_or(JsonValue());
    if (info.ok()) return {manifest["version"].String(), info->modified};
  }
  return {};
}

void FindChats(Surveyor& surveyor, const Account& account, const std::string& folder) {
  static const Pattern kStart(R"(^session-(\d{4}-\d\d-\d\dT\d\d)-(\d\d))");
  const Installation installed = FindInstallation(surveyor, account);
  NamedValues roots;
  JsonReader json;
  const JsonValue registry = json.Parse(surveyor.Read(JoinPath(folder, "projects.json"))).value_or(JsonValue());
  for (const auto& [root, name] : registry["projects"].Members()) roots[name.String()] = std::string(root);

  for (const std::string& project : surveyor.List(JoinPath(folder, "tmp"))) {
    surveyor.List(project);
    for (const std::string& path : surveyor.List(JoinPath(project, "chats"))) {
      const string_view name = Stem(path);
      for (const std::string& subagent : surveyor.List(path))
        surveyor.LogsOf(account, name.substr(0, kShortId)).push_back({SourceKind::kTranscript, subagent});
      if (!absl::StartsWith(name, "session-")) continue;
      const string_view id = name.substr(name.rfind('-') + 1);
      surveyor.LogsOf(account, id).push_back({SourceKind::kTranscript, path});
      Session& session = surveyor.SessionOf(account, id);
      session.confined = folder != account.path;
      session.cwd = roots[std::string(BaseName(project))];
      const Match start = kStart.Find(name);
      if (ParseTime(absl::StrCat(start[1], ":", start[2], ":59Z")) >= installed.since)
        session.version = installed.version;
    }
  }
}

// Under Seatbelt it may not write to its account, and keeps its chats in a cache.
void FindSessions(Surveyor& surveyor, const Account& account) {
  FindChats(surveyor, account, account.path);
  if (BaseName(account.path) == ".gemini")
    FindChats(surveyor, account, JoinPath(Parent(account.path), ".cache/.gemini"));
}

// In place of a refused command's error, the transcript has what Gemini asked the user to allow.
void ReadExpansion(string_view error, Turn& turn) {
  // It guesses from the paths in the output, where the shell names itself and Gemini's own file.
  static const Pattern kShells(R"(^(?:/usr|/usr/local|/opt/homebrew)?/bin$|/gemini-shell-\w+$)");
  JsonReader json;
  const JsonValue request = json.Parse(error).value_or(JsonValue());
  if (request["type"].Text() != "sandbox_expansion") return;
  const JsonValue wanted = request["additionalPermissions"];
  const auto add = [&](Access access, string_view path, string_view what) {
    turn.refusals.push_back({.by = "sandbox-request",
                             .access = access,
                             .path = std::string(path),
                             .text = absl::StrCat("Sandbox Expansion Request", what)});
  };
  const std::vector<std::string> writes = StringsOf(wanted["fileSystem"]["write"]);
  std::vector<std::string> paths = writes;
  AddAll(paths, StringsOf(wanted["fileSystem"]["read"]));
  for (const std::string& path : paths) {
    const bool write = Has(writes, path);
    if (!kShells.Matches(path)) add(write ? Access::kWrite : Access::kRead, path, write ? " to write" : " to read");
  }
  if (wanted["network"].Bool() == true) add(Access::kConnect, "", " for the network");
  if (turn.refusals.empty()) add(Access::kUnknown, "", "");
  turn.output.clear();
  turn.sandboxed = true;
}

// Takes the shell tool's own lines and labels out of `text`, and returns whether it has a label or an exit code.
bool ReadShellText(string_view text, Turn& turn) {
  static const Pattern kHeading(R"(\ACommand: (?s:.*?)\nDirectory: .*\n)");
  // The shell lists its background jobs in a file under /tmp, which the sandbox on Linux has replaced with its own.
  static const Pattern kPrivateTmp(R"(/gemini-shell-\w+/bgpids\.tmp: No such file or directory *$)");
  const size_t heading = absl::StartsWith(text, "Command: ") ? kHeading.Find(text)[0].size() : 0;
  bool labelled = heading > 0;
  std::optional<int64_t> exit_code;
  std::string output;
  output.reserve(text.size() + 1);
  for (string_view line : Lines(text.substr(heading))) {
    if (absl::ConsumePrefix(&line, "Output: ") || absl::ConsumePrefix(&line, "Stdout: ") ||
        absl::ConsumePrefix(&line, "Stderr: ")) {
      labelled = true;
    } else if (absl::StartsWith(line, "Exit Code: ")) {
      // The tool's own comes last, after any that the command printed.
      if (const std::optional<int64_t> code = ToInteger(line.substr(line.find(':') + 2))) exit_code = code;
    }
    if (absl::EndsWith(absl::StripTrailingAsciiWhitespace(line), "or directory") && kPrivateTmp.Matches(line)) {
      turn.sandboxed = true;
      line = "";
    }
    output.append(line.data(), line.size()).push_back('\n');
  }
  turn.failed |= exit_code.value_or(0) != 0;
  turn.output = std::move(output);
  return labelled || exit_code;
}

// Each extension has a folder. Its switches are patterns of folders, of which the last that matches counts.
std::optional<bool> Extension(const Host& host, const Account& account) {
  if (!host.Stat(JoinPath(account.path, "extensions/sbdiag")).ok()) return std::nullopt;
  const std::string text =
      host.Read(JoinPath(account.path, "extensions/extension-enablement.json"), 1 << 20).value_or("");
  JsonReader json;
  bool on = true;
  for (string_view rule : json.Parse(text).value_or(JsonValue())["sbdiag"]["overrides"].Strings()) {
    const bool off = absl::ConsumePrefix(&rule, "!");
    // One that is on for a single project is still in use.
    if (!off || (absl::ConsumeSuffix(&rule, "*") && IsUnder(account.path, rule))) on = !off;
  }
  return on;
}

void ReadShellResult(JsonValue display, Turn& turn) {
  if (ReadShellText(turn.output, turn) || turn.failed) return;
  // A long or hooked result is replaced in what the model is given, and stays whole in what the user was shown.
  turn.outcome_unknown = true;
  if (display.IsString()) ReadShellText(display.Text(), turn);
}

bool ReadHook(absl::Time now, JsonValue input, SessionEvents& events) {
  const JsonValue arguments = input["tool_input"];
  const JsonValue response = input["tool_response"];
  const JsonValue error = response["error"];
  if (!response.IsObject()) return false;
  events.session = input["session_id"].String().substr(0, kShortId);
  Turn& call = events.Call(now, "", input["tool_name"].Text(),
                           arguments[arguments["command"].Exists() ? "command" : "file_path"].Text());
  call.cwd = input["cwd"].String();
  call.workdir = arguments["dir_path"].String();
  // When its sandbox refuses, only the display has the command's own error.
  const bool expansion = error["type"].Text() == "sandbox_expansion_required";
  Turn& result =
      events.Result(now, "", TextOfBlocks(response[expansion ? "returnDisplay" : "llmContent"]), error.IsObject());
  if (input["tool_name"].Text() == "run_shell_command") ReadShellResult(response["returnDisplay"], result);
  if (expansion) result.sandboxed = true;
  return true;
}

std::string HookConfig(const std::vector<std::string>& command) { return NestedHookConfig(command, {"AfterTool"}); }

class Chat : public Dialect {
 public:
  bool Read(JsonValue record, SessionEvents& events) override {
    if (record["sessionId"].IsString()) events.session = record["sessionId"].String();
    const When time = ParseTime(record[record["timestamp"].Exists() ? "timestamp" : "startTime"].Text());
    if (time) {
      now_ = *time;
      ReadMessage(record, events);
    }
    // Older versions write the whole chat as one document.
    for (const JsonValue message : record["messages"].Items()) Read(message, events);
    return time || record["$set"].Exists() || record["$rewindTo"].Exists();
  }

  // Without a terminal to ask on, Gemini exits where it would have asked to widen the sandbox.
  void Finish(SessionEvents& events) override {
    for (const auto& [id, tool] : std::exchange(scheduled_, {})) {
      if (tool == "run_shell_command")
        events.Result(now_, id, "", std::nullopt).refusals = {
            {.by = "unfinished", .text = "The agent stopped at this command, with no result"}};
    }
  }

 private:
  void ReadMessage(JsonValue message, SessionEvents& events) {
    static const Pattern kWorkspace(R"(\A<session_context>(?s:.*?)Workspace Directories:\W*\n *- (/.*))");
    const size_t before = events.turns.size();
    const string_view type = message["type"].Text();
    if (type == "user" && !scheduled_.empty() && !Trim(TextOfBlocks(message["content"])).empty())
      scheduled_.clear();  // the user has interrupted them
    for (const JsonValue call : message["toolCalls"].Items()) ReadCall(call, events);
    if (type == "error") events.Result(now_, "", TextOfBlocks(message["content"]), true);
    if (events.turns.size() > before) return;
    Turn& note = events.Note(now_);
    if (type == "user") note.cwd = kWorkspace.Find(TextOfBlocks(message["content"])).Text(1);
  }

  // A message is written again each time that one of its calls moves on.
  void ReadCall(JsonValue call, SessionEvents& events) {
    const std::string id = call["id"].String();
    const JsonValue arguments = call["args"];
    if (finished_.contains(id)) return;
    if (!scheduled_.contains(id) && events.HasRoom(scheduled_.size())) {
      scheduled_[id] = call["name"].String();
      events
          .Call(now_, id, call["name"].Text(),
                arguments[arguments["command"].Exists() ? "command" : "file_path"].Text())
          .workdir = arguments["dir_path"].String();
    }
    if (!call["result"].Exists() && call["status"].Text() != "cancelled") return;
    scheduled_.erase(id);
    // Repeats follow each other closely, so nothing is lost by forgetting.
    if (finished_.size() >= SessionEvents::kMostOpenCalls) finished_.clear();
    finished_.insert(id);
    std::string output = call["result"].String();
    std::string error;
    for (const JsonValue part : call["result"].Items()) {
      const JsonValue response = part["functionResponse"]["response"];
      absl::StrAppend(&output, part["text"].Text(), response["output"].Text());
      absl::StrAppend(&error, response["error"].Text());
    }
    Turn& turn = events.Result(ParseTime(call["timestamp"].Text()).value_or(now_), id,
                               absl::StrCat(output, "\n", error), call["status"].Text() == "error");
    if (call["name"].Text() == "run_shell_command") ReadShellResult(call["resultDisplay"], turn);
    ReadExpansion(error, turn);
  }

  absl::Time now_;
  NamedValues scheduled_;  // each call's tool
  std::set<std::string> finished_;
};

bool Wrote(JsonValue record) {
  return record["projectHash"].IsString() || record["toolCalls"].IsArray() || record["$set"].IsObject() ||
         record["type"].Text() == "gemini";
}

}  // namespace

Agent Describe() {
  Agent agent{
      .id = "gemini",
      .words = {"gemini"},
      .folder = ".gemini",
      .variable = "GEMINI_CLI_HOME",
      .below_variable = ".gemini",
      .markers = {"tmp", "projects.json", "oauth_creds.json", "installation_id", "settings.json"},
      .process_name = Pattern("^gemini"),
      .sandbox_variables = {"SEATBELT_PROFILE"},
      .find_sessions = FindSessions,
      .credentials = {"oauth_creds.json", "mcp-oauth-tokens.json", "a2a-oauth-tokens.json", "google_accounts.json",
                      "gemini-credentials.json", ".env"},
      .bulk = {"tmp", "history", "projects.json*", "installation_id"},
      .transcript_head = Pattern(R"re((?m)^\{.*"toolCalls": ?\[|\A\{\s*"sessionId": ?"[^"]+",\s*"projectHash")re"),
      .wrote = Wrote,
      .dialect = MakeDialect<Chat>,
      .shell_tools = {"run_shell_command"},
      .reading_tools = {"read_file"},
      .writing_tools = {"write_file", "replace"},
      .hook = {.name = "gemini",
               .setup = "Merge this into ~/.gemini/settings.json.",
               .config = HookConfig,
               .read = ReadHook,
               .reply = NestedHookReply,
               .plugin = Extension}};
  DescribeSettings(agent);
  return agent;
}

}  // namespace sbdiag::gemini
