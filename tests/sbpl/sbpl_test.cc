#include "lib/sbpl/decide.h"
#include "tests/support.h"

namespace sbdiag {

namespace {

constexpr const char* kProfile = R"sb((version 1)
(deny default (with message "tag"))
(define (in-home tail) (subpath (string-append (param "HOME") tail)))
(allow file-read* (in-home "/src") (regex #"^/usr/lib/[^/]+\.dylib$"))
(deny file-read* (require-all (in-home "/src") (require-not (in-home "/src/open"))  (regex #"\.env$")))
(deny file-write-unlink (in-home "/src/.git"))
(allow file-write* (in-home "/src") (subpath "/tmp/build"))
(allow mach-lookup (global-name-prefix "org.ren."))
(allow signal (target same-sandbox))
(if (equal? (param "NET") "on") (allow network-outbound (remote ip "*:443")))
)sb";

std::string Answer(const char* text, const char* operation, const char* target,
                   const Parameters& parameters = {{"HOME", "/Users/ren"}}) {
  const Profile profile = LoadProfile(text, parameters).value();
  const Decision decision = Decide(profile, operation, target);
  return absl::StrCat(decision.Word(), " ", decision.rule != nullptr ? decision.rule->line : 0);
}

TEST(Profiles, NameTheDecidingLine) {
  EXPECT_EQ(Answer(kProfile, "file-read-data", "/Users/ren/src/a.c"), "allow 4");
  EXPECT_EQ(Answer(kProfile, "file-read-data", "/Users/ren/srcs"), "deny 2");
  EXPECT_EQ(Answer(kProfile, "file-read-metadata", "/usr/lib/z.dylib"), "allow 4");
  EXPECT_EQ(Answer(kProfile, "file-read-data", "/Users/ren/src/.env"), "deny 5");
  EXPECT_EQ(Answer(kProfile, "file-read-data", "/Users/ren/src/open/.env"), "allow 4");
  EXPECT_EQ(Answer(kProfile, "file-write-unlink", "/Users/ren/src/.git/HEAD"),
            "deny 6");                                                         // a name beats a later wildcard
  EXPECT_EQ(Answer(kProfile, "file-write-create", "/tmp/build/a"), "deny 2");  // the kernel sees /private/tmp
  EXPECT_EQ(Answer(kProfile, "mach-lookup", "org.ren.helper"), "allow 8");
  EXPECT_EQ(Answer(kProfile, "network-outbound", "remote:*:443"), "deny 2");
  EXPECT_EQ(Answer(kProfile, "network-outbound", "remote:*:443", {{"NET", "on"}}), "allow 10");
}

TEST(Profiles, SayUnknownRatherThanGuess) {
  EXPECT_EQ(Answer(kProfile, "signal", "others"), "unknown 9");
  EXPECT_EQ(Answer(kProfile, "file-read-data", "/Users/ren/src/a.c", {}), "unknown 4");
  EXPECT_EQ(Answer(kProfile, "file-read-data", "/Users/ren/SRC/a.c"), "unknown 4");
  EXPECT_EQ(Answer("(deny default)\n(import \"system.sb\")", "file-read-data", "/a"), "unknown 2");
}

TEST(Profiles, BrokenOrEndlessOnesAreRefusedByLine) {
  EXPECT_THAT(std::string(LoadProfile("(version 1)\n(allow", {}).status().message()), testing::HasSubstr("line 2"));
  EXPECT_TRUE(absl::IsResourceExhausted(LoadProfile("(define (f) (f) (f))\n(f)", {}).status()));
}

TEST(Profiles, AnalyzeExplainsDenialsAndChecksItsOwnSuggestion) {
  const Report report =
      Analyze({Input::FromBytes("a.sb", kProfile),
               Input::FromBytes("log", "Sandbox: git(5) deny(1) file-write-unlink /Users/ren/src/.git/index.lock")},
              BuiltInRules(), {.profile_parameters = {{"HOME", "/Users/ren"}}})
          .value();
  EXPECT_THAT(report.denials.at(0).profile_rule, testing::StartsWith("deny in a.sb, line 6"));
  EXPECT_THAT(report.notes, testing::Contains(testing::HasSubstr("Dead rule at a.sb:7: /tmp/build")));
  EXPECT_THAT(Snippets(report.incidents.at(0)), testing::HasSubstr("file-write-unlink"));
  EXPECT_THAT(report.incidents.at(0).notes.at(0).text, testing::HasSubstr("the profile allows it"));
}

}  // namespace

}  // namespace sbdiag
