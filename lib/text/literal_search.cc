#include "lib/text/literal_search.h"

#include <algorithm>
#include <bit>
#include <cstring>

#include "lib/text/vectorised.h"

namespace sbdiag {

namespace {

// A word is a candidate if it is a short literal's, or if it leads and the word two bytes later follows.
constexpr uint8_t kAlone = 1;
constexpr uint8_t kLeads = 2;
constexpr uint8_t kFollows = 4;
constexpr size_t kPartBits = 4;
constexpr size_t kPairedLiteral = LiteralSearch::kShortestLiteral + 2;
constexpr size_t kWordsInGroup = 16;
constexpr size_t kGroupsInBatch = 64;
constexpr size_t kWordsInBatch = kGroupsInBatch * kWordsInGroup;

template <class Word>
Word Folded(const char* bytes) {
  Word word = 0;
  std::memcpy(&word, bytes, sizeof word);
  return word | static_cast<Word>(0x20202020U);
}

// Fifteen bits, from sixteen-bit arithmetic, of which every vector unit has plenty.
uint16_t HashOfWord(const char* bytes) {
  const uint32_t first = Folded<uint16_t>(bytes);
  const uint32_t second = Folded<uint16_t>(bytes + 2);
  const auto mixed =
      static_cast<uint16_t>(static_cast<uint16_t>((first * 0x9E37U) >> 16) + first * 0x3779U + second * 0x6A09U);
  return mixed >> 1;
}

// Of a short literal's word, or of a pair. `next` is the hash of the word that follows, or 0 for none.
size_t HashOfPair(uint32_t hash, uint32_t next) { return (((hash << 16) + next) * 0x9E3779B1U) >> 16; }

constexpr size_t kBytesInGroup = 2 * kWordsInGroup;

// It reads two bytes past the last group.
SBDIAG_VECTORISED void HashGroups(const char* __restrict bytes, size_t groups, uint16_t* __restrict hashes) {
  for (size_t i = 0; i < groups * kWordsInGroup; ++i) hashes[i] = HashOfWord(bytes + (2 * i));
}

// Hashes the words of a batch, and of one group more. Returns how many groups the batch has.
size_t HashBatch(string_view text, uint16_t* hashes) {
  const size_t whole = std::min((std::max<size_t>(text.size(), 2) - 2) / kBytesInGroup, kGroupsInBatch + 1);
  HashGroups(text.data(), whole, hashes);
  if (whole > kGroupsInBatch) return kGroupsInBatch;
  std::array<char, kBytesInGroup + 2> last{};
  text.copy(last.data(), last.size(), whole * kBytesInGroup);
  HashGroups(last.data(), 1, hashes + (whole * kWordsInGroup));
  if (whole == kGroupsInBatch) return kGroupsInBatch;
  hashes[(whole + 1) * kWordsInGroup] = 0;
  return whole + 1;
}

// Sets a bit in its group's `candidates` for each word that is one, and returns a bit for each group that has any.
// No branch depends on the text, since it could not be predicted.
SBDIAG_VECTORISED uint64_t Sift(const uint8_t* sieve, const uint16_t* hashes, size_t groups, uint64_t* candidates) {
  static_assert(std::endian::native == std::endian::little);
  using Lanes = uint8_t __attribute__((vector_size(kWordsInGroup)));
  using Couples = uint16_t __attribute__((vector_size(kWordsInGroup)));
  using Packed = uint8_t __attribute__((vector_size(kWordsInGroup / 2)));
  uint64_t groups_hit = 0;
  uint64_t after = sieve[hashes[groups * kWordsInGroup]];
  for (size_t group = groups; group-- > 0;) {
    Lanes lanes{};
#pragma GCC unroll 16
    for (size_t n = 0; n < kWordsInGroup; ++n) lanes[n] = sieve[hashes[(group * kWordsInGroup) + n]];
    const auto couples = std::bit_cast<Couples>(lanes);
    // Those of its first word are in the lowest bits.
    const auto parts = std::bit_cast<uint64_t>(__builtin_convertvector(couples | (couples >> kPartBits), Packed));
    const uint64_t next = (parts >> kPartBits) | (after << (64 - kPartBits));
    candidates[group] = (parts | ((parts / kLeads) & (next / kFollows))) & 0x1111'1111'1111'1111U;
    groups_hit = (2 * groups_hit) + static_cast<uint64_t>(candidates[group] != 0);
    after = parts;
  }
  return groups_hit;
}

bool StartsFolded(string_view text, const std::string& lower) {
  if (text.size() < lower.size()) return false;
  // Text that shares a part with a literal seldom shares both of its ends.
  const auto differ = [&](size_t at) {
    return Folded<uint32_t>(text.data() + at) ^ Folded<uint32_t>(lower.data() + at);
  };
  if ((differ(0) | differ(lower.size() - 4)) != 0) return false;
  for (size_t i = 0; i < lower.size(); ++i) {
    if (absl::ascii_tolower(static_cast<unsigned char>(text[i])) != lower[i]) return false;
  }
  return true;
}

// Where the `size` bytes start that text is least likely to hold: rare letters, and the end of one word with the start
// of the next.
size_t RarestPart(string_view lower, size_t size) {
  constexpr string_view kByFrequency = "etaoinsrlcdhupmfgbywvkxjqz";
  const auto rarity = [&](size_t start) {
    size_t sum = 0;
    for (size_t i = 0; i < size; ++i) {
      const char c = lower[start + i];
      const bool inner = i >= 2 && i + 2 < size;
      const size_t rank = c >= 'a' && c <= 'z' ? kByFrequency.find(c) : c != ' ' ? 20 : inner ? 30 : 0;
      sum += i == 0 || i + 1 == size ? rank : 2 * rank;
    }
    return sum;
  };
  std::pair<size_t, size_t> best;
  for (size_t start = 0; start + size <= lower.size(); ++start) best = std::max(best, {rarity(start), start});
  return best.second;
}

}  // namespace

void LiteralSearch::Add(string_view literal, int id) {
  if (literal.size() < kShortestLiteral) return;
  const std::string& lower = literals_.emplace_back(absl::AsciiStrToLower(literal));
  const bool paired = lower.size() >= kPairedLiteral;
  const size_t part = RarestPart(lower, paired ? kPairedLiteral : kShortestLiteral);
  for (const size_t offset : {part, part + 1}) {
    const char* word = lower.data() + offset;
    sieve_[HashOfWord(word)] |= paired ? kLeads : kAlone;
    if (paired) sieve_[HashOfWord(word + 2)] |= kFollows;
    pairs_[HashOfPair(HashOfWord(word), paired ? HashOfWord(word + 2) : 0)] = true;
    uint16_t& slot = slots_[HashOfWord(word) % slots_.size()];
    entries_.push_back(
        {Folded<uint32_t>(word), static_cast<uint32_t>(offset), static_cast<uint32_t>(literals_.size() - 1), id, slot});
    slot = static_cast<uint16_t>(entries_.size());
  }
}

template <class OnHit>
size_t LiteralSearch::Scan(string_view text, OnHit stop) const {
  const auto verify = [&](size_t at) {
    if (at + 4 > text.size()) return false;
    const auto word = Folded<uint32_t>(text.data() + at);
    for (uint16_t link = slots_[HashOfWord(text.data() + at) % slots_.size()]; link != 0;
         link = entries_[link - 1].next) {
      const Entry& entry = entries_[link - 1];
      if (entry.word == word && at >= entry.offset &&
          StartsFolded(text.substr(at - entry.offset), literals_[entry.literal]) && stop(entry.id))
        return true;
    }
    return false;
  };
  std::array<uint16_t, kWordsInBatch + kWordsInGroup> hashes;
  std::array<uint64_t, kGroupsInBatch> candidates;
  std::array<uint16_t, kWordsInBatch> known;
  for (size_t batch = 0; batch < text.size(); batch += 2 * kWordsInBatch) {
    const size_t groups = HashBatch(text.substr(batch), hashes.data());
    size_t count = 0;
    for (uint64_t hit = Sift(sieve_.data(), hashes.data(), groups, candidates.data()); hit != 0;) {
      const auto group = static_cast<size_t>(std::countr_zero(hit));
      const size_t n = (group * kWordsInGroup) + (static_cast<size_t>(std::countr_zero(candidates[group])) / kPartBits);
      candidates[group] &= candidates[group] - 1;
      hit &= hit - static_cast<uint64_t>(candidates[group] == 0);
      // Mostly one literal's word leads and another's follows.
      known[count] = static_cast<uint16_t>(n);
      count += static_cast<size_t>(pairs_[HashOfPair(hashes[n], hashes[n + 1])]) |
               static_cast<size_t>(pairs_[HashOfPair(hashes[n], 0)]);
    }
    for (size_t i = 0; i < count; ++i) {
      if (const size_t at = batch + (size_t{2} * known[i]); verify(at)) return at;
    }
  }
  return kNowhere;
}

size_t LiteralSearch::Locate(string_view text) const {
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
