#include "lib/live/watch/watch.h"

#include <algorithm>
#include <deque>
#include <mutex>

#include "absl/algorithm/container.h"
#include "lib/collect/collector.h"
#include "lib/correlate/recovery.h"
#include "lib/text/errors.h"
#include "lib/text/paths.h"

namespace sbdiag {

namespace {

// The bundle needs a moment of the other sessions' work to show them unaffected, and the event should
// not precede it, since a supervisor may restart the session at once. Both fit in the 2 s promised.
constexpr absl::Duration kLetControlsWork = absl::Milliseconds(400);
constexpr absl::Duration kWaitForBundle = absl::Milliseconds(1100);
constexpr absl::Duration kLetSessionsDiffer = absl::Seconds(10);
constexpr absl::Duration kHookPatience = absl::Minutes(1);
constexpr absl::Duration kBetweenStallChecks = absl::Seconds(5);
constexpr Cap kMostQueuedEvents{1'000, "", "event"};

absl::Time FolderTime(const Host& host, const std::string& folder) {
  return host.Stat(folder).value_or(FileInfo()).modified;
}

// The watch keeps out of the folders that `collect` keeps out of.
std::function<bool(const std::string&)> OffLimits(const std::shared_ptr<const Host>& host, const Vocabulary& vocabulary,
                                                  const CollectRequest& request) {
  const auto plan = std::make_shared<Plan>(Plan{.host = host,
                                                .vocabulary = std::make_shared<Vocabulary>(vocabulary),
                                                .request = request,
                                                .machine = host->Describe()});
  return [plan](const std::string& path) { return plan->IsOffLimits(path); };
}

}  // namespace

// Runs the user's command once for each event, in order, without holding up the watch.
struct Watch::Hook {
  std::shared_ptr<const LiveHost> host;
  std::string command;
  std::function<void(const absl::Status&)> warn;
  std::mutex mutex;
  std::deque<std::string> lines;
  bool busy = false;

  std::optional<std::string> Next() {
    const std::lock_guard lock(mutex);
    busy = !lines.empty();
    if (!busy) return std::nullopt;
    std::string line = std::move(lines.front());
    lines.pop_front();
    return line;
  }

