#include "lib/collect/log_window.h"

#include <sys/stat.h>

#include <algorithm>
#include <cstring>

#include "absl/functional/function_ref.h"
#include "absl/strings/strip.h"
#include "lib/bundle/limits.h"
#include "lib/parse/framing/log_excerpt.h"

namespace sbdiag {

namespace {

constexpr int64_t kProbeBytes = 1 << 15;
constexpr int64_t kMostBytes = int64_t{48} << 20;

// The size when it was opened: what a growing file gains afterwards is not chased.
int64_t SizeOf(const Descriptor& file) {
  struct stat info{};
  return fstat(file.get(), &info) == 0 ? info.st_size : 0;
}

// Gives the lines that lie wholly in [from, to) of a file of `size` bytes, until `visit` returns false.
absl::Status VisitLines(const Descriptor& file, int64_t from, int64_t to, int64_t size,
                        absl::FunctionRef<bool(string_view)> visit) {
  FileStream stream(file, std::max<int64_t>(from - 1, 0), to);
  bool whole = from == 0;  // whether the first line in hand is
  std::string buffer(static_cast<size_t>(std::min<int64_t>(to - from + 2, 1 << 16)), '\0');
  size_t held = 0;
  while (const size_t got = stream.Read(buffer.data() + held, buffer.size() - held)) {
    string_view rest(buffer.data(), held + got);
    for (size_t end = rest.find('\n', held); end != kNowhere; end = rest.find('\n')) {
      if (std::exchange(whole, true) && !visit(absl::StripSuffix(rest.substr(0, end), "\r"))) return absl::OkStatus();
      rest.remove_prefix(end + 1);
    }
    held = rest.size();
    if (rest.data() != buffer.data()) std::memmove(buffer.data(), rest.data(), held);
    if (held == buffer.size()) buffer.resize(2 * held);
  }
  const string_view last(buffer.data(), held);
  if (whole && to == size && !last.empty() && (last.front() != '{' || last.back() == '}')) visit(last);
  return stream.status();
}

When FirstTimeAfter(const Descriptor& file, int64_t offset, int64_t size, absl::TimeZone zone) {
  for (int64_t span = kProbeBytes; span <= static_cast<int64_t>(kMaxLineBytes); span *= 8) {
    When time;
    VisitLines(file, offset, std::min(offset + span, size), size, [&](string_view line) {
      return !(time = TimeOfLine(line, zone));
    }).IgnoreError();  // reading the window will meet it again
    if (time) return time;
    if (offset + span >= size) break;
  }
  return std::nullopt;
}

// A narrow range of offsets around the place where the log passes `time`.
std::pair<int64_t, int64_t> Bisect(const Descriptor& file, int64_t size, absl::Time time, absl::TimeZone zone) {
  int64_t low = 0;
  int64_t high = size;
  while (high - low > kProbeBytes) {
    const int64_t middle = low + ((high - low) / 2);
    const When found = FirstTimeAfter(file, middle, size, zone);
    (found && *found < time ? low : high) = middle;
  }
  return {low, high};
}

}  // namespace

absl::Status VisitWindow(const Descriptor& file, const Window& window, absl::TimeZone zone,
                         const std::function<void(string_view)>& visit) {
  const int64_t size = SizeOf(file);
  // Writers run a little out of order.
  constexpr absl::Duration kSlack = absl::Minutes(1);
  const bool runs_before = window.since && FirstTimeAfter(file, 0, size, zone) < *window.since - kSlack;
  const int64_t from = runs_before ? Bisect(file, size, *window.since - kSlack, zone).first : 0;
  const bool runs_past = window.until && NewestTime(file, zone) > *window.until + kSlack;
  const int64_t to =
      runs_past ? std::clamp(Bisect(file, size, *window.until + kSlack, zone).second + (1 << 20), from, size) : size;
  const int64_t start = std::max(from, to - kMostBytes);
  absl::Status status = VisitLines(file, start, to, size, [&](string_view line) {
    visit(line);
    return true;
  });
  if (!status.ok() || start == from) return status;
  return absl::OutOfRangeError("the window holds more than 48 MiB of it; only the last of that was read");
}

LogText ReadWindow(const Descriptor& file, const Window& window, absl::TimeZone zone) {
  LogText log;
  log.status = VisitWindow(file, window, zone, [&](string_view line) { absl::StrAppend(&log.text, line, "\n"); });
  return log;
}

When NewestTime(const Descriptor& file, absl::TimeZone zone) {
  const int64_t size = SizeOf(file);
  for (int64_t span = kProbeBytes; span <= static_cast<int64_t>(kMaxLineBytes); span *= 8) {
    std::vector<std::string> lines;
    VisitLines(file, std::max<int64_t>(size - span, 0), size, size, [&](string_view line) {
      lines.emplace_back(Trim(line));
      return true;
    }).IgnoreError();  // as above
    for (; !lines.empty(); lines.pop_back()) {
      if (const When time = TimeOfLine(lines.back(), zone)) return time;
    }
    if (span >= size) break;
  }
  return std::nullopt;
}

}  // namespace sbdiag
