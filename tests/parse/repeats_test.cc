#include <random>

#include "tests/support.h"

namespace sbdiag {

namespace {

// A blank line ends a run, so the same lines with blank ones between them are each read whole.
void ExpectAsOneByOne(const std::vector<const char*>& time_formats, const Window& window = {}) {
  const std::vector<std::pair<const char*, const char*>> shapes = {
      {"find: ", ": Operation not permitted"},
      {"du: cannot read directory '", "': Permission denied"},
      {"PermissionError: [Errno 13] Permission denied: '", "'"},
      {"zsh: permission denied: ", ""},
      {"rsync: opendir \"", "\" failed: Permission denied (13)"}};
  const std::vector<const char*> names = {
      "a.txt", "bin/tool", "run.sh",  "Application Support", "open", "it's", "a failed", "a (1)", "EPERM", "a: b",
      "é",     "a to /b",  "Killed 9"};
  std::mt19937 random(1);
  std::string flood = "$ cd /srv && make\n";
  std::string spaced = flood;
  for (size_t n = 0, shape = 0; n < 3'000; ++n) {
    if (random() % 20 == 0) shape = random() % shapes.size();
    const char* name = names[random() % (random() % 4 == 0 ? names.size() : 5)];
    const std::string time = absl::FormatTime(time_formats[(n / 70) % time_formats.size()],
                                              absl::FromUnixMillis(1'784'600'000'000 + (static_cast<int64_t>(n) * 250)),
                                              absl::UTCTimeZone());
    const std::string line =
        random() % 200 == 0 ? "$ cd /opt"
                            : absl::StrCat(time, shapes[shape].first, "/srv/d", n, "/", name, shapes[shape].second);
    absl::StrAppend(&flood, line, "\n");
    absl::StrAppend(&spaced, line, "\n\n");
  }
  const Evidence quick = ReadText(flood, {.reading = {.window = window}});
  const Evidence whole = ReadText(spaced, {.reading = {.window = window}});
  ASSERT_GT(whole.failures.size(), 500U);
  ASSERT_EQ(quick.failures.size(), whole.failures.size());
  EXPECT_EQ(quick.failure_total, whole.failure_total);
  const auto told = [](const Failure& f) {
    return std::tie(f.text, f.path, f.error, f.call, f.access, f.process, f.symptom, f.command, f.cwd, f.pid, f.time,
                    f.last);
  };
  for (size_t n = 0; n < quick.failures.size(); ++n) {
    ASSERT_EQ(told(quick.failures[n]), told(whole.failures[n]));
    ASSERT_EQ(2 * (quick.failures[n].origin.line - 1), whole.failures[n].origin.line);
  }
}

TEST(Repeats, AFloodGivesTheFailuresThatItsLinesWouldOneByOne) { ExpectAsOneByOne({""}); }

TEST(Repeats, SoDoesOneWithATimeOnEachLine) {
  const std::vector<const char*> formats = {
      "%Y-%m-%dT%H:%M:%E3SZ ",      "[%Y/%m/%d %H:%M:%S] ",   "",
      "%b %d %H:%M:%S mini a[7]: ", "%b  5 %H:%M:%E6S mini ", "%Y-%m-%dT%H:%M:%S+09:00 mini backup[41]: ",
      "%Y-%m-%d %H:%M:%S [ERROR] "};
  ExpectAsOneByOne(formats);
  ExpectAsOneByOne(formats, {absl::FromUnixSeconds(1'784'600'100), absl::FromUnixSeconds(1'784'600'600)});
}

}  // namespace

}  // namespace sbdiag
