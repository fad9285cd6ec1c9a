#include "lib/text/long_strings.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "lib/text/vectorised.h"

namespace sbdiag {

namespace {

constexpr size_t kStride = 128;
constexpr size_t kVectorBytes = SBDIAG_VECTOR_BYTES;

using Lanes = uint8_t __attribute__((vector_size(kVectorBytes)));

bool AnyLane(const Lanes& lanes) {
  std::array<uint64_t, kVectorBytes / 8> words;
  std::memcpy(words.data(), &lanes, kVectorBytes);
  uint64_t any = 0;
#pragma GCC unroll 4
  for (const uint64_t word : words) any |= word;
  return any != 0;
}

// The start of the first block that may hold a closing quote or a control character, or of what is too short for one.
// It looks two bytes back, and clears `plain` if any block that it has looked at may hold \u or \/.
SBDIAG_VECTORISED size_t SkipBlocks(const char* bytes, size_t at, size_t size, bool& plain) {
  Lanes rare{};
  for (; at + kStride <= size; at += kStride) {
    Lanes stops{};
#pragma GCC unroll 8
    for (size_t row = 0; row < kStride; row += kVectorBytes) {
      Lanes two_before;
      Lanes before;
      Lanes here;
      std::memcpy(&two_before, bytes + at + row - 2, kVectorBytes);
      std::memcpy(&before, bytes + at + row - 1, kVectorBytes);
      std::memcpy(&here, bytes + at + row, kVectorBytes);
      const auto escaped = (before == '\\') & ~(two_before == '\\');
      stops |= __builtin_convertvector(((here == '"') & ~escaped) | (here < ' '), Lanes);
      rare |= __builtin_convertvector((before == '\\') & ((here == 'u') | (here == '/')), Lanes);
    }
    if (AnyLane(stops)) break;
  }
  if (AnyLane(rare)) plain = false;
  return at;
}

bool IsPlain(string_view part) {
  return std::adjacent_find(part.begin(), part.end(),
                            [](char before, char c) { return before == '\\' && (c == 'u' || c == '/'); }) == part.end();
}

bool IsEscaped(string_view json, size_t at) {
  size_t start = at;
  while (start > 0 && json[start - 1] == '\\') --start;
  return (at - start) % 2 == 1;
}

// The first quote in [from, to) that is not escaped.
size_t QuoteIn(string_view json, size_t from, size_t to) {
  size_t at = json.substr(0, to).find('"', from);
  while (at != kNowhere && IsEscaped(json, at)) at = json.substr(0, to).find('"', at + 1);
  return at;
}

}  // namespace

LongString NextLongString(string_view json, size_t from, const LongString& earlier) {
  const char* bytes = json.data();
  bool plain = true;
  for (size_t probe = from + 2; probe + (kLongString / 2) <= json.size();) {
    if (SkipBlocks(bytes, probe, probe + kStride, plain) == probe) {
      probe += kStride;
      continue;
    }
    size_t start = probe;
    while (start > from && (json[start - 1] != '"' || IsEscaped(json, start - 1))) --start;
    const size_t size = earlier.spelling.size();
    if (size > 0 && start > from && absl::StartsWith(json.substr(start), earlier.spelling) &&
        absl::StartsWith(json.substr(start + size), "\""))
      return {json.substr(start, size), earlier.plain};
    size_t end = kNowhere;
    for (size_t at = probe; end == kNowhere;) {
      at = SkipBlocks(bytes, at + kStride, json.size(), plain);
      end = QuoteIn(json, at, at + kStride);
      const string_view block = json.substr(at, kStride);
      if (block.size() < kStride) plain = plain && IsPlain(json.substr(at - 1));
      if (end == kNowhere && (block.size() < kStride || std::any_of(block.begin(), block.end(), absl::ascii_iscntrl)))
        return {};
    }
    if (start > from && end - start >= kLongString) return {json.substr(start, end - start), plain};
    probe = end + 1;
  }
  return {};
}

}  // namespace sbdiag
