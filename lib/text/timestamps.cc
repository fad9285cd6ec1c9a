#include "lib/text/timestamps.h"

#include <array>
#include <cmath>

#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "lib/text/pattern.h"

namespace sbdiag {

namespace {

// -1 unless there are `count` digits at `at`.
int Digits(string_view text, size_t at, size_t count) {
  if (at + count > text.size()) return -1;
  int value = 0;
  for (size_t i = at; i < at + count; ++i) {
    if (!IsDigit(text[i])) return -1;
    value = (value * 10) + (text[i] - '0');
  }
  return value;
}

char At(string_view text, size_t index) { return index < text.size() ? text[index] : '\0'; }

// Only abbreviations that mean one thing: CST, IST and BST do not.
std::optional<int> ReadZoneName(string_view text, size_t& at) {
  static constexpr std::pair<string_view, int> kHours[] = {
      {"PST", -8}, {"PDT", -7}, {"MST", -7},  {"MDT", -6},  {"CDT", -5},  {"EST", -5}, {"EDT", -4},
      {"CET", 1},  {"CEST", 2}, {"EET", 2},   {"EEST", 3},  {"MSK", 3},   {"HKT", 8},  {"SGT", 8},
      {"JST", 9},  {"KST", 9},  {"AEST", 10}, {"AEDT", 11}, {"NZST", 12}, {"NZDT", 13}};
  if (At(text, at) != ' ') return std::nullopt;
  for (const auto& [name, hours] : kHours) {
    if (text.substr(at + 1, name.size()) != name || IsAlnum(At(text, at + 1 + name.size()))) continue;
    at += 1 + name.size();
    return hours * 3600;
  }
  return std::nullopt;
}

std::optional<int> ReadOffset(string_view text, size_t& at) {
  if (const std::optional<int> named = ReadZoneName(text, at)) return named;
  const bool spaced = At(text, at) == ' ';
  size_t next = at + static_cast<size_t>(spaced);
  if (!spaced && At(text, next) == 'Z') {
    ++at;
    return 0;
  }
  const bool named = At(text, next) >= 'A' && OneOf(text.substr(next, 3), {"UTC", "GMT"});
  if (named) at = next += 3;
  const char sign = At(text, next++);
  const size_t width = named && Digits(text, next, 2) < 0 ? 1 : 2;
  const int hours = Digits(text, next, width);
  if ((sign != '+' && sign != '-') || hours < 0 || hours > 14) return named ? std::optional<int>(0) : std::nullopt;
  next += width;
  const auto colon = static_cast<size_t>(At(text, next) == ':');
  const int minutes = Digits(text, next + colon, 2);
  if (minutes < 0 && spaced && !named) return std::nullopt;
  at = minutes < 0 ? next : next + colon + 2;
  return (sign == '-' ? -60 : 60) * ((hours * 60) + std::max(minutes, 0));
}

// Consecutive records nearly always share a day, so the calendar is consulted once for them all.
std::optional<int64_t> DaysSinceEpoch(int year, int month, int day) {
  thread_local int cached_date = -1;
  thread_local int64_t cached_days = 0;
  const int date = (year * 10000) + (month * 100) + day;
  if (date != cached_date) {
    const absl::CivilDay civil(year, month, day);
    if (civil.month() != month || civil.day() != day) return std::nullopt;
    cached_days = civil - absl::CivilDay(1970, 1, 1);
    cached_date = date;
  }
  return cached_days;
}

}  // namespace

// GCC would take all that follows so many early returns for cold code.
[[gnu::flatten, gnu::hot]] std::optional<Stamp> ParseStamp(string_view text, absl::TimeZone fallback) {
  const auto start = static_cast<size_t>(At(text, 0) == '[');
  if (text.size() < start + 19) return std::nullopt;
  const string_view body = text.substr(start);
  if ((body[4] != '-' && body[4] != '/') || body[7] != body[4] || (body[10] != ' ' && body[10] != 'T') ||
      body[13] != ':' || body[16] != ':')
    return std::nullopt;
  const int year = Digits(body, 0, 4);
  const int month = Digits(body, 5, 2);
  const int day = Digits(body, 8, 2);
  int hour = Digits(body, 11, 2);
  const int minute = Digits(body, 14, 2);
  const int second = Digits(body, 17, 2);
  if ((year | month | day | hour | minute | second) < 0 || hour > 23 || minute > 59 || second > 60) return std::nullopt;
  const std::optional<int64_t> days = DaysSinceEpoch(year, month, day);
  if (!days) return std::nullopt;

  size_t at = start + 19;
  int64_t nanoseconds = 0;
  if ((At(text, at) == '.' || At(text, at) == ',') && IsDigit(At(text, at + 1))) {
    static constexpr std::array kScales = {100'000'000, 10'000'000, 1'000'000, 100'000, 10'000, 1'000, 100, 10, 1};
    for (size_t place = 0; IsDigit(At(text, ++at)); ++place)
      nanoseconds += place < kScales.size() ? (text[at] - '0') * kScales[place] : 0;
  }
  if (At(text, at) == ' ' && hour <= 12 && OneOf(text.substr(at, 3), {" AM", " PM"}) && !IsAlnum(At(text, at + 3))) {
    hour = (hour % 12) + (text[at + 1] == 'P' ? 12 : 0);
    at += 3;
  }
  Stamp stamp;
  stamp.offset_s = ReadOffset(text, at);
  const int64_t civil = (((((*days * 24) + hour) * 60) + minute) * 60) + second;
  if (stamp.offset_s || fallback == absl::UTCTimeZone()) {
    stamp.time = absl::FromUnixSeconds(civil - stamp.offset_s.value_or(0));
  } else {
    stamp.time = absl::FromCivil(absl::CivilSecond(year, month, day, hour, minute, second), fallback);
  }
  if (nanoseconds != 0) stamp.time += absl::Nanoseconds(nanoseconds);
  stamp.size = at + static_cast<size_t>(start == 1 && At(text, at) == ']');
  return stamp;
}

When ParseTime(string_view text) {
  const std::optional<Stamp> stamp = ParseStamp(text);
  return stamp ? When(stamp->time) : std::nullopt;
}

When FromEpoch(int64_t number) {
  constexpr int64_t kFirst = 1'000'000'000;
  if (number >= kFirst && number < 10 * kFirst) return absl::FromUnixSeconds(number);
  if (number >= 1000 * kFirst && number < 10'000 * kFirst) return absl::FromUnixMillis(number);
  return std::nullopt;
}

absl::StatusOr<absl::Duration> ParseSpan(string_view text) {
  static const Pattern kDays(R"(^(\d{1,5})(?:days?|d)(.*)$)");
  std::string rest = absl::StrReplaceAll(
      text, {{" ", ""}, {"ago", ""}, {"minutes", "m"}, {"min", "m"}, {"hours", "h"}, {"hour", "h"}});
  absl::Duration days;
  if (const Match match = kDays.Find(rest)) {
    days = absl::Hours(24 * ToInteger(match[1]).value_or(0));
    rest = match[2].empty() ? "0" : match.Text(2);
  }
  if (ToInteger(rest)) rest += 's';
  absl::Duration span;
  if (!absl::ParseDuration(rest, &span) || span < absl::ZeroDuration() || span > absl::Hours(1'000'000)) {
    return absl::InvalidArgumentError(absl::StrCat("'", text, "' is not a duration. Write 90s, 15m, 2h or 3d."));
  }
  return days + span;
}

absl::StatusOr<absl::Time> ParseUserTime(string_view text, absl::Time reference, absl::TimeZone zone) {
  static const Pattern kTyped(R"(^(\d{4}-\d\d-\d\d)?[ T]?(?:(\d{1,2}):(\d\d)(:\d\d)?(.*))?$)");
  text = Trim(text);
  if (text == "now") return reference;
  if (const Match match = kTyped.Find(text); match && !text.empty()) {
    const auto part = [&](size_t index, const char* fallback) {
      return match[index].empty() ? fallback : match.Text(index);
    };
    const std::string date = part(1, absl::FormatTime("%Y-%m-%d", reference, zone).c_str());
    const std::string full = absl::StrCat(date, " ", match[2].size() == 1 ? "0" : "", part(2, "00"), ":", part(3, "00"),
                                          part(4, ":00"), match[5]);
    if (const std::optional<Stamp> stamp = ParseStamp(full, zone); stamp && stamp->size == full.size()) {
      // A time of day means its latest occurrence.
      return match[1].empty() && stamp->time > reference + absl::Hours(1) ? stamp->time - absl::Hours(24) : stamp->time;
    }
  } else if (const absl::StatusOr<absl::Duration> span = ParseSpan(text); span.ok() && !ToInteger(text)) {
    return reference - *span;
  }
  return absl::InvalidArgumentError(
      absl::StrCat("'", text, "' is not a time. Write 2h, 09:03, '2026-07-21 09:03' or 2026-07-21T00:03:00Z."));
}

absl::StatusOr<absl::TimeZone> ParseZone(string_view text) {
  static const Pattern kName(R"(^[A-Za-z][\w+-]*(/[\w+-]+){0,2}$)");
  size_t used = 0;
  if (const std::optional<int> offset = ReadOffset(text, used); offset && used == text.size())
    return absl::FixedTimeZone(*offset);
  absl::TimeZone zone;
  // The pattern keeps a bundle from naming an arbitrary file as its zone.
  if (kName.Matches(text) && text != "localtime" && absl::LoadTimeZone(std::string(text), &zone)) return zone;
  return absl::InvalidArgumentError(absl::StrCat("'", text, "' is not a time zone. Write Asia/Seoul, UTC or +09:00."));
}

std::string FormatUtc(absl::Time time) {
  const bool whole = absl::FromUnixSeconds(absl::ToUnixSeconds(time)) == time;
  return absl::FormatTime(whole ? "%E4Y-%m-%dT%H:%M:%SZ" : "%E4Y-%m-%dT%H:%M:%E6SZ", time, absl::UTCTimeZone());
}

std::string ZoneLabel(absl::Time time, absl::TimeZone zone) {
  const std::string label = absl::FormatTime("%Z", time, zone);
  return IsAlnum(At(label, 0)) ? label : absl::FormatTime("UTC%Ez", time, zone);
}

std::string FormatLocal(absl::Time time, absl::TimeZone zone) {
  return absl::FormatTime("%Y-%m-%d %H:%M:%S ", time, zone) + ZoneLabel(time, zone);
}

std::string FormatClock(absl::Time time, absl::TimeZone zone) { return absl::FormatTime("%H:%M:%S", time, zone); }

std::string FormatSpan(absl::Duration span) {
  const int64_t seconds = std::llround(absl::ToDoubleSeconds(absl::AbsDuration(span)));
  if (seconds < 120) return absl::StrCat(seconds, " s");
  const int64_t minutes = (seconds + 30) / 60;
  if (minutes < 60) return absl::StrCat(minutes, " min");
  if (minutes >= int64_t{48} * 60) return Plural((minutes + 720) / 1440, "day");
  return minutes % 60 == 0 ? absl::StrCat(minutes / 60, " h") : absl::StrCat(minutes / 60, " h ", minutes % 60, " min");
}

void KeepEarliest(When& kept, When time) {
  if (time && (!kept || *time < *kept)) kept = time;
}

void KeepLatest(When& kept, When time) {
  if (time && (!kept || *time > *kept)) kept = time;
}

}  // namespace sbdiag
