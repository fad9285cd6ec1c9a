#include "lib/parse/framing/text_reader.h"

#include <algorithm>

#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "lib/parse/framing/log_excerpt.h"
#include "lib/parse/framing/long_line.h"
#include "lib/parse/framing/paste.h"
#include "lib/parse/framing/skimmed_line.h"
#include "lib/parse/refusal/error_block.h"
#include "lib/text/paths.h"

namespace sbdiag {

namespace {

bool IsSystemImage(string_view path) {
  return IsUnder(path, "/System") || IsUnder(path, "/usr/libexec") || IsUnder(path, "/usr/sbin") ||
         IsUnder(path, "/sbin") || IsUnder(path, "/Library/Apple");
}

bool OpensJson(string_view line) {
  absl::ConsumePrefix(&line, "[");
  line = absl::StripLeadingAsciiWhitespace(line);
  return absl::ConsumePrefix(&line, "{") && absl::StartsWith(absl::StripLeadingAsciiWhitespace(line), "\"");
}

// Servers log roles too: a worker's, a replica's or, beside a level, a signed-in user's.
bool IsSpeech(JsonValue object) {
  const bool speaker = OneOf(absl::AsciiStrToLower(object["role"].Text()),
                             {"user", "human", "assistant", "model", "ai", "system", "developer", "tool"});
  const bool error = OneOf(absl::AsciiStrToLower(object["level"].Text()), {"error", "fatal", "warn", "warning"});
  return (speaker && !error) || OneOf(object["type"].Text(), {"assistant", "summary"});
}

}  // namespace

TextReader::TextReader(EvidenceBuilder& builder, TextMode mode, TextContext context)
    : builder_(builder),
      state_(builder, mode, std::move(context)),
      pretty_(builder.zone(), [this](const LogRecord& record, int64_t number) { ReadRecord(record, number); }),
      tails_(mode == TextMode::kSystemLog) {}

void TextReader::ReadText(string_view text) {
  int64_t number = 0;
  for (const string_view line : Lines(text)) ReadLine(line, ++number);
}

void TextReader::ReadLine(string_view raw, int64_t number) {
  lines_ = number;
  // The first lines of a run are searched for marks, which then stand for the rest.
  constexpr int64_t kReadWhole = 30;
  const std::optional<Repeats::Fit> fit =
      state_.repeats.Find(absl::StripSuffix(raw, "\r"), builder_.lexicon(), builder_.zone());
  if (!fit) EndRun();
  if (!fit || ++run_length_ <= (state_.step > kLinesSearchedForMarks ? 1 : kReadWhole)) return ReadWhole(raw, number);
  if (repeat_) ReadRepeat();
  repeat_ = fit;
  repeat_text_.assign(raw.data(), raw.size());
  repeat_number_ = number;
}

void TextReader::EndRun() {
  run_length_ = 0;
  if (std::exchange(repeat_, std::nullopt)) ReadWhole(repeat_text_, repeat_number_);
}

void TextReader::ReadRepeat() {
  Flush();
  if (!state_.repeats.LearntAt(state_.step)) return ReadWhole(repeat_text_, repeat_number_);
  MoveTo(repeat_number_, repeat_->stamp);
  Failure& model = state_.repeats.Use(*repeat_, state_.step);
  model.time = state_.time;
  if (!builder_.options().window.Holds(model.time)) return;
  ++state_.refusals;
  if (repeat_->stamp) NoteBeat("error");
  if (!builder_.MakeRoomFor(model)) return;
  Failure failure = model;
  failure.path = repeat_text_.substr(repeat_->path_at, repeat_->path_size);
  failure.text = std::string(absl::StripSuffix(repeat_text_, "\r").substr(repeat_->message_at));
  failure.origin.line = state_.Here().line;
  CompleteFailure(failure);
  builder_.Keep(std::move(failure));
}

void TextReader::ReadWhole(string_view raw, int64_t number) {
  // What the skimmer may drop must read the same when it does not.
  const bool skims = state_.mode == TextMode::kTerminal || state_.mode == TextMode::kSystemLog;
  const SkimmedLine skimmed = skims ? SkimLine(absl::StripSuffix(raw, "\r"), builder_.lexicon()) : SkimmedLine();
  if (skimmed.record) {
    pretty_.Close();
    tails_.EndRecord();
    idle_stamp_.reset();
  }
  if (skimmed.idle) {
    ReadIdleLine(raw, number);
    return;
  }
  // JSON is left as it is: cleaning would change what its strings say.
  const bool json = OpensJson(raw) || absl::StartsWith(Trim(raw), "\"eventMessage\" : \"");
  std::string line = json ? std::string(Trim(raw)) : CleanLine(raw);
  if (builder_.provenance() == Provenance::kPasted && absl::StrContains(line, "\ufffd") && ToUtf8(raw) != raw)
    AddOnce(
        builder_.evidence().notes,
        absl::StrCat(
            state_.context.source,
            " has bytes that are not UTF-8, which were passed over. If it is in another encoding, save it as UTF-8."));
  if (line.empty()) {
    Flush();
    tails_.NoteBlankLine();
    state_.last_blank = number;
    return;
  }
  const bool indented = raw[0] == ' ' || raw[0] == '\t';
  const PrettyRecordReader::Use use = pretty_.Read(line, indented, number);
  if (use == PrettyRecordReader::Use::kBroken) NoteBroken(number);
  if (use != PrettyRecordReader::Use::kNone) {
    if (!indented) tails_.EndRecord();
    return;
  }
  const bool pasted = state_.mode == TextMode::kTerminal || state_.mode == TextMode::kToolOutput;
  if (const std::optional<Inner> row = pasted && !json ? table_.Read(Trim(raw)) : std::nullopt)
    return ReadInner(*row, number);
  std::string carrier = pasted && !json ? TakeCarrier(line) : "";
  if (pasted && !json) calls_.Rejoin(line);
  if (line.empty() || (OpensJson(line) && ReadJson(line, number))) return;
  if (const std::optional<Inner> inner = pasted ? Unquote(line, builder_.lexicon()) : std::nullopt)
    return ReadInner(*inner, number);
  FrameLine(raw, {std::move(line), number, {}, std::move(carrier), absl::StripSuffix(raw, "\r").size()});
}

void TextReader::ReadInner(const Inner& inner, int64_t number) {
  const LogRecord record{.stamp = ParseStamp(inner.time, builder_.zone())};
  NoteIdleTime();
  Flush();
  MoveTo(number, record.stamp);
  OfferLines(inner.text, record, 0);
}

// Strings are nested as deep as the programs that passed them on.
void TextReader::OfferLines(string_view text, const LogRecord& record, int depth) {
  constexpr int kDeepest = 8;
  const Lexicon& lexicon = builder_.lexicon();
  const bool lines = absl::StrContains(Trim(text), '\n') || absl::StartsWith(text, "$ ");
  for (const string_view raw : Lines(text)) {
    std::string line = CleanLine(raw);
    state_.carrier = TakeCarrier(line);
    JsonReader json;
    const JsonValue nested = depth < kDeepest && OpensJson(line) ? json.Parse(line).value_or(JsonValue()) : JsonValue();
    const std::optional<Inner> inner = depth < kDeepest && !nested.Exists() ? Unquote(line, lexicon) : std::nullopt;
    if (inner) OfferLines(inner->text, record, depth + 1);
    for (const string_view string : IsSpeech(nested) ? std::vector<string_view>() : nested.Strings())
      OfferLines(string, record, depth + 1);
    if (!inner && !nested.Exists() && !line.empty())
      Offer({.text = line, .record = record, .bare = lines, .continuation = Continuation::kProbably});
  }
}

void TextReader::ReadIdleLine(string_view raw, int64_t number) {
  const bool json = absl::StartsWith(raw, "{");
  const LogRecord record =
      json ? RecordIn(json_.Parse(raw).value_or(JsonValue()), builder_.zone()) : SplitLogLine(raw, builder_.zone());
  if (!json) tails_.StartRecord(record, raw);
  NoteIdle(record, number);
}

void TextReader::NoteIdle(const LogRecord& record, int64_t number) {
  Evidence& evidence = builder_.evidence();
  ++evidence.log_records;
  saw_idle_record_ = true;
  state_.last_record = number;
  idle_stamp_ = record.stamp;
  if (record.unified && builder_.provenance() != Provenance::kPasted && evidence.machine.os == Os::kUnknown)
    evidence.machine.os = Os::kMacos;
}

// Of a run of records only the last gives its time, since the skimmer does not parse the others.
void TextReader::NoteIdleTime() { builder_.NoteStamp(std::exchange(idle_stamp_, std::nullopt), state_.context.source); }

void TextReader::StartRelevantRecord(const std::optional<Stamp>& stamp, int64_t number) {
  Evidence& evidence = builder_.evidence();
  Flush();
  MoveTo(number, stamp, true);
  ++evidence.log_records;
  saw_relevant_record_ = true;
  state_.last_record = number;
  idle_stamp_.reset();
  if (evidence.machine.os == Os::kUnknown) evidence.machine.os = Os::kMacos;
}

void TextReader::ReadRecord(const LogRecord& record, int64_t number) {
  // An export that has been through a web page has no-break spaces.
  const std::string message = absl::StrReplaceAll(record.message, {{"\u00a0", " "}});
  if (!builder_.lexicon().Mentions(message)) {
    NoteIdle(record, number);
    return;
  }
  StartRelevantRecord(record.stamp, number);
  for (const string_view line : Lines(message)) Offer({.text = Trim(line), .record = record});
}

void TextReader::ReadDenial(const DenialLine& line, const std::optional<Stamp>& stamp, int64_t number) {
  EndRun();
  pretty_.Close();
  StartRelevantRecord(stamp, number);
  state_.AddDenial(line, state_.time);
}

// Returns whether that is all there is to do with the line.
bool TextReader::ReadJson(string_view line, int64_t number) {
  const absl::StatusOr<JsonValue> value = json_.Parse(absl::StripSuffix(line, ","));
  if (!value.ok()) {
    if (absl::IsResourceExhausted(value.status()))
      limit_ = absl::ResourceExhaustedError(absl::StrCat("line ", number, ": ", value.status().message()));
    NoteBroken(number);
    // A command may print anything, and nobody is told that its JSON was broken.
    return state_.mode != TextMode::kToolOutput;
  }
  for (const JsonValue& item : value->IsArray() ? value->Items() : std::vector{*value}) {
    if (item["eventMessage"].IsString()) {
      ReadRecord(RecordIn(item, builder_.zone()), number);
    } else {
      ReadForeignJson(item, number);
    }
  }
  return true;
}

// Some other program's structured log: its strings are its messages.
void TextReader::ReadForeignJson(JsonValue value, int64_t number) {
  const LogRecord record{.stamp = StampIn(value, builder_.zone())};
  const std::vector<string_view> strings = IsSpeech(value) ? std::vector<string_view>() : value.Strings();
  NoteIdleTime();
  if (record.stamp && state_.mode != TextMode::kSessionLog &&
      std::none_of(strings.begin(), strings.end(),
                   [&](string_view text) { return builder_.lexicon().Mentions(text); })) {
    builder_.NoteStamp(record.stamp, state_.context.source);
    return;
  }
  Flush();
  MoveTo(number, record.stamp);
  const int64_t before = state_.refusals;
  for (const string_view text : strings) {
    if (state_.refusals > before && !absl::StrContains(text, ' ')) continue;  // a `code` beside its `message`
    if (builder_.lexicon().Mentions(text) || absl::StrContains(text, '\n') || absl::StartsWith(text, "$ ") ||
        !record.stamp)
      OfferLines(text, record, 0);
  }
  if (record.stamp) NoteBeat(state_.refusals > before ? "error" : value["level"].Text());
}

void TextReader::NoteBroken(int64_t number) {
  if (broken_lines_++ == 0) first_broken_line_ = number;
}

void TextReader::FrameLine(string_view raw, Line line) {
  NoteIdleTime();
  const int64_t number = line.number;
  const LogRecord record = SplitLine(line);
  const bool prefixed = record.stamp || !record.process.empty();
  if (prefixed) state_.last_record = number;
  if (state_.mode != TextMode::kSessionLog) {
    if (prefixed) tails_.StartRecord(record, raw);
    if (!prefixed) line.placing = tails_.Place(raw, line.text);
  }
  if (tails_.saw_export() && builder_.evidence().machine.os == Os::kUnknown)
    builder_.evidence().machine.os = Os::kMacos;

  // What looks like a tail may be the rest of the line that broke off.
  const std::optional<string_view> seam =
      held_ && !prefixed && held_->text.size() < kLongestMessage
          ? wraps_.Seam({held_->text, held_->width}, {line.text, line.width, raw[0] == ' ' || raw[0] == '\t'},
                        builder_.lexicon())
          : std::nullopt;
  const bool may_join = seam && (!line.placing.bracketed || held_->number >= state_.last_record);
  const bool logged = !record.process.empty() || (line.placing.writer && !may_join);
  if (logged && state_.mode != TextMode::kSessionLog && !builder_.lexicon().Mentions(line.text)) {
    if (held_ && !BreaksOff(held_->text, builder_.lexicon().vocabulary())) Flush();
    // It takes no step, though it may still follow up its own writer's line.
    const int64_t step = state_.step;

    ReadPlainLine(line);
    state_.step = step;

    return;
  }
  if (seam && !ParsePrompt(line.text)) {
    if (absl::EndsWith(held_->text, "\\") && !absl::StrContains(held_->text, ":\\")) held_->text.pop_back();
    absl::StrAppend(&held_->text, *seam, line.text);
    held_->width = line.width;
  } else {
    Flush();
    held_ = std::move(line);
  }
}

LogRecord TextReader::SplitLine(const Line& line) const {
  if (const std::optional<RecordTails::Writer>& writer = line.placing.writer)
    return {.stamp = writer->stamp, .process = writer->process, .pid = writer->pid, .message = line.text};
  const LogRecord record = SplitLogLine(line.text, builder_.zone());
  return record.stamp || state_.mode != TextMode::kSessionLog ? record : SplitEpochLine(line.text);
}

void TextReader::Flush() {
  if (held_) ReadPlainLine(*std::exchange(held_, std::nullopt));
}

void TextReader::ReadPlainLine(const Line& line) {
  const LogRecord record = SplitLine(line);
  if (record.unified) {
    ReadRecord(record, line.number);
    return;
  }
  MoveTo(line.number, record.stamp);
  state_.carrier = line.carrier;
  // After a stamp that has a space in it, the next word is more often a level than a host.
  if (!record.host.empty() && (!IsDigit(line.text[1]) || line.text[10] == 'T'))
    builder_.NoteHost(record.host, state_.context.source);
  const int64_t before = state_.refusals;
  Offer({.text = record.message,
         .record = record,
         .bare = record.process.empty(),
         .continuation = line.placing.continuation,
         .line = line.placing.writer ? string_view() : line.text});
  if (record.stamp) NoteBeat(state_.refusals > before ? "error" : record.message);
}

void TextReader::MoveTo(int64_t number, const std::optional<Stamp>& stamp, bool of_system) {
  state_.number = number;
  ++state_.step;
  // A call has the time of its record, whatever clock the program read. Only the system's log keeps its own.
  if (stamp && (state_.mode != TextMode::kToolOutput || !state_.context.time || of_system)) {
    state_.time = builder_.NoteStamp(stamp, state_.context.source);
  } else if (state_.mode != TextMode::kSessionLog) {
    state_.time = state_.context.time;
  }
}

void TextReader::Offer(const Message& whole) {
  if (!builder_.options().window.Holds(state_.time)) return;
  const Lexicon& lexicon = builder_.lexicon();
  const LogRecord& record = whole.record;
  Message message = whole;
  for (const string_view piece : SplitLongLine(whole.text, lexicon)) {
    const bool relevant = lexicon.Mentions(piece);
    message.text = Trim(piece);
    message.daemon = relevant && (state_.mode == TextMode::kSystemLog || IsSystemImage(record.image_path) ||
                                  (!record.process.empty() && lexicon.vocabulary().IsSystemProcess(record.process)));
    const Lexicon::Signs signs = relevant ? lexicon.FindSigns(message.text, message.daemon) : Lexicon::Signs();
    message.signs = relevant ? &signs : nullptr;
    state_.Read(message);
    message.bare = false;
  }
}

void TextReader::NoteBeat(string_view message) {
  static constexpr Cap kBeats{2'000'000, "", "sign of activity"};
  const When time = state_.time;
  if (state_.context.activity == nullptr || !time || !builder_.options().window.Holds(time)) return;
  std::vector<Beat>& beats = state_.context.activity->beats;
  const auto line = static_cast<int32_t>(std::min<int64_t>(state_.number, INT32_MAX));
  for (const absl::Time elided : ExpandElidedRun(message, *time)) {
    if (state_.Admit(beats.size(), kBeats)) beats.push_back({elided, line});
  }
  const Beat beat{*time, line, !ReportsTrouble(message)};
  // A busy log keeps the first and the last line of each second.
  const size_t size = beats.size();
  const bool crowded = size >= 2 && beats[size - 1].success == beat.success &&
                       beats[size - 2].success == beat.success &&
                       absl::AbsDuration(beat.time - beats[size - 2].time) < absl::Seconds(1);
  if (crowded || !state_.Admit(size, kBeats)) beats.pop_back();
  beats.push_back(beat);
}

absl::Status TextReader::Finish() {
  EndRun();
  Flush();
  const bool open_record = pretty_.Close();
  NoteIdleTime();
  state_.End();
  if (!limit_.ok()) return limit_;
  if (open_record && !tails_.saw_terminal()) return absl::OutOfRangeError("it ends inside a record");
  if (broken_lines_ == 1 && first_broken_line_ == lines_)
    return absl::OutOfRangeError(absl::StrCat("its last line (", lines_, ") is half written"));
  if (broken_lines_ > 0)
    return absl::DataLossError(
        absl::StrCat(Plural(broken_lines_, "line"), " of broken JSON, first at line ", first_broken_line_));
  return absl::OkStatus();
}

}  // namespace sbdiag
