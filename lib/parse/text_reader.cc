// TextReader: from raw lines to log records and messages. text_messages.cc makes facts of those.
#include "lib/parse/text_reader.h"

#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "lib/parse/error_line.h"
#include "lib/parse/log_excerpt.h"
#include "lib/parse/paste.h"
#include "lib/text/paths.h"

namespace sbdiag {

namespace {

// No message that matters is longer, and patterns should not have to walk megabytes.
constexpr size_t kLongestMessage = 16'384;
constexpr size_t kMostBeats = 2'000'000;

bool IsRecordKey(string_view line) {
  for (const string_view key : {"\"eventMessage\"", "\"timestamp\"", "\"processImagePath\"", "\"processID\""}) {
    if (absl::StartsWith(line, key)) return true;
  }
  return false;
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

}  // namespace

TextReader::TextReader(EvidenceBuilder& builder, TextContext context)
    : builder_(builder),
      context_(std::move(context)),
      tcc_(builder.evidence()),
      outputs_(builder.evidence()),
      time_(context_.time) {
  if (!context_.command.empty()) StartCommand(context_.command);
}

void TextReader::ReadText(string_view text) {
  int64_t number = 0;
  for (const string_view line : Lines(text)) ReadLine(line, ++number);
}

void TextReader::ReadLine(string_view raw, int64_t number) {
  // JSON is left as it is: cleaning would change what its strings say.
  std::string line =
      absl::StartsWith(raw, "{\"") || absl::StartsWith(raw, "[{\"") ? std::string(Trim(raw)) : CleanLine(raw);
  if (!held_.empty() && !line.empty() && number == number_ + 1 && held_.size() < kLongestMessage && !ParseStamp(line) &&
      !ParsePrompt(line)) {
    const bool escaped = absl::EndsWith(held_, "\\");
    if (escaped) held_.pop_back();
    line = absl::StrCat(std::exchange(held_, ""), escaped ? "" : " ", line);
  } else {
    Flush();
    held_number_ = number;
    indented_ = absl::StartsWith(raw, " ") || absl::StartsWith(raw, "\t");
  }
  number_ = number;
  if (BreaksOff(line)) {
    held_ = std::move(line);
    return;
  }
  number_ = held_number_;
  ReadCleanLine(line);
  number_ = number;
}

void TextReader::Flush() {
  if (held_.empty()) return;
  number_ = held_number_;
  ReadCleanLine(std::exchange(held_, ""));
}

void TextReader::ReadCleanLine(const std::string& line) {
  if (line.empty() || ReadPrettyJson(line) || ReadJson(line)) return;
  ReadPlainLine(string_view(line).substr(0, kLongestMessage));
}

bool TextReader::ReadPrettyJson(string_view line) {
  const bool boundary = OneOf(line, {"[{", "},{", "}]", "{", "}", "},", "]", "["});
  const bool member = IsRecordKey(line);
  const bool repeats = member && absl::StrContains(pretty_record_, line.substr(0, line.find('"', 1) + 1));
  // Nested objects have braces of their own, so a record ends at an outer brace or where a key repeats.
  if (!pretty_record_.empty() && (repeats || (boundary && !indented_))) {
    const int64_t number = std::exchange(number_, pretty_number_);
    const absl::StatusOr<JsonValue> record = json_.Parse(std::exchange(pretty_record_, "") + "}");
    if (record.ok()) ReadJsonValue(*record);
    number_ = number;
  }
  if (repeats || (boundary && !indented_) || (member && pretty_number_ == 0)) pretty_number_ = number_;
  if (member) {
    absl::StrAppend(&pretty_record_, pretty_record_.empty() ? "{" : ",", absl::StripSuffix(line, ","));
  }
  return boundary || member || (absl::StartsWith(line, "\"") && absl::StrContains(line, "\" : "));
}

bool TextReader::ReadJson(const std::string& line) {
  if (!absl::StartsWith(line, "{\"") && !absl::StartsWith(line, "[{\"") && !absl::StartsWith(line, "{ \""))
    return false;
  const absl::StatusOr<JsonValue> value = json_.Parse(absl::StripSuffix(line, ","));
  if (value.ok()) {
    for (const JsonValue& item : value->IsArray() ? value->Items() : std::vector{*value}) ReadJsonValue(item);
    return true;
  }
  if (absl::IsResourceExhausted(value.status()))
    limit_ = absl::ResourceExhaustedError(absl::StrCat("line ", number_, ": ", value.status().message()));
  if (broken_lines_++ == 0) first_broken_line_ = number_;
  last_broken_line_ = number_;
  return true;
}

void TextReader::ReadJsonValue(JsonValue value) {
  if (value["eventMessage"].IsString()) {
    const string_view image = value["processImagePath"].Text();
    ReadRecord({.stamp = ParseStamp(value["timestamp"].Text(), builder_.zone()),
                .process = BaseName(image),
                .image_path = image,
                .pid = value["processID"].Integer(),
                .message = value["eventMessage"].Text(),
                .unified = true},
               number_);
    return;
  }
  // Some other program's structured log: its strings are its messages.
  LogRecord record{.stamp = StampIn(value, builder_.zone())};
  if (record.stamp) time_ = builder_.NoteStamp(record.stamp, context_.source);
  const int64_t before = refusals_;
  if (!value["role"].Exists() && !OneOf(value["type"].Text(), {"assistant", "summary"})) {
    for (const string_view text : value.Strings()) {
      if (refusals_ > before && !absl::StrContains(text, ' ')) continue;  // a `code` beside its `message`
      for (const string_view line : Lines(text)) {
        record.message = Trim(line.substr(0, kLongestMessage));
        ReadMessage(record, record.message);
      }
    }
  }
  if (record.stamp) NoteBeat(refusals_ > before ? "error" : value["level"].Text());
}

void TextReader::ReadRecord(const LogRecord& record, int64_t number) {
  if (!held_.empty()) Flush();
  number_ = number;
  time_ = builder_.NoteStamp(record.stamp, context_.source);
  ++builder_.evidence().log_records;
  if (builder_.evidence().machine.os == Os::kUnknown) builder_.evidence().machine.os = Os::kMacos;
  // An export that has been through a web page has no-break spaces.
  const std::string message = absl::StrReplaceAll(record.message.substr(0, kLongestMessage), {{"\u00a0", " "}});
  for (const string_view line : Lines(message)) ReadMessage(record, Trim(line));
}

void TextReader::ReadDenial(const DenialLine& line, const std::optional<Stamp>& stamp, int64_t number) {
  if (!held_.empty()) Flush();
  indented_ = false;
  if (!pretty_record_.empty()) ReadPrettyJson("}");
  number_ = number;
  time_ = builder_.NoteStamp(stamp, context_.source);
  AddDenial(line);
}

void TextReader::ReadPlainLine(string_view line) {
  Evidence& evidence = builder_.evidence();
  LogRecord record = SplitLogLine(line, builder_.zone());
  if (!record.stamp && context_.activity != nullptr) record = SplitEpochLine(line);
  if (record.unified) {
    ReadRecord(record, number_);
    return;
  }
  const bool shell = context_.activity == nullptr && !context_.system_log && !context_.line;
  if (record.stamp || shell) time_ = record.stamp ? builder_.NoteStamp(record.stamp, context_.source) : context_.time;
  if (!record.host.empty() && !record.process.empty() && evidence.names.hosts.size() < 64 &&
      (!record.stamp || line[10] == 'T'))
    AddOnce(evidence.names.hosts, record.host);
  // An indented line right after another program's log record is the rest of that record.
  if (indented_ && !record.stamp && evidence.log_records > 100 && own_lines_end_ != number_ - 1 && !last_denial_)
    return;
  own_lines_end_ = number_;

  if (const std::optional<Prompt> prompt = shell ? ParsePrompt(record.message) : std::nullopt) {
    if (!prompt->cwd.empty()) context_.cwd = prompt->cwd;
    if (evidence.machine.user.empty()) evidence.machine.user = prompt->user;
    if (!prompt->host.empty() && evidence.names.hosts.size() < 64) {
      AddOnce(evidence.names.users, prompt->user);
      AddOnce(evidence.names.hosts, prompt->host);
    }
    StartCommand(prompt->command);
  } else if (context_.activity != nullptr || context_.system_log || !outputs_.Read(record.message, Here())) {
    const int64_t before = refusals_;
    ReadMessage(record, record.message);
    if (record.stamp) NoteBeat(refusals_ > before ? "error" : record.message);
  }
  previous_.assign(line.data(), line.size());
}

void TextReader::NoteBeat(string_view message) {
  if (context_.activity == nullptr || !time_ || !builder_.options().window.Holds(time_)) return;
  std::vector<Beat>& beats = context_.activity->beats;
  const auto line = static_cast<int32_t>(std::min<int64_t>(number_, INT32_MAX));
  for (const absl::Time time : ExpandElidedRun(message, *time_)) {
    if (beats.size() < kMostBeats) beats.push_back({time, line});
  }
  const Beat beat{*time_, line, !ReportsTrouble(message)};
  // A busy log keeps the first and the last line of each second.
  const size_t size = beats.size();
  const bool crowded = size >= 2 && beats[size - 1].success == beat.success &&
                       beats[size - 2].success == beat.success &&
                       absl::AbsDuration(beat.time - beats[size - 2].time) < absl::Seconds(1);
  if (crowded || size >= kMostBeats) beats.pop_back();
  beats.push_back(beat);
}

absl::Status TextReader::Finish() {
  Flush();
  indented_ = false;
  const bool open_record = !pretty_record_.empty();
  ReadPrettyJson("}");
  if (!limit_.ok()) return limit_;
  if (tcc_.overflowed())
    return absl::OutOfRangeError("more TCC records than are kept; narrow it with --since and --until");
  if (open_record && own_lines_end_ < 0) return absl::OutOfRangeError("it ends inside a record");
  if (broken_lines_ == 1 && last_broken_line_ == number_)
    return absl::OutOfRangeError(absl::StrCat("its last line (", number_, ") is half written"));
  if (broken_lines_ > 0)
    return absl::DataLossError(
        absl::StrCat(Plural(broken_lines_, "line"), " of broken JSON, first at line ", first_broken_line_));
  return absl::OkStatus();
}

}  // namespace sbdiag
