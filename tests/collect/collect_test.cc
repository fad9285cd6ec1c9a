// Variations of the mid-session incident, collected while it lasts.
#include "lib/collect/collect.h"

#include <cstdlib>
#include <filesystem>

#include "lib/bundle/fact_lines.h"
#include "lib/collect/abridge.h"
#include "lib/collect/collector.h"
#include "lib/host/child.h"
#include "lib/host/fake_host.h"
#include "tests/support.h"

namespace sbdiag {

namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

absl::Time At(const char* clock) {
  return ParseTime(absl::StrCat("2026-07-21T", clock, "+09:00")).value_or(absl::UnixEpoch());
}

class MidSession : public testing::Test {
 protected:
  void SetUp() override {
    ASSERT_EQ(Capture({.argv = {"python3", SBDIAG_SOURCE_DIR "/fixtures/mid-session/make_disk.py", disk.path()}},
                      absl::Minutes(1))
                  .exit_code,
              0);
    host->now = At("09:30:00");
    int64_t pid = 4100;
    for (const char* name : {"intake", "review", "planner", "indexer", "reporter"}) {
      Live(pid++, name, "2.1.216");
    }
  }

  // The first two sessions are the first account's, and the unaffected ones.
  void Live(int64_t pid, const std::string& name, const std::string& version) {
    const absl::Time started = At("07:00:00");
    WriteFile(
        absl::StrCat(disk.path(), "/Users/dana/", pid < 4102 ? ".claude" : ".claude-two", "/sessions/", pid, ".json"),
        absl::StrCat(R"({"pid":)", pid, R"(,"sessionId":")", name, R"(","version":")", version, R"(","startedAt":)",
                     absl::ToUnixMillis(started), "}"));
    host->processes[pid] = {.pid = pid,
                            .parent = 1,
                            .name = "claude",
                            .started = started,
                            .uid = FakeHost::kUid,
                            .sandboxed = false,
                            .responsible = "/Applications/Term.app/t"};
  }

  void Log(const char* clock, const char* process, const std::string& message) {
    absl::StrAppend(&host->log.text, R"({"timestamp":")", FormatUtc(At(clock)), R"(","processImagePath":")", process,
                    R"(","eventMessage":")", message, "\"}\n");
  }

  Report Diagnose() {
    Redactor redactor = Redactor::Create(true, {}).value();
    Bundle bundle = RedactedBundle(Collect(host, BuiltInRules().vocabulary, request).value(), redactor);
    return Analyze({Input::FromBytes("bundle.tar", PackBundle(bundle, "").value())}, BuiltInRules(), {}).value();
  }

  static const Source& SourceNamed(const Report& report, const char* name) {
    return report.sources.at(
        static_cast<size_t>(std::find_if(report.sources.begin(), report.sources.end(),
                                         [&](const Source& source) { return source.name == name; }) -
                            report.sources.begin()));
  }

  ScratchFolder disk;
  std::shared_ptr<FakeHost> host = std::make_shared<FakeHost>(disk.path());
  CollectRequest request;
};

TEST_F(MidSession, OnlyTheAffectedAreSandboxed) {
  for (const int64_t pid : {4102, 4103, 4104}) {
    host->processes[pid].sandboxed = true;
    host->processes[pid].confinement = {"seatbelt"};
  }
  const Report report = Diagnose();
  EXPECT_EQ(VerdictOf(report), "seatbelt likely");
  EXPECT_THAT(report.incidents.at(0).separated_by, ElementsAre("account", "sandboxed"));
  EXPECT_EQ(report.incidents.at(0).hypotheses.at(0).support.at(0).rule, "sandbox-sandboxed-split");
  EXPECT_EQ(report.incidents.at(0).recovery, std::nullopt);
}

TEST_F(MidSession, TccLosesTrackOfTheProcesses) {
  Log("09:03:47", "/System/Library/tccd", "Failed to create attribution chain from message.");
  Log("09:04:21", "/kernel",
      "System Policy: claude(4102) deny(1) file-write-data /Users/dana/Documents/fleet-data/planner.json");
  Log("09:04:22", "/kernel", "Sandbox: Browser(77) deny(1) mach-lookup org.browser.helper");
  const Report report = Diagnose();
  EXPECT_EQ(VerdictOf(report), "tcc confirmed");
  EXPECT_EQ(report.denials.at(0).role, Role::kCausal);
  EXPECT_EQ(report.denials.at(1).role, Role::kUnrelated);
  EXPECT_EQ(report.incidents.at(0).fixes.at(0).rule, "fix-tcc-restart");
}

