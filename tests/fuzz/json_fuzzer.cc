// What is mended stays mended, and what is picked is what is parsed.
#include "absl/algorithm/container.h"
#include "lib/text/json.h"
#include "tests/fuzz/harness.h"

namespace sbdiag {

void Fuzz(string_view bytes) {
  static JsonReader first;
  static JsonReader second;
  const absl::StatusOr<JsonValue> value = first.Parse(bytes);
  std::array<string_view, 2> picked;
  const bool picks = second.PickStrings(bytes, {"type", "eventMessage"}, absl::MakeSpan(picked));
  static JsonReader third;
  std::vector<std::vector<std::string>> records;
  const auto take = [&](JsonValue record) {
    const std::vector<string_view> strings = record.Strings();
    records.emplace_back(strings.begin(), strings.end());
    Require(!record.Dump().empty(), "whatever passes for a record can be walked");
  };
  const absl::Status each = third.ParseEach(bytes, take);
  if (!value.ok()) return;
  const std::vector<string_view> strings = value->Strings();
  Require(each.ok() && records.size() == 1 && absl::c_equal(records[0], strings),
          "checking only the structure gives the strings that checking all does");
  // A key that is spelled with escapes is not picked.
  Require(!picks || absl::StrContains(bytes, "\\u") ||
              (picked[0] == (*value)["type"].Text() && picked[1] == (*value)["eventMessage"].Text()),
          "picking gives the strings that parsing does");
  const absl::StatusOr<JsonValue> again = second.Parse(value->Dump());
  Require(again.ok() && again->Strings() == value->Strings(), "its strings are the same when it is read again");
}

}  // namespace sbdiag
