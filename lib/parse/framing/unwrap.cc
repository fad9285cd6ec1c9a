#include "lib/parse/framing/unwrap.h"

#include <algorithm>

#include "absl/strings/escaping.h"
#include "absl/strings/str_replace.h"
#include "lib/parse/framing/paste.h"

namespace sbdiag {

namespace {

std::string Unescaped(string_view quoted) {
  std::string text = absl::StrReplaceAll(quoted, {{R"(\\)", R"(\\)"}, {R"(\/)", "/"}});
  std::string plain;
  // A Windows path is not escaped, however it looks.
  return absl::CUnescape(text, &plain)
             ? plain
             : absl::StrReplaceAll(text, {{R"(\\)", R"(\)"}, {R"(\n)", "\n"}, {R"(\")", "\""}});
}

std::vector<std::string> CellsOf(string_view line, char separator) {
  std::vector<std::string> cells(1);
  bool quoted = false;
  for (size_t i = 0; i < line.size(); ++i) {
    if (line[i] == '"' && quoted && line.substr(i + 1, 1) == "\"") {
      cells.back() += line[i++];
    } else if (line[i] == '"' && (quoted || cells.back().empty())) {
      quoted = !quoted;
    } else if (line[i] == separator && !quoted) {
      cells.emplace_back();
    } else {
      cells.back() += line[i];
    }
  }
  return cells;
}

// The quote that opens a path and is not closed by the end of the text; 0 when there is none.
char OpenQuote(string_view text) {
  static const Pattern kOpen(R"re((?:^|[\s(:=])(?:(')(?:~?/|[A-Z]:\\)[^']*|(")(?:~?/|[A-Z]:\\)[^"]*)$)re");
  const size_t singles = static_cast<size_t>(std::count(text.begin(), text.end(), '\''));
  const size_t doubles = static_cast<size_t>(std::count(text.begin(), text.end(), '"'));
  const string_view quote = singles % 2 + doubles % 2 == 0 ? "" : kOpen.Find(text).Any();
  return quote.empty() ? '\0' : quote[0];
}

}  // namespace

std::string TakeCarrier(std::string& line) {
  static const Pattern kCarrier(
      R"(^(?:#\d+ \d+\.\d+|=> => #|\d{1,4}\.\d{3}|)"       // BuildKit
      R"((?:\d+\|)?[\w.-]+ *\||\[(?:pod/\S+|\d{1,2})\]|)"  // Compose, pm2, kubectl, concurrently
      R"([^\t]+\t[^\t]+\t\S+Z|\d{4}-\S+Z \d\d[OE]\+?|\S+Z (?:stdout|stderr) [FP]|)"               // GitHub, GitLab, CRI
      R"([a-z][\w.+-]*>|remote:|(?:==> )?default:|@?[\w/-]+:(?:build|dev|test):) |^##\[\w+\])");  // Nix, git, Vagrant,
                                                                                                  // turbo
  std::string carrier;
  // Most lines start with a word and a colon, and need no search.
  const size_t word = std::min(line.find(' '), line.size());
  const bool plain =
      word > 0 && line[word - 1] == ':' && line.find(':') == word - 1 && line[0] != 'r' && line[0] != 'd';
  while (const Match found = plain ? Match() : kCarrier.Find(line)) {
    absl::StrAppend(&carrier, found[0]);
    line = CleanLine(string_view(line).substr(found[0].size()));
  }
  return carrier;
}

std::optional<Inner> Unquote(string_view line, const Lexicon& lexicon) {
  static const Pattern kString(R"re((?:([\w.@-]+)["']?(?:=|: ?| : ))?b?(?:"((?:[^"\\]|\\.)*)"|'((?:[^'\\]|\\.)*)'))re");
  static const Pattern kMember(R"re(^(?:"[\w.@-]+" ?: ?)?\[?"(?:[^"\\]|\\.)*"\]?,?$)re");
  const bool holds_lines = absl::StrContains(line, R"(\n)") && !absl::StrContains(line, R"(:\)");
  const bool logfmt = absl::StrContains(line, "msg=\"") && absl::StrContains(line, "level=");
  if (!holds_lines && !logfmt && !(absl::StartsWith(line, "\"") && kMember.Matches(line)) &&
      !absl::StrContains(line, "=> {\""))
    return std::nullopt;
  Inner inner;
  for (const Match& string : kString.FindAll(line)) {
    const string_view content = string[2].empty() ? string[3] : string[2];
    if (OneOf(string[1], {"time", "ts", "timestamp"})) inner.time = std::string(content);
    const bool wanted = logfmt ? OneOf(string[1], {"msg", "error", "err"})
                               : absl::StrContains(content, R"(\n)") ||
                                     (!holds_lines && absl::StrContains(content, ' ') && lexicon.Mentions(content));
    if (wanted) absl::StrAppend(&inner.text, inner.text.empty() ? "" : logfmt ? ": " : "\n", Unescaped(content));
  }
  // The refusal may stand outside the strings.
  if (inner.text.empty() || (lexicon.Mentions(line) && !lexicon.Mentions(inner.text))) return std::nullopt;
  return inner;
}

std::optional<Inner> TableReader::Read(string_view line) {
  if (separator_ != 0) {
    std::vector<std::string> cells = CellsOf(line, separator_);
    if (cells.size() == columns_) return Inner{std::move(cells[message_]), time_ ? cells[*time_] : ""};
  }
  static const Pattern kHeader(
      R"re((?i)^(?:"?[\w @.]+"?[,\t;])*"?(?:@?message|msg|eventmessage|log|text|line)"?(?:[,\t;]"?[\w @.]+"?)*$)re");
  const size_t separator = line.size() < 400 && !absl::StrContains(line, ':') ? line.find_first_of(",\t;") : kNowhere;
  if (separator == kNowhere || !kHeader.Matches(line)) return std::nullopt;
  const std::vector<std::string> names = CellsOf(absl::AsciiStrToLower(line), line[separator]);
  *this = {};
  separator_ = line[separator];
  columns_ = names.size();
  for (size_t i = names.size(); i-- > 0;) {
    if (OneOf(names[i], {"@message", "message", "msg", "eventmessage", "log", "text", "line"})) message_ = i;
    if (absl::StrContains(names[i], "time") || names[i] == "date") time_ = i;
  }
  return Inner();
}

void CallJoiner::Rejoin(std::string& line) {
  constexpr size_t kMostThreads = 10'000;
  if (!absl::EndsWith(line, "...>") && (unfinished_.empty() || !absl::StrContains(line, "<... "))) return;
  static const Pattern kFirst(R"(^((?:\[pid +)?(\d*).*?) ?<unfinished \.\.\.>$)");
  static const Pattern kSecond(R"(^(?:\[pid +)?(\d*).*?<\.\.\. \w+ resumed> ?(.*))");
  if (const Match second = kSecond.Find(line)) {
    if (auto first = unfinished_.extract(second.Text(1))) line = absl::StrCat(first.mapped(), second[2]);
  } else if (const Match first = unfinished_.size() < kMostThreads ? kFirst.Find(line) : Match()) {
    unfinished_[first.Text(2)] = Shorten(first[1], 5'000);
  }
}

std::optional<string_view> WrapJoiner::Seam(const Fragment& first, const Fragment& second, const Lexicon& lexicon) {
  if (BreaksOff(first.text, lexicon.vocabulary())) return absl::EndsWith(first.text, "\\") ? "" : " ";
  const string_view tail = first.text.substr(first.text.rfind(' ') + 1);
  const string_view head = second.text.substr(0, second.text.find(' '));
  const bool full = first.width == width_ ||
                    (first.width >= 40 && (first.width % 20 == 0 || first.width == 72 || first.width == 132));
  if (const char quote = OpenQuote(first.text);
      quote != 0 && (absl::StrContains(second.text, quote) || head == second.text)) {
    // A program breaks at a space unless the word is too long for a line; a terminal breaks anywhere.
    const bool in_word =
        (full && !second.indented) || tail.size() > 30 || OneOf(tail.back(), "/.-_\\") || head[0] == '/';
    if (in_word && !second.indented) width_ = first.width;
    return in_word ? "" : " ";
  }
  if (first.width < 30) return std::nullopt;
  constexpr size_t kReach = 24;
  const string_view end = first.text.substr(first.text.size() - std::min(first.text.size(), kReach));
  const string_view start = second.text.substr(0, kReach);
  const bool ends_in_words = lexicon.Mentions(end);
  if (!ends_in_words && !lexicon.Mentions(start)) {
    for (const string_view seam : {"", " "}) {
      if ((full || !seam.empty()) && lexicon.Mentions(absl::StrCat(end, seam, start))) return seam;
    }
  }
  // The error's path is on the next line.
  static const Pattern kPath(R"re(^['"]?(?:~?/|[A-Z]:\\)[^:]*$)re");
  static const Pattern kLeadsToPath(R"((?:denied|permitted|system)(?::|, \w+| @ \w+ -)$)");
  if (kPath.Matches(second.text) && kLeadsToPath.Matches(first.text)) return " ";
  static const Pattern kRestOfPath(R"(^[\w.@+~/-]+(?:$|: (?i:operation|permission|read-only)))");
  const bool cut_path = full && absl::StrContains(tail, '/') && (IsAlnum(tail.back()) || OneOf(tail.back(), "/.-_")) &&
                        kRestOfPath.Matches(second.text) &&
                        (head == second.text || head.find_first_of("./") != kNowhere || first.width == width_);
  return cut_path && (lexicon.Mentions(first.text) || lexicon.Mentions(second.text)) ? std::optional<string_view>("")
                                                                                     : std::nullopt;
}

}  // namespace sbdiag
