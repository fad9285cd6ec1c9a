#include "lib/text/strings.h"

#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <charconv>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"

namespace sbdiag {

namespace {

struct Character {
  uint32_t code = 0;
  size_t size = 0;  // 0: not valid UTF-8
};

Character Decode(string_view text) {
  const auto lead = static_cast<unsigned char>(text[0]);
  if (lead < 0x80) return {lead, 1};
  if (lead < 0xC2 || lead > 0xF4) return {};
  const size_t size = 2 + static_cast<size_t>(lead >= 0xE0) + static_cast<size_t>(lead >= 0xF0);
  if (text.size() < size) return {};
  uint32_t code = lead & (0xFFU >> (size + 1));
  for (size_t i = 1; i < size; ++i) {
    const auto next = static_cast<unsigned char>(text[i]);
    if ((next & 0xC0) != 0x80) return {};
    code = (code << 6) | (next & 0x3F);
  }
  constexpr std::array<uint32_t, 5> kSmallest = {0, 0, 0x80, 0x800, 0x10000};
  if (code < kSmallest[size] || code > 0x10FFFF || (code >= 0xD800 && code <= 0xDFFF)) return {};
  return {code, size};
}

// The width of the first character, which it removes.
size_t TakeColumns(string_view& text) {
  const Character first = Decode(text);
  text.remove_prefix(std::max<size_t>(first.size, 1));
  return first.size <= 1 ? 1 : static_cast<size_t>(utf8proc_charwidth(static_cast<utf8proc_int32_t>(first.code)));
}

bool MovesText(uint32_t code) {
  return (code >= 0x80 && code < 0xA0) || code == 0x200E || code == 0x200F || (code >= 0x2028 && code <= 0x202E) ||
         (code >= 0x2066 && code <= 0x2069);
}

}  // namespace

size_t FindFolded(string_view text, string_view lower) {
  const auto* found = std::search(text.begin(), text.end(), lower.begin(), lower.end(), [](char a, char b) {
    return absl::ascii_tolower(static_cast<unsigned char>(a)) == b;
  });
  return found == text.end() ? string_view::npos : static_cast<size_t>(found - text.begin());
}

std::optional<int64_t> ToInteger(string_view text, int base) {
  int64_t value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value, base);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return value;
}

std::vector<string_view> Split(string_view text, char separator) {
  return absl::StrSplit(text, separator, absl::SkipEmpty());
}

std::vector<string_view> Words(string_view text) {
  return absl::StrSplit(text, absl::ByAnyChar(" \t"), absl::SkipEmpty());
}

std::vector<string_view> Lines(string_view text) {
  std::vector<string_view> lines;
  while (!text.empty()) {
    lines.push_back(text.substr(0, text.find('\n')));
    text.remove_prefix(std::min(lines.back().size() + 1, text.size()));
  }
  return lines;
}

std::string Join(const std::vector<std::string>& items, string_view separator) {
  return absl::StrJoin(items, separator);
}

std::string Listing(const std::vector<std::string>& items, size_t most) {
  if (items.size() <= most) return Join(items, ", ");
  return absl::StrCat(absl::StrJoin(items.begin(), items.begin() + static_cast<ptrdiff_t>(most), ", "), " and ",
                      items.size() - most, " more");
}

bool Has(const std::vector<std::string>& items, string_view item) {
  return std::find(items.begin(), items.end(), item) != items.end();
}

std::string WithAnd(std::vector<std::string> items) {
  if (items.size() < 2) return Join(items, "");
  const std::string last = std::move(items.back());
  items.pop_back();
  return absl::StrCat(Join(items, ", "), " and ", last);
}

void AddOnce(std::vector<std::string>& items, string_view item) {
  if (!Has(items, item)) items.emplace_back(item);
}

std::string Plural(int64_t count, string_view noun) {
  if (count == 1) return absl::StrCat("1 ", noun);
  return absl::StrCat(count, " ", noun, absl::EndsWith(noun, "s") ? "es" : "s");
}

std::string Capitalized(string_view text) {
  std::string capitalized(text);
  if (!text.empty()) capitalized[0] = absl::ascii_toupper(static_cast<unsigned char>(text[0]));
  return capitalized;
}

size_t Columns(string_view text) {
  size_t columns = 0;
  while (!text.empty()) columns += TakeColumns(text);
  return columns;
}

string_view FirstColumns(string_view text, size_t columns) {
  string_view rest = text;
  for (string_view next = text; !next.empty(); rest = next) {
    const size_t taken = TakeColumns(next);
    if (taken > columns) break;
    columns -= taken;
  }
  return text.substr(0, text.size() - rest.size());
}

std::string Shorten(string_view text, size_t bytes) {
  if (text.size() <= bytes) return std::string(text);
  // A word cut in two could be the half of a secret or a name that redaction no longer recognises.
  size_t end = bytes;
  while (end > 0 && text[end] != ' ' && text[end] != '/' && text[end] != '\n') --end;
  if (end == 0) {
    end = bytes;
    while (end > 0 && (static_cast<unsigned char>(text[end]) & 0xC0) == 0x80) --end;
  }
  return absl::StrCat(text.substr(0, end), "…");
}

void AppendUtf8(std::string& out, uint32_t code_point) {
  if (code_point < 0x80) {
    out += static_cast<char>(code_point);
    return;
  }
  const int tail = 1 + static_cast<int>(code_point >= 0x800) + static_cast<int>(code_point >= 0x10000);
  out += static_cast<char>((0xFF80U >> tail) | (code_point >> (6 * tail)));
  for (int i = tail - 1; i >= 0; --i) out += static_cast<char>(0x80 | ((code_point >> (6 * i)) & 0x3F));
}

std::string ToUtf8(string_view bytes) {
  std::string out;
  out.reserve(bytes.size());
  while (!bytes.empty()) {
    const Character next = Decode(bytes);
    AppendUtf8(out, next.size > 0 ? next.code : 0xFFFD);
    bytes.remove_prefix(std::max<size_t>(next.size, 1));
  }
  return out;
}

std::string Printable(string_view text) {
  std::string out;
  out.reserve(text.size());
  while (!text.empty()) {
    const Character next = Decode(text);
    if (next.size == 0 || next.code < 0x20 || next.code == 0x7F) {
      out += text[0] == '\t' ? " " : absl::StrFormat("\\x%02x", static_cast<unsigned char>(text[0]));
    } else if (MovesText(next.code)) {
      absl::StrAppendFormat(&out, "\\u%04x", next.code);
    } else {
      out.append(text.data(), next.size);
    }
    text.remove_prefix(std::max<size_t>(next.size, 1));
  }
  return out;
}

}  // namespace sbdiag
