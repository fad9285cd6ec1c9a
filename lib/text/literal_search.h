#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "lib/text/strings.h"

namespace sbdiag {

// Finds any of a few hundred literals, ignoring ASCII case, in one pass that hashes a four-byte
// word at every second position. It is built in microseconds and its speed does not depend on the
// number of literals, which is why new rules cost nothing on large logs.
class LiteralSearch {
 public:
  // Stepping by two needs two overlapping words from each literal.
  static constexpr size_t kShortestLiteral = 5;

  void Add(string_view literal, int id);

  bool Contains(string_view text) const;
  // The ids of the literals in `text`, ascending, each once.
  std::vector<int> Find(string_view text) const;

 private:
  struct Entry {
    std::string literal;
    size_t offset = 0;  // of the hashed word in the literal
    int id = 0;
    uint16_t next = 0;  // 1-based; 0 ends the chain
  };

  template <class OnHit>
  bool Scan(string_view text, OnHit stop) const;

  static constexpr int kSlotBits = 13;
  std::array<uint16_t, size_t{1} << kSlotBits> slots_{};
  std::vector<Entry> entries_;
};

}  // namespace sbdiag
