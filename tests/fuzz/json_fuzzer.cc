// Leaving long strings in place changes nothing that a reader sees. Each ~ stands for a run of plain text.
#include "absl/strings/str_replace.h"
#include "lib/text/json.h"
#include "tests/fuzz/harness.h"

namespace sbdiag {

void Fuzz(string_view bytes) {
  static JsonReader whole;
  static JsonReader in_place;
  const std::string text = absl::StrReplaceAll(bytes.substr(0, 600), {{"~", std::string(150, 'x')}});
  const absl::StatusOr<JsonValue> expected = whole.Parse(text);
  const absl::StatusOr<JsonValue> value = in_place.ParseInPlace(text);
  Require(value.ok() || !expected.ok(), "valid JSON is read");
  if (!value.ok()) return;
  const std::vector<string_view> strings = value->Strings();
  // Mending takes the whole of a text in one reader, and a string at a time in the other.
  if (!expected.ok() || ToUtf8(text) != text || absl::StrContains(absl::AsciiStrToLower(text), "\\ud")) return;
  Require(strings == expected->Strings(), "its strings are the same");
  Require(JsonReader().Parse(value->Dump())->Dump() == expected->Dump(), "and so is the rest");
}

}  // namespace sbdiag
