#include "lib/live/doctor/doctor.h"

#include "absl/algorithm/container.h"
#include "lib/agents/agent.h"
#include "lib/analysis/settings_warnings.h"
#include "lib/collect/collect.h"
#include "lib/collect/collector.h"
#include "lib/text/shell_command.h"

namespace sbdiag {

namespace {

constexpr size_t kLargestSettings = size_t{4} << 20;

// The program that a line of the file calls as sbdiag's hook. Unset if none does.
std::optional<std::string> HookProgram(const std::string& text, const Agent& agent) {
  static const Pattern kCommand(R"re("((?:[^"\\\n]|\\.)*sbdiag(?:[^"\\\n]|\\.)*)"(?:, "hook", "(\w+)")?)re");
  JsonReader json;
  for (const Match& quoted : kCommand.FindAll(text)) {
    std::string command = json.Parse(absl::StrCat("\"", quoted[1], "\"")).value_or(JsonValue()).String();
    if (quoted[2] == agent.hook.name) return command;
    const std::vector<ShellCommand::Word> words = ShellCommand(command).AllWords();
    for (size_t i = 2; i < words.size(); ++i) {
      if (words[i - 1].text == "hook" && words[i].text == agent.hook.name) return words[i - 2].text;
    }
  }
  return std::nullopt;
}

// Whether a command was refused in a way that the hook speaks of, in a session that began after `since`.
bool HadCause(const Evidence& evidence, const Account& account, absl::Time since) {
  return absl::c_any_of(evidence.failures, [&](const Failure& failure) {
    const bool plain = failure.ruling.answer == PolicyAnswer::kRefuses && failure.call_failed && !failure.weak &&
                       !failure.command.empty();
    const Session* session = plain ? evidence.SessionOf(failure) : nullptr;
    return session != nullptr && session->account == account.name && session->started > since;
  });
}

struct HookSetup {
  std::string program;  // that it calls
  absl::Time made;
};

std::optional<HookSetup> HookInSettings(const Host& host, const Account& account) {
  const Agent& agent = AgentNamed(account.agent);
  for (const std::string& name : agent.hook.files) {
    const std::string file = CleanPath(JoinPath(account.path, name));
    if (const std::optional<std::string> program = HookProgram(host.Read(file, kLargestSettings).value_or(""), agent))
      return HookSetup{*program, host.Stat(file).value_or(FileInfo()).modified};
  }
  return std::nullopt;
}

// Nothing that a settings file names is run.
HookState CheckHook(const Host& host, const Evidence& evidence, const Account& account, bool fired) {
  const HookProtocol& hook = AgentNamed(account.agent).hook;
  const auto state = [&](std::optional<bool> working, string_view text) {
    return HookState{account.name, true, working, std::string(text)};
  };
  const std::optional<HookSetup> setup = HookInSettings(host, account);
  const std::optional<bool> plugin = hook.plugin == nullptr ? std::nullopt : hook.plugin(host, account);
  if (!setup && plugin == false) return state(false, "its plugin is switched off");
  if (setup && IsAbsolute(setup->program) &&
      (host.Inspect(host.Resolve(setup->program), true).mode.value_or(0) & 0111) == 0)
    return state(false, absl::StrCat("it calls ", setup->program, ", which is missing or cannot be run"));
  if (fired) return state(true, "it has seen refusals");
  if (!setup && !plugin)
    return {account.name, false, false, absl::StrCat("see sbdiag hook ", hook.name, " --print-config")};
  const std::string obstacle =
      hook.obstacle == nullptr ? "" : hook.obstacle(host.Read(OwnSettingsFile(account), kLargestSettings).value_or(""));
  if (!obstacle.empty()) return state(false, obstacle);
  if (!setup) return state(std::nullopt, "as a plugin, which needs sbdiag on the agent's PATH");
  // The journal is pruned, so an older silence says nothing.
  if (host.IsLive() && HadCause(evidence, account, std::max(setup->made, host.Now() - absl::Hours(24))))
    return state(false, "calls were refused, and it saw none of them");
  return IsAbsolute(setup->program)
             ? state(true, "its program is in place")
             : state(std::nullopt, absl::StrCat("it needs ", setup->program, " on the agent's PATH"));
}

std::vector<std::string> AccountsInJournal(const Collection& collection) {
  std::vector<std::string> accounts;
  for (const CollectedSource& source : collection.sources) {
    for (size_t i = 0; source.entry.name == kJournalSource && i < source.facts.size(); ++i) {
      if (const auto* session = std::get_if<Session>(&source.facts[i])) AddOnce(accounts, session->account);
    }
  }
  return accounts;
}

}  // namespace

absl::StatusOr<Checkup> ExamineAccounts(const std::shared_ptr<const Host>& host, const RuleSet& rules,
                                        CollectRequest request) {
  // Nothing is stored, so no name need be hidden. A week of the system's log would take minutes.
  request.hide_names = false;
  request.skip = {SourceKind::kSystemLog, SourceKind::kUpdates, SourceKind::kText};
  absl::StatusOr<Collection> collection = Collect(host, rules.vocabulary, request);
  if (!collection.ok()) return collection.status();
  const std::vector<std::string> journalled = AccountsInJournal(*collection);
  const Plan plan{
      .host = host, .vocabulary = std::make_shared<Vocabulary>(rules.vocabulary), .machine = host->Describe()};
  const SettingsSource read = [&](const std::string& path) { return host->Read(path, kLargestSettings); };
  const auto is_missing = [&](const std::string& path) {
    return !plan.IsOffLimits(path) && absl::IsNotFound(host->Stat(path).status());
  };
  std::vector<SettingWarning> warnings;
  std::vector<HookState> hooks;
  absl::StatusOr<Checkup> checkup = CheckUp(*std::move(collection), rules, read, [&](const Evidence& evidence) {
    warnings = WarnOfSettings(evidence, rules.vocabulary, read, is_missing);
    for (const Account& account : evidence.accounts) {
      if (AgentNamed(account.agent).hook.config != nullptr)
        hooks.push_back(CheckHook(*host, evidence, account, Has(journalled, account.name)));
    }
  });
  if (checkup.ok()) std::tie(checkup->warnings, checkup->hooks) = std::tie(warnings, hooks);
  return checkup;
}

}  // namespace sbdiag
