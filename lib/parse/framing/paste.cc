#include "lib/parse/framing/paste.h"

#include <algorithm>

#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "lib/parse/lines/denial_line.h"
#include "lib/text/paths.h"
#include "lib/text/pattern.h"
#include "lib/text/vectorised.h"

namespace sbdiag {

namespace {

std::string WithoutEncodingMarks(string_view raw) {
  // The last form is an escape that a pager or a browser has made visible.
  static const Pattern kEscape(
      R"(\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b]*(?:\x07|\x1b\\)?|\x1b[()][A-Z0-9]|\x1b[=>78]|(?:\^\[|␛)\[[0-9;]*[mK]|.\x08|\x00+)");
  static const Pattern kTag(R"(</?(?:pre|code|br|p|b|span|div|li|details|summary|blockquote)(?: [^<>]*)?/?>)");
  std::string text = kEscape.Replace(raw, "");
  if (absl::StrContains(text, '<')) text = kTag.Replace(text, "");
  return absl::StrReplaceAll(ToUtf8(text), {{"\u00a0", " "},
                                            {"\u202f", " "},
                                            {"\u2003", " "},
                                            {"\u3000", " "},
                                            {"\ufeff", ""},
                                            {"\u200b", ""},
                                            {"\r", ""},
                                            {"&nbsp;", " "},
                                            {"&lt;", "<"},
                                            {"&gt;", ">"},
                                            {"&quot;", "\""},
                                            {"&#39;", "'"},
                                            {"&#x27;", "'"},
                                            {"&amp;", "&"}});
}

string_view WithoutMargin(string_view line) {
  for (size_t before = 0; before != line.size();) {
    before = line.size();
    line = Trim(line);
    for (const string_view mark :
         {">", "- ", "* ", "• ", "⎿", "│", "└", "⏺", "●", "| ", "┃", "║", "╰", "├", "─", "▌", "✕", "✗", "×", "✖", "❌"})
      absl::ConsumePrefix(&line, mark);
    for (const string_view mark : {"│", "┃", "║", " |"}) absl::ConsumeSuffix(&line, mark);
    // Line numbers, as `cat -n` prints them.
    if (const size_t tab = line.substr(0, 8).find('\t'); tab != string_view::npos && ToInteger(line.substr(0, tab)))
      line.remove_prefix(tab);
  }
  return line;
}

string_view Unwrapped(string_view line) {
  if (absl::StartsWith(line, "~~~") || (absl::StartsWith(line, "```") && !absl::StrContains(line, ' '))) return {};
  for (const string_view mark : {"```", "`", "**", "\""}) {
    if (line.size() <= 2 * mark.size() || !absl::StartsWith(line, mark) || !absl::EndsWith(line, mark)) continue;
    const string_view inner = line.substr(mark.size(), line.size() - (2 * mark.size()));
    if (mark != "\"" || inner.find_first_of("\"\\") == kNowhere) return Trim(inner);
  }
  return absl::StripSuffix(absl::StripPrefix(line, "```"), "```");
}

}  // namespace

bool IsPlainAscii(string_view text) {
  return AllBytes(text, [](char c) { return (c >= ' ' && c <= '~') || c == '\t'; }) && !absl::StrContains(text, '&') &&
         !absl::StrContains(text, '<') && !absl::StrContains(text, '^');
}

std::string CleanLine(string_view raw) {
  raw = Trim(raw);
  if (IsPlainAscii(raw)) return std::string(Unwrapped(WithoutMargin(raw)));
  return std::string(Unwrapped(WithoutMargin(WithoutEncodingMarks(raw))));
}

bool BreaksOff(string_view line, const Vocabulary& vocabulary) {
  for (const string_view tail :
       {"\\", "peration", "peration not", ": Permission", ": permission", "Sandbox:", "System Policy:", "deny(1)"}) {
    if (absl::EndsWith(line, tail)) return true;
  }
  if (!absl::StrContains(line, "Sandbox: ") && !absl::StrContains(line, "Policy: ") &&
      !absl::StrContains(line, "deny("))
    return false;
  if (const std::optional<DenialLine> denial = ParseDenial(line))
    return denial->target.empty() && vocabulary.OperationNamed(denial->operation).has_target;
  static const Pattern kNameAndPid(R"((?:Sandbox|Policy): [^()]+\(\d+\)$)");
  return kNameAndPid.Matches(line);
}

std::optional<Prompt> ParsePrompt(string_view line) {
  static const Pattern kWithHost(R"(^(?:\(\S+\) )?\[?([\w.-]+)@([\w.-]+)[: ] ?([^$%#]*?)\]? ?[$%#] +(\S.*)$)");
  static const Pattern kMacBash(R"(^(?:\(\S+\) )?([\w.-]+):(.*?) ([\w.-]+)\$ +(\S.*)$)");
  static const Pattern kBare(
      R"(^(?:\(\S+\) )?(?:[\w.-]*\$|([~/]\S*)? ?(?:[$%]|»|❯|›|λ)|➜ +(\S+)(?: git:\(\S+\))?(?: ✗)?) +(\S.*)$)");
  static const Pattern kAgent(R"(^(?:Bash\((.+)\)|(?:Ran|Running:) (\S.*))$)");
  const bool marked = std::any_of(line.begin(), line.end(),
                                  [](char c) { return c == '$' || c == '%' || c == '#' || c < 0 || c > '~'; });
  std::optional<Prompt> prompt;
  if (absl::StartsWith(line, "Bash(") || absl::StartsWith(line, "Ran ")) {
    if (const Match m = kAgent.Find(line)) prompt = Prompt{.command = std::string(m.Any())};
  } else if (!marked) {
    return std::nullopt;
  } else if (const Match full = kWithHost.Find(line)) {
    prompt = Prompt{full.Text(1), full.Text(2), full.Text(3), full.Text(4)};
  } else if (const Match mac = kMacBash.Find(line)) {
    prompt = Prompt{mac.Text(3), mac.Text(1), mac.Text(2), mac.Text(4)};
  } else if (const Match bare = kBare.Find(line)) {
    prompt = Prompt{.cwd = absl::StrCat(bare[1], bare[2]), .command = bare.Text(3)};
  }
  if (prompt && !IsRooted(prompt->cwd)) prompt->cwd.clear();
  return prompt;
}

}  // namespace sbdiag
