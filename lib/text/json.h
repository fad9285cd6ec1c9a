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

class JsonIndex;

// A view of one value, valid until its reader parses again. Asking a missing value, or one of
// another type, gives an empty answer, so undocumented formats can be read leniently.
class JsonValue {
 public:
  JsonValue() = default;

  bool Exists() const { return index_ != nullptr; }
  bool IsObject() const;
  bool IsArray() const;
  bool IsString() const;

  JsonValue operator[](string_view key) const;
  // The same for several keys, in one pass.
  template <size_t kCount>
  std::array<JsonValue, kCount> Pick(const string_view (&keys)[kCount]) const {
    std::array<JsonValue, kCount> members;
    Pick(keys, members.data());
    return members;
  }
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
  friend class JsonIndex;
  JsonValue(JsonIndex* index, uint32_t node) : index_(index), node_(node) {}
  // The first character of its text, which tells its type.
  char Initial() const;
  void Pick(absl::Span<const string_view> keys, JsonValue* members) const;

  JsonIndex* index_ = nullptr;
  uint32_t node_ = 0;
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
  // For a line of an agent's records. It has more than one where a writer appended to a line that another had not
  // ended. Most of their text is never asked for, so only their structure is checked, and keys are taken as they are
  // spelled.
  absl::Status ParseEach(string_view line, absl::FunctionRef<void(JsonValue)> visit);
  // The strings of an object's members called `keys`, which are short, valid until the next call. It takes half the
  // time of Parse, as it checks only the structure of the rest. False if anything is amiss, which Parse may yet mend.
  bool PickStrings(string_view object, absl::Span<const string_view> keys, absl::Span<string_view> strings);

 private:
  JsonIndex& index();

  std::unique_ptr<JsonIndex> index_;
};

}  // namespace sbdiag
