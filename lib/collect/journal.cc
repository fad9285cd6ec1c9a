#include "lib/collect/journal.h"

#include <filesystem>
#include <map>
#include <set>

#include "absl/algorithm/container.h"
#include "lib/bundle/fact_lines.h"
#include "lib/collect/collector.h"
#include "lib/facts/from_json.h"
#include "lib/io/output_file.h"
#include "lib/privacy/redactor.h"
#include "lib/text/digest.h"
#include "lib/text/errors.h"
#include "lib/text/paths.h"

namespace sbdiag {

namespace {

constexpr const char* kCutMark = R"({"fact":"cut"})";
constexpr Cap kCutEntries{kLargestJournalEntry, PathState::kKind, "overlong entry's end"};
// An agent records a call a little before or after its hook runs.
constexpr absl::Duration kSameMoment = absl::Seconds(10);

// Unix milliseconds, and a digest of the matter.
Match EntryName(string_view name) {
  static const Pattern kName(R"(^(\d{13})-([0-9a-f]{12})\.jsonl$)");
  return kName.Find(name);
}

// Adds to a collection only what the agent's own files and the machine no longer show.
class JournalCollector {
 public:
  JournalCollector(const Plan& plan, SourceQueue& queue) : plan_(plan), queue_(queue) {}

  void ReadFolder(const std::string& folder) {
    absl::StatusOr<std::vector<std::string>> names = plan_.host->List(folder);
    if (!absl::IsNotFound(names.status())) status_.Update(names.status());
    if (!names.ok()) return;
    // Where two entries differ on a path, the analysis takes the one that it reads first.
    absl::c_sort(*names, std::greater<>());
    for (const std::string& name : *names) {
      const When time = FromEpoch(ToInteger(EntryName(name)[1]).value_or(0));
      if (!time || !plan_.window.Holds(time)) continue;
      const absl::StatusOr<std::string> text = plan_.host->Read(JoinPath(folder, name), 2 * kLargestJournalEntry);
      status_.Update(text.ok() ? About(JoinPath(folder, name), ReadEntry(*time, *text)) : text.status());
    }
  }

  void Finish() {
    status_.Update(cuts_.StatusOf(kJournalSource));
    Facts sessions;
    for (auto& [key, kept] : sessions_) {
      sessions.emplace_back(kept.session);
      if (kept.policies.empty() && kept.turns.empty()) continue;
      CollectedSource source = MakeTranscript(absl::StrCat("sessions/", key, "/journal.jsonl"),
                                              std::move(kept.policies), std::move(kept.turns));
      source.entry.account = kept.session.account;
      source.entry.session = kept.session.id;
      queue_.Add(std::move(source));
    }
    if (!sessions.empty() || !status_.ok())
      queue_.Add(kJournalSource, SourceKind::kPaths, FactsOf(sessions, state_), status_);
  }

 private:
  struct Kept {
    Session session;
    Facts policies;
    std::vector<Turn> turns;
  };

