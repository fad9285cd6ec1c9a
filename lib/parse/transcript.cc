#include "lib/parse/transcript.h"

#include "lib/parse/denial_line.h"
#include "lib/parse/error_line.h"
#include "lib/text/paths.h"

namespace sbdiag {

namespace {

constexpr size_t kMostOutputBytes = 8'192;
constexpr size_t kMostRemembered = 10'000;

// The text of a string, or of the text blocks in an array.
std::string TextOf(JsonValue content) {
  if (content.IsString()) return content.String();
  std::string text;
  for (const JsonValue block : content.Items()) {
    const JsonValue response = block["functionResponse"]["response"];
    absl::StrAppend(&text, block["text"].Text(), response["output"].Text(), response["error"].Text(), "\n");
  }
  return text;
}

std::string CommandOf(JsonValue input) {
  const JsonValue command = input["command"].Exists() ? input["command"] : input["cmd"];
  const std::vector<string_view> words = command.Strings();
  std::string text;
  if (words.size() == 3 && absl::EndsWith(words[1], "c") && absl::EndsWith(words[0], "sh")) {
    text = std::string(words[2]);
  } else {
    text = Join({words.begin(), words.end()}, " ");
  }
  // Later lines are here-documents and commit messages: conversation by another name.
  return Shorten(string_view(text).substr(0, text.find('\n')), 300);
}

// Commands that print text they were given, which may well be about errors.
bool OnlyShowsText(string_view command) {
  static const Pattern kViewer(
      R"((?:^|[;&|(] *)(?:sudo )?(?:\S*/)?(?:cat|bat|head|tail|less|[ef]?grep|rg|sed|awk|jq|echo|printf|diff|man|gh|curl|nl|log|sbdiag|git (?:log|show|diff|grep|blame))\b)");
  static const Pattern kFilterOnly(R"(\| *(?:head|tail|[ef]?grep|sed|awk)\b[^|;&]*|(?:;|&&|\|\|) *echo\b[^|;&]*)");
  return kViewer.Matches(kFilterOnly.Replace(command, ""));
}

bool ExitedBadly(string_view output) {
  static const Pattern kExit(R"re((?im)^(?:Process exited with code|Exit code:?) (-?\d+)|"exit_code": ?(-?\d+))re");
  const Match exit = kExit.Find(output);
  return exit && exit.Any() != "0";
}

}  // namespace

bool LooksLikeTranscript(string_view head) {
  static const Pattern kRecord(
      R"re((?m)^\{.*"(?:parentUuid|sessionId|leafUuid|toolCalls)": ?["n\[]|^\{.*"type": ?"(?:session_meta|response_item|turn_context|file-history-snapshot|tool_use|tool_result)"|)re"
      R"re(\A\{"fact":"turn"|\A\{\s*"sessionId": "[^"]+",\s*"projectHash")re");
  return absl::StartsWith(head, "{") && kRecord.Matches(head);
}

std::string TranscriptReducer::FailingOutput(string_view output, const Turn& call, bool failed) const {
  // What a file tool returns without an error is the file's content.
  if ((!failed && !call.shell) || !lexicon_.Mentions(output)) return "";
  const bool viewer = call.shell && OnlyShowsText(call.command);
  std::string kept;
  string_view previous;
  int following = 0;
  bool in_violations = false;
  for (const string_view line : Lines(output)) {
    if (absl::StrContains(line, "<sandbox_violations>"))
      in_violations = Trim(line) == "<sandbox_violations>" || !viewer;
    bool keep = in_violations;
    if (!keep && lexicon_.Mentions(line)) {
      // A viewer's own errors start with its name, or the shell's.
      static const Pattern kOwnError(R"(^(?:Error: )?(?:\S*/)?\(?([\w-]+)\)?(?::\d+)?: )");
      const string_view program = kOwnError.Find(line)[1];
      const bool own = !program.empty() && (absl::StrContains(call.command, absl::StrCat(program, " ")) ||
                                            (failed && (absl::EndsWith(program, "sh") || program == "eval")));
      keep = (!viewer || own) &&
             (ParseErrorLine(line) || ParseDenial(line) || lexicon_.FindSigns(line).symptom != nullptr);
    }
    if (keep && following == 0 && absl::StrContains(line, "[Errno "))
      absl::StrAppend(&kept, Shorten(previous, 200), "\n");
    Failure scratch;
    const bool follow_up = !keep && following > 0 && AmendFailure(Trim(line), scratch);
    following = keep ? 12 : std::max(following - 1, 0);
    if ((keep || follow_up) && kept.size() < kMostOutputBytes) absl::StrAppend(&kept, Shorten(line, 1000), "\n");
    if (absl::StrContains(line, "</sandbox_violations>")) in_violations = false;
    previous = line;
  }
  return kept;
}

void TranscriptReducer::AddCall(Turn turn, string_view tool, JsonValue input, std::vector<Turn>& turns) {
  turn.type = TurnType::kCall;
  turn.tool = Shorten(tool, 80);
  turn.shell = OneOf(tool, {"Bash", "shell", "shell_command", "exec_command", "local_shell", "run_shell_command",
                            "BashOutput", "TaskOutput", "write_stdin"});
  turn.command = turn.shell ? CommandOf(input) : Shorten(input["file_path"].Text(), 1000);
  turn.background = input["run_in_background"].Bool().value_or(false);
  if (open_calls_.size() >= kMostRemembered) open_calls_.clear();
  open_calls_[turn.id] = turn;
  turns.push_back(std::move(turn));
}

void TranscriptReducer::AddResult(Turn turn, string_view output, std::vector<Turn>& turns) {
  static const Pattern kBackground(R"(in (?:the )?background with ID: ([\w-]+)(?:.*written to: (/\S+\.output))?)");
  auto call = open_calls_.extract(turn.id);
  turn.type = TurnType::kResult;
  if (const Match task = call && call.mapped().shell ? kBackground.Find(output.substr(0, 600)) : Match()) {
    turn.background = true;
    turn.output_file = task.Text(2);
    if (background_tasks_.size() < kMostRemembered) background_tasks_[task.Text(1)] = turn.id;
  }
  turn.output = FailingOutput(output, call ? call.mapped() : Turn(), turn.failed);
  turns.push_back(std::move(turn));
}

void TranscriptReducer::ReduceClaude(JsonValue record, const Turn& base, std::vector<Turn>& turns) {
  const JsonValue content = record["message"]["content"];
  for (const JsonValue block : content.Items()) {
    Turn turn = base;
    if (block["type"].Text() == "tool_use") {
      turn.id = block["id"].String();
      AddCall(turn, block["name"].Text(), block["input"], turns);
    } else if (block["type"].Text() == "tool_result") {
      turn.id = block["tool_use_id"].String();
      turn.failed = block["is_error"].Bool().value_or(false);
      if (const JsonValue task = record["toolUseResult"]["backgroundTaskId"]; task.IsString()) {
        turn.background = true;
        background_tasks_[task.String()] = turn.id;
      }
      AddResult(turn, TextOf(block["content"]), turns);
    }
  }
  static const Pattern kNotification(R"((?s)<task-notification>.*?<task-id>([\w-]+)<)");
  const std::string text =
      turns.empty() && !background_tasks_.empty() ? TextOf(content.Exists() ? content : record["content"]) : "";
  if (auto task = background_tasks_.extract(kNotification.Find(text).Text(1))) {
    turns.push_back(base);
    turns.back().type = TurnType::kEnd;
    turns.back().id = task.mapped();
  }
}

void TranscriptReducer::ReduceCodex(JsonValue record, const Turn& base, std::vector<Turn>& turns) {
  const JsonValue payload = record["payload"];
  const string_view type = payload["type"].Text();
  Turn turn = base;
  turn.id = payload["call_id"].String();
  JsonReader nested;
  if (OneOf(type, {"function_call", "custom_tool_call", "local_shell_call"})) {
    const bool local = payload["action"].Exists();
    AddCall(turn, local ? "local_shell" : payload["name"].Text(),
            local ? payload["action"] : nested.Parse(payload["arguments"].Text()).value_or(JsonValue()), turns);
  } else if (absl::EndsWith(type, "_call_output")) {
    const std::string raw = TextOf(payload["output"]);
    const JsonValue inner =
        absl::StartsWith(raw, "{") ? nested.Parse(raw).value_or(JsonValue())["output"] : JsonValue();
    turn.failed = ExitedBadly(raw) || absl::StartsWith(raw, "failed") || absl::StartsWith(raw, "Failed");
    AddResult(turn, inner.IsString() ? inner.Text() : raw, turns);
  }
}

void TranscriptReducer::ReduceGemini(JsonValue record, const Turn& base, std::vector<Turn>& turns) {
  for (const JsonValue call : record["toolCalls"].Items()) {
    Turn turn = base;
    turn.id = call["id"].String();
    if (!call["result"].Exists() || finished_calls_.contains(turn.id)) continue;
    if (finished_calls_.size() >= kMostRemembered) finished_calls_.clear();
    finished_calls_.insert(turn.id);
    AddCall(turn, call["name"].Text(), call["args"], turns);
    const std::string output = TextOf(call["result"]);
    turn.time = ParseTime(call["timestamp"].Text()).value_or(base.time);
    turn.failed = call["status"].Text() == "error" || ExitedBadly(output);
    AddResult(turn, output, turns);
  }
  if (record["type"].Text() == "error") {
    Turn turn = base;
    turn.failed = true;
    AddResult(turn, TextOf(record["content"]), turns);
  }
}

std::vector<Turn> TranscriptReducer::Reduce(JsonValue record) {
  std::vector<Turn> turns;
  const JsonValue payload = record["payload"];
  const bool codex_header = record["type"].Text() == "session_meta";
  if (session_id_.empty()) session_id_ = codex_header ? payload["id"].String() : record["sessionId"].String();
  if (agent_ == Agent::kNone && record["message"].IsObject()) agent_ = Agent::kClaude;
  if (payload.IsObject()) agent_ = Agent::kCodex;
  if (record["projectHash"].Exists() || record["toolCalls"].Exists()) agent_ = Agent::kGemini;

  if (const When time =
          ParseTime(record["timestamp"].Exists() ? record["timestamp"].Text() : record["startTime"].Text())) {
    const Turn base{.time = *time,
                    .version = Shorten(codex_header ? payload["cli_version"].Text() : record["version"].Text(), 40),
                    .cwd = Shorten(payload.IsObject() ? payload["cwd"].Text() : record["cwd"].Text(), 1000)};
    if (payload.IsObject()) {
      ReduceCodex(record, base, turns);
    } else if (agent_ == Agent::kGemini) {
      ReduceGemini(record, base, turns);
    } else {
      ReduceClaude(record, base, turns);
    }
    if (turns.empty()) turns.push_back(base);
  }
  for (const JsonValue message : record["messages"].Items()) {
    for (Turn& turn : Reduce(message)) turns.push_back(std::move(turn));
  }
  return turns;
}

}  // namespace sbdiag
