#include <CLI/CLI.hpp>
#include <algorithm>
#include <csignal>
#include <cstdlib>

#include "absl/algorithm/container.h"
#include "absl/strings/match.h"
#include "lib/bundle/manifest.h"
#include "lib/facts/version.h"
#include "lib/host/deadline.h"
#include "lib/host/native.h"
#include "lib/rules/rule_set.h"
#include "tools/sbdiag/help.h"
#include "tools/sbdiag/hook.h"
#include "tools/sbdiag/standard_input.h"
#include "tools/sbdiag/terminal.h"

namespace sbdiag {

std::vector<Subcommand> AllCommands() {
  return {WhyCommand(),   DoctorCommand(), RunCommand(),     HookCommand(),  CollectCommand(),  AnalyzeCommand(),
          WatchCommand(), EventsCommand(), ProfileCommand(), RulesCommand(), SelftestCommand(), CompletionsCommand()};
}

namespace {

int Misused(const std::string& message) { return Fail(absl::InvalidArgumentError(message), kExitUsage); }

void Declare(const Flag& flag, CLI::App& app) {
  CLI::Option* option = nullptr;
  if (auto* const* on = std::get_if<bool*>(&flag.target)) option = app.add_flag(flag.names, **on);
  if (auto* const* text = std::get_if<std::string*>(&flag.target)) option = app.add_option(flag.names, **text);
  if (auto* const* list = std::get_if<std::vector<std::string>*>(&flag.target))
    option = app.add_option(flag.names, **list)->allow_extra_args(flag.IsOperand());
  if (option == nullptr) return;
  option->required(flag.required && !flag.piped && flag.names != "COMMAND");
  if (!flag.choices.empty()) option->check(CLI::IsMember(flag.choices));
}

std::string Versions() {
  const absl::StatusOr<RuleSet> rules = LoadRules();
  return absl::StrCat("sbdiag ", kVersion, "\nrules ", rules.ok() ? rules->version : "unknown", "\nbundle format ",
                      kBundleFormat, "\n");
}

// CLI11's error, and the nearest spelling to a word that it does not know.
std::string Misuse(const CLI::ParseError& error, const CLI::App& app, const std::vector<Subcommand>& commands,
                   const Subcommand* command) {
  std::vector<std::string> known = {"--help", "--version"};
  for (const Subcommand& other : command == nullptr ? commands : std::vector<Subcommand>()) known.push_back(other.name);
  for (const Flag& flag : command == nullptr ? std::vector<Flag>() : command->flags) {
    for (const string_view name : Split(flag.names, ',')) known.emplace_back(name);
  }
  const std::string help = absl::StrCat(" See sbdiag ", command == nullptr ? "" : command->name + " ", "--help.");
  for (const std::string& word : app.remaining(true)) {
    const std::string name = word.substr(0, word.find('='));
    if (command == nullptr) return absl::StrCat("there is no command ", name, ".", Suggestion(name, known), help);
    if (absl::StartsWith(name, "-"))
      return absl::StrCat(command->name, " has no flag ", name, ".", Suggestion(name, known), help);
  }
  std::string nearest;
  for (const Flag& flag : command == nullptr ? std::vector<Flag>() : command->flags) {
    for (const std::string& value :
         app.get_subcommand(command->name)->get_option(std::string(Split(flag.names, ',')[0]))->results())
      nearest += Has(flag.choices, value) ? "" : Suggestion(value, flag.choices);
  }
  return absl::StrCat(error.what(), ".", nearest, help);
}

// A command to run is taken exactly as it stands; CLI11 would read meaning into its brackets and dashes.
void TakeProgram(const std::vector<Flag>& flags, std::vector<std::string>& words) {
  if (flags.empty() || flags.back().names != "COMMAND") return;
  auto word = words.begin() + 1;
  while (word != words.end() && *word != "--" && absl::StartsWith(*word, "-")) {
    const bool has_value = absl::c_any_of(flags, [&](const Flag& flag) {
      return !flag.value.empty() && absl::c_linear_search(Split(flag.names, ','), *word);
    });
    word += has_value && word + 1 != words.end() ? 2 : 1;
  }
  std::get<std::vector<std::string>*>(flags.back().target)
      ->assign(word != words.end() && *word == "--" ? word + 1 : word, words.end());
  words.erase(word, words.end());
}

void CompleteOperands(const std::vector<Flag>& flags) {
  for (const Flag& flag : flags) {
    auto* const* list = std::get_if<std::vector<std::string>*>(&flag.target);
    if (!flag.required || list == nullptr || !(*list)->empty()) continue;
    if (!flag.piped || !HasPipedInput()) throw CLI::RequiredError(flag.names);
    (*list)->emplace_back("-");
  }
}

int Dispatch(const std::vector<std::string>& arguments) {
  const std::vector<Subcommand> commands = AllCommands();
  CLI::App app("", "sbdiag");
  app.require_subcommand(1)->set_version_flag("-V,--version", Versions);
  for (const Subcommand& command : commands) {
    CLI::App* part = app.add_subcommand(command.name);
    for (const Flag& flag : command.flags) Declare(flag, *part);
  }
  std::vector<std::string> words = arguments.empty() ? std::vector<std::string>{"help"} : arguments;
  if (OneOf(words[0], {"help", "version"})) {
    words.push_back("--" + words[0]);
    words.erase(words.begin());
  }
  const auto command = absl::c_find_if(commands, [&](const Subcommand& known) { return known.name == words[0]; });
  const Subcommand other;
  const std::vector<Flag>& flags = (command == commands.end() ? other : *command).flags;
  try {
    TakeProgram(flags, words);
    app.parse(std::vector<std::string>(words.rbegin(), words.rend()));
    CompleteOperands(flags);
  } catch (const CLI::CallForVersion& versions) {
    Print(versions.what());
    return kExitDone;
  } catch (const CLI::Success&) {
    Print(command == commands.end() ? HelpPage(commands) : HelpPage(*command));
    return kExitDone;
  } catch (const CLI::ParseError& error) {
    return Misused(Misuse(error, app, commands, command == commands.end() ? nullptr : &*command));
  }
  return command == commands.end() ? Misused("name a command first. See sbdiag --help.") : command->run(arguments);
}

}  // namespace

}  // namespace sbdiag

int main(int argc, char** argv) {
  // A closed pipe and a file-size limit then show as errors of the write, which can be handled.
  for (const int number : {SIGPIPE, SIGXFSZ}) (void)std::signal(number, SIG_IGN);
  sbdiag::native::PrepareProcess();
  int code = sbdiag::kExitFailed;
  try {
    code = sbdiag::FinishOutput(sbdiag::Dispatch({argv + 1, argv + argc}));
  } catch (const std::bad_alloc&) {
    sbdiag::Warn("out of memory");
  } catch (const std::exception& error) {
    sbdiag::Warn(error.what());
  }
  if (sbdiag::TasksAreRunning()) std::_Exit(code);
  return code;
}
