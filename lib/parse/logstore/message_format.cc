#include "lib/parse/logstore/message_format.h"

#include <algorithm>
#include <bit>
#include <vector>

#include "absl/strings/escaping.h"
#include "absl/strings/str_format.h"
#include "lib/parse/logstore/cursor.h"
#include "lib/text/pattern.h"

namespace sbdiag {

namespace {

constexpr size_t kLongestFormatted = 1 << 16;

struct Argument {
  string_view value;
  bool hidden = false;
  bool precision = false;  // the count for the argument after it
};

// Its images' UUIDs, then each frame's offset, then each frame's image, padded to four bytes.
void SkipBacktrace(Cursor& items) {
  items.Skip(3);
  const uint64_t images = items.Number(1);
  const uint64_t frames = items.Number(2);
  items.Skip((16 * images) + (4 * frames) + ((frames + 3) & ~uint64_t{3}));
}

// None when they are broken.
std::vector<Argument> ReadArguments(const LogArguments& logged) {
  Cursor items(logged.items);
  items.Skip(1);
  std::vector<std::pair<uint64_t, string_view>> raw;
  for (uint64_t count = items.Number(1); count > 0 && items.ok(); --count) {
    const uint64_t type = items.Number(1);
    raw.emplace_back(type, items.Bytes(items.Number(1)));
  }
  if (logged.backtrace) SkipBacktrace(items);
  if (!items.ok()) return {};
  std::vector<Argument> arguments;
  for (const auto& [type, inline_bytes] : raw) {
    const bool is_private = (type & 1) != 0;
    Argument argument{inline_bytes, is_private, type >> 4 == 1};
    if (type >= 0x20) {  // an offset and a size among the values
      Cursor range(inline_bytes);
      const uint64_t offset = range.Number(2);
      const uint64_t size = range.Number(2) & 0x7FFF;
      argument.value = Slice(is_private ? logged.private_values : items.Rest(), offset, size);
      if (!is_private && argument.value.size() < size) return {};
      argument.hidden = is_private && argument.value.empty();
    }
    arguments.push_back(argument);
  }
  return arguments;
}

std::string FormatValue(const Argument& argument, char conversion, string_view annotation, string_view flags) {
  if (argument.hidden) return "<private>";
  if (OneOf(conversion, "sS@")) return argument.value.empty() ? "(null)" : std::string(UpToNul(argument.value));
  if (conversion == 'P') return absl::AsciiStrToUpper(absl::BytesToHexString(argument.value));
  const size_t size = std::clamp<size_t>(argument.value.size(), 1, 8);
  const uint64_t number = Cursor(argument.value).Number(size);
  if (absl::StrContains(annotation, "bool")) return number != 0 ? "true" : "false";
  if (absl::StrContains(annotation, "BOOL")) return number != 0 ? "YES" : "NO";
  const size_t unused = 64 - (8 * size);
  switch (conversion) {
    case 'd':
    case 'i':
    case 'D':
    case 'm':
      return absl::StrCat(static_cast<int64_t>(number << unused) >> unused);
    case 'p':
      return absl::StrFormat("0x%x", number);
    case 'x':
      return absl::StrFormat("%s%x", absl::StrContains(flags, '#') && number != 0 ? "0x" : "", number);
    case 'X':
      return absl::StrFormat("%X", number);
    case 'o':
      return absl::StrFormat("%o", number);
    case 'c':
      return {static_cast<char>(number)};
    case 'f':
    case 'g':
    case 'e':
      return absl::StrFormat("%f", std::bit_cast<double>(number));
    default:
      return absl::StrCat(number);
  }
}

}  // namespace

std::optional<std::string> FormatLogMessage(string_view format, const LogArguments& arguments) {
  static const Pattern kSpecifier(R"(%(\{[^}]*\})?([-+#0 ']*)(\d*|\*)(?:\.(\d*|\*))?(?:hh?|ll?|[jqtzL])?([a-zA-Z@%]))");
  const std::vector<Argument> values = ReadArguments(arguments);
  bool missing = false;
  size_t next = 0;
  size_t written = 0;
  const std::string message = kSpecifier.Replace(format, [&](const Match& specifier) -> std::string {
    const char conversion = specifier[5][0];
    if (conversion == '%') return "%";
    std::optional<int64_t> precision = ToInteger(specifier[4]);
    if (specifier[3] == "*") ++next;
    if (next < values.size() && (values[next].precision || specifier[4] == "*"))
      precision = static_cast<int64_t>(Cursor(values[next++].value).Number(4));
    missing |= next >= values.size();
    if (missing) return "";
    const Argument& argument = values[next++];
    std::string text = written > kLongestFormatted ? "" : FormatValue(argument, conversion, specifier[1], specifier[2]);
    if (conversion == 's' && precision > 0 && !argument.hidden)
      text.resize(std::min(text.size(), static_cast<size_t>(*precision)));
    const size_t width = std::min<size_t>(static_cast<size_t>(ToInteger(specifier[3]).value_or(0)), 256);
    const size_t padding = width - std::min(width, text.size());
    text.insert(absl::StrContains(specifier[2], '-') ? text.size() : 0, padding,
                absl::StrContains(specifier[2], '0') ? '0' : ' ');
    written += text.size();
    return text;
  });
  return missing ? std::nullopt : std::optional(ToUtf8(message));
}

}  // namespace sbdiag