  void Work() {
    while (const std::optional<std::string> line = Next()) {
      // Not contained: a supervisor's command may start things that should outlive it.
      const Captured run = host->Run({.argv = {"/bin/sh", "-c", command}, .contained = false}, kHookPatience, *line);
      if (!run.status.ok()) warn(About("--on-event", run.status));
      if (run.exit_code != 0)
        warn(absl::UnknownError(
            absl::StrCat("--on-event: exited with ", run.exit_code, ": ", Shorten(Trim(run.err), 200))));
    }
  }
};

Watch::Watch(std::shared_ptr<const Host> host, std::shared_ptr<const LiveHost> here, const Vocabulary& vocabulary,
             WatchRequest request, std::function<void(const std::string&)> emit,
             std::function<void(const absl::Status&)> warn)
    : host_(std::move(host)),
      here_(std::move(here)),
      vocabulary_(vocabulary),
      lexicon_(vocabulary),
      request_(std::move(request)),
      emit_(std::move(emit)),
      warn_(std::move(warn)),
      zone_(host_->Zone()),
      changes_(OffLimits(host_, vocabulary, request_.collect), cuts_),
      start_(host_->Now()),
      last_trouble_(start_),
      hook_(std::make_shared<Hook>()) {
  hook_->host = here_;
  hook_->command = request_.on_event;
  hook_->warn = warn_;
  Resurvey(true);
  Poll();
}

void Watch::Resurvey(bool first) {
  const absl::Time began = host_->Now();
  survey_ = TakeSurvey(*host_, request_.collect);
  for (const absl::Status& refusal : survey_.refusals) cuts_.Refused(refusal, Failure::kKind, "accounts");
  folder_times_.clear();
  for (const std::string& folder : survey_.folders) {
    // A folder that changed during the survey may hold something that it missed.
    const absl::Time time = FolderTime(*host_, folder);
    folder_times_.push_back(
        absl::AbsDuration(time - began) < host_->Now() - began + absl::Milliseconds(50) ? absl::InfinitePast() : time);
  }
  for (auto& [key, tail] : tails_) {
    if (!survey_.sessions.contains(key)) tail.Follow(*host_, {tail.session()}, true);
  }
  for (const auto& [key, found] : survey_.sessions) tails_[key].Follow(*host_, found, !first);
  changes_.Relist();
}

void Watch::Poll() {
  const absl::Time now = host_->Now();
  const int64_t poll = polls_++;
  // Listing every folder is dear, so that waits for one to change. Running agents' folders show in none.
  bool stale = poll % 120 == 119;
  for (size_t i = 0; poll % 2 == 1 && !stale && i < folder_times_.size(); ++i)
    stale = FolderTime(*host_, survey_.folders[i]) != folder_times_[i];
  if (stale) Resurvey(false);

  std::vector<WatchEvent> events;
  PollSessions(now, events);
  // A warning that came with an onset is reported before it.
  std::vector<WatchEvent> warnings;
  if (poll % 2 == 0 || !events.empty()) changes_.PollFiles(*host_, survey_, now, warnings);
  if (poll % 4 == 0) {
    std::vector<int64_t> pids = request_.collect.pids;
    for (const auto& [key, found] : survey_.sessions) {
      if (found.session.pid) pids.push_back(*found.session.pid);
    }
    changes_.PollProcesses(*host_, pids, now, warnings);
    // On a Mac, listing them fixes kern.sysv.shmmni until the next restart.
    const auto of_ipc = [](const auto& entry) { return entry.second.first_failure().access == Access::kIpc; };
    lists_segments_ =
        lists_segments_ || absl::c_any_of(tails_, of_ipc) || (poll == 0 && host_->Describe().os != Os::kMacos);
    if (lists_segments_) changes_.PollSegments(*host_, now, warnings);
  }
  for (const WatchEvent& warning : warnings) Emit(warning);
  for (WatchEvent& event : events) {
    const bool due = !last_bundle_ || now - *last_bundle_ >= request_.between_bundles;
    if (event.event == "onset" && due && Settle(bundling_, absl::ZeroDuration())) {
      last_bundle_ = now;
      awaits_controls_ = true;
      StartBundle(event);
    }
    Emit(event);
  }
  if (poll % 4 == 0) CollectAgain(now);
  Settle(bundling_, absl::ZeroDuration());
  SettleHook(absl::ZeroDuration());
  WarnOfCuts();
}

void Watch::WarnOfCuts() {
  std::vector<Source> sources;
  cuts_.Mark(sources);
  for (const Source& source : sources) {
    if (std::exchange(warned_[source.name], source.detail) != source.detail)
      warn_(About(source.name, cuts_.StatusOf(source.name)));
  }
}

bool Watch::Settle(std::unique_ptr<Task>& task, absl::Duration patience) {
  const absl::Status status = task ? task->Wait(patience) : absl::OkStatus();
  if (absl::IsDeadlineExceeded(status)) return false;
  if (!status.ok()) warn_(status);
  task.reset();
  return true;
}

// A task that threw has left the queue marked as busy.
void Watch::SettleHook(absl::Duration patience) {
  if (Settle(hooking_, patience)) hook_->busy = false;
}

void Watch::PollSessions(absl::Time now, std::vector<WatchEvent>& events) {
  WatchEvent onset{.event = "onset", .time = now};
  WatchEvent recovery{.event = "recovery"};
  const auto add = [](WatchEvent& event, const Session& session) {
    event.account = event.sessions.empty() || event.account == session.account ? session.account : "";
    event.sessions.push_back(session.id);
  };
  const auto add_onset = [&](const SessionTail& tail) {
    add(onset, tail.session());
    onset.time = std::min(onset.time, tail.first_failure().time.value_or(now));
    onset.message = tail.first_failure().text;
    onset.path = tail.first_failure().path;
    last_trouble_ = now;
  };
  for (auto& [key, tail] : tails_) {
    saw_log_ |= tail.has_logs();
    SessionTail::News news = tail.Poll(*host_, lexicon_, zone_, now, cuts_);
    if (news == SessionTail::News::kNothing && tail.failing() && IsReplaced(tail)) news = SessionTail::News::kRecovery;
    const Failure& failure = tail.first_failure();
    if (tail.failing() || news != SessionTail::News::kNothing) last_trouble_ = now;
    if (news == SessionTail::News::kOnset) {
      add_onset(tail);
    } else if (news == SessionTail::News::kRecovery) {
      add(recovery, tail.session());
      recovery.time = std::max(recovery.time, tail.recovered_at());
      recovery.lost_s = std::max(recovery.lost_s.value_or(0),
                                 absl::ToDoubleSeconds(tail.recovered_at() - failure.time.value_or(now)));
      recovery.message = "working again";
    }
  }
  for (const SessionTail* tail : FindNewStalls(now)) add_onset(*tail);
  std::erase_if(tails_,
                [&](const auto& entry) { return !survey_.sessions.contains(entry.first) && !entry.second.failing(); });
  onsets_ += static_cast<int64_t>(!onset.sessions.empty());
  for (const WatchEvent* event : {&recovery, &onset}) {
    if (!event->sessions.empty()) events.push_back(*event);
  }
}

// A session that was killed recovers as the one started in its place.
bool Watch::IsReplaced(SessionTail& tail) const {
  const absl::Time onset = tail.first_failure().time.value_or(start_);
  for (const auto& [key, other] : tails_) {
    if (other.failing() || other.session().account != tail.session().account ||
        other.session().cwd != tail.session().cwd)
      continue;
    const Session successor = other.WithActivity();
    const When recovery =
        Replaces(successor, tail.WithActivity(), onset) ? FirstSuccess(successor, onset) : std::nullopt;
    // While its process lives, the other is a session beside it.
    if (!recovery || (tail.session().pid && host_->DescribeProcess(*tail.session().pid).ok())) continue;
    tail.NoteRecovery(*recovery);
    return true;
  }
  return false;
}

// The first bundle is made at once, before the other sessions have shown whether they work.
void Watch::CollectAgain(absl::Time now) {
  if (!awaits_controls_ || now - *last_bundle_ < kLetSessionsDiffer) return;
  const bool comparable = absl::c_any_of(tails_, [&](const auto& entry) {
    const SessionTail& tail = entry.second;
    return !tail.failing() && tail.recovered_at() < *last_bundle_ &&
           FirstSuccess(tail.WithActivity(), *last_bundle_ + kLetSessionsDiffer);
  });
  if (!comparable || !Settle(bundling_, absl::ZeroDuration())) return;
  awaits_controls_ = false;
  WatchEvent event{
      .event = "bundle", .time = now, .message = "collected again, now that other sessions were seen working"};
  StartBundle(event);
  if (!event.bundle.empty()) Emit(event);
}

std::vector<SessionTail*> Watch::FindNewStalls(absl::Time now) {
  if (now < next_stall_check_) return {};
  next_stall_check_ = now + kBetweenStallChecks;
  Evidence evidence{.newest = now};
  std::vector<const Failure*> failures;
  for (const auto& [key, tail] : tails_) {
    if (Session session = tail.WithActivity(); !session.logs.empty()) evidence.sessions.push_back(std::move(session));
    // A stall that is already known is no reported failure, and has no session.
    if (tail.failing() && tail.first_failure().time && tail.first_failure().session == key)
      failures.push_back(&tail.first_failure());
  }
  std::vector<SessionTail*> stalled;
  const PathIndex paths(evidence.paths);
  for (const OnsetWindow& window : FindOnsetWindows(evidence, failures, Matters(evidence, vocabulary_, paths))) {
    for (const Spell& spell : window) {
      const auto tail = tails_.find(spell.session->Key());
      if (!spell.stall || spell.stall->resumed || tail == tails_.end() || tail->second.failing()) continue;
      tail->second.NoteStall(*spell.stall);
      stalled.push_back(&tail->second);
    }
  }
  return stalled;
}

// "All held" must be earned, as "No incident" must.
std::string Watch::Outcome(const std::vector<std::string>& failing, absl::Time now) const {
  if (!failing.empty()) return "still failing: " + Listing(failing);
  if (!saw_log_) return "no session's log was found, so nothing can be said";
  if (cuts_.Touch(Failure::kKind)) return "no failure is seen now, but not everything could be read";
  return "all held for the last " + FormatSpan(now - last_trouble_);
}

void Watch::StartBundle(WatchEvent& event) {
  const absl::Time now = host_->Now();
  event.bundle = JoinPath(request_.out_dir, absl::FormatTime("sbdiag-%Y%m%dT%H%M%E3SZ.tar", now, absl::UTCTimeZone()));
  const auto saved = std::make_shared<absl::Status>(absl::UnknownError("not written"));
  bundling_ = std::make_unique<Task>([host = host_, here = here_, vocabulary = vocabulary_, request = request_,
                                      path = event.bundle, warn = warn_, saved]() {
    here->Sleep(kLetControlsWork);
    Redactor redactor = request.redactor;
    absl::StatusOr<Collection> collection = Collect(host, vocabulary, request.collect);
    Bundle bundle = RedactedBundle(collection.value_or(Collection()), redactor);
    *saved = collection.ok() ? SaveBundle(bundle, path, false) : collection.status();
    if (!saved->ok()) warn(*saved);
  });
  event.bundle_ready = Settle(bundling_, kWaitForBundle);
  if (*event.bundle_ready && !saved->ok()) std::tie(event.bundle, event.bundle_ready) = std::pair("", std::nullopt);
}

void Watch::Emit(const WatchEvent& event) {
  const std::string line = ToLine(event);
  emit_(line);
  if (hook_->command.empty()) return;
  {
    const std::lock_guard lock(hook_->mutex);
    if (cuts_.Admit(hook_->lines.size(), kMostQueuedEvents, "--on-event")) hook_->lines.push_back(line);
    if (std::exchange(hook_->busy, true)) return;
  }
  Settle(hooking_, kHookPatience);  // it has found the queue empty and is ending
  hooking_ = std::make_unique<Task>([hook = hook_] { hook->Work(); });
}

void Watch::Finish() {
  Poll();  // for a last line that has no end
  if (!Settle(bundling_, request_.collect.log_patience))
    warn_(absl::DeadlineExceededError("the last bundle was not finished"));
  SettleHook(kHookPatience);
  {
    const std::lock_guard lock(hook_->mutex);
    cuts_.Count(kMostQueuedEvents, "--on-event", static_cast<int64_t>(hook_->lines.size()));
  }
  WarnOfCuts();
  const absl::Time now = host_->Now();
  WatchEvent summary{.event = "summary",
                     .time = now,
                     .watched_s = absl::ToDoubleSeconds(now - start_),
                     .held_s = absl::ToDoubleSeconds(now - last_trouble_),
                     .onsets = onsets_};
  for (const auto& [key, tail] : tails_) {
    if (tail.failing()) summary.sessions.push_back(tail.session().id);
  }
  summary.message =
      absl::StrCat("watched ", Plural(static_cast<int64_t>(tails_.size()), "session"), " for ",
                   FormatSpan(now - start_), ": ", Plural(onsets_, "onset"), "; ", Outcome(summary.sessions, now));
  if (!saw_log_ || cuts_.Touch(Failure::kKind)) summary.held_s.reset();
  emit_(ToLine(summary));
}

}  // namespace sbdiag
