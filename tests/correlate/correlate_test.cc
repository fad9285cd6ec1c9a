#include "lib/correlate/access.h"
#include "lib/correlate/onset.h"
#include "tests/support.h"

namespace sbdiag {

namespace {

using testing::HasSubstr;
using testing::Not;

std::string BlockerOf(const std::vector<PathState>& paths, const char* path, Access access, int64_t uid = 501) {
  const std::optional<Blocker> blocker = PathIndex(paths).Check(path, access, {uid, "ren", {20}, true}).blocker;
  return blocker ? absl::StrCat(blocker->path, " ", Name(blocker->type), " ", blocker->error) : "none";
}

PathState Node(const char* path, int64_t mode, int64_t uid, std::vector<std::string> acl = {},
               std::vector<std::string> flags = {}) {
  return {.path = path,
          .type = absl::EndsWith(path, "f") ? FileType::kFile : FileType::kFolder,
          .mode = mode,
          .uid = uid,
          .gid = 0,
          .flags = std::move(flags),
          .acl = std::move(acl)};
}

TEST(Access, NamesTheComponentThatBlocks) {
  const PathState root = Node("/", 0755, 0);
  const PathState own = Node("/a", 0755, 501);
  EXPECT_EQ(BlockerOf({root, Node("/a", 0700, 0), Node("/a/f", 0666, 501)}, "/a/f", Access::kRead), "/a mode EACCES");
  EXPECT_EQ(BlockerOf({root, Node("/a", 0700, 7), Node("/a/f", 0, 7)}, "/a/f", Access::kWrite, 0), "none");
  EXPECT_EQ(BlockerOf({root, Node("/a", 0755, 0), {.path = "/a/f", .error = "ENOENT"}}, "/a/f", Access::kCreate),
            "/a mode EACCES");
  EXPECT_EQ(BlockerOf({root, own, Node("/a/f", 0666, 0, {"user:501:---", "mask::rw-"})}, "/a/f", Access::kRead),
            "/a/f acl EACCES");
  EXPECT_EQ(BlockerOf({root, own, Node("/a/f", 0660, 0, {"user:501:rw-", "mask::rw-"})}, "/a/f", Access::kWrite),
            "none");
  EXPECT_EQ(BlockerOf({root, own, Node("/a/f", 0644, 501, {"group:everyone deny delete"})}, "/a/f", Access::kWrite),
            "none");
  EXPECT_EQ(BlockerOf({root, own, Node("/a/f", 0644, 501, {}, {"uchg"})}, "/a/f", Access::kWrite, 0),
            "/a/f flag EPERM");
  EXPECT_EQ(BlockerOf({root, Node("/a", 01777, 0), Node("/a/f", 0666, 7)}, "/a/f", Access::kRemove),
            "/a/f owner EPERM");
}

TEST(Stalls, AreJudgedByTheLogsOwnCadence) {
  const auto stalls = [](int cadence_s, int gap_s) {
    Activity log;
    for (int64_t i = 0; i < 20; ++i)
      log.beats.push_back({absl::FromUnixSeconds((i * cadence_s) + (i >= 10 ? gap_s - cadence_s : 0))});
    return FindStalls(log, log.beats.back().time).size();
  };
  EXPECT_EQ(stalls(1, 59), 0U);
  EXPECT_EQ(stalls(1, 61), 1U);
  EXPECT_EQ(stalls(60, 500), 0U);
  EXPECT_EQ(stalls(60, 601), 1U);
}

TEST(Ties, NoiseIsPromotedOnlyWhenTheSymptomPointsToIt) {
  const std::string denial = "Sandbox: curl(5) deny(1) network-outbound /private/var/run/mDNSResponder\n";
  EXPECT_EQ(VerdictOf(AnalyzeText(denial)), "undetermined");
  EXPECT_EQ(AnalyzeText(denial).denials.at(0).role, Role::kNoise);
  const Report report = AnalyzeText(denial + "curl: (6) Could not resolve host: example.org\n");
  EXPECT_EQ(VerdictOf(report), "seatbelt likely");
  EXPECT_EQ(report.denials.at(0).role, Role::kCausal);
}

TEST(Ties, ADenialAtAnotherTimeOrPathIsNotTheCause) {
  const std::string denial =
      "2026-01-05 10:00:00.000000+0000 0x1 Error 0x0 0 0 kernel: (Sandbox) Sandbox: cat(5) deny(1) file-read-data "
      "/Users/ren/Documents/a\n";
  EXPECT_EQ(
      VerdictOf(AnalyzeText(denial + "2026-01-05T10:00:01Z cat: /Users/ren/Documents/a: Operation not permitted")),
      "seatbelt confirmed");
  EXPECT_EQ(
      VerdictOf(AnalyzeText(denial + "2026-01-05T15:00:00Z cat: /Users/ren/Documents/a: Operation not permitted")),
      "tcc possible");
  EXPECT_EQ(VerdictOf(AnalyzeText(denial + "cat: /Users/ren/Desktop/b: Operation not permitted")), "tcc possible");
}

TEST(Verdicts, DoubtIsNotCalledNone) {
  EXPECT_EQ(VerdictOf(AnalyzeText("It was a fine day.")), "undetermined");
  EXPECT_EQ(VerdictOf(AnalyzeText("Sandbox: mds(5) deny(1) file-read-data /a")), "none");
  EXPECT_EQ(VerdictOf(AnalyzeText("Sandbox: mds(5) deny(1) file-read-data /a\npack: fatal: it broke")), "undetermined");
}

TEST(Fixes, NeverOpenAHomeOrCredentials) {
  const auto snippets = [](const char* denial) {
    return Snippets(AnalyzeText(absl::StrCat("<sandbox_violations>\npack(5) deny(1) ", denial)).incidents.at(0));
  };
  EXPECT_EQ(Trim(snippets("file-read-data /Users/ren")), "");
  EXPECT_EQ(Trim(snippets("file-read-data /Users/ren/.aws/config")), "");
  EXPECT_EQ(Trim(snippets("file-write-create /Users/ren/.pack")), "");
  EXPECT_THAT(snippets("file-write-create /Users/ren/.pack/cache/a"),
              HasSubstr(R"("allowWrite": ["/Users/ren/.pack/cache"])"));
  EXPECT_THAT(snippets("network-outbound /Users/ren/run/a.sock"),
              testing::AllOf(HasSubstr("allowUnixSockets"), Not(HasSubstr("allowWrite"))));
}

TEST(Fixes, TccNamesTheResponsibleProgram) {
  const Report report = AnalyzeText(
      "AUTHREQ_CTX: msgID=5.1, function=TCCAccessRequest, service=kTCCServiceSystemPolicyDesktopFolder, preflight=no, "
      "query=1\n"
      "AUTHREQ_ATTRIBUTION: msgID=5.1, attribution={responsible={TCCDProcess: identifier=org.ren.term, pid=4, "
      "binary_path=/Applications/My Term.app/Contents/MacOS/t}, accessing={TCCDProcess: identifier=ls, pid=6, "
      "binary_path=/bin/ls}, },\n"
      "AUTHREQ_SUBJECT: msgID=5.1, subject=org.ren.term,\nAUTHREQ_RESULT: msgID=5.1, authValue=0, "
      "authReason=2,\nSystem Policy: ls(6) deny(1) file-read-data /Users/ren/Desktop\n");
  EXPECT_EQ(VerdictOf(report), "tcc likely");
  EXPECT_THAT(report.incidents.at(0).fixes.at(0).text, HasSubstr("/Applications/My Term.app"));
  EXPECT_THAT(Snippets(report.incidents.at(0)), HasSubstr("tccutil reset SystemPolicyDesktopFolder org.ren.term"));
}

TEST(Fingerprints, FollowTheFaultAndNotTheMachine) {
  const auto print = [](const char* denial) { return AnalyzeText(denial).incidents.at(0).fingerprint; };
  EXPECT_EQ(print("Sandbox: a(5) deny(1) file-write-create /Users/ren/.cache/a/17.o"),
            print("Sandbox: a(9) deny(1) file-write-create /Users/ann/.cache/a/4.o"));
  EXPECT_NE(print("Sandbox: a(5) deny(1) file-write-create /Users/ren/.npm"),
            print("Sandbox: a(5) deny(1) file-write-create /Users/ren/.cargo"));
}

}  // namespace

}  // namespace sbdiag
