#include "lib/parse/framing/record_tails.h"

#include <algorithm>

#include "lib/parse/framing/long_line.h"
#include "lib/parse/framing/paste.h"
#include "lib/parse/refusal/error_line.h"
#include "lib/text/pattern.h"

namespace sbdiag {

namespace {

size_t IndentOf(string_view raw) { return std::min(raw.find_first_not_of(" \t"), raw.size()); }

bool IsColumnTitles(string_view line) {
  static const Pattern kTitles(R"(^Timestamp +(?:Thread +Type|Ty +Process|\(process\)))");
  return absl::StartsWith(line, "Timestamp ") && kTitles.Matches(line);
}

// A line behind an agent's drawn margin, or an error that names its own program and file.
bool ComesFromTerminal(string_view raw, string_view line) {
  if (absl::StartsWith(Trim(raw), "\xe2") && !absl::StartsWith(line, "\xe2")) return true;
  const std::optional<Failure> failure = absl::StrContains(line, ": ") ? ReadFailure(CutPaths(line)) : std::nullopt;
  return failure && !failure->process.empty() && !failure->path.empty();
}

}  // namespace

void RecordTails::StartRecord(const LogRecord& record, string_view raw) {
  const string_view message = Trim(record.message);
  last_ = {{std::string(record.process), record.pid, record.stamp},
           IndentOf(raw),
           !message.empty() && OneOf(message.back(), "{([:=")};
  if (in_export_) in_paste_ = false;
  // No log indents its records: a person did, and so the lines beside them.
  if (last_->indent > 0) in_paste_ = paste_indented_ = true;
}

void RecordTails::NoteBlankLine() {
  if (!only_records_ && last_ && !last_->unfinished) last_.reset();
}

RecordTails::Placing RecordTails::Place(string_view raw, string_view line) {
  line = line.substr(0, kLongestMessage);
  if (IsColumnTitles(line)) {
    in_export_ = saw_export_ = true;
    last_.reset();
    return {};
  }
  const bool deeper = last_ && IndentOf(raw) > last_->indent;
  const bool closes = last_ && line.size() <= 3 && OneOf(line[0], "})]");
  if (last_ && (only_records_ || closes || (deeper && last_->unfinished))) {
    last_->unfinished &= deeper;
    return {last_->writer, true};
  }
  const bool prompt = (last_ || in_export_) && ParsePrompt(line);
  const bool foreign = prompt || (deeper && ComesFromTerminal(raw, line));
  if (deeper && !in_paste_ && !foreign) return {last_->writer};
  // Within a paste an indented line is read as the paste's, so that an idle record before it hides nothing.
  if (deeper && !paste_indented_ && !foreign) return {.continuation = Continuation::kProbably};
  in_export_ &= !prompt;
  // Many of a message's later lines are not indented at all.
  if (in_export_ && last_ && !foreign) return {.continuation = Continuation::kIfRecordsFollow};
  last_.reset();
  in_paste_ = true;
  paste_indented_ = IndentOf(raw) > 0;
  saw_terminal_ |= !in_export_;
  return {.continuation = in_export_ ? Continuation::kIfRecordsFollow : Continuation::kNo};
}

}  // namespace sbdiag
