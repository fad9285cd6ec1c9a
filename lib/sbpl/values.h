// What a profile's expressions come to, and the built-in functions that make filters and strings.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "lib/sbpl/profile.h"
#include "lib/sbpl/reader.h"

namespace sbdiag {

struct Value {
  enum class Type { kNothing, kText, kSymbol, kFalse, kFilter, kModifier, kFunction, kUnknown };
  Type type = Type::kNothing;
  std::string text;  // for kUnknown and an unset parameter: why
  std::shared_ptr<const Filter> filter;
  const Form* function = nullptr;  // its `define` or `lambda`
};

Value Unknown(std::string why);
Value Boolean(bool holds);
// A value that is no filter becomes one that cannot be judged.
std::shared_ptr<const Filter> AsFilter(const Value& value);

// The filter `(name arguments...)`; unknown when the profile alone cannot tell what it matches.
Value MakeFilter(string_view name, const std::vector<Value>& arguments);
// Unset when `name` is no string or truth function.
std::optional<Value> Compute(string_view name, const std::vector<Value>& arguments);

}  // namespace sbdiag
