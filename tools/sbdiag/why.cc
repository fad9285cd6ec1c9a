#include "lib/live/why/why.h"

#include <unistd.h>

#include "lib/live/probing/launched.h"
#include "lib/live/why/why_agent.h"
#include "lib/live/why/why_text.h"
#include "lib/text/paths.h"
#include "tools/sbdiag/shared_flags.h"
#include "tools/sbdiag/standard_input.h"
#include "tools/sbdiag/terminal.h"

namespace sbdiag {

namespace {

struct WhyFlags {
  std::vector<std::string> words;
  std::string path;  // the words as one
  std::string operation;
  std::string pid;
  std::string agent;
  std::string account;
  std::string folder;
  std::string root;
  std::string format;
  std::string rules;
  bool probe_create = false;
  bool verbose = false;
};

int RunWhyOnText(const std::string& text, const RuleSet& rules, const WhyFlags& flags) {
  if (!flags.operation.empty() || !flags.pid.empty() || flags.probe_create)
    return Fail(absl::InvalidArgumentError("--op, --pid and --probe-create need a PATH in place of text"), kExitUsage);
  if (text == "-") AnnounceWait();
  const absl::StatusOr<std::string> read = text == "-" ? ReadStandardInput() : text + "\n";
  if (!read.ok()) return Fail(read.status());
  const Format format = ChooseFormat(flags.format, "");
  absl::StatusOr<Report> report = ExplainTextHere(MakeLiveHost(), rules, *read, {.aliases = IsForSharing(format)});
  if (!report.ok()) return Fail(report.status());
  Redactor redactor = *Redactor::Create(IsForSharing(format), {});
  Print(RenderReport(*std::move(report), format, redactor, StyleFor(STDOUT_FILENO, flags.verbose)));
  return kExitDone;
}

int PrintReport(const absl::StatusOr<Collection>& collection, const RuleSet& rules, const WhyFlags& flags) {
  if (!collection.ok()) return Fail(collection.status());
  const absl::StatusOr<std::string> report =
      Explain(*collection, rules, ChooseFormat(flags.format, ""), StyleFor(STDOUT_FILENO, flags.verbose));
  if (!report.ok()) return Fail(report.status());
  Print(*report);
  return kExitDone;
}

int RunWhyForAgent(const WhyFlags& flags) {
  const auto misuse = [](const char* words) { return Fail(absl::InvalidArgumentError(words), kExitUsage); };
  if (flags.path == "-" || flags.words.size() > 1)
    return misuse("--agent needs one PATH or HOST. For text, use sbdiag analyze - --agent");
  if (!flags.pid.empty() || flags.probe_create)
    return misuse("--agent asks about a new session, so it takes no --pid or --probe-create");
  if (!flags.root.empty() && !(IsAbsolute(flags.folder) && IsAbsolute(flags.account)))
    return misuse("--root needs --folder and --account, as whole paths in the image");
  const std::shared_ptr<LiveHost> live = flags.root.empty() ? MakeLiveHost() : nullptr;
  const absl::StatusOr<std::shared_ptr<Host>> host = live != nullptr ? live : MakeImageHost(AbsolutePath(flags.root));
  if (!host.ok()) return Fail(host.status());
  AgentQuestion question{
      &AgentCalled(flags.agent), {flags.account, flags.folder}, flags.path, FromName<Access>(flags.operation)};
  if (live != nullptr) question.launch = LaunchHere(*live, *question.agent, question.launch);
  if (live != nullptr && absl::StrContains(flags.path, ".."))
    question.subject = AbsolutePath(JoinPath(question.launch.folder, flags.path));
  // An account that was named and is not there would pass for one without a sandbox.
  for (const std::string& named : {question.launch.folder, flags.account.empty() ? "/" : question.launch.account}) {
    if (const absl::Status found = (*host)->Stat(named).status(); !found.ok()) return Fail(found);
  }
  const absl::StatusOr<RuleSet> rules = OpenRules(flags.rules);
  if (!rules.ok()) return Fail(rules.status());
  return PrintReport(InvestigateForAgent(*host, live, rules->vocabulary, question), *rules, flags);
}

std::vector<std::string> SandboxNames() {
  std::vector<std::string> names;
  for (const Agent* agent : Sandboxes()) {
    if (agent->policy != nullptr) names.push_back(agent->hook.name);
  }
  return names;
}

int RunWhy(const WhyFlags& flags) {
  if (!flags.agent.empty()) return RunWhyForAgent(flags);
  if (!flags.account.empty() || !flags.folder.empty() || !flags.root.empty() || flags.operation == "connect")
    return Fail(absl::InvalidArgumentError("--account, --folder, --root and --op connect need --agent"), kExitUsage);
  const absl::StatusOr<RuleSet> rules = OpenRules(flags.rules);
  if (!rules.ok()) return Fail(rules.status());
  if (flags.path == "-" || IsErrorText(MakeLiveHost(), rules->vocabulary, flags.path))
    return RunWhyOnText(flags.path, *rules, flags);
  if (flags.words.size() > 1)
    return Fail(absl::InvalidArgumentError("why takes one PATH. Quote it if it has spaces"), kExitUsage);
  WhyRequest request{.path = AbsolutePath(flags.path),
                     .access = FromName<Access>(flags.operation),
                     .really_create = flags.probe_create};
  if (!flags.pid.empty()) {
    const absl::StatusOr<int64_t> pid = ParsePid(flags.pid);
    if (!pid.ok()) return Fail(pid.status(), kExitUsage);
    request.pid = *pid;
  }
  return PrintReport(InvestigatePath(MakeLiveHost(), rules->vocabulary, request), *rules, flags);
}

}  // namespace

Subcommand WhyCommand() {
  const auto flags = std::make_shared<WhyFlags>();
  return {
      "why",
      "Explain an error or a path, by trying it harmlessly here",
      {PasteExample("why"), "sbdiag why 'tee: /srv/out: Permission denied'", "sbdiag why ~/Documents/data/state.log",
       "sbdiag why /srv/out --op write", "sbdiag why ~/Documents/data --pid 4242", "sbdiag why ~/.npm --agent codex",
       "sbdiag why example.org --agent claude"},
      {{"PATH",
        "",
        "A file or folder, an error's text, or - to read that text. With --agent, a host will do",
        &flags->words,
        {},
        true,
        true},
       {"--op", "OP", "Try only this", &flags->operation, {"read", "write", "list", "exec", "connect"}},
       {"--agent", "NAME", "Answer for a command of this agent, in a session started now", &flags->agent,
        SandboxNames()},
       {"--account", "DIR", "The agent's folder, or srt's settings file, if not the usual one", &flags->account},
       {"--folder", "DIR", "Where the session would start, if not here", &flags->folder},
       {"--root", "DIR", "Ask about this disk image", &flags->root},
       {"--pid", "N", "Answer for this running process", &flags->pid},
       {"--probe-create", "", "Really create, and remove, a file instead of predicting it", &flags->probe_create},
       FormatFlag(flags->format),
       VerboseFlag(flags->verbose),
       RulesFlag(flags->rules)},
      [flags](const auto&) {
        flags->path = Join(flags->words, " ");
        return RunWhy(*flags);
      }};
}

}  // namespace sbdiag
