#include "lib/text/json.h"

#include <bitset>
#include <cmath>

#include "absl/algorithm/container.h"
#include "absl/strings/numbers.h"
#include "lib/text/json_index.h"
#include "lib/text/pattern.h"

namespace sbdiag {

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
  // Most members are ruled out by one bit, for their size and their first letter.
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
  simdjson::ondemand::document document;
  simdjson::ondemand::object members;
  if (!index().Open(object, document) || document.get_object().get(members) != simdjson::SUCCESS) return false;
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
