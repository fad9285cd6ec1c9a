#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "lib/text/json.h"
#include "lib/text/timestamps.h"

namespace sbdiag {

// One record of a system log, in whatever style it was printed. The views are into the input.
struct LogRecord {
  std::optional<Stamp> stamp;
  string_view process;     // the writer's name, where the style shows it
  string_view image_path;  // and its executable, in the JSON styles
  std::optional<int64_t> pid;
  string_view host;
  string_view message;
  bool unified = false;  // certainly from Apple's unified log

  // `log` records its own query, and any program may quote a denial. Only these two report them.
  bool MayReportDenials() const {
    return process != "log" && (!unified || process.empty() || process == "kernel" || process == "sandboxd");
  }
};

// The time that a line starts with, whether it is dated in full or as syslog does, without a year.
std::optional<Stamp> LeadingStamp(string_view line, absl::TimeZone zone);

// Takes the prefix of `log show`'s default, compact or syslog style, of Console, or of syslog off a
// line. With no such prefix the message is the whole line.
LogRecord SplitLogLine(string_view line, absl::TimeZone zone);

// An object of `log show --style ndjson` or `--style json`.
LogRecord RecordIn(JsonValue object, absl::TimeZone zone);
// The same but for its pid, from an object that is not yet parsed. Unset if that is at all odd.
std::optional<LogRecord> PickRecord(string_view object, JsonReader& json, absl::TimeZone zone);

// The still escaped value of "eventMessage", found without parsing. Where an object inside has that key too, all from
// the first value to the last.
std::optional<string_view> FindRawMessage(string_view object);

// The time of any program's record in JSON.
std::optional<Stamp> StampIn(JsonValue object, absl::TimeZone zone);

}  // namespace sbdiag
