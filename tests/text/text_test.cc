#include <random>

#include "lib/text/literal_search.h"
#include "lib/text/paths.h"
#include "lib/text/quoting.h"
#include "lib/text/timestamps.h"
#include "tests/support.h"

namespace sbdiag {

namespace {

TEST(Timestamps, EverySpellingOfOneInstantAgrees) {
  for (const char* text : {"2026-07-21T00:03:46.5Z", "2026-07-21 09:03:46.500000+0900", "2026-07-21 09:03:46,5 +09:00",
                           "[2026-07-20T17:03:46.5-07]", "2026/07/21 02:03:46.5 GMT+2"}) {
    EXPECT_EQ(ParseTime(text), absl::FromUnixMillis(1784592226500)) << text;
    EXPECT_EQ(ParseTime("1970-01-01T00:00:00.123456789999Z"), absl::FromUnixNanos(123'456'789));
  }
  for (const char* text : {"2026-02-30 00:00:00", "2026-07-21 25:00:00", "2026-07-21", ""})
    EXPECT_EQ(ParseTime(text), std::nullopt) << text;
}

TEST(Timestamps, TypedTimesResolveAgainstTheReference) {
  const absl::Time noon = absl::FromUnixSeconds(1784602800);  // 12:00 at +09:00
  const auto parse = [&](const char* text) {
    return FormatUtc(ParseUserTime(text, noon, absl::FixedTimeZone(9 * 3600)).value());
  };
  EXPECT_EQ(parse("9:03"), "2026-07-21T00:03:00Z");
  EXPECT_EQ(parse("23:00"), "2026-07-20T14:00:00Z");
  EXPECT_EQ(parse("2026-07-21 09:03"), "2026-07-21T00:03:00Z");
  EXPECT_EQ(parse("1d2h"), "2026-07-20T01:00:00Z");
  EXPECT_FALSE(ParseUserTime("teatime", noon, absl::UTCTimeZone()).ok());
  EXPECT_FALSE(ParseZone("../../etc/passwd").ok());
}

TEST(Paths, SpellingsOfOneFile) {
  EXPECT_TRUE(SamePath("/tmp/a", "/private/tmp/a"));
  EXPECT_TRUE(SamePath("~/a", "/System/Volumes/Data/Users/ren/a"));
  EXPECT_TRUE(SamePath("src/a.c", "/Users/ren/src/a.c"));
  EXPECT_FALSE(SamePath("rc/a.c", "/Users/ren/src/a.c"));
  EXPECT_FALSE(SamePath("/Users/ann/a", "/Users/ren/a"));
}

TEST(Quoting, TextStaysOneLiteral) {
  EXPECT_EQ(QuoteShell("/a b/$(x)'y"), "'/a b/$(x)'\\''y'");
  EXPECT_EQ(QuoteShell("-rf"), "./-rf");
  EXPECT_EQ(QuoteShell("/Users/ren/a b", true), "~/'a b'");
  EXPECT_EQ(QuoteSbpl("/a\"))(allow default"), R"x("/a\"))(allow default")x");
  EXPECT_EQ(Printable("a\x1b[31m\xff\xe2\x80\xae"), "a\\x1b[31m\\xff\\u202e");
}

TEST(LiteralSearch, AgreesWithNaiveSearch) {
  const std::vector<std::string> literals = {"abcab", "bbbbba", "cabcabc"};
  LiteralSearch search;
  for (size_t i = 0; i < literals.size(); ++i) search.Add(literals[i], static_cast<int>(i));
  std::mt19937 random(1);
  for (int round = 0; round < 5000; ++round) {
    std::string text;
    for (size_t length = random() % 40; length > 0; --length) text += "abcAB"[random() % 5];
    std::vector<int> expected;
    for (size_t i = 0; i < literals.size(); ++i) {
      if (FindFolded(text, literals[i]) != string_view::npos) expected.push_back(static_cast<int>(i));
    }
    ASSERT_EQ(search.Find(text), expected) << text;
  }
}

TEST(LiteralSearch, FindsTheFirstLiteralAmongNearMisses) {
  LiteralSearch search;
  search.Add("xaaaaaay", 0);
  search.Add("xaaay", 1);
  search.Add("aaaae", 2);  // with this, every word of the filling is a candidate
  for (size_t before = 0; before < 4'200; ++before) {
    const std::string text = std::string(before, 'a') + "xaaaaaay" + std::string(40, 'a') + "xaaay";
    ASSERT_LT(search.Locate(text) - before, 8U) << before;
    ASSERT_EQ(search.Find(text), (std::vector{0, 1})) << before;
  }
}

TEST(LiteralSearch, FindsEachLiteralAtEveryDistanceFromBothEnds) {
  LiteralSearch search;
  const std::vector<std::string> literals = {"EPERM", "EACCES", "EDEADLK", "not permitted"};
  for (const std::string& literal : literals) search.Add(literal, 0);
  for (const std::string& literal : literals) {
    for (size_t before = 0; before < 2'200; before += before == 70 ? 1'930 : 1) {
      for (size_t after = 0; after < 40; ++after) {
        const std::string text = std::string(before, '.') + literal + std::string(after, '.');
        ASSERT_LT(search.Locate(text) - before, literal.size()) << before << literal << after;
      }
      ASSERT_FALSE(search.Contains(std::string(before, '.') + literal.substr(0, literal.size() - 1)));
    }
  }
}

TEST(Timestamps, AreWrittenAsAbseilWritesThem) {
  std::mt19937_64 random(2);
  for (int round = 0; round < 20'000; ++round) {
    const absl::Time second = absl::FromUnixSeconds(static_cast<int64_t>(random() % 260'000'000'000) - 1'000'000'000);
    const absl::Time finer = second + absl::Nanoseconds(1 + (random() % 999'999'999));
    ASSERT_EQ(FormatUtc(second), absl::FormatTime("%E4Y-%m-%dT%H:%M:%SZ", second, absl::UTCTimeZone()));
    ASSERT_EQ(FormatUtc(finer), absl::FormatTime("%E4Y-%m-%dT%H:%M:%E6SZ", finer, absl::UTCTimeZone()));
  }
}

}  // namespace

}  // namespace sbdiag
