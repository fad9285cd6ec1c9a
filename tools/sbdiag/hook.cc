#include "tools/sbdiag/hook.h"

#include <sys/time.h>
#include <unistd.h>

#include <csignal>

#include "absl/algorithm/container.h"
#include "absl/time/clock.h"
#include "lib/analysis/rule_check.h"
#include "lib/host/child.h"
#include "lib/live/hook/hook.h"
#include "tools/sbdiag/shared_flags.h"
#include "tools/sbdiag/standard_input.h"
#include "tools/sbdiag/terminal.h"

namespace sbdiag {

namespace {

struct HookFlags {
  std::string agent;
  std::string rules;
  std::string only;
  std::vector<std::string> ignored;
  bool print_config = false;
};

// The agent waits for us, and neither a dead mount nor an input that never ends may keep it for 2 s.
void EndQuietlyInTime() {
  (void)signal(SIGALRM, [](int) { _exit(kExitDone); });
  const itimerval limit{.it_value = {1, 900'000}};
  setitimer(ITIMER_REAL, &limit, nullptr);
}

void AnswerHook(const Agent& agent, const HookFlags& flags) {
  const std::string text = ReadStandardInput().value_or("");
  JsonReader json;
  const absl::StatusOr<JsonValue> input = json.Parse(text);
  std::optional<HookedCall> call = input.ok() ? ReadHookedCall(agent, *input, absl::Now()) : std::nullopt;
  if (!call || (flags.rules.empty() && !MayBeRefused(*call, LoadSigns()))) return;
  const absl::StatusOr<RuleSet> rules = LoadRulesWith(flags.rules);
  if (!rules.ok()) return;
  const std::shared_ptr<const LiveHost> host = MakeLiveHost();
  const HookOutcome outcome = ExamineCall(host, *rules, agent, *std::move(call), {!flags.only.empty(), flags.ignored});
  if (outcome.answer) WriteAll(STDOUT_FILENO, agent.hook.reply(*input, *outcome.answer));
  if (outcome.entry) AddToJournal(host->Describe().home, *outcome.entry).IgnoreError();  // the answer stands without it
}

// A package manager's link outlives an upgrade, and the file behind it does not. What npx and its kin fetch lies in a
// cache, which may be emptied at any time.
std::string LastingPathOfSelf() {
  static const Pattern kCache("/(?:_npx|dlx|(?:bunx|dlx|xfs)-[^/]+)/");
  const std::shared_ptr<const LiveHost> host = MakeLiveHost();
  const std::string executable = host->Myself().executable;
  if (kCache.Matches(executable)) {
    Warn("this copy is temporary, so the hook calls sbdiag on PATH. Install it first: npm install -g sbdiag");
    return "sbdiag";
  }
  const std::string found = FindProgram("sbdiag");
  return absl::StartsWith(found, "/") && host->Resolve(found) == host->Resolve(executable) ? found : executable;
}

int RunHook(const HookFlags& flags) {
  const auto agent = absl::c_find_if(Agents(), [&](const Agent& one) { return one.hook.name == flags.agent; });
  if (agent == Agents().end())
    return Fail(absl::InvalidArgumentError("AGENT is required. See sbdiag hook --help."), kExitUsage);
  if (flags.print_config) {
    std::vector<std::string> command = {LastingPathOfSelf(), "hook", flags.agent};
    if (!flags.rules.empty()) command.insert(command.end(), {"--rules", AbsolutePath(flags.rules)});
    if (!flags.only.empty()) command.insert(command.end(), {"--only", flags.only});
    for (const std::string& glob : flags.ignored) command.insert(command.end(), {"--ignore", glob});
    Print(agent->hook.config(command));
    Warn(agent->hook.setup);
    return kExitDone;
  }
  EndQuietlyInTime();
  try {
    AnswerHook(*agent, flags);
  } catch (const std::exception&) {
    return kExitDone;  // agents show a hook's errors to the user, after every call
  }
  return kExitDone;
}

}  // namespace

Subcommand HookCommand() {
  const auto flags = std::make_shared<HookFlags>();

  return {"hook",
          "Explain a coding agent's refused tool calls to it as they happen",
          {"sbdiag hook claude --print-config", "sbdiag hook codex --print-config"},
          {{"AGENT", "", "The agent that calls it", &flags->agent, AgentNames(), true},
           {"--only", "CAUSES", "Answer only what the agent's sandbox or policy refused", &flags->only, {"sandbox"}},
           {"--ignore", "GLOB", "Do not answer for a path or host that this matches", &flags->ignored},
           RulesFlag(flags->rules),
           {"--print-config", "", "Print what to add to the agent's settings", &flags->print_config}},
          [flags](const auto&) { return RunHook(*flags); }};
}

}  // namespace sbdiag
