#include "lib/parse/framing/repeats.h"

#include <algorithm>
#include <array>

#include "lib/text/paths.h"

namespace sbdiag {

namespace {

// Without the punctuation, and the small words after a space, by which a message ends a path.
bool IsPlainPath(string_view path) {
  static constexpr std::array<bool, 256> kPlain = [] {
    std::array<bool, 256> table{};
    for (const char* c = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789/._-+@~"; *c != 0; ++c)
      table[static_cast<unsigned char>(*c)] = true;
    return table;
  }();
  if (path.size() < 2 || path.size() > 400 || path[0] != '/') return false;
  bool plain = true;
#pragma GCC unroll 8
  for (const char c : path) plain &= kPlain[static_cast<unsigned char>(c)];
  for (size_t i = 0; !plain && i < path.size(); ++i) {
    if (!kPlain[static_cast<unsigned char>(path[i])] &&
        !(path[i] == ' ' && i + 1 < path.size() && absl::ascii_isupper(static_cast<unsigned char>(path[i + 1]))))
      return false;
  }
  return true;
}

}  // namespace

void Repeats::Learn(string_view line, const LogRecord& record, const Failure& failure, int64_t step) {
  constexpr size_t kMostShapes = 16;
  const bool stamped = record.stamp.has_value();
  if (stamped && (record.stamp->size == 0 || record.stamp->unstated == Stamp::Unstated::kDate)) return;
  if (stamped) line.remove_prefix(std::min(record.stamp->size, line.size()));
  if (!absl::EndsWith(line, failure.text)) return;
  const size_t lead = line.size() - failure.text.size();
  const size_t at = line.find('/');
  if (at == kNowhere || !IsPlainPath(failure.path) || !absl::StartsWith(line.substr(at), failure.path)) return;
  const string_view before = line.substr(0, at);
  const string_view after = line.substr(at + failure.path.size());
  // A second path could change which of them is the refused one.
  if (at <= lead || absl::StrContains(after, '/')) return;
  step_ = step;
  const auto known = std::find_if(shapes_.begin(), shapes_.end(), [&](const Shape& shape) {
    return shape.stamped == stamped && shape.before == before && shape.after == after;
  });
  if (known != shapes_.end()) {
    known->failure = failure;
  } else if (shapes_.size() < kMostShapes) {
    shapes_.push_back({stamped, lead, std::string(before), std::string(after), failure});
  }
}

std::optional<Repeats::Fit> Repeats::Find(string_view line, const Lexicon& lexicon, absl::TimeZone zone) const {
  if (shapes_.empty()) return std::nullopt;
  const std::optional<Stamp> stamp = LeadingStamp(line, zone);
  const size_t start = stamp ? stamp->size : 0;
  line.remove_prefix(start);
  for (size_t n = 0; n < shapes_.size(); ++n) {
    const auto& [stamped, lead, before, after, failure] = shapes_[n];
    if (stamped != stamp.has_value() || line.size() <= before.size() + after.size() ||
        !absl::StartsWith(line, before) || !absl::EndsWith(line, after))
      continue;
    const string_view path = line.substr(before.size(), line.size() - before.size() - after.size());
    if (IsPlainPath(path) && !lexicon.Mentions(path))
      return Fit{n, start + lead, start + before.size(), path.size(), stamp};
  }
  return std::nullopt;
}

Failure& Repeats::Use(const Fit& fit, int64_t step) {
  step_ = step;
  return shapes_[fit.shape].failure;
}

}  // namespace sbdiag