TEST(Abridge, AChangeOfFolderOutlivesTheTurnThatToldOfIt) {
  std::vector<Turn> turns(1'000);
  turns[1].cwd = "/a";
  turns[500] = {.type = TurnType::kResult, .id = "x", .failed = true, .output = "cat: b: Permission denied"};
  const std::vector<Turn> kept = AbridgeTurns(turns, 8'000).turns;
  EXPECT_LT(kept.size(), 100U);
  EXPECT_THAT(FactLines(kept), testing::AllOf(testing::HasSubstr(R"("cwd":"/a")"), testing::HasSubstr("denied")));
}

TEST_F(MidSession, AnAncestorBelongsToRoot) {
  host->root_owned = "/Users/dana/Documents";
  const Report report = Diagnose();
  EXPECT_EQ(report.verdict.cause, "permissions");
  EXPECT_EQ(report.incidents.at(0).target, "/Users/user1/Documents");
  EXPECT_THAT(Snippets(report.incidents.at(0)), HasSubstr("sudo chown -h \"$(id -un)\" ~/Documents\n"));
}

TEST_F(MidSession, NothingSandboxedLeavesTccAhead) {
  host->processes[4102].executable_deleted = true;
  const Report report = Diagnose();
  EXPECT_EQ(VerdictOf(report), "tcc possible");
  EXPECT_EQ(StandingOf(report.incidents.at(0), "seatbelt"), Standing::kOpen);
}

TEST_F(MidSession, ARefusedOrHungCollectorStopsNoOther) {
  host->refused = "/Library/Application Support/com.apple.TCC";
  host->hangs = "Segments";
  request.failures = {{.access = Access::kIpc}};
  host->log.status = absl::PermissionDeniedError("log: Cannot run while sandboxed");
  request.patience = absl::Seconds(8);
  const Report report = Diagnose();
  EXPECT_EQ(report.incidents.at(0).Count(State::kAffected), 3);
  EXPECT_EQ(SourceNamed(report, "ipc").status, SourceStatus::kTimedOut);
  EXPECT_EQ(SourceNamed(report, "log/unified.ndjson").status, SourceStatus::kDenied);
  EXPECT_THAT(SourceNamed(report, "tcc/system.jsonl").detail, HasSubstr("Full Disk Access"));
}

TEST_F(MidSession, ADeadlineCostsTheSessionsThatWereWrittenLongestAgo) {
  const std::string newest = disk.path() + "/Users/dana/.claude/debug/review.txt";
  std::filesystem::last_write_time(newest, std::filesystem::last_write_time(newest) + std::chrono::hours(1));
  Plan plan{.host = host,
            .lexicon = std::make_shared<Lexicon>(BuiltInRules().vocabulary),
            .request = {.patience = absl::ZeroDuration()},
            .window = {At("00:00:00"), At("09:30:00")},
            .survey = TakeSurvey(*host, request)};
  SourceQueue queue;
  CollectSessions(plan, queue);
  std::vector<std::string> told;
  for (const CollectedSource& source : queue.Take()) told.push_back(source.entry.session + source.entry.reason);
  EXPECT_THAT(told, ElementsAre("review", "review", HasSubstr("cost the 4 sessions written longest ago"), ""));
}

TEST_F(MidSession, AMacsSegmentsAreListedOnlyForAnErrorAboutThem) {
  host->throws = "Segments";
  EXPECT_EQ(SourceNamed(Diagnose(), "ipc.jsonl").status, SourceStatus::kUnsupported);
}

TEST_F(MidSession, ACollectorThatThrowsIsADamagedSource) {
  host->throws = "Segments";
  request.failures = {{.access = Access::kIpc}};
  const Report report = Diagnose();
  EXPECT_EQ(report.incidents.at(0).Count(State::kAffected), 3);
  EXPECT_EQ(SourceNamed(report, "ipc").status, SourceStatus::kDamaged);
  EXPECT_THAT(SourceNamed(report, "ipc").detail, HasSubstr("Segments threw"));
}

TEST_F(MidSession, ARefusedListingIsNotAnEmptyOne) {
  host->refused = "/Users/dana/.claude-two/projects";
  EXPECT_EQ(SourceNamed(Diagnose(), "sessions/listing").status, SourceStatus::kDenied);
}

TEST_F(MidSession, ARefusedLogFallsBackToTheStore) {
  const char* corpus = std::getenv("SBDIAG_CORPUS");
  if (corpus == nullptr) GTEST_SKIP() << "SBDIAG_CORPUS is not set";
  namespace fs = std::filesystem;
  const fs::path sample = absl::StrCat(corpus, "/samples/macos12");
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(sample)) {
    const fs::path copy = disk.path() / entry.path().lexically_relative(sample);
    entry.is_directory() ? fs::create_directories(copy) : fs::copy_file(entry, copy);
  }
  host->now = absl::FromUnixSeconds(1673490000);
  host->log.status = absl::PermissionDeniedError("log: Cannot run while sandboxed");
  const Report report = Diagnose();
  EXPECT_EQ(report.totals.denials, 186);
  EXPECT_THAT(SourceNamed(report, "log/unified.ndjson").detail, testing::HasSubstr("lacks the newest records"));
}

TEST_F(MidSession, AnAccountIsFoundThroughItsProcess) {
  std::filesystem::rename(disk.path() + "/Users/dana/.claude-two", disk.path() + "/elsewhere");
  EXPECT_EQ(VerdictOf(Diagnose()), "none");
  host->environments[4102] = {{"HOME", "/Users/dana"}, {"CLAUDE_CONFIG_DIR", "/elsewhere"}};
  EXPECT_EQ(Diagnose().incidents.at(0).Count(State::kAffected), 3);
}

TEST_F(MidSession, CredentialsAndGuardedFoldersAreNeverOpened) {
  WriteFile(disk.path() + "/Users/dana/.claude/sessions/4100.json",
            R"({"pid":4100,"sessionId":"intake","cwd":"/Users/dana/Desktop/p"})");
  WriteFile(disk.path() + "/Users/dana/Desktop/p/.claude/settings.json", "{}");
  Diagnose();
  EXPECT_THAT(host->opened.All(), Contains(HasSubstr(".claude-two/settings.json")));
  EXPECT_THAT(
      host->opened.All(),
      Not(Contains(testing::AnyOf(HasSubstr("credentials"), HasSubstr("/Desktop/"), HasSubstr("/Documents/")))));
}

}  // namespace

}  // namespace sbdiag
