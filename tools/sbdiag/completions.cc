#include "absl/strings/str_replace.h"
#include "lib/facts/version.h"
#include "tools/sbdiag/help.h"
#include "tools/sbdiag/terminal.h"

namespace sbdiag {

namespace {

using Commands = std::vector<Subcommand>;

// Help text is ours, so dropping the few characters that shells read specially is enough.
std::string Plain(string_view text) {
  return absl::StrReplaceAll(text, {{"'", ""}, {"[", "("}, {"]", ")"}, {":", ","}});
}

std::vector<std::string> FirstOperandChoices(const Subcommand& command) {
  for (const Flag& flag : command.flags) {
    if (flag.IsOperand()) return flag.choices;
  }
  return {};
}

std::string Bash(const Commands& commands) {
  std::vector<std::string> names;
  std::string cases;
  for (const Subcommand& command : commands) {
    names.push_back(command.name);
    std::vector<std::string> options;
    std::string values;
    for (const Flag& flag : VisibleOptions(command)) {
      for (const string_view name : Split(flag.names, ',')) options.emplace_back(name);
      if (!flag.choices.empty())
        absl::StrAppend(&values, "      [[ $3 == ", options.back(), " ]] && words='", Join(flag.choices, " "), "'\n");
    }
    absl::StrAppend(&cases, "    ", command.name, ")\n      ((COMP_CWORD == 2)) && words='",
                    Join(FirstOperandChoices(command), " "), "'\n      [[ $2 == -* ]] && words='", Join(options, " "),
                    "'\n", values, "      ;;\n");
  }
  return absl::StrCat("_sbdiag() {\n  local words=\n  case ${COMP_WORDS[1]} in\n", cases,
                      "  esac\n  ((COMP_CWORD == 1)) && words='", Join(names, " "),
                      " --help --version'\n  COMPREPLY=($(compgen -W \"$words\" -- \"$2\"))\n}\ncomplete -o default -F "
                      "_sbdiag sbdiag\n");
}

std::string Zsh(const Commands& commands) {
  std::string list;
  std::string cases;
  for (const Subcommand& command : commands) {
    absl::StrAppend(&list, " \\\n    '", command.name, "[", Plain(command.summary), "]'");
    absl::StrAppend(&cases, "  ", command.name, ") _arguments");
    for (const Flag& flag : VisibleOptions(command)) {
      const std::string value =
          flag.value.empty() ? ""
                             : absl::StrCat(":", Plain(flag.value), ":",
                                            flag.choices.empty() ? "_files" : "(" + Join(flag.choices, " ") + ")");
      for (const string_view name : Split(flag.names, ','))
        absl::StrAppend(&cases, " \\\n    '*", name, "[", Plain(flag.help), "]", value, "'");
    }
    if (const std::vector<std::string> choices = FirstOperandChoices(command); !choices.empty())
      absl::StrAppend(&cases, " \\\n    '1:what:(", Join(choices, " "), ")'");
    cases += " \\\n    '*:file:_files' ;;\n";
  }
  return absl::StrCat("#compdef sbdiag\nif ((CURRENT == 2)); then\n  _values command", list,
                      "\n  return\nfi\nshift words\n((CURRENT--))\ncase $words[1] in\n", cases, "esac\n");
}

std::string Fish(const Commands& commands) {
  std::string script;
  for (const Subcommand& command : commands) {
    absl::StrAppend(&script, "complete -c sbdiag -f -n __fish_use_subcommand -a ", command.name, " -d '",
                    Plain(command.summary), "'\n");
    const std::string start = absl::StrCat("complete -c sbdiag -n '__fish_seen_subcommand_from ", command.name, "'");
    if (const std::vector<std::string> choices = FirstOperandChoices(command); !choices.empty())
      absl::StrAppend(&script, start, " -a '", Join(choices, " "), "'\n");
    for (const Flag& flag : VisibleOptions(command)) {
      script += start;
      for (const string_view name : Split(flag.names, ','))
        absl::StrAppend(&script, name.size() == 2 ? " -s " : " -l ", name.substr(name.size() == 2 ? 1 : 2));
      absl::StrAppend(&script, flag.value.empty() ? "" : " -r",
                      flag.choices.empty() ? "" : " -f -a '" + Join(flag.choices, " ") + "'", " -d '", Plain(flag.help),
                      "'\n");
    }
  }
  return script;
}

std::string ManPage(const Commands& commands) {
  const auto roff = [](string_view text) {
    return absl::StrCat("\\&", absl::StrReplaceAll(text, {{"\\", "\\e"}, {"-", "\\-"}, {"'", "\\(aq"}, {"~", "\\(ti"}}),
                        "\n");
  };
  std::string page =
      absl::StrCat(".TH SBDIAG 1 \"\" \"sbdiag ", kVersion,
                   "\"\n.SH NAME\nsbdiag \\- find out what is behind \"Operation not permitted\"\n.SH SYNOPSIS\n.nf\n");
  for (const Subcommand& command : commands) page += roff(Usage(command));
  page +=
      ".fi\n.SH DESCRIPTION\nsbdiag gathers evidence and says whether a Seatbelt sandbox, TCC, file permissions or "
      "something else refused a program.\nIt makes no network call, and only doctor --apply changes a file.\n.SH "
      "COMMANDS\n";
  for (const Subcommand& command : commands) {
    absl::StrAppend(&page, ".SS ", command.name, "\n", roff(command.summary + "."), ".PP\n.nf\n");
    for (const std::string& example : command.examples) page += roff("    " + example);
    page += ".fi\n";
    for (const Flag& flag : command.flags) {
      if (!flag.help.empty()) absl::StrAppend(&page, ".TP\n.B ", roff(Spelling(flag)), roff(Explanation(flag)));
    }
  }
  return page +
         ".SH EXIT STATUS\n0: done, whatever the verdict. 1: could not be done, or a check failed. 2: wrong usage.\n3: "
         "an incident, with \\-\\-fail\\-on\\-incident. run exits as its command did, or with 125 for its own "
         "failure.\n"
         ".SH ENVIRONMENT\nNO_COLOR turns colour off, and COLUMNS sets the width of text.\n";
}

}  // namespace

Subcommand CompletionsCommand() {
  const auto kind = std::make_shared<std::string>();
  return {"completions",
          "Print a shell's completion script, or the man page",
          {"source <(sbdiag completions bash)", "sbdiag completions fish > ~/.config/fish/completions/sbdiag.fish"},
          {{"KIND", "", "What to print", kind.get(), {"bash", "zsh", "fish", "man"}, true}},
          [kind](const auto&) {
            for (const auto& [name, write] : {std::pair("bash", &Bash), std::pair("zsh", &Zsh),
                                              std::pair("fish", &Fish), std::pair("man", &ManPage)}) {
              if (*kind == name) Print(write(AllCommands()));
            }
            return kExitDone;
          }};
}

}  // namespace sbdiag
