// Most lines of a bundle are turns that differ from an earlier one only in their time, id and variant.
#pragma once

#include <optional>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "lib/text/strings.h"

namespace sbdiag {

// Spots them in a file as FactLine writes it, so that whoever examines its text need do so only once.
class RepeatedTurns {
 public:
  struct Repeat {
    string_view id;  // letters, digits and "_-.", if it has one
    bool one_word;   // it has neither of the last two
    size_t first;    // the index of the line that it repeats
  };

  // Takes the lines in order. The caller keeps them alive.
  std::optional<Repeat> Next(string_view line);

 private:
  absl::flat_hash_map<std::pair<string_view, string_view>, size_t> seen_;  // by the text before and after the variant
  size_t lines_ = 0;
};

}  // namespace sbdiag
