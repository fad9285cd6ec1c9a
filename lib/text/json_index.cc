#include "lib/text/json_index.h"

#include <algorithm>
#include <cstring>

#include "absl/algorithm/container.h"
#include "lib/text/pattern.h"

namespace sbdiag {

namespace ondemand = simdjson::ondemand;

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

bool JsonIndex::Open(string_view text, ondemand::document& document) {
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

bool JsonIndex::Build(string_view text) {
  nodes_.clear();
  ondemand::document document;
  ondemand::value root;
  if (!Open(text, document)) return false;
  const simdjson::error_code error = document.get_value().get(root);
  if (std::string_view token;
      error == simdjson::SCALAR_DOCUMENT_AS_VALUE && document.raw_json_token().get(token) == simdjson::SUCCESS)
    // It is not yet known to be one, so only CheckAndBuild may use this.
    nodes_.push_back({.token = Between(token.data(), token.data() + token.size()), .end = 1});
  return error == simdjson::SUCCESS && Add(document, root, nullptr, 1) &&
         document.current_location().error() == simdjson::OUT_OF_BOUNDS;
}

absl::StatusOr<JsonValue> JsonIndex::CheckAndBuild(string_view text) {
  std::string mended;
  if (absl::Status status = CheckJson(checker_, text, mended).status(); !status.ok()) return status;
  if (!Build(mended.empty() ? text : mended) && nodes_.size() != 1)
    return absl::ResourceExhaustedError("out of memory");
  for (Node& node : nodes_) node.key = Decoded(node.key);
  return ValueAt(0);
}

string_view JsonIndex::Text(uint32_t node) {
  Stretch& text = nodes_[node].text;
  if (text.at == 0) {
    const string_view token = View(nodes_[node].token);
    const char* quote = token.data() + token.size() - 1;
    while (*quote != '"') --quote;
    text = Decoded(Between(token.data() + 1, quote));
  }
  return View(text);
}

bool JsonIndex::Add(ondemand::document& document, ondemand::value value, const char* key, size_t depth) {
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

// It runs for every value of every record, so all of simdjson's small steps belong inside it.
[[gnu::noinline, gnu::flatten]] bool JsonIndex::AddParts(ondemand::document& document, ondemand::value value,
                                                         size_t place, size_t depth) {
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

JsonIndex::Stretch JsonIndex::Decoded(Stretch spelled) {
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

}  // namespace sbdiag
