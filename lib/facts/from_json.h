#pragma once

#include <string>

#include "lib/facts/field_types.h"
#include "lib/text/json.h"
#include "lib/text/timestamps.h"

namespace sbdiag {

// Fills `value` from JSON. Whatever is absent, unknown or of another type keeps its default, so that
// files from older and newer versions both open. Returns whether `value` was set.
template <class T>
bool FromJson(JsonValue json, T& value) {
  const auto take = [&](const auto& parsed) {
    if constexpr (requires { value = *parsed; }) {
      if (parsed) value = *parsed;
    }
    return parsed.has_value();
  };
  if constexpr (kIsOptional<T>) {
    typename T::value_type inner{};
    if (FromJson(json, inner)) value = std::move(inner);
    return value.has_value();
  } else if constexpr (kIsVector<T>) {
    for (const JsonValue item : json.Items()) {
      typename T::value_type inner{};
      if (FromJson(item, inner)) value.push_back(std::move(inner));
    }
    return json.IsArray();
  } else if constexpr (HasFields<T>) {
    T::Fields(value, [&](const char* name, auto& member) { FromJson(json[name], member); });
    return json.IsObject();
  } else if constexpr (Spelled<T>) {
    return take(FromName<T>(json.Text()));
  } else if constexpr (std::is_same_v<T, absl::Time>) {
    return take(ParseTime(json.Text()));
  } else if constexpr (std::is_same_v<T, bool>) {
    return take(json.Bool());
  } else if constexpr (std::is_same_v<T, int64_t>) {
    return take(json.Integer());
  } else {
    if (json.IsString()) value = json.String();
    return json.IsString();
  }
}

}  // namespace sbdiag
