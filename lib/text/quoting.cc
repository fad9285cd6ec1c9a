#include "lib/text/quoting.h"

#include "absl/strings/str_replace.h"
#include "lib/text/paths.h"

namespace sbdiag {

namespace {

std::string DoubleQuoted(string_view text) {
  return absl::StrCat("\"", absl::StrReplaceAll(text, {{"\\", "\\\\"}, {"\"", "\\\""}}), "\"");
}

}  // namespace

std::string QuoteShell(string_view text, bool tilde) {
  const string_view home = HomeOf(text);
  if (home == "~" || (tilde && !home.empty())) {
    const string_view rest = text.substr(std::min(home.size() + 1, text.size()));
    return rest.empty() ? "~" : "~/" + QuoteShell(rest);
  }
  // A leading dash would make a file name an option.
  const std::string word = absl::StrCat(absl::StartsWith(text, "-") ? "./" : "", text);
  bool plain = !word.empty();
  for (const char c : word) plain = plain && (IsAlnum(c) || OneOf(c, "_-./:+,@"));
  // Backslashes stay outside the quotes, where fish reads them as sh does.
  return plain ? word : absl::StrCat("'", absl::StrReplaceAll(word, {{"'", "'\\''"}, {"\\", "'\\\\'"}}), "'");
}

std::string QuoteJson(string_view text) { return DoubleQuoted(Printable(text)); }

std::string QuoteSbpl(string_view text, bool tilde) {
  const string_view home = HomeOf(text);
  if (home != "~" && (!tilde || home.empty())) return DoubleQuoted(text);
  if (home == text) return R"((param "HOME"))";
  return absl::StrCat(R"((string-append (param "HOME") )", DoubleQuoted(text.substr(home.size())), ")");
}

std::string EscapeMarkup(string_view text) {
  return absl::StrReplaceAll(text, {{"&", "&amp;"}, {"<", "&lt;"}, {">", "&gt;"}, {"\"", "&quot;"}, {"'", "&#39;"}});
}

}  // namespace sbdiag
