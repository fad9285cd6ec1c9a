#include <algorithm>
#include <atomic>

#include "lib/agents/session_rows.h"
#include "lib/bundle/archive_reader.h"
#include "lib/collect/abridge.h"
#include "lib/collect/collector.h"
#include "lib/collect/log_window.h"
#include "lib/collect/named_logs.h"
#include "lib/host/deadline.h"
#include "lib/parse/framing/line_chunks.h"
#include "lib/parse/input/encoding.h"
#include "lib/parse/transcript/transcript.h"
#include "lib/text/errors.h"
#include "lib/text/paths.h"

namespace sbdiag {

namespace {

constexpr size_t kBudgetForAll = size_t{8} << 20;

using Databases = std::map<std::string, SessionRows>;  // by path

// Something that a kept turn states only where it has changed.
class Standing {
 public:
  void Pass(std::string& stated, bool kept) {
    if (!stated.empty() && stated != value_) std::tie(value_, told_) = std::pair(stated, false);
    stated.clear();
    if (kept && !std::exchange(told_, true)) stated = value_;
  }

 private:
  std::string value_;
  bool told_ = true;
};

class TranscriptCollector : public MemberVisitor {
 public:
  TranscriptCollector(const Plan& plan, Session& session)
      : plan_(plan), session_(session), reducer_(*plan.lexicon, session.agent) {}

