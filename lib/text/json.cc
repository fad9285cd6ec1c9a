#include "lib/text/json.h"

#include <simdjson.h>

#include <bitset>
#include <cmath>
#include <cstring>
#include <type_traits>

#include "absl/algorithm/container.h"
#include "lib/text/pattern.h"

namespace sbdiag {

struct JsonElement {
  // The handle is only ever copied whole, so nothing here depends on what is in it.
  static_assert(std::is_trivially_copyable_v<simdjson::dom::element> &&
                sizeof(simdjson::dom::element) <= sizeof(JsonValue::element_));

  static simdjson::dom::element Of(const JsonValue& value) {
    simdjson::dom::element element;
    std::memcpy(static_cast<void*>(&element), value.element_.data(), sizeof element);
    return element;
  }

  static JsonValue View(simdjson::dom::element element) {
    JsonValue value;

    std::memcpy(value.element_.data(), &element, sizeof element);
    value.exists_ = !element.is_null();
    return value;
  }

  template <class T>
  static std::optional<T> As(const JsonValue& value) {
    T result{};
    if (!value.exists_ || Of(value).get(result) != simdjson::SUCCESS) return std::nullopt;
    return result;
  }
};

bool JsonValue::IsObject() const { return exists_ && JsonElement::Of(*this).is_object(); }
bool JsonValue::IsArray() const { return exists_ && JsonElement::Of(*this).is_array(); }
bool JsonValue::IsString() const { return exists_ && JsonElement::Of(*this).is_string(); }

JsonValue JsonValue::operator[](string_view key) const {
  simdjson::dom::element member;
  if (!exists_ || JsonElement::Of(*this)[std::string_view(key.data(), key.size())].get(member) != simdjson::SUCCESS)
    return {};
  return JsonElement::View(member);
}

string_view JsonValue::Text() const {
  const std::string_view text = JsonElement::As<std::string_view>(*this).value_or("");
  return {text.data(), text.size()};
}

std::optional<double> JsonValue::Number() const { return JsonElement::As<double>(*this); }
std::optional<bool> JsonValue::Bool() const { return JsonElement::As<bool>(*this); }

std::optional<int64_t> JsonValue::Integer() const {
  if (const auto whole = JsonElement::As<int64_t>(*this)) return whole;
  const std::optional<double> number = Number();
  if (!number || std::fabs(*number) > 9e18) return std::nullopt;
  return static_cast<int64_t>(*number);
}

std::vector<JsonValue> JsonValue::Items() const {
  std::vector<JsonValue> items;
  if (const auto array = JsonElement::As<simdjson::dom::array>(*this)) {
    for (const simdjson::dom::element item : *array) items.push_back(JsonElement::View(item));
  }
  return items;
}

std::vector<std::pair<string_view, JsonValue>> JsonValue::Members() const {
  std::vector<std::pair<string_view, JsonValue>> members;
  if (const auto object = JsonElement::As<simdjson::dom::object>(*this)) {
    for (const auto member : *object)
      members.emplace_back(string_view(member.key.data(), member.key.size()), JsonElement::View(member.value));
  }
  return members;
}

std::string JsonValue::Dump() const { return exists_ ? simdjson::minify(JsonElement::Of(*this)) : "null"; }

std::vector<string_view> JsonValue::Strings() const {
  if (IsString()) return {Text()};
  std::vector<JsonValue> children = Items();
  for (const auto& member : Members()) children.push_back(member.second);
  std::vector<string_view> strings;
  for (const JsonValue& child : children) {
    for (const string_view text : child.Strings()) strings.push_back(text);
  }
  return strings;
}

struct JsonReader::State {
  simdjson::dom::parser parser;
  simdjson::ondemand::parser picker;
  std::string padded;
};

JsonReader::JsonReader() = default;
JsonReader::~JsonReader() = default;

absl::StatusOr<JsonValue> JsonReader::Parse(string_view text) {
  if (text.empty()) return absl::InvalidArgumentError("not valid JSON: it is empty");
  if (!state_) state_ = std::make_unique<State>();
  if (state_->parser.capacity() == 0 && state_->parser.allocate(text.size(), kMaxDepth) != simdjson::SUCCESS)
    return absl::ResourceExhaustedError("out of memory");
  simdjson::dom::element root;
  std::string mended;
  simdjson::error_code error = state_->parser.parse(text.data(), text.size()).get(root);
  if (error == simdjson::UTF8_ERROR || error == simdjson::STRING_ERROR) {
    static const Pattern kEscape(R"((?i)\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2}|(\\ud[89a-f][0-9a-f]{2})|\\.)");
    mended = kEscape.Replace(ToUtf8(text),
                             [](const Match& escape) { return escape[1].empty() ? escape.Text(0) : "\\ufffd"; });
    error = state_->parser.parse(mended).get(root);
  }
  if (error != simdjson::SUCCESS && error != simdjson::DEPTH_ERROR) {
    // simdjson refuses an integer that is too large, with an error that differs between its versions.
    static const Pattern kToken(R"re("(?:[^"\\]|\\.)*"|[.eE][+-]?\d+|(\d{19,}[.eE]?))re");
    mended = kToken.Replace(mended.empty() ? text : mended, [](const Match& token) {
      return absl::StrCat(token[0], !token[1].empty() && IsDigit(token[1].back()) ? "e0" : "");
    });
    error = state_->parser.parse(mended).get(root);
  }
  if (error == simdjson::DEPTH_ERROR)
    return absl::ResourceExhaustedError(absl::StrCat("JSON nested deeper than the limit of ", kMaxDepth, " levels"));
  if (error != simdjson::SUCCESS)
    return absl::InvalidArgumentError(absl::StrCat("not valid JSON: ", simdjson::error_message(error)));
  return JsonElement::View(root);
}

bool JsonReader::PickStrings(string_view object, absl::Span<const string_view> keys, absl::Span<string_view> strings) {
  if (!state_) state_ = std::make_unique<State>();
  std::string& padded = state_->padded;
  padded.assign(object.data(), object.size()).append(simdjson::SIMDJSON_PADDING, ' ');
  simdjson::ondemand::document document;
  simdjson::ondemand::object members;
  if (state_->picker.iterate(padded.data(), object.size(), padded.size()).get(document) != simdjson::SUCCESS ||
      document.get_object().get(members) != simdjson::SUCCESS)
    return false;
  absl::c_fill(strings, string_view());
  std::bitset<256> initials;
  for (const string_view key : keys) initials[static_cast<unsigned char>(key[0])] = true;
  for (auto member : members) {
    simdjson::ondemand::raw_json_string key;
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
  const absl::StatusOr<JsonValue> whole = Parse(line);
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
