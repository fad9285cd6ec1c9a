// The kinds of value that a `Fields` list can hold, for code that walks one.
#pragma once

#include <optional>
#include <string>
#include <type_traits>
#include <vector>

#include "lib/facts/enums.h"

namespace sbdiag {

template <class T>
inline constexpr bool kIsOptional = false;
template <class T>
inline constexpr bool kIsOptional<std::optional<T>> = true;

template <class T>
inline constexpr bool kIsVector = false;
template <class T>
inline constexpr bool kIsVector<std::vector<T>> = true;

struct IgnoreField {
  void operator()(const char* /*name*/, const auto& /*value*/) const {}
};

template <class T>
concept HasFields = requires(T& value) { T::Fields(value, IgnoreField()); };

// Calls `visit(field name, text)` on every string in `value`, at any depth.
template <class T>
void ForEachText(T& value, const auto& visit, const char* name = "") {
  if constexpr (std::is_same_v<T, std::string>) {
    visit(name, value);
  } else if constexpr (kIsOptional<T>) {
    if (value) ForEachText(*value, visit, name);
  } else if constexpr (kIsVector<T>) {
    for (auto& item : value) ForEachText(item, visit, name);
  } else if constexpr (HasFields<T>) {
    T::Fields(value, [&](const char* inner, auto& member) { ForEachText(member, visit, inner); });
  }
}

}  // namespace sbdiag
