#include "lib/parse/session_reader.h"

#include "lib/bundle/limits.h"
#include "lib/facts/from_json.h"
#include "lib/parse/line_chunks.h"
#include "lib/parse/text_reader.h"
#include "lib/parse/transcript.h"
#include "lib/text/paths.h"
#include "lib/text/shell_command.h"

namespace sbdiag {

namespace {

constexpr Cap kCommands{50'000, "command", "command"};
constexpr Cap kUnansweredCalls{50'000, "command", "unfinished call"};
constexpr Cap kPolicies{1'000, Policy::kKind, "change of policy"};
constexpr Cap kTurns{1'000'000, "", "turn"};

// Makes a session's beats, commands and failures from its turns.
class TurnReader {
 public:
  TurnReader(const SessionFile& file, EvidenceBuilder& builder)
      : file_(file), builder_(builder), activity_{file.source, file.path, true} {}

  void Read(const Told& told, int64_t line, const std::string& session_id, const std::string& agent) {
    if (told.turns.empty() && told.policies.empty()) return;
    if (id_.empty()) id_ = !file_.session.empty() ? file_.session : session_id;
    if (id_.empty()) id_ = std::string(Stem(file_.source));
    Session& session = builder_.SessionNamed(file_.account, id_);
    if (session.agent.empty()) session.agent = agent;
    if (session.origin.source.empty()) session.origin = builder_.At(file_.source, line);
    for (const Policy& policy : told.policies) {
      const bool same = !session.policies.empty() && session.policies.back().SameTerms(policy);
      if (!same && cuts().Admit(session.policies.size(), kPolicies, file_.source))
        session.policies.emplace_back(policy).origin = builder_.At(file_.source, line);
    }
    for (const Turn& turn : told.turns) Read(turn, line, session);
  }

  void Finish() {
    if (!id_.empty()) builder_.SessionNamed(file_.account, id_).logs.push_back(std::move(activity_));
  }

 private:
  struct OpenCall {
    Turn turn;
    std::optional<size_t> command;
  };

  Cuts& cuts() { return builder_.evidence().cuts; }

  void Read(const Turn& turn, int64_t line, Session& session) {
    KeepEarliest(session.started, turn.time);
    KeepLatest(builder_.evidence().newest, turn.time);
    if (!turn.version.empty() && turn.version != version_)
      session.versions.emplace_back(turn.time, version_ = turn.version);
    if (!turn.cwd.empty()) session.cwd = cwd_ = turn.cwd;
    if (!builder_.options().window.Holds(turn.time)) return;

    bool success = false;
    if (turn.type == TurnType::kCall) {
      StartCall(turn, line, session.Key());
    } else if (turn.type != TurnType::kNote) {
      success = EndCall(turn, line, session);
    }
    if (!cuts().Admit(activity_.beats.size(), kTurns, file_.source)) activity_.beats.pop_back();
    activity_.beats.push_back({turn.time, static_cast<int32_t>(line), success});
  }

  void StartCall(const Turn& turn, int64_t line, const std::string& session) {
    std::vector<Command>& commands = builder_.evidence().commands;
    if (calls_.size() >= kUnansweredCalls.most)
      cuts().Count(kUnansweredCalls, file_.source, static_cast<int64_t>(std::exchange(calls_, {}).size()));
    OpenCall& call = calls_[turn.id] = {turn, std::nullopt};
    if (!turn.shell || turn.command.empty() || !cuts().Admit(commands.size(), kCommands, file_.source)) return;
    call.command = commands.size();
    commands.push_back({.text = turn.command,
                        .session = session,
                        .start = turn.time,
                        .origin = builder_.At(file_.source, line),
                        .sandboxed = turn.sandboxed,
                        .variant = turn.variant});
  }

  // Returns whether the call succeeded.
  bool EndCall(const Turn& turn, int64_t line, Session& session) {
    auto [call, command] = calls_[turn.id];
    if (turn.sandboxed) call.sandboxed = turn.sandboxed;
    if (command) builder_.evidence().commands[*command].sandboxed = call.sandboxed;
    const bool still_running =
        turn.type == TurnType::kResult && (turn.background || call.background) && !turn.failed && !turn.Refused();
    if (still_running) return false;
    calls_.erase(turn.id);
    // The first bundles have the command in the call alone, and do not say which calls mend others.
    if (!turn.command.empty()) call.command = turn.command;
    const int64_t refusals = ReadFailures(call, turn, line, session.Key());
    const bool success = turn.type == TurnType::kResult && !turn.failed && refusals == 0;
    for (const std::string& id : turn.mends) session.mended.emplace(id, turn.time);
    if (turn.command.empty() && !call.command.empty() && refusals > 0) refused_[call.command].push_back(turn.id);
    if (auto earlier = refused_.extract(success ? call.command : "")) {
      for (const std::string& id : earlier.mapped()) session.mended.emplace(id, turn.time);
    }
    if (command) {
      Command& ended = builder_.evidence().commands[*command];
      ended.end = turn.time;
      // A background command's end comes without its output, unless the collector found that.
      if (turn.type == TurnType::kResult || !turn.output_file.empty()) ended.refused = refusals > 0;
    }
    return success;
  }

  // Returns how many of them are refusals for sure.
  int64_t ReadFailures(const Turn& call, const Turn& result, int64_t line, const std::string& session) {
    std::vector<Failure>& failures = builder_.evidence().failures;
    const size_t first_new = failures.size();
    const std::string cwd = result.workdir.empty() ? cwd_ : CleanPath(JoinPath(cwd_, result.workdir));
    const Failure common{.command = call.shell ? call.command : "",
                         .session = session,
                         .time = result.time,
                         .origin = builder_.At(file_.source, line)};
    int64_t refusals = 0;
    if (!result.output.empty()) {
      TextReader reader(builder_, TextMode::kToolOutput,
                        {.source = file_.source,
                         .session = session,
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
      failure.text = absl::StrCat(refusal.text, refusal.path.empty() ? "" : ": ", refusal.path);
      builder_.AddFailure(std::move(failure));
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
      if (failure.path.empty() && !call.command.empty()) failure.path = CleanPath(JoinPath(cwd, call.command));
      if (failure.access == Access::kUnknown) failure.access = AccessOfTool(call.tool);
    }
    return refusals;
  }

  // `curl -s` and `wget -q` fail without a word.
  void AddSilentFetch(Failure failure) {
    if (!absl::StrContains(failure.command, "://")) return;
    for (const Invocation& run : ShellCommand(failure.command).Invocations()) {
      if (OneOf(run.program, {"curl", "wget"}) && failure.remote.empty())
        failure.remote = std::string(HostOfUrl(run.arguments));
    }
    failure.access = Access::kConnect;
    failure.symptom = "connection-failed";
    failure.text = absl::StrCat("The command failed without saying why: ", failure.command);
    if (!failure.remote.empty()) builder_.AddFailure(std::move(failure));
  }

  const SessionFile& file_;
  EvidenceBuilder& builder_;
  Activity activity_;
  std::string id_;
  std::string version_;
  std::string cwd_;
  absl::flat_hash_map<std::string, OpenCall> calls_;
  absl::flat_hash_map<std::string, std::vector<std::string>> refused_;  // calls, by their command
};

}  // namespace

absl::Status ReadTranscript(ByteStream& bytes, const SessionFile& file, EvidenceBuilder& builder) {
  TranscriptReducer reducer(builder.lexicon(), "", file.source);
  TurnReader turns(file, builder);
  JsonReader json;
  absl::Status damage;
  int64_t last_line = 0;
  const auto read_record = [&](string_view text, int64_t line) {
    if (Trim(text).empty()) return;
    if (builder.options().on_progress) builder.options().on_progress(text.size());
    if (absl::IsOutOfRange(damage))
      damage = absl::DataLossError(damage.message());  // it was not the last line after all
    const absl::StatusOr<JsonValue> record = json.ParseInPlace(text);
    if (!record.ok()) {
      if (damage.ok()) damage = absl::OutOfRangeError(absl::StrCat("line ", line, " is ", record.status().message()));
    } else if (const string_view kind = (*record)["fact"].Text(); kind.empty()) {
      const Told told = reducer.Reduce(*record);
      turns.Read(told, line, reducer.session_id(), reducer.agent().id);
    } else if (Told told; (*record)["time"].IsString()) {
      if (kind == Turn::kKind) FromJson(*record, told.turns.emplace_back());
      if (kind == Policy::kKind) FromJson(*record, told.policies.emplace_back());
      turns.Read(told, line, "", "");
    }
    last_line = line;
  };
  absl::Status status;
  if (absl::StartsWith(bytes.Peek(2), "{\n")) {  // older Gemini versions write one document
    const absl::StatusOr<std::string> document = bytes.ReadAll(kMaxDocumentBytes);
    status = document.status();
    if (document.ok()) read_record(*document, 1);
  } else {
    status = ForEachLine(bytes, read_record);
  }
  turns.Read(reducer.End(), last_line, reducer.session_id(), reducer.agent().id);
  turns.Finish();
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