  absl::Status ReadEntry(absl::Time time, string_view text) {
    const std::vector<string_view> lines = Lines(text);
    const std::string folder = json_.Parse(lines.empty() ? "" : lines[0]).value_or(JsonValue())["path"].String();
    Session then;
    FromJson(json_.Parse(lines.size() < 2 ? "" : lines[1]).value_or(JsonValue()), then);
    if (folder.empty() || then.id.empty())
      return absl::DataLossError("it does not start with an account and a session");
    const auto account = absl::c_find_if(plan_.survey.accounts, [&](const Account& one) {
      return plan_.host->Resolve(one.path) == plan_.host->Resolve(folder);
    });
    if (account == plan_.survey.accounts.end()) return absl::OkStatus();
    then.account = account->name;
    const auto known =
        absl::c_find_if(plan_.so_far.sessions, [&](const Session& one) { return one.Key() == then.Key(); });
    Kept& kept =
        sessions_.try_emplace(then.Key(), Kept{known == plan_.so_far.sessions.end() ? then : *known}).first->second;
    // A session that was resumed since has another process.
    if (then.pid && (!kept.session.pid || kept.session.process_started > time))
      std::tie(kept.session.pid, kept.session.process_started) = std::tie(then.pid, then.process_started);
    const Policy* policy = kept.session.PolicyAt(time);
    const bool has_policy = policy != nullptr && policy->recorded && policy->writes_restricted.has_value();
    const bool has_failure = absl::c_any_of(plan_.so_far.failures, [&](const Failure& failure) {
      return then.HasKey(failure.session) && failure.time && absl::AbsDuration(*failure.time - time) < kSameMoment &&
             !failure.call_id.empty() && failure.by_agent != "unfinished";
    });

    Facts policies;
    std::vector<Turn> turns;
    for (size_t i = 2; i < lines.size(); ++i) {
      const absl::StatusOr<JsonValue> fact = json_.Parse(lines[i]);
      if (!fact.ok()) return absl::DataLossError(absl::StrCat("line ", i + 1, " is ", fact.status().message()));
      if (lines[i] == kCutMark) cuts_.Count(kCutEntries, kJournalSource, 1);
      const string_view kind = (*fact)["fact"].Text();
      const std::optional<Fact> read = ReadFact(*fact);
      if (!read) continue;
      if (kind == Policy::kKind && !has_policy) policies.push_back(*read);
      if (kind == Turn::kKind && !has_failure) turns.push_back(std::get<Turn>(*read));
      const bool of_path = OneOf(kind, {PathState::kKind, Mount::kKind, Probe::kKind});
      if ((kind == Process::kKind || (of_path && !FailedSince(time, (*fact)["path"].Text()))) &&
          seen_.emplace(lines[i]).second)
        state_.push_back(*read);
    }
    kept.policies.insert(kept.policies.begin(), policies.begin(), policies.end());
    kept.turns.insert(kept.turns.begin(), turns.begin(), turns.end());
    return absl::OkStatus();
  }

  // For a later failure, or a path that the user asks about, how things stand now says more.
  bool FailedSince(absl::Time time, string_view path) const {
    return absl::c_any_of(plan_.request.paths, [&](const std::string& named) { return IsUnder(named, path); }) ||
           absl::c_any_of(plan_.so_far.failures, [&](const Failure& failure) {
             return failure.time > time + kSameMoment && IsUnder(failure.path, path);
           });
  }

  const Plan& plan_;
  SourceQueue& queue_;
  JsonReader json_;
  std::map<std::string, Kept> sessions_;
  Facts state_;
  std::set<std::string> seen_;
  Cuts cuts_;
  absl::Status status_;
};

}  // namespace

std::string JournalFolder(string_view home) { return JoinPath(home, ".local/state/sbdiag/journal"); }

absl::Status AddToJournal(string_view home, const JournalEntry& entry) {
  namespace fs = std::filesystem;
  const std::string folder = JournalFolder(home);
  std::error_code error;
  if (!IsAbsolute(home) || !fs::is_directory(std::string(home), error))
    return absl::NotFoundError("there is no home folder");
  if (fs::create_directories(folder, error)) fs::permissions(folder, fs::perms::owner_all, error);
  if (error) return SystemError(folder, error.value());
  std::string facts = Redactor::Create(false, {})->ApplyToLines(FactLines(entry.facts));
  if (facts.size() > kLargestJournalEntry)
    facts = absl::StrCat(facts.substr(0, facts.rfind('\n', kLargestJournalEntry - 64) + 1), kCutMark, "\n");

  const std::string matter = Sha256Of(entry.matter).substr(0, 12);
  std::vector<std::string> names;
  for (fs::directory_iterator file(folder, error), end; !error && file != end; file.increment(error)) {
    if (std::string name = file->path().filename().string(); EntryName(name)) names.push_back(std::move(name));
  }
  absl::c_sort(names);
  std::vector<std::string> kept;
  bool has_first = false;
  for (const std::string& name : names) {
    if (EntryName(name)[2] == matter && std::exchange(has_first, true)) {
      fs::remove(JoinPath(folder, name), error);
    } else {
      kept.push_back(name);
    }
  }
  for (size_t i = 0; i + kMostJournalEntries <= kept.size(); ++i) fs::remove(JoinPath(folder, kept[i]), error);
  return WritePrivateFile(JoinPath(folder, absl::StrCat(absl::ToUnixMillis(entry.time), "-", matter, ".jsonl")), facts,
                          Existing::kKeep);
}

void CollectJournal(const Plan& plan, SourceQueue& queue) {
  JournalCollector journal(plan, queue);
  for (const std::string& home : plan.survey.accounts.empty() ? std::vector<std::string>() : plan.host->Homes())
    journal.ReadFolder(JournalFolder(home));
  journal.Finish();
}

}  // namespace sbdiag
