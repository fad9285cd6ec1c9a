// What stands behind a JsonReader and its values. Only json.cc includes it.
#pragma once

#include <simdjson.h>

#include <memory>
#include <vector>

#include "lib/text/json.h"

namespace sbdiag {

// Checks all of `text`. If that took mending, `mended` is the text that passed.
absl::StatusOr<simdjson::dom::element> CheckJson(simdjson::dom::parser& parser, string_view text, std::string& mended);

// Where each value of one document lies. A string is decoded when it is first asked for.
class JsonIndex {
 public:
  struct Stretch {
    uint32_t at = 0;
    uint32_t size = 0;
  };
  // In document order.
  struct Node {
    Stretch key;       // between its quotes
    Stretch token;     // with any space after it
    Stretch text;      // of a string that has been decoded
    uint32_t end = 0;  // the first node that is no part of it
  };

  // Starts simdjson on a copy of `text`.
  bool Open(string_view text, simdjson::ondemand::document& document);
  // False unless it has the structure of one object or array.
  bool Build(string_view text);
  absl::StatusOr<JsonValue> CheckAndBuild(string_view text);

  const Node& operator[](uint32_t node) const { return nodes_[node]; }
  string_view View(Stretch stretch) const { return {bytes_.get() + stretch.at, stretch.size}; }
  string_view Token(uint32_t node) const { return Trim(View(nodes_[node].token)); }
  JsonValue ValueAt(uint32_t node) {
    return bytes_[nodes_[node].token.at] == 'n' ? JsonValue() : JsonValue(this, node);
  }
  string_view Text(uint32_t node);

 private:
  Stretch Between(const char* from, const char* to) const {
    return {static_cast<uint32_t>(from - bytes_.get()), static_cast<uint32_t>(to - from)};
  }

  // Adds a value and all that is in it.
  bool Add(simdjson::ondemand::document& document, simdjson::ondemand::value value, const char* key, size_t depth);
  bool AddParts(simdjson::ondemand::document& document, simdjson::ondemand::value value, size_t place, size_t depth);
  // What is spelled between two quotes. With an escape that is none, it stays as it is spelled.
  Stretch Decoded(Stretch spelled);

  simdjson::dom::parser checker_;
  simdjson::ondemand::parser parser_;
  std::unique_ptr<char[]> bytes_;
  size_t size_ = 0;
  size_t capacity_ = 0;
  char* decoded_end_ = nullptr;
  std::vector<Node> nodes_;
};

}  // namespace sbdiag
