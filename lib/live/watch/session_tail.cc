#include "lib/live/watch/session_tail.h"

#include <algorithm>

#include "lib/agents/session_rows.h"
#include "lib/collect/named_logs.h"
#include "lib/correlate/recovery.h"
#include "lib/correlate/rulings.h"
#include "lib/parse/transcript/session_reader.h"
#include "lib/text/paths.h"

namespace sbdiag {

namespace {

constexpr int64_t kMostPerPoll = int64_t{8} << 20;
constexpr Cap kLongestLine{kMostPerPoll, Failure::kKind, "overlong line"};
constexpr Cap kRotations{0, Failure::kKind, "rotated log's end"};
constexpr int64_t kRemembered = 64;
constexpr int64_t kPastBytes = int64_t{32} << 10;
// Ten minutes of a busy log, which is enough to know its cadence and to see a session live through a stall.
constexpr size_t kRememberedBeats = 600;
constexpr size_t kRememberedFailures = 16;
// A log that has been quiet for longer, or a failure that is older, belongs to a session that is over.
constexpr absl::Duration kRecent = absl::Hours(1);

std::string ReadRange(const Descriptor& file, int64_t from, int64_t to) {
  std::string bytes(static_cast<size_t>(to - from), '\0');
  bytes.resize(FileStream(file, from, to).Read(bytes.data(), bytes.size()));
  return bytes;
}

void RememberBeats(const std::vector<Beat>& fresh, std::vector<Beat>& beats) {
  for (const Beat& beat : fresh) {
    if (beats.empty() || beat.time - beats.back().time >= absl::Seconds(1) || beat.success != beats.back().success ||
        beat.line == 0)
      beats.push_back(beat);
  }
  if (beats.size() > kRememberedBeats)
    beats.erase(beats.begin(), beats.end() - static_cast<ptrdiff_t>(kRememberedBeats));
}

}  // namespace

void SessionTail::Follow(const Host& host, const FoundSession& found, bool from_start) {
  // A session that has ended has no record left to say where it ran.
  const Session before = std::exchange(session_, found.session);
  if (session_.cwd.empty()) session_.cwd = before.cwd;
  session_.started = before.started ? before.started : session_.process_started;
  for (auto& [path, followed] : logs_) followed.gone = true;
  for (const FoundLog& log : found.logs) {
    if (const auto known = logs_.find(log.path); known != logs_.end()) {
      known->second.gone = false;
      continue;
    }
    const FileInfo info = from_start ? FileInfo() : host.Stat(log.path).value_or(FileInfo());
    Log& followed = logs_[log.path] = {log.kind, info.inode, info.size, info.modified};
    followed.found = log;
    followed.unread_past = info.size > 0 && log.row.empty() && host.Now() - info.modified < kRecent;
    if (from_start) followed.appeared = host.Now();
    if (!from_start) followed.rows_read = host.Now();
    if (const absl::StatusOr<Descriptor> file = host.Open(log.path); file.ok())
      followed.last_bytes = ReadRange(*file, std::max<int64_t>(info.size - kRemembered, 0), info.size);
  }
}

// What was added to a log between the last poll and its rotation, from the file that it was renamed or copied to.
std::string SessionTail::ReadRotated(const Host& host, Log& log, Cuts& cuts) const {
  const uint64_t inode = std::exchange(log.inode, 0);
  const int64_t offset = std::exchange(log.offset, 0);
  const std::string last_bytes = std::exchange(log.last_bytes, "");
  const std::string folder(Parent(log.found.path));
  log.in_long_line = false;
  if (inode == 0) return "";
  for (const std::string& name : host.List(folder).value_or(std::vector<std::string>())) {
    const std::string path = JoinPath(folder, name);
    const FileInfo info = host.Stat(path).value_or(FileInfo());
    const bool copy = offset > 0 && absl::StartsWith(name, Stem(log.found.path));
    if (path == log.found.path || (info.inode != inode && !copy) || info.size - offset > kMostPerPoll) continue;
    const absl::StatusOr<Descriptor> file = host.Open(path);
    if (!file.ok() || ReadRange(*file, offset - static_cast<int64_t>(last_bytes.size()), offset) != last_bytes)
      continue;
    return info.size > offset ? ReadRange(*file, offset, info.size) + "\n" : "";
  }
  // Agents delete their old logs.
  if (host.Now() - log.modified < kRecent) cuts.Count(kRotations, "session " + session_.id, 1);
  return "";
}

std::string SessionTail::ReadNew(const Host& host, const Lexicon& lexicon, Log& log, Cuts& cuts) const {
  const std::string source = "session " + session_.id;
  const std::string& path = log.found.path;
  const absl::StatusOr<FileInfo> info = host.Stat(path);
  if (absl::IsNotFound(info.status())) return ReadRotated(host, log, cuts);
  cuts.Refused(info.status(), Failure::kKind, source);
  if (!info.ok() || (info->inode == log.inode && info->modified == log.modified && info->size <= log.offset &&
                     info->size + kRemembered > log.offset))
    return "";
  const absl::StatusOr<Descriptor> file =
      info->type == FileType::kFile ? host.Open(path) : absl::UnimplementedError(path + " is not a regular file");
  if (!absl::IsNotFound(file.status())) cuts.Refused(file.status(), Failure::kKind, source);
  if (!file.ok()) return "";
  const bool rotated =
      info->inode != log.inode ||
      ReadRange(*file, log.offset - static_cast<int64_t>(log.last_bytes.size()), log.offset) != log.last_bytes;
  const std::string before = rotated ? ReadRotated(host, log, cuts) : "";
  log.inode = info->inode;
  log.modified = info->modified;
  std::string text = ReadRange(*file, log.offset, std::clamp(info->size, log.offset, log.offset + kMostPerPoll));
  // A line is read once it is whole, unless it is too long ever to be. A writer that was stopped may never end its
  // last.
  size_t whole = text.rfind('\n') + 1;
  const bool too_long = whole == 0 && text.size() >= kLongestLine.most;
  const bool stands = std::exchange(log.unfinished_line, text.size() - whole) == text.size();
  if (stands && !too_long && !log.in_long_line && log.kind == SourceKind::kSessionLog && lexicon.Mentions(text))
    whole = text.size();
  if (too_long && !std::exchange(log.in_long_line, true)) cuts.Count(kLongestLine, source, 1);
  log.offset += static_cast<int64_t>(too_long ? text.size() : whole);
  log.last_bytes = ReadRange(*file, std::max<int64_t>(log.offset - kRemembered, 0), log.offset);
  text.resize(whole);
  if (whole > 0 && std::exchange(log.in_long_line, false)) text.erase(0, text.find('\n') + 1);
  return before + text;
}

// The last line is read apart, since in a log without times only it can show that the failures are over.
void SessionTail::ReadPast(const Host& host, Log& log, const Lexicon& lexicon, absl::TimeZone zone, absl::Time now) {
  const absl::StatusOr<Descriptor> file = host.Open(log.found.path);
  if (!file.ok()) return;
  std::string text = ReadRange(*file, std::max<int64_t>(log.offset - kPastBytes, 0), log.offset);
  if (log.offset > kPastBytes) text.erase(0, text.find('\n') + 1);
  const size_t last_line = absl::StripTrailingAsciiWhitespace(text).rfind('\n') + 1;
  for (const std::string& part : {text.substr(0, last_line), text.substr(last_line)}) {
    if (!part.empty()) Read(log.found.path, log, part, lexicon, zone, now);
  }
}

std::string SessionTail::ReadNewRows(const Host& host, Log& log, Cuts& cuts) const {
  const absl::Time modified = std::max(host.Stat(log.found.path).value_or(FileInfo()).modified,
                                       host.Stat(log.found.path + "-wal").value_or(FileInfo()).modified);
  if (std::exchange(log.modified, modified) == modified) return "";
  std::string text;
  const absl::Time since = std::exchange(log.rows_read, host.Now());
  SessionRows rows(host, AgentNamed(session_.agent), log.found.path, since);
  rows.Want(log.found.row);
  cuts.Refused(rows.Read(log.found.row, [&](string_view row) { absl::StrAppend(&text, row, "\n"); }), Failure::kKind,
               "session " + session_.id);
  return text;
}

void SessionTail::Read(const std::string& path, Log& log, const std::string& text, const Lexicon& lexicon,
                       absl::TimeZone zone, absl::Time now) {
  now = read_at_ = std::max(now, read_at_ + absl::Nanoseconds(1));
  const ReadOptions options{.zone = zone, .calendar = Calendar(now)};
  EvidenceBuilder builder(lexicon, options);
  const SessionFile file{path, session_.account, session_.id, path, now};
  if (log.kind == SourceKind::kTranscript) {
    if (!log.reducer) log.reducer = std::make_unique<TranscriptReducer>(lexicon, session_.agent);
    if (!log.turns) log.turns = std::make_unique<TurnReader>(file);
    log.turns->Read({.policies = policy_}, 0, "", "", builder);
    JsonReader json;
    const auto take = [&](JsonValue record) {
      const SessionEvents events = log.reducer->Reduce(record);
      if (!events.policies.empty()) policy_ = {events.policies.back()};
      log.turns->Read(events, 0, "", "", builder);
    };
    for (const string_view line : Lines(text)) json.ParseEach(line, take).IgnoreError();
    log.turns->Flush(builder);
  } else {
    const std::string about = log.found.names.empty() ? "" : LinesAbout(text, log.found.names);
    if (about.empty() && !log.found.names.empty()) return;
    MemoryStream bytes(about.empty() ? text : about);
    ReadSessionLog(bytes, file, builder).IgnoreError();  // a bad line must not end the watch
  }
  builder.SessionNamed(session_.account, session_.id).agent = session_.agent;
  Evidence evidence = builder.Finish();
  AskPolicies(evidence);
  Session& session = evidence.sessions.front();
  if (session_.cwd.empty()) session_.cwd = session.cwd;
  if (log.appeared) KeepEarliest(session_.started, session.started);
  std::vector<Beat> beats = session.logs.empty() ? std::vector<Beat>() : session.logs.front().beats;
  // In a log without times, lines that report no failure show it working now.
  if (beats.empty() && log.kind == SourceKind::kSessionLog && evidence.failures.empty()) beats.push_back({now});
  RememberBeats(beats, log.beats);
  const When appeared = std::exchange(log.appeared, std::nullopt);
  for (Failure& failure : evidence.failures) {
    if (!failure.time) failure.time = now;
    // A log may be copied in with its history.
    if (failure.IsWeak() || (appeared && *failure.time < *appeared - kRecent)) continue;
    if (std::exchange(inherited_, false)) failing_ = false;
    if (!std::exchange(failing_, true)) {
      first_failure_ = failure;
      failures_.clear();
    }
    if (failures_.size() >= kRememberedFailures) failures_.pop_front();
    failures_.push_back(std::move(failure));
    last_failure_seen_ = now;
    mended_.clear();
  }
  if (failing_) mended_.merge(session.mended);
  if (path == stalled_log_ && !beats.empty()) {
    stalled_log_.clear();
    recovered_at_ = beats.front().time;
  }
}

When SessionTail::Recovery(When quiet_until) const {
  if (!stalled_log_.empty()) return std::nullopt;
  if (failures_.empty()) return recovered_at_;
  Session session = WithActivity();
  session.mended = mended_;
  std::vector<const Failure*> failures;
  for (const Failure& failure : failures_) failures.push_back(&failure);
  return RecoveryAfter(session, failures, quiet_until);
}

SessionTail::News SessionTail::Poll(const Host& host, const Lexicon& lexicon, absl::TimeZone zone, absl::Time now,
                                    Cuts& cuts) {
  bool read_past = false;
  for (auto& [path, log] : logs_) {
    if (!std::exchange(log.unread_past, false)) continue;
    ReadPast(host, log, lexicon, zone, now);
    read_past = true;
  }
  if (read_past) inherited_ = failing_ = failing_ && !Recovery(absl::InfiniteFuture());
  const bool was_failing = failing_ && !inherited_;
  for (auto& [path, log] : logs_) {
    if (const std::string text =
            log.found.row.empty() ? ReadNew(host, lexicon, log, cuts) : ReadNewRows(host, log, cuts);
        !text.empty())
      Read(path, log, text, lexicon, zone, now);
  }
  std::erase_if(logs_, [](const auto& entry) { return entry.second.gone; });
  if (failing_ && !inherited_ && !was_failing) return News::kOnset;
  if (!failing_) return News::kNothing;
  // The log's clock may not be ours.
  const When recovery = Recovery(failures_.empty() ? now : *failures_.back().time + (now - last_failure_seen_));
  if (!recovery) return News::kNothing;
  NoteRecovery(*recovery);
  return News::kRecovery;
}

void SessionTail::NoteRecovery(absl::Time time) {
  recovered_at_ = time;
  failing_ = inherited_ = false;
  stalled_log_.clear();
}

void SessionTail::NoteStall(const Stall& stall) {
  failing_ = true;
  stalled_log_ = stall.log->path;
  first_failure_ = {.access = Access::kWrite,
                    .path = stalled_log_,
                    .time = stall.last.time,
                    .text = "its log stopped without an error, though the session went on"};
  failures_.clear();
}

Session SessionTail::WithActivity() const {
  Session session = session_;
  for (const auto& [path, log] : logs_) {
    if (!log.beats.empty()) session.logs.push_back({path, path, log.kind == SourceKind::kTranscript, log.beats});
  }
  return session;
}

}  // namespace sbdiag
