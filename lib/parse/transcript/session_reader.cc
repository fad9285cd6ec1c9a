#include "lib/parse/transcript/session_reader.h"

#include "lib/bundle/fact_lines.h"
#include "lib/bundle/limits.h"
#include "lib/parse/framing/line_chunks.h"
#include "lib/parse/framing/text_reader.h"
#include "lib/parse/refusal/error_block.h"
#include "lib/parse/transcript/transcript.h"
#include "lib/text/paths.h"
#include "lib/text/shell_command.h"

namespace sbdiag {

namespace {

constexpr Cap kCommands{50'000, "command", "command"};
constexpr Cap kUnansweredCalls{50'000, "command", "unfinished call"};
constexpr Cap kPolicies{1'000, Policy::kKind, "change of policy"};
constexpr Cap kTurns{1'000'000, "", "turn"};

SessionEvents EventsOf(const Fact& fact) {
  SessionEvents events;
  if (const auto* turn = std::get_if<Turn>(&fact)) events.turns.push_back(*turn);
  if (const auto* policy = std::get_if<Policy>(&fact)) events.policies.push_back(*policy);
  return events;
}

}  // namespace

void TurnReader::Read(const SessionEvents& events, int64_t line, const std::string& session_id,
                      const std::string& agent, EvidenceBuilder& builder) {
  if (!events.name.empty()) name_ = events.name;
  if (events.turns.empty() && events.policies.empty()) return;
  if (id_.empty() && file_.session.empty()) id_ = session_id;
  Session& session = SessionAt(line, builder);
  if (session.agent.empty()) session.agent = agent;
  session.TakeName(std::exchange(name_, {}));
  for (const Policy& policy : events.policies) {
    const bool same = !session.policies.empty() && session.policies.back().SameTerms(policy);
    if (!same && cuts().Admit(session.policies.size(), kPolicies, file_.source))
      session.policies.emplace_back(policy).origin = builder.At(file_.source, line);
  }
  for (const Turn& turn : events.turns) Read(turn, line, session);
}

void TurnReader::Read(const std::vector<Turn>& turns, int64_t first_line, EvidenceBuilder& builder) {
  if (turns.empty()) return;
  Session& session = SessionAt(first_line, builder);
  for (const Turn& turn : turns) Read(turn, first_line++, session);
}

Session& TurnReader::SessionAt(int64_t line, EvidenceBuilder& builder) {
  builder_ = &builder;
  if (id_.empty()) id_ = file_.session.empty() ? std::string(Stem(file_.source)) : file_.session;
  Session& session = builder.SessionNamed(file_.account, id_);
  if (key_.empty()) key_ = session.Key();
  if (session.cwd.empty()) session.cwd = cwd_;  // as an earlier part stated it
  if (session.origin.source.empty()) session.origin = builder.At(file_.source, line);
  return session;
}

void TurnReader::Flush(EvidenceBuilder& builder) {
  if (!id_.empty())
    builder.SessionNamed(file_.account, id_)
        .logs.push_back({file_.source, file_.path, true, std::exchange(beats_, {})});
  for (auto& open : calls_) open.second.listed.reset();
}

void TurnReader::Read(const Turn& turn, int64_t line, Session& session) {
  KeepEarliest(session.started, turn.time);
  KeepLatest(builder_->evidence().newest, turn.time);
  if (!turn.version.empty() && turn.version != version_)
    session.versions.emplace_back(turn.time, version_ = turn.version);
  if (!turn.cwd.empty()) session.cwd = cwd_ = turn.cwd;
  if (session.first_cwd.empty()) session.first_cwd = turn.cwd;
  if (!builder_->options().window.Holds(turn.time)) return;

  bool success = false;
  if (turn.type == TurnType::kCall) {
    StartCall(turn, line);
  } else if (turn.type != TurnType::kNote) {
    success = EndCall(turn, line, session);
  }
  if (!builder_->options().context) return;
  if (!cuts().Admit(beats_.size(), kTurns, file_.source)) beats_.pop_back();
  beats_.push_back({turn.time, static_cast<int32_t>(line), success});
}

void TurnReader::StartCall(const Turn& turn, int64_t line) {
  std::vector<Command>& commands = builder_->evidence().commands;
  if (calls_.size() >= kUnansweredCalls.most)
    cuts().Count(kUnansweredCalls, file_.source, static_cast<int64_t>(std::exchange(calls_, {}).size()));
  OpenCall& call = calls_[turn.id] = {turn.tool, turn.command, turn.shell, turn.background, turn.sandboxed};
  if (!turn.shell || turn.command.empty() || !cuts().Admit(commands.size(), kCommands, file_.source)) return;
  call.listed = commands.size();
  commands.push_back({.text = turn.command,
                      .session = key_,
                      .start = turn.time,
                      .origin = builder_->At(file_.source, line),
                      .sandboxed = turn.sandboxed,
                      .variant = turn.variant});
}

bool TurnReader::EndCall(const Turn& turn, int64_t line, Session& session) {
  OpenCall call = calls_[turn.id];
  const std::optional<size_t> command = call.listed;
  // That it passes when it is let out of the sandbox shows nothing to be mended.
  const bool let_out = call.sandboxed == false;
  if (turn.sandboxed) call.sandboxed = turn.sandboxed;
  if (command) builder_->evidence().commands[*command].sandboxed = call.sandboxed;
  const bool still_running =
      turn.type == TurnType::kResult && (turn.background || call.background) && !turn.failed && !turn.Refused();
  if (still_running) return false;
  calls_.erase(turn.id);
  // A bundle may have the command in the call alone, and then does not say which calls mend others.
  if (!turn.command.empty()) call.command = turn.command;
  const int64_t refusals = turn.failed || turn.Refused() ? ReadFailures(call, turn, line) : 0;
  const bool success = turn.type == TurnType::kResult && !turn.failed && refusals == 0;
  if (turn.failed && !turn.Refused()) ++builder_->evidence().unexplained_calls;
  if (turn.unread && builder_->evidence().unread_calls++ == 0)
    builder_->evidence().first_unread = builder_->At(file_.source, line);
  const auto mend = [&](const std::vector<std::string>& ids) {
    for (const std::string& id : ids) {
      if (!let_out || let_out_.contains(id)) session.mended.emplace(id, turn.time);
    }
  };
  mend(turn.mends);
  if (let_out && refusals > 0) let_out_.insert(turn.id);
  if (turn.command.empty() && !call.command.empty() && refusals > 0) refused_[call.command].push_back(turn.id);
  if (auto earlier = refused_.extract(success ? call.command : "")) mend(earlier.mapped());
  if (command) {
    Command& ended = builder_->evidence().commands[*command];
    ended.end = turn.time;
    ended.passed = success && !turn.outcome_unknown;
    // A background command's end comes without its output, unless the collector found that.
    if (turn.type == TurnType::kResult || !turn.output_file.empty()) ended.refused = refusals > 0;
  }
  return success;
}

int64_t TurnReader::ReadFailures(const OpenCall& call, const Turn& result, int64_t line) {
  std::vector<Failure>& failures = builder_->evidence().failures;
  const size_t first_new = failures.size();
  const std::string cwd = result.workdir.empty() ? cwd_ : CleanPath(JoinPath(cwd_, result.workdir));
  const Failure common{.command = call.shell ? call.command : "",
                       .session = key_,
                       .time = result.time,
                       .origin = builder_->At(file_.source, line)};
  int64_t refusals = 0;
  if (!result.output.empty()) {
    TextReader reader(*builder_, TextMode::kToolOutput,
                      {.source = file_.source,
                       .session = key_,
                       .command = common.command,
                       .cwd = cwd,
                       .time = result.time,
                       .line = line});
    reader.ReadText(result.output);
    reader.Finish().IgnoreError();  // a command may print anything
    refusals = reader.refusals();
  }
  for (const AgentRefusal& refusal : result.refusals) {
    Failure failure = common;
    std::tie(failure.by_agent, failure.access, failure.path, failure.remote) =
        std::tie(refusal.by, refusal.access, refusal.path, refusal.host);
    failure.weak = refusal.by == "unfinished";
    if (failure.access == Access::kConnect) CompleteFailure(failure);
    failure.text = absl::StrCat(refusal.text, refusal.path.empty() ? "" : ": ", refusal.path);
    builder_->AddFailure(std::move(failure));
    ++refusals;
  }
  if (result.failed && call.shell && failures.size() == first_new) AddSilentFetch(common);
  for (size_t i = first_new; i < failures.size(); ++i) {
    Failure& failure = failures[i];
    failure.call_id = result.id.empty() ? absl::StrCat(line) : result.id;
    failure.call_failed = result.failed || result.outcome_unknown;
    failure.sandboxed = call.sandboxed;
    if (failure.cwd.empty()) failure.cwd = cwd;
    if (call.shell) continue;
    // A file tool may go by a descriptor of the folder.
    if ((failure.path.empty() || IsUnder(failure.path, "/proc")) && !call.command.empty())
      failure.path = CleanPath(JoinPath(cwd, call.command));
    if (failure.access == Access::kUnknown) failure.access = AccessOfTool(call.tool);
  }
  return refusals;
}

// `curl -s` and `wget -q` fail without a word.
void TurnReader::AddSilentFetch(Failure failure) {
  if (!absl::StrContains(failure.command, "://")) return;
  for (const Invocation& run : ShellCommand(failure.command).Invocations()) {
    if (OneOf(run.program, {"curl", "wget"}) && failure.remote.empty())
      failure.remote = std::string(HostOfUrl(run.arguments));
  }
  failure.access = Access::kConnect;
  failure.symptom = "connection-failed";
  failure.weak = true;
  failure.text = absl::StrCat("The command failed without saying why: ", failure.command);
  if (!failure.remote.empty()) builder_->AddFailure(std::move(failure));
}

void ReadTurns(const Facts& policies, const std::vector<Turn>& kept, const SessionFile& file,
               EvidenceBuilder& builder) {
  TurnReader turns(file);
  int64_t line = 0;
  for (const Fact& fact : policies) turns.Read(EventsOf(fact), ++line, "", "", builder);
  turns.Read(kept, line + 1, builder);
  turns.Flush(builder);
}

absl::Status ReadTranscript(ByteStream& bytes, const SessionFile& file, EvidenceBuilder& builder) {
  TranscriptReducer reducer(builder.lexicon(), "", file.source);
  TurnReader turns(file);
  JsonReader json;
  absl::Status damage;
  int64_t last_line = 0;
  const auto read_record = [&](string_view text, int64_t line) {
    if (Trim(text).empty()) return;
    if (builder.options().on_progress) builder.options().on_progress(text.size());
    if (absl::IsOutOfRange(damage))
      damage = absl::DataLossError(damage.message());  // it was not the last line after all
    const absl::Status parsed = json.ParseEach(text, [&](JsonValue record) {
      if (record["fact"].Text().empty()) {
        const SessionEvents events = reducer.Reduce(record);
        turns.Read(events, line, reducer.session_id(), reducer.agent().id, builder);
      } else if (const std::optional<Fact> fact = record["time"].IsString() ? ReadFact(record) : std::nullopt) {
        turns.Read(EventsOf(*fact), line, "", "", builder);
      }
    });
    if (!parsed.ok() && damage.ok())
      damage = absl::OutOfRangeError(absl::StrCat("line ", line, " is ", parsed.message()));
    last_line = line;
  };
  absl::Status status;
  if (absl::StartsWith(bytes.Peek(2), "{\n")) {  // older Gemini versions and `opencode export` write one document
    const absl::StatusOr<std::string> document = bytes.ReadAll(kMaxDocumentBytes);
    status = document.status();
    if (document.ok()) read_record(*document, 1);
  } else {
    status = ForEachLine(bytes, read_record);
  }
  turns.Read(reducer.End(), last_line, reducer.session_id(), reducer.agent().id, builder);
  turns.Flush(builder);
  builder.evidence().cuts.Add(reducer.cuts());
  status.Update(reducer.status());
  return status.ok() ? damage : status;
}

absl::Status ReadSessionLog(ByteStream& bytes, const SessionFile& file, EvidenceBuilder& builder) {
  const std::string id = file.session.empty() ? std::string(Stem(file.source)) : file.session;
  Activity activity{file.source, file.path};
  TextReader reader(
      builder, TextMode::kSessionLog,
      {.source = file.source, .session = builder.SessionNamed(file.account, id).Key(), .activity = &activity});
  std::vector<Failure>& failures = builder.evidence().failures;
  const size_t first_new = failures.size();
  absl::Status status = ForEachLine(bytes, [&](string_view line, int64_t number) { reader.ReadLine(line, number); });
  status.Update(reader.Finish());
  // In a log without times, the last write is the only time that is known.
  for (size_t i = first_new; i < failures.size(); ++i) {
    if (!failures[i].time) failures[i].time = failures[i].last = file.modified;
  }
  Session& session = builder.SessionNamed(file.account, id);
  if (session.origin.source.empty()) session.origin = builder.At(file.source, 1);
  session.logs.push_back(std::move(activity));
  return status;
}

}  // namespace sbdiag
