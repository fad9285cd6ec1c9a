#include "lib/text/json.h"

#include <simdjson.h>

#include <bitset>
#include <cmath>
#include <cstring>

#include "absl/algorithm/container.h"
#include "absl/strings/numbers.h"
#include "lib/text/pattern.h"

namespace sbdiag {

namespace {

namespace ondemand = simdjson::ondemand;

// Checks all of `text`. If that took mending, `mended` is the text that passed.
absl::StatusOr<simdjson::dom::element> CheckJson(simdjson::dom::parser& parser, string_view text, std::string& mended) {
  if (text.empty()) return absl::InvalidArgumentError("not valid JSON: it is empty");
  if (parser.capacity() == 0 && parser.allocate(text.size(), JsonReader::kMaxDepth) != simdjson::SUCCESS)
    return absl::ResourceExhaustedError("out of memory");
  simdjson::dom::element root;
  simdjson::error_code error = parser.parse(text.data(), text.size()).get(root);
  if (error == simdjson::UTF8_ERROR || error == simdjson::STRING_ERROR) {
    static const Pattern kEscape(R"((?i)\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2}|(\\ud[89a-f][0-9a-f]{2})|\\.)");
    mended = kEscape.Replace(ToUtf8(text),
                             [](const Match& escape) { return escape[1].empty() ? escape.Text(0) : "\\ufffd"; });
    error = parser.parse(mended).get(root);
  }
  if (error != simdjson::SUCCESS && error != simdjson::DEPTH_ERROR) {
    // simdjson refuses an integer that is too large, with an error that differs between its versions.
    static const Pattern kToken(R"re("(?:[^"\\]|\\.)*"|[.eE][+-]?\d+|(\d{19,}[.eE]?))re");
    mended = kToken.Replace(mended.empty() ? text : mended, [](const Match& token) {
      return absl::StrCat(token[0], !token[1].empty() && IsDigit(token[1].back()) ? "e0" : "");
    });
    error = parser.parse(mended).get(root);
  }
  if (error == simdjson::DEPTH_ERROR)
    return absl::ResourceExhaustedError(
        absl::StrCat("JSON nested deeper than the limit of ", JsonReader::kMaxDepth, " levels"));
  if (error != simdjson::SUCCESS)
    return absl::InvalidArgumentError(absl::StrCat("not valid JSON: ", simdjson::error_message(error)));
  return root;
}

}  // namespace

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

  bool Open(string_view text, ondemand::document& document) {
    size_ = text.size();
    // After the text comes room for its strings. simdjson may read, or write, past the end of either.
    if (const size_t room = 2 * (size_ + simdjson::SIMDJSON_PADDING); room > capacity_) {
      bytes_.reset();
      bytes_ = std::make_unique_for_overwrite<char[]>(capacity_ = room + (room / 4));
    }
    decoded_end_ = std::fill_n(std::copy_n(text.data(), size_, bytes_.get()), simdjson::SIMDJSON_PADDING, ' ');
    return size_ < (size_t{1} << 30) &&
           parser_.iterate(bytes_.get(), size_, capacity_).get(document) == simdjson::SUCCESS;
  }

  // False unless it has the structure of one document.
  bool Build(string_view text) {
    nodes_.clear();
    ondemand::document document;
    ondemand::value root;
    if (!Open(text, document)) return false;
    const simdjson::error_code error = document.get_value().get(root);
    if (std::string_view token;
        error == simdjson::SCALAR_DOCUMENT_AS_VALUE && document.raw_json_token().get(token) == simdjson::SUCCESS)
      nodes_.push_back({.token = Between(token.data(), token.data() + token.size()), .end = 1});
    return error == simdjson::SUCCESS && Add(document, root, nullptr, 1) &&
           document.current_location().error() == simdjson::OUT_OF_BOUNDS;
  }

  absl::StatusOr<JsonValue> CheckAndBuild(string_view text) {
    std::string mended;
    if (absl::Status status = CheckJson(checker_, text, mended).status(); !status.ok()) return status;
    if (!Build(mended.empty() ? text : mended) && nodes_.size() != 1)
      return absl::ResourceExhaustedError("out of memory");
    for (Node& node : nodes_) node.key = Decoded(node.key);
    return ValueAt(0);
  }

  const Node& operator[](uint32_t node) const { return nodes_[node]; }
  string_view View(Stretch stretch) const { return {bytes_.get() + stretch.at, stretch.size}; }
  string_view Token(uint32_t node) const { return Trim(View(nodes_[node].token)); }
  JsonValue ValueAt(uint32_t node) {
    return bytes_[nodes_[node].token.at] == 'n' ? JsonValue() : JsonValue(this, node);
  }

  string_view Text(uint32_t node) {
    Stretch& text = nodes_[node].text;
    if (text.at == 0) {
      const string_view token = View(nodes_[node].token);
      const char* quote = token.data() + token.size() - 1;
      while (*quote != '"') --quote;
      text = Decoded(Between(token.data() + 1, quote));
    }
    return View(text);
  }

 private:
  Stretch Between(const char* from, const char* to) const {
    return {static_cast<uint32_t>(from - bytes_.get()), static_cast<uint32_t>(to - from)};
  }

  // Adds a value and all that is in it.
  [[gnu::always_inline]] bool Add(ondemand::document& document, ondemand::value value, const char* key, size_t depth) {
    const std::string_view token = value.raw_json_token();
    const size_t place = nodes_.size();
    Node& node = nodes_.emplace_back();
    node.token = Between(token.data(), token.data() + token.size());
    node.end = static_cast<uint32_t>(place + 1);
    if (key != nullptr) {
      const char* quote = token.data() - 1;
      while (*quote != '"') --quote;
      node.key = Between(key, quote);
    }
    if (token.empty() || OneOf(token[0], "]},:")) return false;
    return !OneOf(token[0], "{[") || (depth <= JsonReader::kMaxDepth && AddParts(document, value, place, depth));
  }

  [[gnu::noinline, gnu::flatten]] bool AddParts(ondemand::document& document, ondemand::value value, size_t place,
                                                size_t depth) {
    const char* start = bytes_.get() + nodes_[place].token.at;
    if (ondemand::object object; *start == '{') {
      if (value.get_object().get(object) != simdjson::SUCCESS) return false;
      for (auto member : object) {
        if (member.error() != simdjson::SUCCESS) return false;
        ondemand::field& field = member.value_unsafe();
        if (!Add(document, field.value(), field.key().raw(), depth + 1)) return false;
      }
    } else {
      ondemand::array array;
      if (value.get_array().get(array) != simdjson::SUCCESS) return false;
      for (auto item : array) {
        if (item.error() != simdjson::SUCCESS || !Add(document, item.value_unsafe(), nullptr, depth + 1)) return false;
      }
    }
    const char* next = nullptr;
    if (document.current_location().get(next) != simdjson::SUCCESS) next = bytes_.get() + size_;
    nodes_[place].token = Between(start, next);
    nodes_[place].end = static_cast<uint32_t>(nodes_.size());
    return true;
  }

  // What is spelled between two quotes. With an escape that is none, it stays as it is spelled.
  Stretch Decoded(Stretch spelled) {
    const string_view text = View(spelled);
    if (std::memchr(text.data(), '\\', text.size()) == nullptr) return spelled;
    char* const start = decoded_end_;
    auto* end = reinterpret_cast<uint8_t*>(start);
    if (parser_.unescape(reinterpret_cast<const uint8_t*>(text.data()), end).error() == simdjson::SUCCESS)
      return Between(start, decoded_end_ = reinterpret_cast<char*>(end));
    std::string mended;
    const auto string = CheckJson(checker_, View({spelled.at - 1, spelled.size + 2}), mended);
    if (!string.ok()) return spelled;
    const std::string_view decoded = string->get_string().value_unsafe();
    return Between(start, decoded_end_ = absl::c_copy(decoded, start));
  }

  simdjson::dom::parser checker_;
  ondemand::parser parser_;
  std::unique_ptr<char[]> bytes_;
  size_t size_ = 0;
  size_t capacity_ = 0;
  char* decoded_end_ = nullptr;
  std::vector<Node> nodes_;
};

char JsonValue::Initial() const { return Exists() ? *index_->View((*index_)[node_].token).data() : 'n'; }
bool JsonValue::IsObject() const { return Initial() == '{'; }
bool JsonValue::IsArray() const { return Initial() == '['; }
bool JsonValue::IsString() const { return Initial() == '"'; }

JsonValue JsonValue::operator[](string_view key) const {
  if (!IsObject()) return {};
  JsonIndex& index = *index_;
  for (uint32_t member = node_ + 1, end = index[node_].end; member < end; member = index[member].end) {
    if (OneOf(index.View(index[member].key), {key})) return index.ValueAt(member);
  }
  return {};
}

void JsonValue::Pick(absl::Span<const string_view> keys, JsonValue* members) const {
  if (!IsObject()) return;
  JsonIndex& index = *index_;
  const auto bit = [](string_view key) {
    return uint64_t{1} << ((key.size() * 7 + static_cast<size_t>(*key.data())) % 64);
  };
  uint64_t wanted = 0;
  for (const string_view key : keys) wanted |= bit(key);
  for (uint32_t member = node_ + 1, end = index[node_].end; member < end; member = index[member].end) {
    const string_view key = index.View(index[member].key);
    if ((wanted & bit(key)) == 0) continue;
    for (size_t i = 0; i < keys.size(); ++i) {
      if (OneOf(key, {keys[i]}) && !members[i].Exists()) members[i] = index.ValueAt(member);
    }
  }
}

string_view JsonValue::Text() const { return IsString() ? index_->Text(node_) : ""; }

std::optional<double> JsonValue::Number() const {
  double number = 0;
  if (!(IsDigit(Initial()) || Initial() == '-') || !absl::SimpleAtod(index_->Token(node_), &number) ||
      !std::isfinite(number))
    return std::nullopt;
  return number;
}

std::optional<bool> JsonValue::Bool() const {
  return OneOf(Initial(), "tf") ? std::optional(Initial() == 't') : std::nullopt;
}

std::optional<int64_t> JsonValue::Integer() const {
  if (const auto whole = Exists() ? ToInteger(index_->Token(node_)) : std::nullopt) return whole;
  const std::optional<double> number = Number();
  if (!number || std::fabs(*number) > 9e18) return std::nullopt;
  return static_cast<int64_t>(*number);
}

std::vector<JsonValue> JsonValue::Items() const {
  std::vector<JsonValue> items;
  for (uint32_t item = node_ + 1; IsArray() && item < (*index_)[node_].end; item = (*index_)[item].end)
    items.push_back(index_->ValueAt(item));
  return items;
}

std::vector<std::pair<string_view, JsonValue>> JsonValue::Members() const {
  std::vector<std::pair<string_view, JsonValue>> members;
  for (uint32_t member = node_ + 1; IsObject() && member < (*index_)[node_].end; member = (*index_)[member].end)
    members.emplace_back(index_->View((*index_)[member].key), index_->ValueAt(member));
  return members;
}

std::string JsonValue::Dump() const {
  simdjson::dom::parser parser;
  std::string mended;
  const auto value = CheckJson(parser, Exists() ? index_->Token(node_) : "null", mended);
  return value.ok() ? simdjson::minify(*value) : "null";
}

std::vector<string_view> JsonValue::Strings() const {
  std::vector<string_view> strings;
  for (uint32_t node = node_; Exists() && node < (*index_)[node_].end; ++node) {
    if (const JsonValue value = index_->ValueAt(node); value.IsString()) strings.push_back(value.Text());
  }
  return strings;
}

JsonReader::JsonReader() = default;
JsonReader::~JsonReader() = default;

JsonIndex& JsonReader::index() {
  if (!index_) index_ = std::make_unique<JsonIndex>();
  return *index_;
}

absl::StatusOr<JsonValue> JsonReader::Parse(string_view text) { return index().CheckAndBuild(text); }

bool JsonReader::PickStrings(string_view object, absl::Span<const string_view> keys, absl::Span<string_view> strings) {
  ondemand::document document;
  ondemand::object members;
  if (!index().Open(object, document) || document.get_object().get(members) != simdjson::SUCCESS) return false;
  absl::c_fill(strings, string_view());
  std::bitset<256> initials;
  for (const string_view key : keys) initials[static_cast<unsigned char>(key[0])] = true;
  for (auto member : members) {
    ondemand::raw_json_string key;
    if (member.key().get(key) != simdjson::SUCCESS) return false;
    if (!initials[static_cast<unsigned char>(*key.raw())]) continue;
    for (size_t i = 0; i < keys.size(); ++i) {
      if (*key.raw() != keys[i][0] || !key.unsafe_is_equal({keys[i].data(), keys[i].size()})) continue;
      std::string_view text;
      if (strings[i].data() != nullptr || member.value().get(text) != simdjson::SUCCESS) return false;
      strings[i] = {text.data(), text.size()};
    }
  }
  return document.current_location().error() == simdjson::OUT_OF_BOUNDS;
}

absl::Status JsonReader::ParseEach(string_view line, absl::FunctionRef<void(JsonValue)> visit) {
  const absl::StatusOr<JsonValue> whole = index().Build(line) ? index().ValueAt(0) : Parse(line);
  if (whole.ok()) visit(*whole);
  if (!absl::IsInvalidArgument(whole.status())) return whole.status();
  // Outside a string, these two never meet in one document.
  static const Pattern kSeam(R"re("(?:[^"\\]|\\.)*"|\}\s*(\{))re");
  size_t start = 0;
  absl::Status status;
  const auto take = [&](size_t end) {
    const absl::StatusOr<JsonValue> record = Parse(line.substr(start, end - start));
    if (record.ok()) visit(*record);
    status.Update(record.status());
    start = end;
  };
  for (const Match& token : kSeam.FindAll(line)) {
    if (!token[1].empty()) take(static_cast<size_t>(token[1].data() - line.data()));
  }
  if (start == 0) return whole.status();
  take(line.size());
  return status;
}

}  // namespace sbdiag
