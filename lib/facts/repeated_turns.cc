#include "lib/facts/repeated_turns.h"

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

}  // namespace

[[gnu::flatten]] std::optional<RepeatedTurns::Repeat> RepeatedTurns::Next(string_view line) {
  const size_t index = lines_++;
  if (!absl::ConsumePrefix(&line, R"({"fact":"turn","time":")")) return std::nullopt;
  TakeWhile(line, [](char c) { return (c >= '-' && c <= ':' && c != '/') || c == 'T' || c == 'Z'; });
  if (!absl::ConsumePrefix(&line, R"(","type":")")) return std::nullopt;
  for (const string_view type : {"call", "result", "note"}) {
    if (absl::ConsumePrefix(&line, type)) break;
  }
  string_view id;
  bool one_word = true;
  if (absl::ConsumePrefix(&line, R"(","id":")"))
    id = TakeWhile(line, [&](char c) {
      one_word &= c != '-' && c != '.';
      return IsAlnum(c) || c == '_' || c == '-' || c == '.';
    });
  if (!absl::StartsWith(line, "\"")) return std::nullopt;
  // In a call that passed, it is the last member but one.
  constexpr string_view kVariant = R"(,"variant":)";
  string_view after;
  if (const size_t at = absl::EndsWith(line, "true}") ? line.rfind(',', line.rfind(',') - 1) : kNowhere;
      at != kNowhere && absl::StartsWith(line.substr(at), kVariant)) {
    after = line.substr(at + kVariant.size());
    line = line.substr(0, at + kVariant.size());
    if (TakeWhile(after, IsDigit).size() > 9) return std::nullopt;
  }
  const auto [known, added] = seen_.try_emplace({line, after}, index);
  return added ? std::nullopt : std::optional(Repeat{id, one_word, known->second});
}

}  // namespace sbdiag
