#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "lib/text/strings.h"

namespace sbdiag {

// One S-expression of a profile.
struct Form {
  enum class Type { kList, kSymbol, kString };
  Type type = Type::kList;
  std::string text;  // a symbol's name or a string's value
  std::vector<Form> items;
  int64_t line = 0;
  string_view source;  // as written; a view into the text that was read

  // The symbol that a list starts with, or "".
  string_view Head() const {
    return !items.empty() && items[0].type == Type::kSymbol ? string_view(items[0].text) : string_view();
  }
};

// An error names the line.
absl::StatusOr<std::vector<Form>> ReadForms(string_view text);

}  // namespace sbdiag
