#include "lib/bundle/fact_lines.h"
#include "lib/collect/collect.h"
#include "tests/support.h"

namespace sbdiag {

namespace {

TEST(RedactedBundle, TreatsTurnsAsItWouldTheirLines) {
  const std::vector<Turn> turns = {
      {.id = "toolu_01Kwieos5WWnnZTzZu26G67g", .cwd = "/Users/Ada Quill"},
      {.type = TurnType::kCall, .id = "aB3dE5gH7jK9mN1pQ3sT5vW7yZ", .tool = "Bash", .command = "cd && ls"},
      {.command = "curl https://build.corp.internal/…",
       .output = "ls: /home/marisol/a: Permission denied\nssh: marisol@buildbox:/x 10.1.2.3\npassword=hunter2x\n"},
      {.refusals = {{.path = "/home/ren\xe9z/a", .host = "build.corp.internal"}},
       .mends = {"aB3dE5gH7jK9mN1pQ3sT5vW7yZ"}},
      {.cwd = "/Users/Ada Quill", .workdir = "/srv/project-heron"}};
  for (const std::vector<std::string>& masks : {std::vector<std::string>(), std::vector<std::string>{"heron"}}) {
    const auto redacted = [&](CollectedSource source) {
      Redactor redactor = Redactor::Create(true, masks).value();
      return RedactedBundle({.sources = {std::move(source)}}, redactor).contents.at(0);
    };
    const std::string lines = redacted(MakeTranscript("turns.jsonl", {}, turns));
    EXPECT_EQ(lines, redacted(MakeSource("turns.jsonl", SourceKind::kTranscript, FactLines(turns))));
    for (const char* hidden : {"Quill", "marisol", "buildbox", "10.1.2.3", "hunter2x", "build.corp", "ren", "aB3d"})
      EXPECT_THAT(lines, testing::Not(testing::HasSubstr(hidden)));
    EXPECT_EQ(absl::StrContains(lines, "heron"), masks.empty());
  }
}

}  // namespace

}  // namespace sbdiag
