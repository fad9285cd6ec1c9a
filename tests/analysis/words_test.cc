// What words alone may decide, and what they may not.

#include <gmock/gmock.h>

#include <random>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "lib/parse/refusal/error_words.h"
#include "lib/report/report_format.h"
#include "tests/support.h"

namespace sbdiag {
namespace {

// Those of every rule, and the words of the marks and of a few sentences.
std::vector<std::string> AllLiterals() {
  const Vocabulary& vocabulary = BuiltInRules().vocabulary;
  std::vector<std::string> literals = {"Santa",  "selinux", "docker", "systemd", "flatpak", "xcode",
                                       "ubuntu", "macos",   "WSL",    "mount",   "nfs"};
  const auto add = [&](const auto& rows) {
    for (const auto& row : rows) absl::c_copy(row.sign.literals, std::back_inserter(literals));
  };
  add(vocabulary.symptoms);
  add(vocabulary.tools);
  add(vocabulary.mechanisms);
  for (const string_view literal : ErrnoLiterals()) literals.emplace_back(literal);
  return literals;
}

TEST(Words, NoLiteralInAPathOrAListingChangesAVerdict) {
  struct Frame {
    const char* text;  // NAME stands in a path
    enum { kBare, kShell, kListed } form;
  };
  const Frame frames[] = {
      {"cat: /home/ren/NAME: Permission denied", Frame::kBare},
      {"cp: /Users/ren/Documents/NAME: Operation not permitted", Frame::kBare},
      {"open /Users/ren/work/NAME: operation not permitted", Frame::kBare},
      {"cat: /home/ren/NAME: Is a directory", Frame::kBare},
      {"Sandbox: pack(5) deny(1) file-read-data /Users/ren/work/NAME", Frame::kBare},
      {"rm: cannot remove '/home/ren/NAME': Permission denied", Frame::kShell},
      {"touch: cannot touch '/home/ren/NAME': Read-only file system", Frame::kShell},
      {"$ ls ~/Pictures\nb.png\nNAME\nc.png", Frame::kListed},
      {"$ cat /srv/a\ncat: /srv/a: Permission denied\n$ find .\n./NAME", Frame::kListed},
      {"$ cat /srv/a\ncat: /srv/a: Permission denied\n$ ls -l\n-rw-r--r-- 1 ren ren 3 Jan  5 10:00 NAME",
       Frame::kListed},
  };
  const auto verdict = [](const Frame& frame, const std::string& name) {
    return VerdictOf(AnalyzeText(absl::StrReplaceAll(
        frame.text, {{"NAME", frame.form == Frame::kShell ? absl::StrReplaceAll(name, {{"'", R"('\'')"}}) : name}})));
  };
  std::vector<std::string> expected;
  for (const Frame& frame : frames) expected.push_back(verdict(frame, "notes/a.txt"));
  std::mt19937 random(21);
  for (const std::string& literal : AllLiterals()) {
    const size_t pick = random() % std::size(frames);
    for (size_t i = 0; i < std::size(frames); ++i) {
      // Without quotes, nothing tells a name's own ": " or quote from the end of the path.
      const bool unclear =
          frames[i].form == Frame::kBare && (absl::StrContains(literal + "/", ": ") ||
                                             literal.find_first_of("'\"=") != kNowhere || literal.back() == ' ');
      if (unclear || i % 3 != pick % 3) continue;
      const std::string name =
          random() % 2 == 0 ? literal + "/a.txt" : absl::StrCat("notes/", literal, random() % 2 == 0 ? ".exe" : ".dll");
      EXPECT_EQ(verdict(frames[i], name), expected[i]) << name << " in " << frames[i].text;
    }
  }
}

TEST(Words, OnlyAnErrorOrAWholeSentenceIsARefusal) {
  EXPECT_EQ(VerdictOf(AnalyzeText("kernel.yama.ptrace_scope = 0\ncat: /srv/a: Permission denied")),
            "permissions possible");
  for (const char* text :
       {"Santa", "Scanning for malicious content... none found", "user.max_user_namespaces = 5", "build-1743 is done"})
    EXPECT_EQ(ReadText(text).failure_total, 0) << text;
}

TEST(Words, CluesAddUpAndGiveAtMostPossible) {
  const std::string error = "chmod: changing permissions of '/srv/a': Operation not permitted\n";
  EXPECT_EQ(VerdictOf(AnalyzeText(error)), "permissions possible");
  const Report report =
      AnalyzeText("It is on NFS.\nchmod: changing permissions of '/mnt/a.lock': Operation not permitted\n");
  EXPECT_EQ(VerdictOf(report), "filesystem possible");
  EXPECT_GE(report.incidents.at(0).hypotheses.at(0).support.size(), 3U);
  EXPECT_THAT(AnalyzeText("listen EACCES: permission denied 0.0.0.0:8080").incidents.at(0).fixes.at(0).text,
              testing::Not(testing::HasSubstr("above 1023")));
}

TEST(Words, AServersRefusalIsNoIncidentAndSaysWhose) {
  const std::string text =
      "git@example.org: Permission denied (publickey).\nfatal: Could not read from remote repository.\n";
  EXPECT_THAT(AnalyzeText(text).verdict.summary, testing::StartsWith("It was the SSH server that refused"));
  EXPECT_EQ(VerdictOf(AnalyzeText(text, {.agent = "codex"})), "undetermined");
  EXPECT_EQ(VerdictOf(AnalyzeText("Load key \"/home/ren/k\": Permission denied\n" + text)), "permissions possible");
}

TEST(Words, APasteGetsTheFolderThatTheToolNeeds) {
  const std::string npm = "npm error EPERM: operation not permitted, open '/Users/ren/.npm/_cacache/tmp/4f2a91c0'";
  EXPECT_EQ(AnalyzeText(npm).incidents.at(0).fixes.at(0).snippet, R"((allow file-write* (subpath "/Users/ren/.npm")))");
  EXPECT_THAT(AnalyzeText(npm, {.agent = "codex"}).incidents.at(0).fixes.at(0).snippet,
              testing::HasSubstr(R"(writable_roots = ["/Users/ren/.npm"])"));
  EXPECT_THAT(Snippets(AnalyzeText("fatal: Unable to create '/Users/ren/w/.git/index.lock': Operation not permitted")
                           .incidents.at(0)),
              testing::AllOf(testing::HasSubstr("/w/.git\""), testing::Not(testing::HasSubstr("index.lock"))));
}

TEST(Words, AReportPastedBackIsPassedOver) {
  const std::string text = "$ bwrap touch /home/ren/a\ntouch: cannot touch '/home/ren/a': Read-only file system\n";
  const Report first = AnalyzeText(text);
  for (const Format format : {Format::kText, Format::kMarkdown}) {
    Redactor redactor = Redactor::Create(false, {}).value();
    const std::string report = RenderReport(first, format, redactor);
    const Report again = AnalyzeText(text + report);
    EXPECT_EQ(VerdictOf(again), VerdictOf(first));
    EXPECT_EQ(again.totals.failures, 1);
    EXPECT_THAT(AnalyzeText(report).notes, testing::Contains(testing::HasSubstr("a report of sbdiag's")));
  }
}

}  // namespace

}  // namespace sbdiag
