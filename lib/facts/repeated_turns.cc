#include "lib/facts/repeated_turns.h"

#include "absl/container/flat_hash_map.h"
#include "absl/strings/strip.h"

namespace sbdiag {

namespace {

template <class Wanted>
string_view TakeWhile(string_view& text, Wanted wanted) {
  size_t size = 0;
  while (size < text.size() && wanted(text[size])) ++size;
  const string_view taken = text.substr(0, size);
  text.remove_prefix(size);
  return taken;
}

// What follows a turn's id, up to the number of its variant. It is empty for any other line.
[[gnu::flatten]] string_view ShapeOfTurn(FileLine& line) {
  string_view rest = line.text;
  if (rest.size() > UINT16_MAX || !absl::ConsumePrefix(&rest, R"({"fact":"turn","time":")")) return {};
  TakeWhile(rest, [](char c) { return (c >= '-' && c <= ':' && c != '/') || c == 'T' || c == 'Z'; });
  if (!absl::ConsumePrefix(&rest, R"(","type":"call)") && !absl::ConsumePrefix(&rest, R"(","type":"result)") &&
      !absl::ConsumePrefix(&rest, R"(","type":"note)"))
    return {};
  if (absl::ConsumePrefix(&rest, R"(","id":")")) {
    line.id_start = static_cast<uint16_t>(line.text.size() - rest.size());
    line.id_size = static_cast<uint16_t>(
        TakeWhile(rest, [](char c) { return IsAlnum(c) || c == '_' || c == '-' || c == '.'; }).size());
  }
  if (!absl::StartsWith(rest, "\"") || !absl::EndsWith(rest, "}")) return {};
  string_view before = rest;
  if (!absl::ConsumeSuffix(&before, R"(,"shell":true})")) return rest;
  for (int digits = 0; digits < 9 && !before.empty() && IsDigit(before.back()); ++digits) before.remove_suffix(1);
  return absl::EndsWith(before, R"(,"variant":)") ? before : rest;
}

}  // namespace

std::vector<FileLine> LinesWithRepeats(string_view file) {
  const std::vector<string_view> texts = Lines(file);
  std::vector<FileLine> lines(texts.size());
  absl::flat_hash_map<string_view, uint32_t> seen;
  for (uint32_t i = 0; i < lines.size(); ++i) {
    lines[i] = {texts[i], i};
    if (const string_view shape = ShapeOfTurn(lines[i]); !shape.empty())
      lines[i].first = seen.try_emplace(shape, i).first->second;
  }
  return lines;
}

}  // namespace sbdiag
