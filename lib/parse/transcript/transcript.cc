#include "lib/parse/transcript/transcript.h"

#include "absl/algorithm/container.h"
#include "lib/privacy/needed_words.h"
#include "lib/privacy/refusal_lines.h"
#include "lib/text/paths.h"
#include "lib/text/shell_command.h"

namespace sbdiag {

namespace {

constexpr Cap kOpenCalls{SessionEvents::kMostOpenCalls, "command", "unfinished call"};
constexpr Cap kAgentRefusals{20, Failure::kKind, "refusal of one call"};
// A retry of an older refusal than these is not looked for.
constexpr size_t kRememberedRefusals = 200;

// The longest run of letters and digits in the actions that their command spells out.
std::string TellingWord(const std::vector<std::string>& actions, string_view command) {
  static const Pattern kRun("[A-Za-z0-9]+");
  string_view longest;
  for (const std::string& action : actions) {
    for (const string_view run : kRun.Texts(action)) {
      if (run.size() > longest.size() && absl::StrContains(command, run)) longest = run;
    }
  }
  return std::string(longest);
}

}  // namespace

std::vector<Policy> LastStatedPolicies(string_view lines, const Agent& agent, const Lexicon& lexicon) {
  JsonReader json;
  // Other records may hold the mark too.
  for (size_t at = 0; !agent.policy_mark.empty() && (at = lines.rfind(agent.policy_mark)) != kNowhere;) {
    const size_t start = lines.rfind('\n', at) + 1;
    const JsonValue record = json.Parse(lines.substr(start, lines.find('\n', at) - start)).value_or(JsonValue());
    if (SessionEvents events = TranscriptReducer(lexicon, agent.id).Reduce(record); !events.policies.empty())
      return std::move(events.policies);
    lines = lines.substr(0, start);
  }
  return {};
}

bool LooksLikeTranscript(string_view head) {
  return absl::StartsWith(head, R"({"fact":"turn")") || absl::StartsWith(head, R"({"fact":"policy")") ||
         LooksLikeAgentTranscript(head);
}

void TranscriptReducer::ChooseDialect(JsonValue record) {
  const auto writer = absl::c_find_if(Agents(), [&](const Agent& agent) { return agent.wrote(record); });
  if (writer != Agents().end()) agent_ = &*writer;
  if (agent_->dialect == nullptr) return;
  dialect_ = agent_->dialect();
  dialect_->runs_no_command = [this](string_view id) {
    const auto open = open_calls_.find(id);
    return open != open_calls_.end() && !open->second.shell;
  };
}

SessionEvents TranscriptReducer::Reduce(JsonValue record) {
  if (dialect_ == nullptr) ChooseDialect(record);
  SessionEvents events;
  ++records_;
  if (dialect_ == nullptr || !dialect_->Read(record, events)) {
    ++unknown_records_;
    unknown_relevant_ |=
        absl::c_any_of(record.Strings(), [&](string_view text) { return lexicon_.MayTellOfRefusal(text, false); });
  }
  Keep(events);
  return events;
}

SessionEvents TranscriptReducer::End() {
  SessionEvents events;
  if (dialect_ != nullptr) dialect_->Finish(events);
  Keep(events);
  return events;
}

absl::Status TranscriptReducer::status() const {
  // Every release brings new kinds of bookkeeping, which are harmless.
  if (!unknown_relevant_ && 2 * unknown_records_ <= records_) return absl::OkStatus();
  return absl::UnimplementedError(
      absl::StrCat(unknown_records_, " of its ", Plural(records_, "record"), " are of no shape that sbdiag knows"));
}

std::vector<std::string> TranscriptReducer::OpenCall::Actions(string_view errors) const {
  if (shell) return ShellCommand(subject).Actions(errors);
  return {absl::StrCat(Name(AccessOfTool(tool)), " ", subject.empty() ? string_view(workdir) : Parent(subject))};
}

void TranscriptReducer::Keep(SessionEvents& events) {
  if (session_id_.empty()) session_id_ = events.session;
  cuts_.Count(kOpenCalls, source_, events.forgotten);
  for (Turn& turn : events.turns) {
    if (turn.version.size() > 40) turn.version = Shorten(turn.version, 40);
    if (turn.cwd.size() > 1000) turn.cwd = Shorten(turn.cwd, 1000);
    if (!turn.cwd.empty() && turn.cwd != cwd_) cwd_ = turn.cwd;
    if (turn.type == TurnType::kCall) KeepCall(turn);
    if (turn.type == TurnType::kResult) KeepResult(turn);
  }
}

void TranscriptReducer::KeepCall(Turn& call) {
  call.shell = Has(agent_->shell_tools, call.tool);
  // The tool of an MCP server bears whatever name its user gave that server.
  if (!call.shell && !call.tool.empty() && AccessOfTool(call.tool) == Access::kUnknown) call.tool = "other";
  if (open_calls_.size() >= kOpenCalls.most)
    cuts_.Count(kOpenCalls, source_, static_cast<int64_t>(std::exchange(open_calls_, {}).size()));
  OpenCall& open = open_calls_[call.id];
  open = {call.tool, std::exchange(call.command, {}), std::exchange(call.workdir, {}), call.time, call.shell};
  if (!call.shell) return;
  KnownCommand& known = commands_[std::hash<std::string>()(open.subject)];
  if (known.variant == 0) {
    const ShellCommand command(open.subject);
    known = {static_cast<int64_t>(commands_.size()), command.Programs(), command.HidesStatus()};
  }
  call.variant = known.variant;
  call.command = known.programs;
  open.hides_status = known.hides_status;
}

void TranscriptReducer::KeepResult(Turn& result) {
  static const OpenCall kUnknownCall;
  const auto open = open_calls_.find(result.id);
  const OpenCall& call = open == open_calls_.end() ? kUnknownCall : open->second;
  const std::string output = std::exchange(result.output, {});
  result.outcome_unknown = !result.failed && result.outcome_unknown;
  // What a file tool returns without an error is the file's content.
  if ((result.failed || call.shell) &&
      lexicon_.MayTellOfRefusal(output, result.failed || result.outcome_unknown || call.hides_status)) {
    result.outcome_unknown |= !result.failed && call.hides_status;
    KeepRefusals(call, output, result);
  }
  // Any other tool speaks for a server.
  const bool local = call.shell || call.tool.empty() || AccessOfTool(call.tool) != Access::kUnknown;
  result.unread = result.failed && local && !result.Refused() && SoundsRefused(output, lexicon_);
  cuts_.Shorten(result.refusals, kAgentRefusals, source_);
  if (result.failed || result.Refused()) {
    result.command = call.shell ? ShellCommand(call.subject).Outline(result.output)
                                : Shorten(AccessOfTool(call.tool) == Access::kUnknown ? "" : call.subject, 1000);
    result.workdir = Shorten(call.workdir, 1000);
  }
  NoteMends(call, result);
  if (open != open_calls_.end() && !result.background) open_calls_.erase(open);
}

void TranscriptReducer::KeepRefusals(const OpenCall& call, string_view output, Turn& result) {
  const string_view command = call.shell ? string_view(call.subject) : "";
  const std::string lines = RefusalLines({output, command, result.failed, result.outcome_unknown, cwd_, call.workdir},
                                         lexicon_, cuts_, source_);
  std::string errors;
  for (const string_view line : Lines(lines)) {
    std::optional<AgentRefusal> refusal = agent_->read_refusal != nullptr ? agent_->read_refusal(line) : std::nullopt;
    if (refusal) {
      result.refusals.push_back(*std::move(refusal));
    } else {
      absl::StrAppend(&errors, line, "\n");
    }
  }
  if (!errors.empty()) result.output = NeededWords(errors, TextMode::kToolOutput, lexicon_);
}

void TranscriptReducer::AddLateOutput(string_view output, Turn& result) {
  result.output = std::string(output);
  // Its exit status is not known, and a line that could be a refusal must not be lost.
  result.failed = true;
  KeepResult(result);
  result.failed = result.Refused();
  result.unread = false;
  if (!result.failed) result.command.clear();
}

// Only here are the commands that passed still whole.
void TranscriptReducer::NoteMends(const OpenCall& call, Turn& result) {
  const auto may_repeat = [&](const RefusedCall& refused) { return absl::StrContains(call.subject, refused.word); };
  if (result.Refused()) {
    if (refused_.size() >= kRememberedRefusals) refused_.erase(refused_.begin());
    std::vector<std::string> actions = call.Actions(result.output);
    const std::string word = call.shell ? TellingWord(actions, call.subject) : "";
    if (!actions.empty()) refused_.push_back({result.id, result.time, std::move(actions), word});
  } else if (!result.failed && !result.background && absl::c_any_of(refused_, may_repeat)) {
    const std::vector<std::string> done = call.Actions("");
    std::erase_if(refused_, [&](const RefusedCall& refused) {
      // A call that ran beside it is no second try.
      const bool mended = call.start >= refused.end &&
                          absl::c_all_of(refused.actions, [&](const std::string& action) { return Has(done, action); });
      if (mended) result.mends.push_back(refused.id);
      return mended;
    });
  }
}

}  // namespace sbdiag