  CollectedSource Collect(const std::string& name, const Descriptor& file, const FoundLog& found, size_t budget,
                          Databases& databases) {
    turns_.reserve(8'192);  // to move turns costs more than to reserve memory that is never touched
    FileStream stream(file);
    if (!found.row.empty()) {
      status_.Update(databases.at(found.path).Read(found.row, [&](string_view row) { ReadRecord(row); }));
    } else if (absl::EndsWith(found.path, ".jsonl")) {
      // Codex opens with a record of any size.
      const bool fits = absl::StrContains(stream.Peek(1 << 16), '\n');
      ReadOpening(stream.Peek(fits ? 1 << 16 : kMaxLineBytes));
      status_.Update(VisitWindow(file, plan_.window, plan_.zone, [&](string_view line) { ReadRecord(line); }));
      FindEarlierPolicy(file);
    } else {  // compressed, or one JSON document: neither can be entered in the middle
      Unpacker unpacker(*this);
      status_.Update(unpacker.Visit(found.path, "", stream));
    }
    Take(reducer_.End());
    AddBackgroundOutput();
    // The record that named the folder may lie before the window, or in another file.
    if (!turns_.empty() && turns_[0].cwd.empty()) turns_[0].cwd = session_.cwd;
    Facts policies = turns_.empty() ? Facts() : FactsOf(policies_);
    KeptTurns kept = AbridgeTurns(std::move(turns_), budget);
    absl::Status status = reducer_.status();
    for (const absl::Status& other : {kept.status, status_, reducer_.cuts().StatusOf("")}) status.Update(other);
    return MakeTranscript(name, std::move(policies), std::move(kept.turns), status);
  }

  absl::Status OnMember(const std::string& name, ByteStream& bytes) override {
    if (!absl::EndsWith(name, ".json")) return ForEachLine(bytes, [&](string_view line, int64_t) { ReadRecord(line); });
    const absl::StatusOr<std::string> document = bytes.ReadAll(kMaxDocumentBytes);
    if (document.ok()) ReadRecord(*document);
    return document.status();
  }
  void OnSkipped(const std::string& /*name*/, const absl::Status& why) override { status_.Update(why); }

 private:
  // When and as which version the session began is long before the window.
  void ReadOpening(string_view head) {
    TranscriptReducer opening(*plan_.lexicon, session_.agent);
    for (const string_view line : Lines(head)) {
      const SessionEvents events = opening.Reduce(json_.Parse(line).value_or(JsonValue()));
      session_.TakeName(events.name);
      for (const Turn& turn : events.turns) {
        Note(turn);
        KeepEarliest(opened_, turn.time);
      }
      if (session_.started && !session_.version.empty()) return;
    }
  }

  void Note(const Turn& turn) {
    KeepEarliest(session_.started, turn.time);
    if (session_.version.empty()) session_.version = turn.version;
    if (session_.cwd.empty()) session_.cwd = turn.cwd;
  }

  void ReadRecord(string_view text) {
    if (Trim(text).empty()) return;
    const absl::Status parsed = json_.ParseEach(text, [&](JsonValue record) { Take(reducer_.Reduce(record)); });
    if (!parsed.ok()) status_.Update(absl::DataLossError(absl::StrCat("a record is ", parsed.message())));
  }

  void Take(SessionEvents&& events) {
    session_.TakeName(events.name);
    for (Turn& turn : events.turns) {
      Note(turn);
      const bool wanted = plan_.window.Holds(turn.time);
      version_.Pass(turn.version, wanted);
      cwd_.Pass(turn.cwd, wanted);
      if (wanted) turns_.push_back(std::move(turn));
    }
    for (Policy& policy : events.policies) {
      if (policy.time <= plan_.window.since) policies_.clear();
      if (policies_.empty() || !policies_.back().SameTerms(policy)) policies_.push_back(std::move(policy));
    }
  }

  // The policy under which a call was refused may have been stated before the window.
  void FindEarlierPolicy(const Descriptor& file) {
    const std::string& mark = reducer_.agent().policy_mark;
    const auto refused = std::find_if(turns_.begin(), turns_.end(), [](const Turn& turn) { return turn.Refused(); });
    if (mark.empty() || refused == turns_.end() || (!policies_.empty() && policies_[0].time <= refused->time)) return;
    if (opened_ > plan_.window.since) return;
    const std::vector<Policy> earlier = LastStatedPolicies(
        ReadWindow(file, {.until = plan_.window.since}, plan_.zone).text, reducer_.agent(), *plan_.lexicon);
    policies_.insert(policies_.begin(), earlier.begin(), earlier.end());
  }

  // A background command's result says only where its output goes, and its end only that it ended.
  void AddBackgroundOutput() {
    NamedValues files;  // by call
    for (Turn& turn : turns_) {
      if (turn.type == TurnType::kResult && !turn.output_file.empty()) files[turn.id] = turn.output_file;
      if (turn.type != TurnType::kEnd) continue;
      // The path comes from a tool's output, so it is trusted no further than the folder that such files live in.
      const std::string& path = files[turn.id];
      const absl::StatusOr<Descriptor> file =
          reducer_.agent().output_file.Matches(KernelPath(path)) ? plan_.host->Open(path) : absl::NotFoundError("");
      // The agent deletes these files in time.
      if (!absl::IsNotFound(file.status())) status_.Update(file.status());
      if (!file.ok()) continue;
      const LogText output = ReadWindow(*file, {}, plan_.zone);
      status_.Update(About(path, output.status));
      turn.output_file = path;
      reducer_.AddLateOutput(output.text, turn);
    }
  }

  const Plan& plan_;
  Session& session_;
  TranscriptReducer reducer_;
  JsonReader json_;
  std::vector<Turn> turns_;
  When opened_;  // the time of the file's first record
  Standing version_;
  Standing cwd_;
  std::vector<Policy> policies_;
  absl::Status status_;
};

LogText CollectLog(const Plan& plan, const Descriptor& file, const FoundLog& found, size_t budget, Session& session) {
  FileStream stream(file);
  if (LooksBinary(stream.Peek(512))) return {"", absl::UnimplementedError("not UTF-8 text")};
  // A named log may be older than its session, as when a restart appends to it.
  if (!session.started && !session.process_started && found.names.empty()) session.started = ParseTime(stream.Peek(64));
  const LogText window = ReadWindow(file, plan.window, plan.zone);
  LogText log = AbridgeLog(found.names.empty() ? window.text : LinesAbout(window.text, found.names), plan, budget);
  log.status.Update(window.status);
  return log;
}

bool EndsBeforeWindow(const FoundLog& log, const Plan& plan) {
  if (!log.row.empty()) return log.row_changed < plan.window.since;
  if (log.named || !log.modified || log.modified >= plan.window.since) return false;
  // A copy may have lost its mtimes, so in an image the file's own last record decides.
  const absl::StatusOr<Descriptor> file = plan.host->IsLive() ? absl::NotFoundError("") : plan.host->Open(log.path);
  return !file.ok() || NewestTime(*file, plan.zone) < plan.window.since;
}

// Unset when the file has nothing to do with the window.
std::optional<CollectedSource> CollectFile(const Plan& plan, const FoundLog& found, size_t budget, Databases& databases,
                                           Session& session) {
  const absl::StatusOr<Descriptor> file = plan.host->Open(found.path);
  const std::string name =
      absl::StrCat("sessions/", session.account.empty() ? "other" : session.account, "/", session.id,
                   found.kind == SourceKind::kTranscript ? "/turns.jsonl"
                   : found.names.empty()                 ? "/log.txt"
                                                         : "/supervisor.txt");
  CollectedSource source = MakeSource(name, found.kind, "", file.status());
  if (file.ok() && found.kind == SourceKind::kTranscript) {
    source = TranscriptCollector(plan, session).Collect(name, *file, found, budget, databases);
  } else if (file.ok()) {
    LogText log = CollectLog(plan, *file, found, budget, session);
    source = MakeSource(name, found.kind, std::move(log.text), log.status);
  }
  if (source.entry.status == SourceStatus::kEmpty && (!found.named || !found.names.empty())) return std::nullopt;
  source.entry.path = found.path;
  source.entry.account = session.account;
  source.entry.session = session.id;
  source.entry.keep_text = found.kind != SourceKind::kTranscript && plan.request.keep_text;
  source.entry.modified = found.modified;
  return source;
}

}  // namespace

void CollectSessions(const Plan& plan, SourceQueue& queue) {
  // The rest of the time is for the sessions that are in hand by then.
  const absl::Time deadline = absl::Now() + (plan.request.patience * 0.75);
  std::vector<FoundSession> sessions;
  std::vector<std::pair<When, size_t>> by_recency;
  Databases databases;
  size_t files = 0;
  for (const auto& entry : plan.survey.sessions) {
    FoundSession found = entry.second;
    When written;
    for (FoundLog& log : found.logs) {
      if (const absl::StatusOr<FileInfo> info = plan.host->Stat(log.path); info.ok()) log.modified = info->modified;
      KeepLatest(written, log.row.empty() ? log.modified : log.row_changed);
    }
    std::erase_if(found.logs, [&](const FoundLog& log) { return EndsBeforeWindow(log, plan); });
    for (const FoundLog& log : found.logs) {
      if (log.row.empty()) continue;
      databases.try_emplace(log.path, *plan.host, AgentNamed(found.session.agent), log.path, plan.window.since)
          .first->second.Want(log.row);
    }
    files += found.logs.size();
    by_recency.emplace_back(written, sessions.size());
    sessions.push_back(std::move(found));
  }
  const size_t budget = std::clamp<size_t>(kBudgetForAll / std::max<size_t>(files, 1), 8 << 10, 2 << 20);
  std::sort(by_recency.rbegin(), by_recency.rend());
  std::vector<std::optional<Session>> described(sessions.size());
  std::atomic<int64_t> unread = 0;
  const absl::Status status = InParallel(sessions.size(), [&](size_t turn) {
    const size_t place = by_recency[turn].second;
    FoundSession& found = sessions[place];
    bool active = found.session.pid.has_value();
    const bool late = turn > 0 && absl::Now() > deadline;
    if (late && !found.logs.empty()) ++unread;
    for (const FoundLog& log : late ? std::vector<FoundLog>() : found.logs) {
      std::optional<CollectedSource> source = CollectFile(plan, log, budget, databases, found.session);
      active = active || source;
      if (source) queue.Add(*std::move(source), place);
    }
    if (active) described[place] = found.session;
  });
  if (!status.ok()) queue.Add("sessions", SourceKind::kSession, "", status);
  if (unread > 0)
    queue.Add(kOlderSessions, SourceKind::kSession, "",
              absl::DeadlineExceededError(absl::StrCat("there was too much to read in time, which cost the ",
                                                       Plural(unread, "session"), " written longest ago")));
  for (const absl::Status& refusal : plan.survey.refusals)
    queue.Add("sessions/listing", SourceKind::kSession, "", refusal);
  Facts active;
  for (const std::optional<Session>& session : described) {
    if (session) active.emplace_back(*session);
  }
  CollectedSource list = MakeSource("sessions.jsonl", SourceKind::kSession, std::move(active));
  if (list.empty())
    list.entry.reason =
        plan.survey.accounts.empty() ? "no agent's folder was found" : "no session wrote anything in the window";
  queue.Add(std::move(list));
}

}  // namespace sbdiag
