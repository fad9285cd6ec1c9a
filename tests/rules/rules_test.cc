#include "lib/analysis/rule_check.h"
#include "lib/rules/built_in.h"
#include "tests/support.h"

namespace sbdiag {

namespace {

TEST(Rules, EveryBuiltInRuleCompilesFiresAndMisses) {
  // Loaded as added files, so that every pattern is compiled at once.
  // Only added files are checked in full as they load.
  std::vector<RuleFile> files;
  for (const BuiltInFile& file : BuiltInFiles()) files.push_back({file.name, std::string(file.bytes)});
  const RuleSet rules = LoadRules(files).value();
  ASSERT_GT(rules.rules.size(), 100U);
  for (const Rule& rule : rules.rules) EXPECT_THAT(CheckRule(rule, rules), testing::IsEmpty()) << rule.id;
}

TEST(Rules, FaultsAreRefusedWithFileAndRuleNamed) {
  const std::pair<const char*, const char*> cases[] = {
      {R"("when": [{"fact": "denial"}], "says": "s", "wehn": 1)", "unknown key \"wehn\""},
      {R"("when": [{"fact": "deniall"}], "says": "s")", "unknown fact"},
      {R"("when": [{"fact": "denial", "where": {"colour": "red"}}], "says": "s")", "unknown field \"colour\""},
      {R"("when": [{"fact": "denial", "where": {"target": {"like": "a"}}}], "says": "s")", "unknown operator"},
      {R"("when": [{"fact": "denial", "where": {"target": {"regex": "("}}}], "says": "s")", "bad regex"},
      {R"("when": [{"fact": "denial"}], "says": "${failure.path}")", "unknown placeholder"},
      {R"("when": [{"fact": "denial"}], "says": "s", "snippet": "rm ${denial.target}")", "needs one of |sh"},
  };
  for (const auto& [body, fault] : cases) {
    const std::string text = absl::StrCat(
        R"({"fixes": [{"id": "mine", "title": "t", "source": "s", "risk": "r", "fires": "a", "misses": "b", )", body,
        "}]}");
    EXPECT_THAT(std::string(LoadRules({{"my.json", text}}).status().message()),
                testing::AllOf(testing::StartsWith("my.json: rule mine: "), testing::HasSubstr(fault)));
  }
}

TEST(Rules, ARuleThatLacksItsSourceSaysWhich) {
  EXPECT_THAT(AnalyzeText("cat: /Users/ren/Desktop/a: Operation not permitted").incidents.at(0).not_checked,
              testing::Contains(testing::HasSubstr("needs the running processes")));
}

}  // namespace

}  // namespace sbdiag
