// Reading JSON. simdjson does the work; its header stays out of everyone else's build.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "lib/text/strings.h"

namespace sbdiag {

// A view of one value, valid until its reader parses again. Asking a missing value, or one of
// another type, gives an empty answer, so undocumented formats can be read leniently.
class JsonValue {
 public:
  bool Exists() const { return exists_; }
  bool IsObject() const;
  bool IsArray() const;
  bool IsString() const;

  JsonValue operator[](string_view key) const;
  string_view Text() const;
  std::string String() const { return std::string(Text()); }
  // A fraction is dropped.
  std::optional<int64_t> Integer() const;
  std::optional<double> Number() const;
  std::optional<bool> Bool() const;
  std::vector<JsonValue> Items() const;
  std::vector<std::pair<string_view, JsonValue>> Members() const;
  std::string Dump() const;
  // Every string at any depth, in document order.
  std::vector<string_view> Strings() const;

 private:
  friend struct JsonElement;
  std::array<std::byte, 24> element_{};  // room for a copy of simdjson's handle
  bool exists_ = false;
};

class JsonReader {
 public:
  static constexpr size_t kMaxDepth = 128;

  JsonReader();
  ~JsonReader();
  JsonReader(const JsonReader&) = delete;
  JsonReader& operator=(const JsonReader&) = delete;

  // Mends invalid UTF-8, and the lone surrogates that JavaScript writes when it cuts a string. An integer too large for
  // 64 bits becomes a fraction.
  absl::StatusOr<JsonValue> Parse(string_view text);
  // For a line of records. It has more than one where a writer appended to a line that another had not ended.
  absl::Status ParseEach(string_view line, absl::FunctionRef<void(JsonValue)> visit);
  // The strings of an object's members called `keys`, which are short, valid until the next call. It takes half the
  // time of Parse, as it checks only the structure of the rest. False if anything is amiss, which Parse may yet mend.
  bool PickStrings(string_view object, absl::Span<const string_view> keys, absl::Span<string_view> strings);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace sbdiag
