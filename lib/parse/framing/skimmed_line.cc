#include "lib/parse/framing/skimmed_line.h"

#include <optional>

#include "lib/parse/framing/log_record.h"
#include "lib/parse/framing/paste.h"

namespace sbdiag {

namespace {

bool StartsWithDate(string_view line) {
  return line.size() > 20 && line[4] == '-' && line[13] == ':' && IsDigit(line[0]);
}

}  // namespace

SkimmedLine SkimObject(string_view object, const Lexicon& lexicon) {
  const std::optional<string_view> message = FindRawMessage(object);
  if (!message) return {};
  // A web page leaves no-break spaces, which begin with this byte.
  return {true, !lexicon.Mentions(*message) && !absl::StrContains(*message, '\xc2'), *message};
}

SkimmedLine SkimLine(string_view line, const Lexicon& lexicon) {
  if (absl::StartsWith(line, "{\"")) return line.back() == '}' ? SkimObject(line, lexicon) : SkimmedLine();
  // A colour code can stand in the middle of a literal, and a prompt behind a date.
  if (!StartsWithDate(line) || absl::StrContains(line, '\x1b')) return {};
  const string_view rest = line.substr(19);
  return {true, !lexicon.Mentions(rest) && !absl::StrContains(rest, '$') &&
                    (IsPlainAscii(rest) || !lexicon.Mentions(CleanLine(rest)))};
}

}  // namespace sbdiag
