#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <new>
#include <stdexcept>

#include "lib/host/child.h"
#include "lib/host/darwin_formats.h"
#include "lib/host/deadline.h"
#include "lib/host/live_host.h"
#include "lib/io/output_file.h"
#include "tests/support.h"

namespace sbdiag {

namespace {

using testing::ElementsAre;

TEST(DarwinFormats, ProcessArguments) {
  using std::string_literals::operator""s;
  const std::string start = "\2\0\0\0/bin/a\0\0\0a\0\0"s;  // the second argument is empty
  EXPECT_THAT(EnvironmentInProcessArguments(start + "A=1\0B=2\0\0ptr_munge=\0"s).value(), ElementsAre("A=1", "B=2"));
  EXPECT_TRUE(absl::IsPermissionDenied(EnvironmentInProcessArguments(start).status()));
  EXPECT_FALSE(EnvironmentInProcessArguments("\1").ok());
  // libuv writes a process's title over its arguments, and NULs over the rest of them.
  EXPECT_THAT(EnvironmentInProcessArguments(start + "\0\0\0A=1\0\0"s).value(), ElementsAre("A=1"));
}

TEST(DarwinFormats, ACompressedFileIsNotOpenedForWriting) {
  Probe write{.access = Access::kWrite};
  Probe read{.access = Access::kRead};
  EXPECT_TRUE(PredictWithoutOpening({"compressed"}, true, write));
  EXPECT_FALSE(write.observed);
  EXPECT_FALSE(PredictWithoutOpening({"compressed"}, true, read));
}

TEST(DarwinFormats, ASlowLogStillGivesItsLastMinute) {
  const absl::Time end = absl::FromUnixSeconds(1'784'600'000);
  const LogText log = ShowLogNewestFirst({end - absl::Hours(24), end}, {absl::Hours(1), 1'000},
                                         [](const Window& slice, const LogLimits& /*left*/) {
                                           if (*slice.until - *slice.since > absl::Minutes(2))
                                             return Captured{.status = absl::DeadlineExceededError("")};
                                           return Captured{.out = "{\"eventMessage\":\"newest\"}\n{\"finished\":1}\n"};
                                         });
  EXPECT_TRUE(absl::IsDeadlineExceeded(log.status));
  EXPECT_THAT(log.text, testing::HasSubstr("newest"));
}

TEST(Children, OneThatIsStoppedHasNotEnded) {
  Child child = Child::Start({.argv = {"sh", "-c", "kill -STOP $$"}}).value();
  const auto await = [&](int event) {
    siginfo_t info{};
    waitid(P_PID, static_cast<id_t>(child.pid()), &info, event | WNOWAIT);
    return info;
  };
  EXPECT_FALSE(ReportsEnd(await(WSTOPPED)));
  EXPECT_FALSE(child.Ended());
  kill(child.pid(), SIGKILL);
  while (!ReportsEnd(await(WEXITED))) {
  }
  EXPECT_TRUE(child.Ended());
}

TEST(DarwinFormats, AclsFlagsAndSegments) {
  EXPECT_THAT(
      AclEntriesInText(
          "!#acl 1\ngroup:ABCD-EF:everyone:12:deny:delete\nuser:AB:ren:501:allow,file_inherit,only_inherit:read\n"),
      ElementsAre("group:everyone deny delete"));
  EXPECT_THAT(DarwinFlagNames(0x40000022), ElementsAre("uchg", "compressed", "dataless"));
  const std::vector<Segment> segments = SegmentsInIpcs(
      "T     ID     KEY\nShared Memory:\nm  65540 0x00bc7dea --rw-------      ren    staff      0    700    701\n");
  EXPECT_EQ(segments.at(0).ipc_key, 12353002);
  EXPECT_EQ(segments.at(0).creator, 700);
  EXPECT_TRUE(absl::IsPermissionDenied(
      CheckIpcsRun({.out = "T ID KEY\n", .err = "ipcs: sysctlbyname: Operation not permitted", .exit_code = 1})));
}

TEST(DarwinFormats, LogShow) {
  const std::vector<std::string> argv =
      LogShowCommand({ParseTime("2026-07-21T00:03:46.5Z"), ParseTime("2026-07-21T01:00:00Z")}, {"Quarantine"});
  EXPECT_THAT(argv, testing::Contains(testing::EndsWith(R"( OR sender == "Quarantine")")));
  EXPECT_EQ(argv[0], "/usr/bin/log");
  EXPECT_THAT(argv, testing::IsSupersetOf({"2026-07-21 00:03:46+0000", "2026-07-21 01:00:01+0000"}));
  EXPECT_TRUE(InterpretLogShow({.out = "{\"count\":0,\"finished\":1}\n"}).status.ok());
  EXPECT_TRUE(absl::IsOutOfRange(InterpretLogShow({.out = "{\"eventMessage\":\"a\"}\n"}).status));
  EXPECT_TRUE(
      absl::IsPermissionDenied(InterpretLogShow({.err = "log: Cannot run while sandboxed", .exit_code = 64}).status));
}

TEST(ImageHost, LinksStayInsideAndSpecialFilesAreNotOpened) {
  const ScratchFolder folder;
  const std::string root = folder.path() + "/root";
  WriteFile(folder.path() + "/outside", "outside");
  WriteFile(root + "/outside", "inside");
  ASSERT_EQ(symlink("../outside", (root + "/up").c_str()), 0);
  ASSERT_EQ(symlink((folder.path() + "/outside").c_str(), (root + "/absolute").c_str()), 0);
  ASSERT_EQ(symlink("loop", (root + "/loop").c_str()), 0);
  ASSERT_EQ(mkfifo((root + "/fifo").c_str(), 0600), 0);
  const std::shared_ptr<Host> host = MakeImageHost(root).value();
  EXPECT_EQ(host->Read("/up").value(), "inside");
  EXPECT_EQ(host->Read("/../outside").value(), "inside");
  for (const char* path : {"/absolute", "/loop", "/fifo"}) EXPECT_FALSE(host->Read(path).ok()) << path;
}

TEST(Deadlines, AChildThatHangsIsKilledAndItsOutputKept) {
  const Captured run = Capture({.argv = {"sh", "-c", "echo $$; exec sleep 600"}}, absl::Seconds(2));
  EXPECT_TRUE(absl::IsDeadlineExceeded(run.status));
  EXPECT_NE(kill(static_cast<pid_t>(ToInteger(Trim(run.out)).value_or(getpid())), 0), 0);
}

TEST(Deadlines, ATaskSaysHowItEnded) {
  EXPECT_TRUE(Task([] {}).Await(absl::Hours(1)).ok());
  EXPECT_TRUE(absl::IsDeadlineExceeded(Task([] { absl::SleepFor(absl::Hours(1)); }).Await(absl::ZeroDuration())));
  EXPECT_EQ(Task([] { throw std::out_of_range("row 3"); }).Await(absl::Hours(1)),
            absl::InternalError("sbdiag failed: row 3"));
  EXPECT_EQ(Task([] { throw std::bad_alloc(); }).Await(absl::Hours(1)),
            absl::InternalError("sbdiag ran out of memory"));
}

TEST(Deadlines, WorkThatThrewOnAThreadIsDoneAgain) {
  std::atomic<bool> first = true;
  const auto square = [&](size_t n) { return first.exchange(false) ? throw std::bad_alloc() : n * n; };
  EXPECT_THAT(MapInParallel<size_t>(4, square), ElementsAre(0, 1, 4, 9));
  EXPECT_THROW(MapInParallel<int>(4, [](size_t /*n*/) -> int { throw std::out_of_range(""); }), std::out_of_range);
}

TEST(ThisMachine, AFileWhosePartsFailLeavesTheOldOneAlone) {
  const std::shared_ptr<LiveHost> host = MakeLiveHost();
  const Lease<std::string> folder = host->MakeScratchFolder("").value();
  const std::string path = *folder + "/out";
  const auto write = [&](string_view last, const absl::Status& outcome) {
    const auto produce = [&](ByteSink sink) {
      sink("the ");
      sink(last);
      return outcome;
    };
    return WritePrivateFile(path, produce, Existing::kReplace);
  };
  EXPECT_TRUE(write("old", absl::OkStatus()).ok());
  EXPECT_EQ(write("new", absl::InternalError("no more")), absl::InternalError("no more"));
  EXPECT_EQ(host->Read(path).value(), "the old");
  EXPECT_EQ(host->List(*folder).value().size(), 1U);
}

TEST(ThisMachine, ALeaseEndsWhatItNames) {
  const std::shared_ptr<LiveHost> host = MakeLiveHost();
  Lease<std::string> folder = host->MakeScratchFolder("").value();
  Lease<int64_t> child = host->Start({"sleep", "600"}, *folder + "/output").value();
  const std::string output = *folder + "/output";
  const int64_t pid = *child;
  EXPECT_TRUE(host->Stat(output).ok());
  EXPECT_EQ(host->DescribeProcess(pid).value().parent, host->Myself().pid);
  child.reset();
  folder.reset();
  EXPECT_TRUE(absl::IsNotFound(host->DescribeProcess(pid).status()));
  EXPECT_TRUE(absl::IsNotFound(host->Stat(output).status()));
}

TEST(ThisMachine, AnEndingNamesItsSignal) {
  const Ending ending = MakeLiveHost()->Supervise({"sh", "-c", "ulimit -c 0; kill -SYS $$"}).value().ending;
  EXPECT_EQ(ending.signal_name, "SIGSYS");
  EXPECT_EQ(ending.exit_status, 128 + SIGSYS);
}

}  // namespace

}  // namespace sbdiag
