#include "lib/parse/framing/log_record.h"

#include <array>

#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "lib/text/paths.h"
#include "lib/text/pattern.h"

namespace sbdiag {

namespace {

string_view TakeWord(string_view& text) {
  size_t start = 0;
  while (start < text.size() && (text[start] == ' ' || text[start] == '\t')) ++start;
  size_t end = start;
  while (end < text.size() && text[end] != ' ' && text[end] != '\t') ++end;
  const string_view word = text.substr(start, end - start);
  text.remove_prefix(end);
  return word;
}

// Drops the optional "(sender)" and "[subsystem:category]" before a message.
string_view WithoutSender(string_view message) {
  message = absl::StripLeadingAsciiWhitespace(message);
  for (const string_view brackets : {"()", "[]"}) {
    const size_t end = !message.empty() && message[0] == brackets[0] ? message.find(' ') : kNowhere;
    if (end != kNowhere && message[end - 1] == brackets[1]) message.remove_prefix(end + 1);
  }
  return message;
}

// "name[pid]: message", "name[pid:thread] message" or "name: message".
bool TakeWriter(string_view rest, LogRecord& record) {
  rest = absl::StripLeadingAsciiWhitespace(rest);
  size_t end = 0;
  while (end < rest.size() && end < 64 && rest[end] != '[' && rest[end] != ':') ++end;
  if (end == 0 || end >= rest.size() || end == 64) return false;
  size_t message = end + 1;
  if (rest[end] == '[') {
    const size_t close = rest.find(']', end);
    if (close == kNowhere) return false;
    const string_view ids = rest.substr(end + 1, close - end - 1);
    record.pid = ToInteger(ids.substr(0, ids.find(':')));
    if (!record.pid) return false;
    message = close + 1 + static_cast<size_t>(absl::StartsWith(rest.substr(close), "]:"));
  } else if (!record.unified && rest.substr(0, end) != "kernel") {
    return false;
  }
  record.process = rest.substr(0, end);
  record.message = WithoutSender(rest.substr(message));
  return true;
}

void SplitAfterStamp(string_view rest, LogRecord& record) {
  record.message = absl::StripLeadingAsciiWhitespace(rest);
  const string_view first = TakeWord(rest);
  if (absl::StartsWith(first, "0x")) {  // default: thread, type, activity, pid, TTL
    TakeWord(rest);
    if (!absl::StartsWith(TakeWord(rest), "0x")) return;
    record.pid = ToInteger(TakeWord(rest));
    TakeWord(rest);
    record.unified = true;
    TakeWriter(rest, record);
  } else if (OneOf(first, {"kernel", "kernel:", "tccd", "tccd:", "sandboxd", "sandboxd:"})) {  // trimmed by hand
    record.process = absl::StripSuffix(first, ":");
    record.message = WithoutSender(rest);
  } else if (!absl::StrContains(first, '[') && !absl::EndsWith(first, ":") && TakeWriter(rest, record)) {
    const bool compact = first.size() <= 2;
    record.unified = compact || first == "localhost";
    if (!record.unified) record.host = first;
  }
}

}  // namespace

std::optional<Stamp> LeadingStamp(string_view line, absl::TimeZone zone) {
  if (std::optional<Stamp> stamp = ParseStamp(line, zone)) return stamp;
  // "Jul  5 09:03:00 "
  if (line.size() <= 16 || line[3] != ' ' || (line[9] != ':' && line[8] != ':')) return std::nullopt;
  const size_t month = string_view("Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec ").find(line.substr(0, 4));
  const size_t clock = line[9] == ':' ? 7 : 6;
  const size_t end = line.find(' ', clock);
  const std::optional<int64_t> day = ToInteger(Trim(line.substr(4, clock - 4)));
  if (month == kNowhere || end == kNowhere || !day) return std::nullopt;
  const std::string dated = absl::StrCat("2000-", absl::Dec((month / 4) + 1, absl::kZeroPad2), "-",
                                         absl::Dec(*day, absl::kZeroPad2), line.substr(clock - 1, end - clock + 1));
  std::optional<Stamp> stamp = ParseStamp(dated, zone);
  if (!stamp || stamp->size != dated.size()) return std::nullopt;
  std::tie(stamp->unstated, stamp->size) = std::pair(Stamp::Unstated::kYear, end);
  return stamp;
}

LogRecord SplitLogLine(string_view line, absl::TimeZone zone) {
  static const Pattern kConsole(R"(^[^\t]{0,24}\t(\d\d:\d\d:\d\d[.,]\d+ ?[+-]\d{4})\t+([^\t]+)\t(.*)$)");
  LogRecord record;
  record.message = line;
  record.stamp = LeadingStamp(line, zone);
  if (record.stamp) {
    SplitAfterStamp(line.substr(record.stamp->size), record);
  } else if (const Match console = absl::StrContains(line, '\t') ? kConsole.Find(line) : Match()) {
    record.process = console[2];
    record.message = console[3];
    record.stamp = ParseStamp(absl::StrCat("2000-01-01 ", console[1]), zone);
    if (record.stamp) record.stamp->unstated = Stamp::Unstated::kDate;
  }
  return record;
}

LogRecord RecordIn(JsonValue object, absl::TimeZone zone) {
  const string_view image = object["processImagePath"].Text();
  return {.stamp = ParseStamp(object["timestamp"].Text(), zone),
          .process = BaseName(image),
          .image_path = image,
          .pid = object["processID"].Integer(),
          .message = object["eventMessage"].Text(),
          .unified = true};
}

std::optional<LogRecord> PickRecord(string_view object, JsonReader& json, absl::TimeZone zone) {
  std::array<string_view, 3> strings;
  if (!json.PickStrings(object, {"timestamp", "processImagePath", "eventMessage"}, absl::MakeSpan(strings)))
    return std::nullopt;
  const auto [time, image, message] = strings;
  return LogRecord{.stamp = ParseStamp(time, zone),
                   .process = BaseName(image),
                   .image_path = image,
                   .message = message,
                   .unified = true};
}

std::optional<string_view> FindRawMessage(string_view object) {
  // The capital M is rare in a record, so memchr's vector loop does nearly all the work.
  constexpr string_view kKey = "\"eventMessage\"";
  constexpr size_t kM = 6;
  size_t first = kNowhere;
  size_t end = 0;
  for (size_t at = object.find('M', kM); at != kNowhere; at = object.find('M', std::max(at + 1, end))) {
    if (object.substr(at - kM, kKey.size()) != kKey) continue;
    end = at - kM + kKey.size();
    while (end < object.size() && (object[end] == ':' || absl::ascii_isblank(static_cast<unsigned char>(object[end]))))
      ++end;
    const bool is_string = object.substr(end, 1) == "\"";
    first = std::min(first, end + static_cast<size_t>(is_string));
    // An escaped backslash before the closing quote only makes the span longer, which is harmless.
    while (is_string && (end = object.find('"', end + 1)) != kNowhere && object[end - 1] == '\\') continue;
  }
  return first == kNowhere ? std::nullopt : std::optional(object.substr(first, end - first));
}

std::optional<Stamp> StampIn(JsonValue object, absl::TimeZone zone) {
  for (const string_view key : {"timestamp", "time", "ts", "@timestamp", "datetime"}) {
    if (std::optional<Stamp> stamp = ParseStamp(object[key].Text(), zone)) return stamp;
    const double number = object[key].Number().value_or(0);
    if (const When time = number > 1e9 && number < 1e13
                              ? FromEpoch(static_cast<int64_t>(number < 1e10 ? number * 1000 : number))
                              : std::nullopt)
      return Stamp{*time, 0};
  }
  return std::nullopt;
}

}  // namespace sbdiag
