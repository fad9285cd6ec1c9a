#include "lib/parse/refusal/spans.h"

#include <algorithm>

#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "lib/parse/refusal/call_names.h"
#include "lib/parse/refusal/error_words.h"
#include "lib/text/paths.h"
#include "lib/text/pattern.h"

namespace sbdiag {
namespace {

constexpr size_t kLongestPath = 4'096;

bool IsWindowsPath(string_view text) {
  return text.size() > 2 && absl::ascii_isalpha(static_cast<unsigned char>(text[0])) && text[1] == ':' &&
         (text[2] == '\\' || (text[2] == '/' && text.substr(3, 1) != "/"));
}

bool StartsAtAFolder(string_view text) {
  return IsRooted(text) || absl::StartsWith(text, "./") || absl::StartsWith(text, "../") || IsWindowsPath(text);
}

bool HasExtension(string_view name) {
  const size_t dot = name.rfind('.');
  const string_view extension = dot == kNowhere ? "" : name.substr(dot + 1);
  return !extension.empty() && extension.size() <= 5 && !IsDigit(extension[0]) &&
         std::all_of(extension.begin(), extension.end(), IsAlnum);
}

// What follows such a path is arguments.
bool IsProgramPath(string_view path) { return OneOf(BaseName(Parent(path)), {"bin", "sbin"}); }

// As C, strace, git and GNU's tools write the bytes that they will not print.
std::string WithoutEscapes(string_view text) {
  static const Pattern kEscape(R"(\\(?:([0-3][0-7]{2}|x[0-9a-fA-F]{2}|[nt])|u\{([0-9a-f]{1,5})\}|([ "'\\])))");
  if (!absl::StrContains(text, '\\')) return std::string(text);
  if (IsWindowsPath(text) || absl::StartsWith(text, "\\\\")) return absl::StrReplaceAll(text, {{"\\\\", "\\"}});
  return kEscape.Replace(text, [](const Match& escape) {
    std::string bytes = escape.Text(3);
    if (!escape[1].empty()) absl::CUnescape(escape[0], &bytes);
    if (!escape[2].empty()) AppendUtf8(bytes, static_cast<uint32_t>(ToInteger(escape[2], 16).value_or(0)));
    return bytes;
  });
}

class PathCutter {
 public:
  explicit PathCutter(string_view line) : line_(line) {}

  std::vector<PathSpan> Cut() {
    for (size_t at = 0; at < line_.size();) {
      const bool starts = at == 0 || OneOf(line_[at - 1], " \t(:=[{,<>\\") ||
                          static_cast<unsigned char>(line_[at - 1]) >= 0x80 ||
                          (OneOf(line_[at - 1], "'\"`") && (at == 1 || !IsAlnum(line_[at - 2])));
      const size_t count = spans_.size();
      if (starts && !IsInAddress(at) && !CutOperand(at) && !CutShellWord(at) && !CutQuoted(at)) CutUnquoted(at);
      at = spans_.size() > count ? spans_.back().end + 1 : at + 1;
    }
    return std::move(spans_);
  }

 private:
  using Kind = PathSpan::Kind;

  char At(size_t at) const { return at < line_.size() ? line_[at] : '\0'; }
  bool EndsWordAt(size_t at) const {
    return at >= line_.size() || OneOf(line_[at], " \t:,.;)]}>\"\\") || line_[at] == '\xef';
  }
  string_view Between(size_t from, size_t to) const { return line_.substr(from, to - from); }
  bool FollowsErrno(size_t at) const { return FindErrno(line_.substr(0, at)).has_value(); }

  bool Add(size_t start, size_t end, Kind kind, std::string path) {
    spans_.push_back({start, end, path.size() > kLongestPath ? Kind::kMentioned : kind, std::move(path)});
    return true;
  }

  // "cat: my notes: Permission denied"
  bool CutOperand(size_t at) {
    static const Pattern kVerb(
        R"re((?i)^(?:can ?not|can't|could|fail|unable|error|warning|invalid|rename |\w+ing )|['"`]|\xe2\x80[\x98\x9c]| /)re");
    if (at < 4 || at > 40 || line_.find(": ") != at - 2 || !NamesItsOperand(BaseName(line_.substr(0, at - 2))))
      return false;
    const size_t end = line_.find(": ", at);
    const string_view name = Between(at, std::min(end, line_.size()));
    if (end == kNowhere || name.empty() || StartsAtAFolder(name) ||
        (!HasExtension(name) && (IsCallName(name) || FindErrno(name))) || kVerb.Matches(name))
      return false;
    return Add(at, end, Kind::kName, WithoutEscapes(name));
  }

  // What follows the colon of //user:password@host is no file.
  bool IsInAddress(size_t at) const {
    static const Pattern kUser(R"(//[^\s/]*:$)");
    return at > 0 && line_[at - 1] == ':' && kUser.Matches(Between(at - std::min<size_t>(at, 80), at));
  }

  // 'it'\''s', or 'R'$'\303\251''sum': one word of a shell, as GNU's tools and bash print an awkward name.
  bool CutShellWord(size_t at) {
    static const Pattern kPart(R"(\$'((?:\\.|[^'\\])*)'|'([^']*)'|\\('))");
    static const Pattern kWord(R"(^(?:\$'(?:\\.|[^'\\])*'|'[^']*'|\\')+)");
    if (At(at) != '\'' && (At(at) != '$' || At(at + 1) != '\'')) return false;
    const string_view rest = line_.substr(at, 4 * kLongestPath);
    const string_view word = absl::StrContains(rest, '\\') ? kWord.Find(rest)[0] : "";
    if (!absl::StrContains(word, "$'") && !absl::StrContains(word, "'\\''")) return false;
    if (At(at + word.size()) == '/') return false;  // its last quote opens a path
    std::string path = kPart.Replace(
        word, [](const Match& part) { return part[1].empty() ? std::string(part.Any()) : WithoutEscapes(part[1]); });
    const Kind kind = StartsAtAFolder(path) ? Kind::kQuoted : Kind::kName;
    return Add(at, at + word.size(), kind, std::move(path));
  }

  // Whether the text in quotes, which starts at no folder, is a file's name and not a message.
  bool IsQuotedName(size_t open, string_view text, size_t after) const {
    static const Pattern kBeforeName(R"((?:\b(?:file|folder|directory)|\] [^:]+:|, \w+|->) b?$)");
    if (!absl::StrContains(text, ' ')) return absl::StrContains(text, '/') || HasExtension(text);
    const bool by_place = (At(after) == ':' && open > 1 && IsAlnum(line_[open - 2])) ||
                          kBeforeName.Matches(Between(open - std::min<size_t>(open, 60), open));
    if (by_place && HasExtension(text) && !absl::StrContains(text, " /")) return true;
    return (by_place || HasExtension(text)) && !absl::StrContains(text, ": ") && !absl::StrContains(text, " /") &&
           !FindErrno(text);
  }

  bool CutQuoted(size_t open) {
    constexpr std::pair<string_view, string_view> kQuotes[] = {{"'", "'"}, {"\"", "\""}, {"`", "`"},   {"`", "'"},
                                                               {"‘", "’"}, {"“", "”"},   {"« ", " »"}, {"«", "»"},
                                                               {"„", "“"}, {"„", "”"},   {"»", "«"}};
    if (IsAlnum(line_[open])) return false;
    for (const auto& [opening, closing] : kQuotes) {
      if (line_.substr(open, opening.size()) != opening) continue;
      const size_t start = open + opening.size();
      const string_view rest = line_.substr(start, kLongestPath + 1);
      const bool escaped = open > 0 && line_[open - 1] == '\\';
      // Paths hold apostrophes, so a closing quote is one that ends a word.
      size_t size = rest.find(closing);
      while (size != kNowhere &&
             (!EndsWordAt(start + size + closing.size()) ||
              (closing == "\"" && !escaped && At(start + size - 1) == '\\' && !IsWindowsPath(rest))))
        size = rest.find(closing, size + 1);
      if (size == kNowhere || size == 0) continue;
      const size_t after = start + size + closing.size();
      const string_view text = absl::StripPrefix(rest.substr(0, size - static_cast<size_t>(escaped)), "file://");
      // A quote that is never closed must not swallow the path that the next one opens.
      if (absl::StrContains(text, absl::StrCat(" ", opening, "/"))) return false;
      if (IsAddress(text)) return false;
      if (!StartsAtAFolder(text))
        return IsQuotedName(open, text, after) && Add(start, start + size, Kind::kName, WithoutEscapes(text));
      // A command or a message may start with a path too.
      const bool message =
          absl::StrContains(text, ": ") && At(after) != ':' && !FollowsErrno(open) && !FindErrno(line_.substr(after));
      if (message || (absl::StrContains(text, ' ') && IsProgramPath(text.substr(0, text.find(' '))))) return false;
      return Add(start, start + size, Kind::kQuoted, WithoutEscapes(text));
    }
    return false;
  }

  size_t EndOfWord(size_t start, size_t at) const {
    for (int depth = 0; at < line_.size() && !OneOf(line_[at], " \t\"`|"); ++at) {
      const char c = line_[at];
      const char next = At(at + 1);
      if (c == '\\' && next == '"') break;
      if (c == '\\' && next == ' ' && !IsWindowsPath(line_.substr(start))) ++at;
      if (c == '(' && OneOf(next, "'\"/")) break;
      depth += static_cast<int>(c == '(' || c == '[') - static_cast<int>(c == ')' || c == ']');
      if (depth < 0 || (c == '}' && EndsWordAt(at + 1))) break;
      if ((c == ':' || c == ',' || c == ';' || c == '\'') && EndsWordAt(at + 1) && next != '\\' && next != '.') break;
      if (c == ':' && IsDigit(next) && HasExtension(Between(start, at))) break;
    }
    // The full stop of a sentence.
    return at > start + 1 && line_[at - 1] == '.' && IsAlnum(line_[at - 2]) ? at - 1 : at;
  }

  // Where the part of the line that holds a path surely ends.
  size_t EndOfField(size_t from) const {
    static const Pattern kEnd(R"re(: |:$|\t|  | ->| =>| (?:~?/|[A-Z]:\\|\w+://)| ['"`]|,? \w+=| \(([^()]*)\)(.?.?))re");
    const string_view text = line_.substr(0, from + kLongestPath);
    for (Match end = kEnd.Find(text, from); end; end = kEnd.Find(text, from)) {
      from = static_cast<size_t>(end[0].data() - line_.data());
      const string_view next = end[2];
      const bool in_name = absl::StartsWith(next, "/") || (next.size() == 2 && next[0] == '.' && IsAlnum(next[1])) ||
                           (!FindErrno(end[1]) && (!absl::StrContains(end[1], ' ') || absl::StartsWith(next, ":")));
      if (end[1].empty() || !in_name) return from;
      from += end[1].size() + 3;
    }
    return text.size();
  }

  // A path may hold spaces, dashes and brackets. It goes on while slashes follow, and its last name up to a colon or
  // an error, unless words of the message come first.
  size_t EndOfPath(size_t start) const {
    static const Pattern kMessage(
        R"((?: -)? (?:failed|to|for|with|as|from|in|into|is|are|was|on|at|because|using|due|and|or|while|when|not|error|line \d+)(?:[ .,]|$)| -$)");
    static const Pattern kOfTwo(R"((?:rename|move|copy|link)\w* $)");
    size_t end = EndOfWord(start, start);
    if ((At(end) != ' ' && !OneOf(line_.substr(end, 2), {", ", ". ", "' "})) || IsProgramPath(Between(start, end)))
      return end;
    const size_t field = EndOfField(end);
    if (absl::StartsWith(line_.substr(end), " to ") && kOfTwo.Matches(line_.substr(0, start))) return end;
    const bool closed = At(field) == ':' || (At(field + 1) == '(' && FindErrno(line_.substr(field))) ||
                        (field == line_.size() && (FollowsErrno(start) || absl::StrContains(line_, "deny")));
    const size_t slash = Between(end, field).rfind(IsWindowsPath(line_.substr(start)) ? '\\' : '/');
    if (slash != kNowhere &&
        (closed || HasExtension(Between(end, field)) || !absl::StrContains(Between(end, end + slash), ". ")))
      end = EndOfWord(start, end + slash);
    if (end >= field) return end;
    const string_view rest = Between(end, field);
    if (HasExtension(rest) && (closed || !HasExtension(Between(start, end)))) return field;
    if (!closed || rest[0] != ' ' || HasExtension(Between(start, end))) return end;
    const Match message = kMessage.Find(rest);
    const size_t words = message ? static_cast<size_t>(message[0].data() - rest.data()) : rest.size();
    return end + std::min(words, FindErrno(rest) ? 0 : rest.size());
  }

  void CutUnquoted(size_t start) {
    for (const string_view scheme : {"unix://", "file://", "unix:", "\\\\?\\"}) {
      if (absl::StartsWith(line_.substr(start), scheme) && StartsAtAFolder(line_.substr(start + scheme.size())))
        start += scheme.size();
    }
    const string_view rest = line_.substr(start);
    if (StartsAtAFolder(rest) && !absl::StartsWith(rest, "//") && !absl::StartsWith(rest, "/ ") && rest != "~") {
      const size_t end = EndOfPath(start);
      const bool in_source = At(end) == ':' && IsDigit(At(end + 1));
      if (end > start)
        Add(start, end, in_source ? Kind::kMentioned : Kind::kUnquoted, WithoutEscapes(Between(start, end)));
      return;
    }
    if ((!IsAlnum(rest[0]) && !OneOf(rest[0], "._@")) ||
        (start > 0 && static_cast<unsigned char>(line_[start - 1]) >= 0x80))
      return;
    const size_t end = EndOfWord(start, start);
    const string_view word = Between(start, end);
    if (word.empty() || (word.find_first_of(":=(") != kNowhere && !absl::StrContains(word.substr(0, 9), "://"))) return;
    const auto slashes = std::count(word.begin(), word.end(), '/');
    const bool before_colon = At(end) == ':' && !IsDigit(At(end + 1)) && start > 0 && !absl::StrContains(word, "://");
    // Others with one slash are such as "I/O", and others with a dot such as "os.kill" or "kern.sysv.shmmni".
    const bool path = slashes > 1 || (word[0] == '.' && before_colon) ||
                      (slashes == 1 && (word[0] == '.' || before_colon || HasExtension(word)));
    const bool file =
        HasExtension(word) && word.find('.', 1) == word.rfind('.') && !IsCallName(word.substr(word.rfind('.') + 1));
    if (path || file) Add(start, end, before_colon ? Kind::kName : Kind::kMentioned, WithoutEscapes(word));
  }

  string_view line_;
  std::vector<PathSpan> spans_;
};

}  // namespace

std::string Spans::ShortWording() const {
  std::string text;
  size_t done = 0;
  for (const PathSpan& span : paths) {
    text.append(wording, done, span.start - done) += "…";
    done = span.end;
  }
  return text.append(wording, done);
}

bool IsAddress(string_view text) {
  return absl::StrContains(text, "://") || (absl::StartsWith(text, "//") && absl::StrContains(text, '@'));
}

Spans CutPaths(string_view line) {
  Spans spans{line, PathCutter(line).Cut(), std::string(line)};
  for (const PathSpan& span : spans.paths)
    spans.wording.replace(span.start, span.end - span.start, span.end - span.start, Spans::kBlank);
  return spans;
}

}  // namespace sbdiag
