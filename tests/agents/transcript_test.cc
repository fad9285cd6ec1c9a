#include "lib/parse/transcript/transcript.h"

#include "lib/parse/transcript/session_reader.h"
#include "tests/support.h"

namespace sbdiag {

namespace {

const Lexicon& TranscriptLexicon() {
  static const Lexicon kLexicon(BuiltInRules().vocabulary);
  return kLexicon;
}

Turn LastTurnOf(string_view agent, const std::string& record) {
  JsonReader json;
  return TranscriptReducer(TranscriptLexicon(), agent).Reduce(json.Parse(record).value()).turns.back();
}

TEST(Transcript, TheToolsExitCodeOutranksOneThatTheCommandPrinted) {
  for (const bool failed : {false, true}) {
    const std::string printed = failed ? "0" : "3";
    const std::string own = failed ? "3" : "0";
    const std::string gemini = absl::StrCat(
        R"({"timestamp":"2026-07-21T00:00:00Z","toolCalls":[{"id":"a","name":"run_shell_command","result":")",
        R"(Output: a\nExit Code: )", printed, R"(\nExit Code: )", own, R"("}]})");
    EXPECT_EQ(LastTurnOf("gemini", gemini).failed, failed);
    const std::string copilot = absl::StrCat(
        R"({"timestamp":"2026-07-21T00:00:00Z","type":"tool.execution_complete","data":{"result":{"content":")",
        "<exited with exit code ", printed, "> -> <exited with exit code ", own, "> <note>\"}}}");
    EXPECT_EQ(LastTurnOf("copilot", copilot).failed, failed);
  }
}

TEST(Transcript, APolicyIsFoundBehindRecordsThatOnlyHoldItsMark) {
  const std::string lines =
      R"({"timestamp":"2026-07-21T00:00:00Z","type":"turn_context","payload":{"sandbox_policy":{"type":"read-only"}}})"
      "\n"
      R"({"timestamp":"2026-07-21T00:00:01Z","type":"event_msg","payload":{"message":"turn_context"}})"
      "\n";
  EXPECT_EQ(LastStatedPolicies(lines, AgentNamed("codex"), TranscriptLexicon()).at(0).mode, "read-only");
}

std::string ClaudeRecord(string_view block) {
  return absl::StrCat(R"({"sessionId":"s","timestamp":"2026-07-21T00:00:00Z","cwd":"/srv/shop","message":{"content":[)",
                      block, "]}}");
}

TEST(Transcript, ACommandMendsItsOwnRefusalHoweverItIsQuoted) {
  for (const char* command : {"touch /srv/cache/a", "t'ou'ch /srv/ca''che/a", "X=1 touch /srv/cache/a 2>/dev/null"}) {
    TranscriptReducer reducer(TranscriptLexicon(), "claude-code");
    JsonReader json;
    const auto run = [&](string_view text, string_view result) {
      const auto reduce = [&](string_view block) { return reducer.Reduce(json.Parse(ClaudeRecord(block)).value()); };
      reduce(absl::StrCat(R"({"type":"tool_use","id":"a","name":"Bash","input":{"command":")", text, R"("}})"));
      return reduce(absl::StrCat(R"({"type":"tool_result","tool_use_id":"a",)", result, "}")).turns.back();
    };
    ASSERT_TRUE(run(command, R"("is_error":true,"content":"touch: /srv/cache/a: Permission denied")").Refused());
    EXPECT_THAT(run("touch /tmp/a", R"("content":"")").mends, testing::IsEmpty());
    EXPECT_THAT(run(command, R"("content":"")").mends, testing::ElementsAre("a")) << command;
  }
}

TEST(Transcript, OnlyShellAndFileToolsKeepTheirNames) {
  for (const auto& [name, kept] :
       {std::pair("Bash", "Bash"), std::pair("Edit", "Edit"), std::pair("mcp__marisol__read", "other"),
        std::pair("acme-billing_query", "other")}) {
    const std::string call = absl::StrCat(R"({"type":"tool_use","id":"a","name":")", name, R"("})");
    EXPECT_EQ(LastTurnOf("claude-code", ClaudeRecord(call)).tool, kept);
  }
}

TEST(Transcript, ACallThatRanSandboxedShowsASandboxToTheCollectorsToo) {
  const ReadOptions options{.context = false};
  EvidenceBuilder builder(TranscriptLexicon(), options);
  ReadTurns({},
            {{.type = TurnType::kCall, .id = "a", .command = "ls", .shell = true},
             {.type = TurnType::kResult, .id = "a", .sandboxed = true}},
            {"s.jsonl"}, builder);
  EXPECT_TRUE(builder.Finish().sessions.at(0).policies.at(0).sandboxed);
}

TEST(Transcript, ALaterPartKnowsTheFolderThatAnEarlierOneStated) {
  TranscriptReducer reducer(TranscriptLexicon(), "claude-code");
  TurnReader turns({"s.jsonl"});
  JsonReader json;
  const ReadOptions options;
  for (int part = 0; part < 2; ++part) {
    EvidenceBuilder builder(TranscriptLexicon(), options);
    turns.Read(reducer.Reduce(json.Parse(ClaudeRecord("")).value()), 0, "s", "", builder);
    turns.Flush(builder);
    EXPECT_EQ(builder.Finish().sessions.at(0).cwd, "/srv/shop") << part;
  }
}

}  // namespace

}  // namespace sbdiag
