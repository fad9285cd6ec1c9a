#pragma once

#include <array>
#include <bitset>
#include <cstdint>
#include <string>
#include <vector>

#include "lib/text/strings.h"

namespace sbdiag {

// Finds any of a few hundred literals, ignoring ASCII case, in one pass that hashes a four-byte word at every second
// position. It is built in microseconds and its speed hardly depends on the number of literals, which is why new rules
// cost nothing on large logs.
class LiteralSearch {
 public:
  // Stepping by two needs two overlapping words from each literal.
  static constexpr size_t kShortestLiteral = 5;

  void Add(string_view literal, int id);

  bool Contains(string_view text) const { return Locate(text) != kNowhere; }
  // A position within a literal, on the first line that has one; kNowhere if there is none.
  size_t Locate(string_view text) const;
  // The ids of the literals in `text`, ascending, each once.
  std::vector<int> Find(string_view text) const;

 private:
  struct Entry {
    uint32_t word = 0;
    uint32_t offset = 0;  // of the word in the literal
    uint32_t literal = 0;
    int id = 0;
    uint16_t next = 0;  // 1-based; 0 ends the chain
  };

  template <class OnHit>
  size_t Scan(string_view text, OnHit stop) const;

  std::array<uint8_t, size_t{1} << 15> sieve_{};  // by a word's hash: the parts that it plays in literals
  std::bitset<size_t{1} << 16> pairs_;
  std::array<uint16_t, size_t{1} << 12> slots_{};
  std::vector<Entry> entries_;
  std::vector<std::string> literals_;
};

}  // namespace sbdiag
