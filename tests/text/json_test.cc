#include "lib/text/json.h"

#include <random>

#include "lib/facts/to_json.h"
#include "tests/support.h"

namespace sbdiag {

namespace {

using testing::ElementsAre;

Json RandomJson(std::mt19937& random, int depth) {
  const std::vector<Json> scalars = {nullptr, true,  false,   0,         -7,   int64_t{1} << 60,      2.5,
                                     "",      "a b", "\"}:,", "é😀\n\\", "\\", std::string(200, '\t')};
  if (depth > 0 && (depth > 4 || random() % 3 > 0)) return scalars[random() % scalars.size()];
  Json value = random() % 2 == 0 ? Json::array() : Json::object();
  for (size_t n = random() % 6; n > 0; --n) {
    if (value.is_array()) value.push_back(RandomJson(random, depth + 1));
    if (value.is_object()) value[std::string(random() % 4, "ab:"[random() % 3])] = RandomJson(random, depth + 1);
  }
  return value;
}

// By way of every accessor.
Json Rebuilt(JsonValue value) {
  if (value.IsString()) return value.String();
  if (const std::optional<bool> truth = value.Bool()) return *truth;
  if (value.Number()) return value.Number() == 2.5 ? Json(2.5) : Json(value.Integer().value_or(-1));
  Json whole = value.IsArray() ? Json::array() : value.IsObject() ? Json::object() : Json();
  for (const JsonValue item : value.Items()) whole.push_back(Rebuilt(item));
  for (const auto& [key, member] : value.Members()) {
    whole[std::string(key)] = Rebuilt(member);
    EXPECT_EQ(value[key].Dump(), member.Dump());
    EXPECT_EQ(value.Pick({"absent", key})[1].Dump(), member.Dump());
  }
  EXPECT_EQ(Json::parse(value.Dump()), whole);
  return whole;
}

// The strings of each record, or "broken".
std::vector<std::string> RecordsIn(string_view line) {
  std::vector<std::string> records;
  const absl::Status status = JsonReader().ParseEach(line, [&](JsonValue record) {
    std::string& text = records.emplace_back();
    for (const string_view string : record.Strings()) absl::StrAppend(&text, string, "|");
  });
  if (!status.ok()) records.emplace_back("broken");
  return records;
}

TEST(Json, ReadsWhatAnotherLibraryWrote) {
  std::mt19937 random(3);
  JsonReader reader;
  for (int round = 0; round < 500; ++round) {
    const Json written = RandomJson(random, 0);
    const std::string text = written.dump((round % 3) - 1, ' ', round % 2 == 0) + (round % 5 == 0 ? " \r" : "");
    EXPECT_EQ(Rebuilt(reader.Parse(text).value()), written) << text;
    Json read;
    EXPECT_TRUE(reader.ParseEach(text, [&](JsonValue record) { read = Rebuilt(record); }).ok());
    EXPECT_EQ(read, written) << text;
  }
}

TEST(Json, ADocumentMayBeOneValueAndSpellItsKeysWithEscapes) {
  JsonReader reader;
  EXPECT_EQ(reader.Parse(R"( "a\tb" )").value().Text(), "a\tb");
  EXPECT_EQ(reader.Parse("12\n").value().Integer(), 12);
  EXPECT_FALSE(reader.Parse("null").value().Exists());
  EXPECT_EQ(reader.Parse(R"({"\/a\u0062":true})").value()["/ab"].Bool(), true);
  EXPECT_FALSE(reader.Parse(R"({"a":tru})").ok());
}

TEST(Json, ARecordLosesNoStringToAFlawInIt) {
  EXPECT_THAT(RecordsIn(R"(["x\ud83d denied","C:\q denied","\n"])"), ElementsAre("x\ufffd denied|C:\\q denied|\n|"));
  EXPECT_THAT(RecordsIn("[\"\xff denied\"]"), ElementsAre("\ufffd denied|"));
}

TEST(Json, ARecordThatWasCutAnywhereIsBroken) {
  const string_view whole = R"({"a":{"b":["c",1,{"d":"}"}]},"e":{}})";
  for (size_t size = 1; size < whole.size(); ++size) {
    EXPECT_THAT(RecordsIn(whole.substr(0, size)), ElementsAre("broken")) << size;
    EXPECT_THAT(RecordsIn(absl::StrCat(whole.substr(0, size), whole)), testing::Contains("broken")) << size;
  }
}

TEST(Json, BothWaysOfReadingAllowAllButTheLastLevel) {
  const auto nested = [](size_t depth) { return std::string(depth, '[') + "1" + std::string(depth, ']'); };
  EXPECT_TRUE(JsonReader().Parse(nested(JsonReader::kMaxDepth - 1)).ok());
  EXPECT_THAT(RecordsIn(nested(JsonReader::kMaxDepth - 1)), ElementsAre(""));
  EXPECT_THAT(RecordsIn(nested(JsonReader::kMaxDepth + 1)), ElementsAre("broken"));
}

TEST(Json, OnlyWhatIsBrokenIsMended) {
  JsonReader reader;
  EXPECT_EQ(reader.Parse(R"(["\ud83d\ude00 \ud83d \\ud83d"])").value().Items()[0].Text(), "😀 \ufffd \\ud83d");
  const JsonValue large = reader.Parse(R"({"a":123456789012345678901234,"b":"123456789012345678901234"})").value();
  EXPECT_GT(large["a"].Number(), 1e23);
  EXPECT_EQ(large["b"].Text(), "123456789012345678901234");
}

TEST(Json, PicksOnlyTheOwnStringsOfOneWholeObject) {
  JsonReader reader;
  std::array<string_view, 2> strings;
  const auto pick = [&](string_view text) { return reader.PickStrings(text, {"a", "bb"}, absl::MakeSpan(strings)); };
  ASSERT_TRUE(pick(R"({"x":{"a":"inner"},"bb" : "\/b\n","y":"\"a\":\"quoted\"","ab":1,"a":"own"} )"));
  EXPECT_THAT(strings, testing::ElementsAre("own", "/b\n"));
  ASSERT_TRUE(pick(R"({"a":"alone"})"));
  EXPECT_THAT(strings, testing::ElementsAre("alone", ""));
  for (const string_view odd : {"", "[]", R"({"a":"1"}{"a":"2"})", R"({"a":"1","x{"a":"2"})", R"({"a":"1","x":{"y":2})",
                                R"({"a":"1","a":"2"})", R"({"a":null})", R"({"a":"\ud83d"})", "{\"x\":\"\xff\"}"})
    EXPECT_FALSE(pick(odd)) << odd;
}

TEST(Json, MendsCutStringsAndBoundsDepth) {
  JsonReader reader;
  EXPECT_EQ(reader.Parse(R"({"a":"x\ud83d"})").value()["a"].Text(), "x\xef\xbf\xbd");
  EXPECT_TRUE(absl::IsResourceExhausted(reader.Parse(std::string(5000, '[') + "1" + std::string(5000, ']')).status()));
}

}  // namespace

}  // namespace sbdiag
