#include "lib/agents/codex_rollout.h"

#include <algorithm>
#include <map>
#include <set>

#include "absl/strings/escaping.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "lib/agents/agent.h"
#include "lib/agents/codex_policy.h"
#include "lib/agents/hook_protocol.h"
#include "lib/text/paths.h"
#include "lib/text/pattern.h"

namespace sbdiag::codex {

namespace {

// One use of a tool.
struct Request {
  std::string id;
  std::string tool;
  std::string command;  // or the patch; empty when a script computes it
  std::string workdir;
  std::string process;  // that write_stdin asks after
  bool escalated = false;
  absl::Time start;
};

// What came back from one.
struct Reply {
  std::string output;
  std::optional<int64_t> exit_code;
  std::string process;  // set while it still runs
  bool bare = false;    // text that a script printed, which may be anything
};

std::string CommandOf(JsonValue command) {
  const std::vector<std::string> words = StringsOf(command);
  const bool script = words.size() == 3 && absl::EndsWith(words[0], "sh") && absl::EndsWith(words[1], "c");
  return script ? words[2] : Join(words, " ");
}

std::string FromFileUrl(string_view url) {
  static const Pattern kEscape("%([0-9A-Fa-f]{2})");
  if (!absl::ConsumePrefix(&url, "file://")) return std::string(url);
  return kEscape.Replace(url, [](const Match& escape) {
    return std::string(1, static_cast<char>(ToInteger(escape[1], 16).value_or('?')));
  });
}

// The values of `key: "..."` in JavaScript. One that is not written out is empty.
NamedValues LiteralsIn(string_view code) {
  static const Pattern kMember(
      R"re((?s)(\w+)["']?\s*:\s*(?:"((?:[^"\\]|\\.)*)"|'((?:[^'\\]|\\.)*)'|`((?:[^`\\]|\\.)*)`|(\d+))(\s*\+)?)re");
  NamedValues literals;
  for (const Match& member : kMember.FindAll(code)) {
    const auto [literal, first] = literals.try_emplace(member.Text(1));
    if (!first || !member[6].empty() || absl::StrContains(member[4], "${")) continue;
    const std::string escaped = absl::StrCat(member[2], member[3], member[4], member[5]);
    if (!absl::CUnescape(absl::StrReplaceAll(escaped, {{"\\\\", "\\\\"}, {"\\`", "`"}, {"\\$", "$"}, {"\\/", "/"}}),
                         &literal->second))
      literal->second = escaped;
  }
  return literals;
}

// In code mode the model writes JavaScript that calls the tools.
std::vector<Request> RequestsIn(string_view script) {
  static const Pattern kCall(R"(\btools\.(exec_command|shell_command|write_stdin|apply_patch)\s*\()");
  const std::vector<Match> calls = kCall.FindAll(script);
  std::vector<Request> requests;
  for (size_t i = 0; i < calls.size(); ++i) {
    const char* end = i + 1 < calls.size() ? calls[i + 1][0].data() : script.data() + script.size();
    const string_view code(calls[i][0].data(), static_cast<size_t>(end - calls[i][0].data()));
    Request& request = requests.emplace_back(Request{.tool = calls[i].Text(1)});
    if (request.tool == "apply_patch") {
      request.command = absl::StrContains(code, "*** Begin Patch") ? std::string(code) : std::string(script);
      continue;
    }
    NamedValues literals = LiteralsIn(code);
    request.command = literals[request.tool == "exec_command" ? "cmd" : "command"];
    request.workdir = literals["workdir"];
    request.process = literals["session_id"];
    request.escalated = literals["sandbox_permissions"] == "require_escalated";
  }
  return requests;
}

void FindReplies(JsonValue value, std::vector<Reply>& replies) {
  if (value["output"].IsString()) {
    const std::optional<int64_t> process = value["session_id"].Integer();
    replies.push_back({value["output"].String(),
                       (value["metadata"].IsObject() ? value["metadata"] : value)["exit_code"].Integer(),
                       process ? absl::StrCat(*process) : ""});
    return;
  }
  for (const JsonValue item : value.Items()) FindReplies(item, replies);
  for (const auto& member : value.Members()) FindReplies(member.second, replies);
}

// A reply is JSON, or text under a few lines of heading.
std::vector<Reply> RepliesIn(string_view text) {
  static const Pattern kHeading(
      R"(\A(?:(?:Chunk ID|Wall time|Original token count|Total output lines): .*\n|(?:Process exited with code|Exit code:) (-?\d+)\n|Process running with session ID (\d+)\n)+(?:Output:\n?)?)");
  std::vector<Reply> replies;
  if (absl::StartsWith(text, "{") || absl::StartsWith(text, "[")) {
    JsonReader json;
    FindReplies(json.Parse(text).value_or(JsonValue()), replies);
  }
  if (!replies.empty()) return replies;
  // Some versions repeat the command first, on as many lines as it has.
  if (const size_t end = absl::StartsWith(text, "Command: ") ? text.find("\nChunk ID: ") : kNowhere; end != kNowhere)
    text.remove_prefix(end + 1);
  const Match heading = kHeading.Find(text);
  replies.push_back({std::string(text.substr(heading[0].size())), ToInteger(heading[1]), heading.Text(2), !heading});
  return replies;
}

// Some versions give all that a refused command printed as one string of Rust's.
std::optional<Reply> DeniedReply(string_view text) {
  static const Pattern kDenied(
      R"re((?s)^\w+ failed(?: for `.*?`)?: .*?SandboxDenied \{ message: "((?:\\.|[^"\\])*))re");
  static const Pattern kEscape(R"(\\(?:u\{([0-9a-f]{1,6})\}|(.)))");
  const Match denied = absl::StrContains(text, "SandboxDenied") ? kDenied.Find(text) : Match();
  if (!denied) return std::nullopt;
  const auto unescaped = [](const Match& escape) {
    std::string letter = escape[2] == "n" ? "\n" : OneOf(escape[2], {"t", "r", "0"}) ? " " : escape.Text(2);
    if (letter.empty()) AppendUtf8(letter, static_cast<uint32_t>(ToInteger(escape[1], 16).value_or('?')));
    return letter;
  };
  return Reply{kEscape.Replace(denied[1], unescaped), 1};
}

// A command is told of in up to three ways: by its call and that call's output, by a script and what that printed,
// and by an item when it ends. The item is the fullest, but there is none for a command that the sandbox stopped.
class Rollout : public Dialect {
 public:
  bool Read(JsonValue record, SessionEvents& events) override {
    const JsonValue payload = record["payload"];
    const When time = ParseTime(record["timestamp"].Text());
    if (!time || !payload.IsObject()) return false;
    now_ = *time;
    events_ = &events;
    const string_view kind = record["type"].Text();
    const string_view type = payload["type"].Text();
    const size_t before = events.turns.size();
    if (OneOf(kind, {"session_meta", "turn_context"})) ReadContext(payload);
    if (OneOf(type, {"function_call", "custom_tool_call", "local_shell_call"})) ReadCall(payload);
    if (absl::EndsWith(type, "_call_output")) ReadOutput(payload);
    if (type == "item_completed") ReadItem(payload);
    if (events.turns.size() == before) events.Note(now_);
    return true;
  }

 private:
  void ReadContext(JsonValue payload) {
    if (payload["cwd"].IsString()) cwd_ = FromFileUrl(payload["cwd"].Text());
    Turn& turn = events_->Note(now_);
    turn.cwd = cwd_;
    turn.version = payload["cli_version"].String();
    if (payload["id"].IsString()) events_->session = payload["id"].String();
    if (std::optional<Policy> policy = PolicyOfTurn(payload, cwd_)) {
      policy->time = now_;
      events_->policies.push_back(policy_ = *std::move(policy));
    }
  }

  void ReadCall(JsonValue payload) {
    const std::string id = payload["call_id"].String();
    if (payload["name"].Text() == "exec") {
      for (Request& request : RequestsIn(payload["input"].Text())) {
        request.id = absl::StrCat(id, ".", scripted_.size());
        computed_ |= request.command.empty() && request.tool != "write_stdin";
        if (events_->HasRoom(scripted_.size())) scripted_.push_back(std::move(request));
      }
      script_time_ = now_;
      return;
    }
    const bool local = payload["action"].Exists();
    const JsonValue input = local ? payload["action"] : json_.Parse(payload["arguments"].Text()).value_or(JsonValue());
    const std::optional<int64_t> process = input["session_id"].Integer();
    Request request{.id = id,
                    .tool = local ? "local_shell" : payload["name"].String(),
                    .command = CommandOf(input["command"].Exists() ? input["command"] : input["cmd"]),
                    .workdir = input["workdir"].String(),
                    .process = process ? absl::StrCat(*process) : "",
                    .escalated = input["sandbox_permissions"].Text() == "require_escalated" ||
                                 input["with_escalated_permissions"].Bool() == true,
                    .start = now_};
    if (request.tool == "apply_patch") request.command = (input.Exists() ? input : payload)["input"].String();
    if (request.tool == "wait") return;  // for more of a script's output
    if (!Polls(request)) Start(request);
    if (events_->HasRoom(direct_.size())) direct_[id] = std::move(request);
  }

  void ReadOutput(JsonValue payload) {
    const JsonValue output = payload["output"];
    const std::string id = payload["call_id"].String();
    const std::vector<JsonValue> blocks = output.Items();
    const string_view first = blocks.empty() ? output.Text() : blocks.front()["text"].Text();
    auto direct = direct_.extract(id);
    if (!direct && absl::StartsWith(first, "Script ")) {
      std::vector<string_view> printed = {first.substr(std::min(first.find("Output:\n"), first.size()))};
      printed[0] = absl::StripPrefix(printed[0], "Output:\n");
      for (size_t i = 1; i < blocks.size(); ++i) printed.push_back(blocks[i]["text"].Text());
      return ReadPrinted(printed, !absl::StartsWith(first, "Script running"));
    }
    if (direct && direct.mapped().id.empty()) return;  // its item has told all
    const std::string text = TextOfBlocks(output);
    std::optional<Reply> denied = DeniedReply(text);
    Reply reply = std::move(denied ? *denied : RepliesIn(text).front());
    static const Pattern kFailed(R"((?i)\A(?:\w+ )?(?:failed|rejected))");
    if (reply.bare) reply.exit_code = kFailed.Matches(reply.output) ? 1 : 0;
    Answer(direct ? direct.mapped() : Request{.id = id}, reply);
  }

  void ReadItem(JsonValue payload) {
    const JsonValue item = payload["item"];
    if (item["type"].Text() != "CommandExecution") return;
    const Reply reply{item["aggregated_output"].String(),
                      item["exit_code"].Integer().value_or(item["status"].Text() == "completed" ? 0 : 1)};
    const std::string process = item["process_id"].String();
    if (!scripted_.empty() || computed_) itemised_.push_back(reply);
    Request request{.id = item["id"].String(), .tool = "exec_command", .command = CommandOf(item["command"])};
    if (const auto running = running_.find(process); running != running_.end()) {
      request.id = std::exchange(running->second, "");
    } else if (const auto direct = direct_.find(request.id); direct != direct_.end()) {
      direct->second.id.clear();
    } else {
      const auto scripted = std::find_if(scripted_.begin(), scripted_.end(), [&](const Request& other) {
        return other.command == request.command && !other.id.empty();
      });
      if (scripted != scripted_.end()) {
        request.escalated = scripted->escalated;
        scripted->id.clear();
      }
      request.workdir = FromFileUrl(item["cwd"].Text());
      request.start = TimeOfValue(payload["started_at_ms"]).value_or(now_);
      Start(request);
    }
    script_time_ = now_;
    if (!request.id.empty()) Answer(request, reply);
  }

  // Takes out what an item has told already, and returns whether that was all of it.
  bool DropItemised(Reply& reply) const {
    if (!reply.bare) {
      // A reply may have lost its middle.
      return reply.process.empty() && std::any_of(itemised_.begin(), itemised_.end(), [&](const Reply& item) {
               return item.exit_code == reply.exit_code && absl::EndsWith(item.output, Tail(reply.output));
             });
    }
    std::set<string_view> known;
    for (const Reply& item : itemised_) {
      for (const string_view line : Lines(item.output)) known.insert(line);
    }
    std::string rest;
    for (const string_view line : Lines(reply.output)) {
      if (!known.contains(line) && !Trim(line).empty()) absl::StrAppend(&rest, line, "\n");
    }
    reply.output = rest;
    return rest.empty();
  }

  static string_view Tail(string_view text) { return text.substr(text.size() - std::min<size_t>(text.size(), 400)); }

  // What no item accounts for belongs, in order, to the script's calls that have had none.
  void ReadPrinted(const std::vector<string_view>& printed, bool ended) {
    std::vector<Request*> open;
    Request* patch = nullptr;
    for (Request& request : scripted_) {
      if (request.id.empty()) continue;
      if (request.tool == "apply_patch") {
        patch = &request;
      } else if (!request.command.empty() || request.tool == "write_stdin") {
        open.push_back(&request);
      }
    }
    size_t next = 0;
    for (string_view text : printed) {
      const bool error = absl::ConsumePrefix(&text, "Script error:\n");
      for (Reply& reply : RepliesIn(text)) {
        if (DropItemised(reply)) continue;
        if (error) reply.exit_code = 1;
        Request unnamed{.id = absl::StrCat("script.", ++unnamed_), .tool = "exec_command"};
        Request* request = next < open.size() ? open[next] : nullptr;
        if (error && patch != nullptr && (request == nullptr || absl::StrContains(reply.output, "patch"))) {
          request = patch;
        } else if (request != nullptr) {
          ++next;
        } else if (reply.bare && !open.empty() && !computed_) {
          unnamed.command = open.back()->command;
        } else if (reply.bare && !computed_ && !error) {
          continue;
        }
        AnswerScripted(request != nullptr ? *request : unnamed, reply);
      }
    }
    if (!ended) return;
    scripted_.clear();
    itemised_.clear();
    computed_ = false;
  }

  void AnswerScripted(Request& request, const Reply& reply) {
    request.start = std::min(std::exchange(script_time_, now_), now_);
    if (request.start == absl::UnixEpoch()) request.start = now_;
    if (!Polls(request)) Start(request);
    Answer(request, reply);
    request.id.clear();
  }

  // Whether it asks after a command that is known, whose output it then gives.
  bool Polls(const Request& request) const { return running_.contains(request.process); }

  std::vector<std::string> PatchedFiles(const Request& request) const {
    static const Pattern kFile(R"re(\*\*\* (?:(?:Add|Update|Delete) File|Move to): ([^\n\\"`]+))re");
    std::vector<std::string> paths;
    for (const Match& file : kFile.FindAll(request.command))
      paths.push_back(CleanPath(JoinPath(JoinPath(cwd_, request.workdir), file[1])));
    return paths;
  }

  void Start(const Request& request) {
    std::string subject = request.command;
    if (request.tool == "apply_patch") {
      const std::vector<std::string> files = PatchedFiles(request);
      subject = files.size() == 1 ? files.front() : "";
    }
    Turn& turn = events_->Call(request.start, request.id, request.tool, subject);
    if (request.escalated) turn.sandboxed = false;
    if (!request.workdir.empty() && request.workdir != cwd_) turn.workdir = CleanPath(JoinPath(cwd_, request.workdir));
  }

  void Answer(const Request& request, const Reply& reply) {
    std::string id = request.id;
    if (Polls(request)) {
      id = running_[request.process];
      if (reply.process.empty()) running_.erase(request.process);
      if (id.empty()) return;  // its item has told all
    } else if (!reply.process.empty()) {
      // Those that have ended are remembered for a last poll, which may never come.
      if (running_.size() >= SessionEvents::kMostOpenCalls)
        std::erase_if(running_, [](const auto& process) { return process.second.empty(); });
      if (events_->HasRoom(running_.size())) running_[reply.process] = id;
    }
    Turn& turn =
        events_->Result(now_, id, reply.output, reply.exit_code ? std::optional(*reply.exit_code != 0) : std::nullopt);
    turn.background = !reply.process.empty();
    static const Pattern kNotRun(
        R"re((?s)\A\w+ failed(?: for `.*?`)?: (?:CreateProcess \{ message: ")?Rejected\(\\?"(rejected by user\b)?)re");
    if (const Match not_run = kNotRun.Find(reply.output)) {
      turn.failed = true;
      turn.output.clear();
      if (not_run[1].empty())
        turn.refusals.push_back(
            {.by = "permission-rule", .text = "The agent's rules or its reviewer rejected the command"});
    }
    static const Pattern kRejected(R"(\A(?:[\w ]+: )?(patch rejected: writing [\w -]+))");
    if (const Match rejected = kRejected.Find(reply.output)) {
      turn.failed = true;
      turn.refusals.push_back({.by = "patch", .access = Access::kWrite, .text = rejected.Text(1)});
      turn.output.clear();
      const std::vector<std::string> files = PatchedFiles(request);
      const auto outside = std::find_if(files.begin(), files.end(), [&](const std::string& file) {
        return RuleOnPath(policy_, Access::kWrite, file).answer != PolicyAnswer::kAllows;
      });
      if (!files.empty()) turn.refusals.back().path = outside != files.end() ? *outside : files.front();
    }
  }

  SessionEvents* events_ = nullptr;
  JsonReader json_;
  absl::Time now_;
  std::string cwd_;
  Policy policy_;
  std::map<std::string, Request> direct_;  // calls that wait for their output; one's id is cleared once it is answered
  NamedValues running_;                    // the call that began each process; cleared likewise
  std::vector<Request> scripted_;          // those of the script that runs
  std::vector<Reply> itemised_;            // during it
  bool computed_ = false;                  // it has commands that only their items name
  absl::Time script_time_;                 // the earliest that its next call can have begun
  int64_t unnamed_ = 0;
};

}  // namespace

std::unique_ptr<Dialect> MakeRolloutDialect() { return MakeDialect<Rollout>(); }

// Hooks call every shell tool Bash, also in code mode, and are not told its exit status.
bool ReadHook(absl::Time now, JsonValue input, SessionEvents& events) {
  if (input["tool_name"].Text() != "Bash") return false;
  events.session = input["session_id"].String();
  events.Call(now, "", "exec_command", input["tool_input"]["command"].Text()).cwd = input["cwd"].String();
  events.Result(now, "", input["tool_response"].String(), std::nullopt);
  return true;
}

}  // namespace sbdiag::codex
