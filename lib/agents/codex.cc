// OpenAI's Codex CLI. Its sandbox is Seatbelt or bubblewrap, around each command.
#include "lib/agents/agent.h"
#include "lib/agents/codex_policy.h"
#include "lib/agents/codex_rollout.h"
#include "lib/agents/surveyor.h"
#include "lib/text/paths.h"

namespace sbdiag::codex {

namespace {

// Rollouts lie under the date on which the session began, however long it has run since.
void FindRollouts(Surveyor& surveyor, const Account& account, const std::string& folder, int depth) {
  static const Pattern kRollout(R"(^rollout-(?:\d{4}-\d\d-\d\dT[\d-]{8}-)?(.+)\.jsonl(?:\.zst)?$)");
  for (const std::string& path : surveyor.List(folder)) {
    if (const Match rollout = kRollout.Find(BaseName(path))) {
      surveyor.LogsOf(account, rollout[1]).push_back({SourceKind::kTranscript, path});
    } else if (depth < 3) {
      FindRollouts(surveyor, account, path, depth + 1);
    }
  }
}

void FindSessions(Surveyor& surveyor, const Account& account) {
  for (const char* folder : {"sessions", "archived_sessions"})
    FindRollouts(surveyor, account, JoinPath(account.path, folder), 0);
}

std::string HookConfig(const std::vector<std::string>& command) { return NestedHookConfig(command, {"PostToolUse"}); }

std::string HookObstacle(const std::string& settings) {
  return absl::StrContains(settings, "trusted_hash")
             ? ""
             : "Codex has not been told to trust it. Start codex, and trust it when it asks";
}

bool Wrote(JsonValue record) {
  return record["payload"].IsObject() &&
         OneOf(record["type"].Text(), {"session_meta", "response_item", "event_msg", "turn_context"});
}

}  // namespace

Agent Describe() {
  Agent agent{
      .id = "codex",
      .words = {"codex"},
      .folder = ".codex",
      .variable = "CODEX_HOME",
      .markers = {"config.toml", "auth.json", "archived_sessions", "log", "version.json", "sessions"},
      .process_name = Pattern("^codex"),
      .sandbox_variables = {"CODEX_SANDBOX"},
      .inits_sandbox = true,
      .find_sessions = FindSessions,
      .credentials = {"auth.json", ".credentials.json"},
      .bulk = {"sessions", "archived_sessions", "log", "history.jsonl", "session_index.jsonl", "shell_snapshots", "tmp",
               ".tmp", "*.sqlite*", "installation_id", "models_cache.json", "skills/.system"},
      .transcript_head = Pattern(R"re((?m)^\{.*"type": ?"(?:session_meta|response_item|turn_context)")re"),
      .wrote = Wrote,
      .dialect = MakeRolloutDialect,
      .policy_mark = "\"turn_context\"",
      .shell_tools = {"shell", "shell_command", "exec_command", "local_shell", "write_stdin"},
      .writing_tools = {"apply_patch"},
      .hook = {"codex",
               "Merge this into ~/.codex/hooks.json, then start codex and trust the hook when it asks.",
               HookConfig,
               ReadHook,
               NestedHookReply,
               {"hooks.json", "config.toml"},
               HookObstacle,
               PluginInSettings}};
  DescribeSettings(agent);
  return agent;
}

}  // namespace sbdiag::codex
