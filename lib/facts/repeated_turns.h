// Most lines of a bundle are turns that differ from an earlier one only in their time, id and variant.
#pragma once

#include <cstdint>
#include <vector>

#include "lib/text/strings.h"

namespace sbdiag {

struct FileLine {
  string_view text;
  // The index of the earlier line that it repeats, or its own.
  uint32_t first = 0;
  uint16_t id_start = 0;
  uint16_t id_size = 0;

  // Of a repeat. It has only letters, digits and "_-.", and may be empty.
  string_view Id() const { return text.substr(id_start, id_size); }
};

// Spots the repeats in a file as FactLine writes it, so that whoever examines its text need do so only once.
std::vector<FileLine> LinesWithRepeats(string_view file);

}  // namespace sbdiag
