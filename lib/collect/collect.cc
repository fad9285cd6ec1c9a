#include "lib/collect/collect.h"

#include <algorithm>
#include <list>

#include "lib/collect/collector.h"
#include "lib/collect/log_window.h"
#include "lib/facts/version.h"
#include "lib/host/deadline.h"
#include "lib/io/stream.h"
#include "lib/parse/input/member_reader.h"
#include "lib/text/errors.h"

namespace sbdiag {

namespace {

struct Collector {
  const char* name;
  SourceKind kind;
  void (*run)(const Plan&, SourceQueue&);
  int round;
};

constexpr Collector kCollectors[] = {
    {"machine", SourceKind::kMachine, CollectMachine, 1},
    {"updates", SourceKind::kUpdates, CollectUpdates, 1},
    {"processes", SourceKind::kProcesses, CollectProcesses, 1},
    {"tcc", SourceKind::kTcc, CollectTcc, 1},
    {"sessions", SourceKind::kSession, CollectSessions, 1},
    {"log", SourceKind::kSystemLog, CollectSystemLog, 1},
    {"accounts", SourceKind::kAccount, CollectAccounts, 2},
    {"ipc", SourceKind::kIpc, CollectIpc, 2},
    {"crashes", SourceKind::kText, CollectCrashReports, 2},
    {"journal", SourceKind::kSession, CollectJournal, 2},  // before the paths, as it has their state at the time
    {"paths", SourceKind::kPaths, CollectPaths, 2},
};

bool Skips(const CollectRequest& request, SourceKind kind) {
  return std::find(request.skip.begin(), request.skip.end(), kind) != request.skip.end();
}

std::string AdviceFor(const ManifestEntry& entry, const Plan& plan) {
  const bool live = plan.host->IsLive();
  switch (entry.status) {
    case SourceStatus::kDenied:
      if (!live) return "Run it as a user who may read the image.";
      if (plan.machine.os == Os::kMacos && !plan.machine.confinement.empty())
        return "sbdiag is inside a sandbox. Run it from a normal terminal.";
      if (entry.name == "tcc/protected")
        return "From macOS 27 no program may read this. Look in System Settings instead.";
      if (entry.kind == SourceKind::kTcc) return "Give your terminal Full Disk Access and run it again.";
      if (entry.kind == SourceKind::kSystemLog && plan.machine.os == Os::kLinux)
        return "It matters only for AppArmor, SELinux and audited filters, and sudo can read it.";
      return "Run it with sudo, outside any sandbox.";
    case SourceStatus::kTimedOut:
      return entry.kind == SourceKind::kSystemLog || entry.name == kOlderSessions
                 ? "Narrow the window with --since and --until."
                 : "Look for an open privacy prompt or a dead network mount, then run it again.";
    case SourceStatus::kTruncated:
      return "Narrow the window with --since and --until.";
    case SourceStatus::kUnsupported:
      return !live && (entry.kind == SourceKind::kProcesses || entry.kind == SourceKind::kIpc)
                 ? "Collect on the running machine to get this."
                 : "";
    case SourceStatus::kMissing:
      return entry.kind == SourceKind::kSession || entry.kind == SourceKind::kSessionLog
                 ? "Check the paths given to --account and --log."
                 : "";
    case SourceStatus::kEmpty:
      return entry.kind == SourceKind::kSession ? "Name folders with --account and logs with --log, or widen --since."
                                                : "";
    default:
      return "";
  }
}

When NewestRecordOf(const FoundLog& log, const Plan& plan) {
  if (!log.row.empty()) return log.row_changed;
  const absl::StatusOr<Descriptor> file = plan.host->Open(log.path);
  // An empty log, as after a rotation, holds no record, however new it is.
  if (!file.ok() || FileStream(*file).Peek(1).empty()) return std::nullopt;
  const When time = NewestTime(*file, plan.zone);
  return time ? time : plan.host->Stat(log.path).value_or(FileInfo()).modified;
}

// An image has no "now", so its window ends at its newest record.
When NewestRecord(const Plan& plan) {
  std::vector<const FoundLog*> logs;
  for (const auto& [key, found] : plan.survey.sessions) {
    for (const FoundLog& log : found.logs) logs.push_back(&log);
  }
  When newest;
  for (const When time : MapInParallel<When>(logs.size(), [&](size_t i) { return NewestRecordOf(*logs[i], plan); }))
    KeepLatest(newest, time);
  if (plan.store && !plan.store->lines.empty()) KeepLatest(newest, plan.store->lines.back().first);
  for (const char* path : {"/var/log/audit/audit.log", "/var/log/kern.log"}) {
    if (const absl::StatusOr<FileInfo> info = plan.host->Stat(path); info.ok() && !newest) newest = info->modified;
  }
  return newest;
}

// Whether a time that the user gave means the same whenever it is asked for.
bool StatesDate(string_view time) {
  static const Pattern kDate(R"(^\s*\d{4}-\d\d-\d\d)");
  return kDate.Matches(time);
}

// Fails if the survey hung or threw.
absl::Status Prepare(Plan& plan) {
  const auto prepared = std::make_shared<Plan>(plan);
  Task task([prepared] {
    if (!Skips(prepared->request, SourceKind::kSession))
      prepared->survey = TakeSurvey(*prepared->host, prepared->request);
    if (prepared->request.launched) prepared->survey.accounts.push_back(*prepared->request.launched);
    if (prepared->host->IsLive() || prepared->request.launched) return;
    if (prepared->machine.os != Os::kLinux)
      prepared->store =
          std::make_shared<StoreExcerpt>(ReadLogStore(*prepared->host, *prepared->vocabulary, std::nullopt));
    if (!StatesDate(prepared->request.until)) prepared->window.until = NewestRecord(*prepared);
  });
  absl::Status status = task.Await(plan.host->IsLive() ? plan.request.patience : plan.request.log_patience);
  if (status.ok()) plan = *prepared;
  return status;
}

absl::Status ResolveWindow(Plan& plan) {
  const absl::Time reference = plan.window.until.value_or(plan.host->Now());
  const absl::StatusOr<absl::Time> until =
      plan.request.until.empty() ? reference : ParseUserTime(plan.request.until, reference, plan.zone);
  if (!until.ok()) return About("--until", until.status());
  const absl::StatusOr<absl::Time> since = ParseUserTime(plan.request.since, *until, plan.zone);
  if (!since.ok()) return About("--since", since.status());
  if (*since > *until)
    return absl::InvalidArgumentError(
        absl::StrCat("--since is later than the window's end, ", FormatLocal(*until, plan.zone)));
  plan.window = {*since, *until};
  return absl::OkStatus();
}

void RunRound(int round, const std::shared_ptr<const Plan>& plan, std::vector<CollectedSource>& sources) {
  struct Running {
    const Collector& collector;
    std::shared_ptr<SourceQueue> queue = std::make_shared<SourceQueue>();
    Task task;
    Running(const Collector& which, const std::shared_ptr<const Plan>& shared)
        : collector(which), task([shared, run = which.run, into = queue] { run(*shared, *into); }) {}
  };
  const CollectRequest& request = plan->request;
  std::list<Running> running;
  for (const Collector& collector : kCollectors) {
    if (collector.round == round && !Skips(request, collector.kind)) running.emplace_back(collector, plan);
  }
  for (Running& one : running) {
    // The log's own deadline comes first, so that what it has printed by then is kept.
    const absl::Duration patience =
        one.collector.kind == SourceKind::kSystemLog ? request.log_patience + request.patience : request.patience;
    absl::Status status;
    absl::Duration waited;
    do {
      if (request.on_progress) request.on_progress(one.collector.name);
      waited = std::min(waited + absl::Milliseconds(400), patience);
      status = one.task.Await(waited);
    } while (absl::IsDeadlineExceeded(status) && waited < patience);
    for (CollectedSource& source : one.queue->Take()) sources.push_back(std::move(source));
    if (!status.ok()) sources.push_back(MakeSource(one.collector.name, one.collector.kind, "", status));
  }
}

Evidence ReadWith(const ReadOptions& options, const Lexicon& lexicon, const std::vector<CollectedSource>& sources) {
  EvidenceBuilder builder(lexicon, options);
  for (const CollectedSource& source : sources) {
    if (source.entry.kind != SourceKind::kSystemLog)
      ReadCollected(source, builder).IgnoreError();  // the analysis reports it
  }
  return builder.Finish();
}

}  // namespace

Evidence ReadSources(const std::vector<CollectedSource>& sources, const Vocabulary& vocabulary, absl::TimeZone zone) {
  return ReadWith({.zone = zone}, Lexicon(vocabulary), sources);
}

absl::StatusOr<Collection> Collect(const std::shared_ptr<const Host>& host, const Vocabulary& vocabulary,
                                   const CollectRequest& request) {
  Plan plan{.host = host,
            .vocabulary = std::make_shared<Vocabulary>(vocabulary),
            .request = request,
            .machine = host->Describe()};
  plan.lexicon = std::make_shared<Lexicon>(*plan.vocabulary);
  const std::string zone_name = host->ZoneName();
  const absl::StatusOr<absl::TimeZone> zone = ParseZone(zone_name);
  plan.zone = host->Zone();
  std::vector<CollectedSource> sources = std::exchange(plan.request.given, {});
  if (const absl::Status status = Prepare(plan); !status.ok())
    sources.push_back(MakeSource("sessions/listing", SourceKind::kSession, "", status));
  if (absl::Status status = ResolveWindow(plan); !status.ok()) return status;

  RunRound(1, std::make_shared<Plan>(plan), sources);
  const ReadOptions options{.zone = plan.zone, .context = false};
  auto second = std::make_shared<Plan>(plan);
  second->so_far = ReadWith(options, *plan.lexicon, sources);
  second->so_far.failures.insert(second->so_far.failures.end(), request.failures.begin(), request.failures.end());
  RunRound(2, std::exchange(second, nullptr), sources);

  Collection collection{{.tool_version = kVersion,
                         .rules_version = vocabulary.version,
                         .created = host->Now(),
                         .window = plan.window,
                         .time_zone = zone.ok() ? zone_name : "",
                         .arguments = request.arguments}};
  if (zone.ok() || host->IsLive()) collection.manifest.utc_offset_s = plan.zone.At(*plan.window.until).offset;
  for (CollectedSource& source : sources) source.entry.advice = AdviceFor(source.entry, plan);
  collection.sources = std::move(sources);
  // To read the first round again costs less than to keep a copy of its evidence through the second.
  if (request.hide_names && !request.keep_text)
    HideUnrelatedNames(ReadWith(options, *plan.lexicon, collection.sources), collection);
  return collection;
}

}  // namespace sbdiag
