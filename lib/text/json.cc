#include "lib/text/json.h"

#include <simdjson.h>

#include <cmath>
#include <cstring>
#include <type_traits>

#include "lib/text/long_strings.h"
#include "lib/text/pattern.h"

namespace sbdiag {

namespace {

template <class Word>
bool SameEnds(const char* bytes, string_view key) {
  std::array<Word, 4> words;
#pragma GCC unroll 4
  for (size_t i = 0; i < words.size(); ++i)
    std::memcpy(&words[i], (i % 2 == 0 ? bytes : key.data()) + (i < 2 ? 0 : key.size() - sizeof(Word)), sizeof(Word));
  return words[0] == words[1] && words[2] == words[3];
}

bool SameBytes(const char* bytes, string_view key) {
  if (key.size() < 4 || key.size() > 16) return string_view(bytes, key.size()) == key;
  return key.size() < 8 ? SameEnds<uint32_t>(bytes, key) : SameEnds<uint64_t>(bytes, key);
}

}  // namespace

// The long strings of one text. In what simdjson is given, each is a NUL and its number.
class LongStrings {
 public:
  // Empty if nothing is gained, or if the text has a NUL of its own.
  string_view SetAside(string_view text) {
    strings_.clear();
    rest_.clear();
    size_t done = 0;
    const auto copy_to = [&](size_t end) {
      const string_view part = text.substr(done, end - done);
      rest_.append(part.data(), part.size());
      return !absl::StrContains(part, kMark);
    };
    for (size_t from = 0;;) {
      const LongString found = NextLongString(text, from, strings_.empty() ? LongString() : strings_.back());
      const string_view content = found.spelling;
      if (content.empty()) break;
      const auto start = static_cast<size_t>(content.data() - text.data());
      from = start + content.size() + 1;
      if (absl::StartsWith(absl::StripLeadingAsciiWhitespace(text.substr(from)), ":")) continue;  // a key
      if (!copy_to(start)) return {};
      absl::StrAppend(&rest_, kMark, strings_.size());
      strings_.push_back({found});
      done = from - 1;
    }
    return !strings_.empty() && copy_to(text.size()) ? string_view(rest_) : string_view();
  }

  const LongString& Marked(string_view mark) const { return strings_[NumberOf(mark)]; }

  string_view Decoded(string_view mark) {
    Entry& entry = strings_[NumberOf(mark)];
    if (!entry.decoded) {
      const absl::StatusOr<JsonValue> value = decoder_.Parse({entry.spelling.data() - 1, entry.spelling.size() + 2});
      entry.decoded = value.ok() ? value->String() : ToUtf8(entry.spelling);
    }
    return *entry.decoded;
  }

  std::string PutBack(string_view json) const {
    static const Pattern kMarked(R"re("\\u0000(\d+)")re");
    return kMarked.Replace(json, [&](const Match& mark) {
      return absl::StrCat("\"", ToUtf8(Marked(absl::StrCat(" ", mark[1])).spelling), "\"");
    });
  }

 private:
  static constexpr const char* kMark = "\\u0000";
  struct Entry : LongString {
    std::optional<std::string> decoded;
  };

  static size_t NumberOf(string_view mark) { return static_cast<size_t>(ToInteger(mark.substr(1)).value_or(0)); }

  std::vector<Entry> strings_;
  std::string rest_;
  JsonReader decoder_;
};

struct JsonElement {
  // The handle is only ever copied whole, so nothing here depends on what is in it.
  static_assert(std::is_trivially_copyable_v<simdjson::dom::element> &&
                sizeof(simdjson::dom::element) <= sizeof(JsonValue::element_));

  static simdjson::dom::element Of(const JsonValue& value) {
    simdjson::dom::element element;
    std::memcpy(static_cast<void*>(&element), value.element_.data(), sizeof element);
    return element;
  }

