// Most bytes of a transcript are in long strings that nobody reads. These functions pass over them without decoding.
#pragma once

#include "lib/text/strings.h"

namespace sbdiag {

inline constexpr size_t kLongString = 512;

struct LongString {
  string_view spelling;  // without its quotes
  // It surely has no \u or \/, so all but quotes, backslashes and control characters stand for themselves.
  bool plain = true;
};

// The first stretch of at least kLongString bytes between two quotes that are not escaped, starting at `from` or later.
// In valid JSON it is a string's content, or lies between two strings. It is empty if there is none, or if the text is
// damaged by control characters. `earlier` is one that it may well repeat, as a tool's output does within its record.
LongString NextLongString(string_view json, size_t from, const LongString& earlier);

}  // namespace sbdiag
