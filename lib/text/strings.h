#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"

namespace sbdiag {

// Debian 12's Abseil has its own string_view; in current Abseil this is std::string_view.
using absl::string_view;
inline constexpr size_t kNowhere = string_view::npos;

inline bool OneOf(string_view text, std::initializer_list<string_view> choices) {
  for (const string_view choice : choices) {
    // Most choices differ at once, and then need no call of memcmp.
    if (text.size() == choice.size() && (text.empty() || (text[0] == choice[0] && text == choice))) return true;
  }
  return false;
}

// With constant `choices` this is a few comparisons, and no call of memchr.
template <size_t kSize>
bool OneOf(char c, const char (&choices)[kSize]) {
  return [&]<size_t... kAt>(std::index_sequence<kAt...>) {
    return ((c == choices[kAt]) || ...);
  }(std::make_index_sequence<kSize - 1>());
}

inline bool IsDigit(char c) { return c >= '0' && c <= '9'; }
inline bool IsAlnum(char c) { return absl::ascii_isalnum(static_cast<unsigned char>(c)); }
inline string_view Trim(string_view text) { return absl::StripAsciiWhitespace(text); }

// `lower` must be in lower case. Returns npos when it is absent.
size_t FindFolded(string_view text, string_view lower);

std::optional<int64_t> ToInteger(string_view text, int base = 10);

std::vector<string_view> Split(string_view text, char separator);
// Splits at runs of spaces and tabs.
std::vector<string_view> Words(string_view text);
// A final newline does not start another line.
std::vector<string_view> Lines(string_view text);
std::string Join(const std::vector<std::string>& items, string_view separator);
// "a, b and 3 more", showing at most `most` items.
std::string Listing(const std::vector<std::string>& items, size_t most = 4);
// "a, b and c"
std::string WithAnd(std::vector<std::string> items);
void AddOnce(std::vector<std::string>& items, string_view item);
bool Has(const std::vector<std::string>& items, string_view item);

// "1 session", "2 sessions".
std::string Plural(int64_t count, string_view noun);

std::string Capitalized(string_view text);

// How much room printable text takes on a terminal, and the longest start of it that fits in `columns`.
size_t Columns(string_view text);
string_view FirstColumns(string_view text, size_t columns);

// Cuts to about `bytes` at a character boundary, marking the cut with an ellipsis.
std::string Shorten(string_view text, size_t bytes);

void AppendUtf8(std::string& out, uint32_t code_point);
// Keeps valid UTF-8 and turns every other byte into U+FFFD.
std::string ToUtf8(string_view bytes);
// Valid UTF-8 on one line, with control and text-direction characters spelled out as escapes.
std::string Printable(string_view text);

}  // namespace sbdiag
