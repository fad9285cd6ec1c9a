#pragma once

#include <nlohmann/json.hpp>
#include <string>

#include "lib/facts/field_types.h"
#include "lib/text/timestamps.h"

namespace sbdiag {

using Json = nlohmann::ordered_json;

template <class T>
Json ToJson(const T& value) {
  if constexpr (kIsOptional<T>) {
    return value ? ToJson(*value) : Json();
  } else if constexpr (kIsVector<T>) {
    Json array = Json::array();
    for (const auto& item : value) array.push_back(ToJson(item));
    return array;
  } else if constexpr (HasFields<T>) {
    Json object = Json::object();
    T::Fields(value, [&](const char* name, const auto& member) { object[name] = ToJson(member); });
    return object;
  } else if constexpr (Spelled<T>) {
    return Name(value);
  } else if constexpr (std::is_same_v<T, absl::Time>) {
    return FormatUtc(value);
  } else {
    return value;
  }
}

// One line when `indent` is -1. Bytes that are not UTF-8 become U+FFFD.
inline std::string DumpJson(const Json& json, int indent = -1) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace sbdiag
