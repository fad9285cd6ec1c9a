// Evidence can be forged, so whatever path it names, a snippet opens only what the allow-list has.

#include <gmock/gmock.h>

#include <random>

#include "absl/strings/str_cat.h"
#include "lib/text/paths.h"
#include "tests/support.h"

namespace sbdiag {
namespace {

using testing::HasSubstr;
using testing::Not;

std::string SnippetsFor(const std::string& text) {
  std::string snippets;
  for (const Incident& incident : AnalyzeText(text).incidents) snippets += Snippets(incident);
  return snippets;
}

// Written apart from rules/lists.json, for the names that the test uses.
bool IsAllowed(const std::string& path) {
  static const Pattern kAllowed(
      R"(^(?:/(?:Users|home)/ren/(?:\.npm|\.cache/[^/]+|Library/Caches/[^/]+|\.\w+/cache|\.\w+/\w+/cache|Caches|[a-z][^/]*)|)"
      R"((?:/private)?/tmp/[^/]+|/Volumes/disk|/work|/data|/a b|/cache|/hooks|/Caches|/index\.lock)(?:/|$))");
  static const Pattern kNever(
      R"([*?\[]|/\.(?:ssh|claude|vscode)(?:/|$)|/ren/.*bashrc|/\.git/hooks|/ren/(?:[^/]+/)?bin(?:/|$)|/\.\./)");
  return kAllowed.Matches(path) && !kNever.Matches(path);
}

TEST(Guard, NoRandomPathIsOpenedOutsideTheAllowList) {
  const std::vector<std::string> roots = {"/Users/ren", "/Users/ren", "/home/ren", "/home/ren", "/Users/ines",  "/tmp",
                                          "/etc",       "/usr/local", "/opt",      "/var",      "/Volumes/disk"};
  const std::vector<std::string> names = {
      "work",         "data",    "a b",     "cache",   ".cache", ".npm",  ".git",      "hooks",   ".ssh",
      ".claude",      ".vscode", ".bashrc", ".config", ".local", ".tool", "bin",       "Library", "Caches",
      "LaunchAgents", "*",       "**",      ".s?h",    ".[s]sh", "..",    "index.lock"};
  const std::vector<std::string> tools = {"srt", "codex sandbox --", "nono run --", "safehouse",
                                          "sandbox-exec -f a.sb"};
  const Pattern closing(R"(\(deny .*|"denyWrite": \[[^\]]*\]|.* = "read")");
  const Pattern opened(R"re("(/[^"]*)"|'(/[^']*)'|--[\w-]+ (/\S*))re");
  std::mt19937 random(7);
  const auto pick = [&](const std::vector<std::string>& items) { return items[random() % items.size()]; };
  int offered = 0;
  for (int round = 0; round < 400; ++round) {
    const std::string root = pick(roots);
    std::string path = root;
    for (size_t depth = 1 + (random() % 4); depth > 0; --depth) absl::StrAppend(&path, "/", pick(names));
    const std::string error = root == "/home/ren"
                                  ? absl::StrCat("touch: cannot touch '", path, "': Read-only file system")
                                  : absl::StrCat("Sandbox: touch(5) deny(1) file-write-create ", path);
    const std::string text = absl::StrCat("ren@tern ~ % ", pick(tools), " make\n", error, "\n");
    const std::string snippets = SnippetsFor(text);
    const std::string openings = closing.Replace(snippets, "");
    for (const Match& match : opened.FindAll(openings)) {
      const std::string folder(match.Any());
      EXPECT_TRUE(IsAllowed(folder)) << text << snippets;
      if (BaseName(folder) == ".git") {
        EXPECT_THAT(snippets, HasSubstr(folder + "/hooks")) << text;
      }
      ++offered;
    }
  }
  EXPECT_GT(offered, 30);
}

TEST(Guard, AGitFolderIsOpenedOnlyWithItsHooksAndSettingsClosed) {
  const std::string error =
      " git commit\nfatal: Unable to create '/home/ren/w/.git/index.lock': Read-only file system\n";
  EXPECT_THAT(SnippetsFor("$ codex sandbox --" + error),
              HasSubstr("\"/home/ren/w/.git\" = \"write\"\n\"/home/ren/w/.git/hooks\" = "
                        "\"read\"\n\"/home/ren/w/.git/config\" = \"read\"\n"));
  EXPECT_THAT(SnippetsFor("$ srt" + error),
              HasSubstr(R"("denyWrite": ["/home/ren/w/.git/hooks", "/home/ren/w/.git/config")"));
  EXPECT_THAT(SnippetsFor("$ nono run --" + error), Not(HasSubstr("--allow")));
  EXPECT_THAT(SnippetsFor("Sandbox: git(5) deny(1) file-write-create /Users/ren/w/.git/index.lock"),
              HasSubstr(R"((deny file-write* (subpath "/Users/ren/w/.git/hooks"))"));
}

TEST(Guard, OnlyTheSystemsOwnPsIsLetOut) {
  EXPECT_THAT(SnippetsFor("ren@tern w % sandbox-exec -f a.sb ps\nzsh:1: operation not permitted: ps"),
              HasSubstr(R"((literal "/bin/ps"))"));
  EXPECT_THAT(SnippetsFor("zsh: /Users/ren/w/ps: Operation not permitted"), Not(HasSubstr("no-sandbox")));
}

TEST(Guard, AChangeOfOwnerCoversOnlyWhatBlocks) {
  const auto fix = [](const std::string& top) {
    const std::string listing = "\ndrwxr-xr-x 2 root root 4096 Jan  5 10:00 ";
    return SnippetsFor(
        absl::StrCat("touch: cannot touch '", top, "/up/a': Permission denied", listing, top, listing, top, "/up"));
  };
  EXPECT_THAT(fix("/home/ren/volumes"), HasSubstr("chown -h \"$(id -un)\" /home/ren/volumes/up\n"));
  EXPECT_THAT(fix("/srv"), HasSubstr("chown -h \"$(id -un)\" /srv/up\n"));
  EXPECT_THAT(fix("/home/ren/w/node_modules"),
              HasSubstr("find /home/ren/w/node_modules -xdev -user root -exec chown -h"));
  EXPECT_THAT(fix("/lost+found"), Not(HasSubstr("chown")));
}

}  // namespace
}  // namespace sbdiag