  static JsonValue View(simdjson::dom::element element, LongStrings* long_strings) {
    JsonValue value;
    value.long_strings_ = long_strings;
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

  static string_view TextOrMark(const JsonValue& value) {
    const std::string_view text = As<std::string_view>(value).value_or("");
    return {text.data(), text.size()};
  }

  static bool IsMark(const JsonValue& value, string_view text) {
    return value.long_strings_ != nullptr && !text.empty() && text[0] == '\0';
  }
};

bool JsonValue::IsObject() const { return exists_ && JsonElement::Of(*this).is_object(); }
bool JsonValue::IsArray() const { return exists_ && JsonElement::Of(*this).is_array(); }
bool JsonValue::IsString() const { return exists_ && JsonElement::Of(*this).is_string(); }

// Most of the work of reading a transcript's record is here. Keys are short, so a call of memcmp would cost more than
// the comparison.
[[gnu::flatten]] JsonValue JsonValue::operator[](string_view key) const {
  const auto object = JsonElement::As<simdjson::dom::object>(*this);
  if (!object) return {};
  for (auto member = object->begin(), end = object->end(); member != end; ++member) {
    if (member.key_length() == key.size() && SameBytes(member.key_c_str(), key))
      return JsonElement::View(member.value(), long_strings_);
  }
  return {};
}

string_view JsonValue::Text() const {
  const string_view text = JsonElement::TextOrMark(*this);
  return JsonElement::IsMark(*this, text) ? long_strings_->Decoded(text) : text;
}

string_view JsonValue::Undecoded() const {
  const string_view text = JsonElement::TextOrMark(*this);
  const LongString found = JsonElement::IsMark(*this, text) ? long_strings_->Marked(text) : LongString();
  return found.plain ? found.spelling : "";
}

bool JsonValue::StartsWith(string_view plain) const {
  const string_view undecoded = Undecoded();
  return absl::StartsWith(undecoded.empty() ? Text() : undecoded, plain);
}

std::optional<double> JsonValue::Number() const { return JsonElement::As<double>(*this); }
std::optional<bool> JsonValue::Bool() const { return JsonElement::As<bool>(*this); }

std::optional<int64_t> JsonValue::Integer() const {
  if (const auto whole = JsonElement::As<int64_t>(*this)) return whole;
  const std::optional<double> number = Number();
  if (!number || std::fabs(*number) > 9e18) return std::nullopt;
  return static_cast<int64_t>(*number);
}

[[gnu::flatten]] std::vector<JsonValue> JsonValue::Items() const {
  std::vector<JsonValue> items;
  if (const auto array = JsonElement::As<simdjson::dom::array>(*this)) {
    for (const simdjson::dom::element item : *array) items.push_back(JsonElement::View(item, long_strings_));
  }
  return items;
}

std::vector<std::pair<string_view, JsonValue>> JsonValue::Members() const {
  std::vector<std::pair<string_view, JsonValue>> members;
  if (const auto object = JsonElement::As<simdjson::dom::object>(*this)) {
    for (const auto member : *object)
      members.emplace_back(string_view(member.key.data(), member.key.size()),
                           JsonElement::View(member.value, long_strings_));
  }
  return members;
}

std::string JsonValue::Dump() const {
  const std::string json = exists_ ? simdjson::minify(JsonElement::Of(*this)) : "null";
  return long_strings_ != nullptr ? long_strings_->PutBack(json) : json;
}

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
  LongStrings long_strings;
};

JsonReader::JsonReader() = default;
JsonReader::~JsonReader() = default;

absl::StatusOr<JsonValue> JsonReader::Parse(string_view text) {
  if (text.empty()) return absl::InvalidArgumentError("not valid JSON: it is empty");
  if (!state_) state_ = std::make_unique<State>();
  if (state_->parser.capacity() == 0 && state_->parser.allocate(text.size(), kMaxDepth) != simdjson::SUCCESS)
    return absl::ResourceExhaustedError("out of memory");
  simdjson::dom::element root;
  simdjson::error_code error = state_->parser.parse(text.data(), text.size()).get(root);
  if (error == simdjson::UTF8_ERROR || error == simdjson::STRING_ERROR) {
    static const Pattern kSurrogate(R"(\\u[dD][89a-fA-F][0-9a-fA-F]{2})");
    const std::string mended = kSurrogate.Replace(ToUtf8(text), "\\ufffd");
    error = state_->parser.parse(mended).get(root);
  }
  if (error == simdjson::DEPTH_ERROR)
    return absl::ResourceExhaustedError(absl::StrCat("JSON nested deeper than the limit of ", kMaxDepth, " levels"));
  if (error != simdjson::SUCCESS)
    return absl::InvalidArgumentError(absl::StrCat("not valid JSON: ", simdjson::error_message(error)));
  return JsonElement::View(root, nullptr);
}

absl::StatusOr<JsonValue> JsonReader::ParseInPlace(string_view text) {
  if (text.size() <= kLongString) return Parse(text);
  if (!state_) state_ = std::make_unique<State>();
  // A mark that has replaced anything but a string makes the rest invalid.
  const string_view rest = state_->long_strings.SetAside(text);
  const absl::StatusOr<JsonValue> value = rest.empty() ? absl::UnknownError("") : Parse(rest);
  if (!value.ok()) return Parse(text);
  return JsonElement::View(JsonElement::Of(*value), &state_->long_strings);
}

}  // namespace sbdiag
