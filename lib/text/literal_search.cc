#include "lib/text/literal_search.h"

#include <algorithm>
#include <cstring>

namespace sbdiag {

namespace {

template <int kBits>
uint32_t Slot(const char* bytes) {
  uint32_t word = 0;
  std::memcpy(&word, bytes, sizeof word);
  return ((word | 0x20202020U) * 0x9E3779B1U) >> (32 - kBits);
}

bool StartsFolded(string_view text, const std::string& lower) {
  if (text.size() < lower.size()) return false;
  for (size_t i = 0; i < lower.size(); ++i) {
    if (absl::ascii_tolower(static_cast<unsigned char>(text[i])) != lower[i]) return false;
  }
  return true;
}

}  // namespace

void LiteralSearch::Add(string_view literal, int id) {
  if (literal.size() < kShortestLiteral) return;
  for (size_t offset = 0; offset < 2; ++offset) {
    uint16_t& slot = slots_[Slot<kSlotBits>(literal.data() + offset)];
    entries_.push_back({absl::AsciiStrToLower(literal), offset, id, slot});
    slot = static_cast<uint16_t>(entries_.size());
  }
}

template <class OnHit>
bool LiteralSearch::Scan(string_view text, OnHit stop) const {
  const char* bytes = text.data();
  const auto verify = [&](size_t at) {
    for (uint16_t link = slots_[Slot<kSlotBits>(bytes + at)]; link != 0; link = entries_[link - 1].next) {
      const Entry& entry = entries_[link - 1];
      if (at >= entry.offset && StartsFolded(text.substr(at - entry.offset), entry.literal) && stop(entry.id))
        return true;
    }
    return false;
  };
  for (size_t at = 0; at + 4 <= text.size(); at += 2) {
    if (slots_[Slot<kSlotBits>(bytes + at)] != 0 && verify(at)) return true;
  }
  return false;
}

bool LiteralSearch::Contains(string_view text) const {
  return Scan(text, [](int) { return true; });
}

std::vector<int> LiteralSearch::Find(string_view text) const {
  std::vector<int> ids;
  Scan(text, [&](int id) {
    const auto place = std::lower_bound(ids.begin(), ids.end(), id);
    if (place == ids.end() || *place != id) ids.insert(place, id);
    return false;
  });
  return ids;
}

}  // namespace sbdiag
