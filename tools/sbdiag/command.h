// Commands describe their flags as data. Parsing, help, the man page and shell completions all come from that.
#pragma once

#include <functional>
#include <string>
#include <variant>
#include <vector>

#include "lib/text/strings.h"

namespace sbdiag {

inline constexpr int kExitDone = 0;
inline constexpr int kExitFailed = 1;
inline constexpr int kExitUsage = 2;
inline constexpr int kExitIncident = 3;
inline constexpr int kExitRunFailed = 125;

struct Flag {
  std::string names;  // "-o,--output"; for an operand, its name in capitals
  std::string value;  // what its value is called; empty for a switch or an operand
  std::string help;   // empty hides it
  std::variant<bool*, std::string*, std::vector<std::string>*> target;
  std::vector<std::string> choices;
  bool required = false;
  bool piped = false;  // a required operand that is `-` when it is left out of a pipeline

  bool IsOperand() const { return names[0] != '-'; }
};

struct Subcommand {
  std::string name;
  std::string summary;  // empty hides it
  std::vector<std::string> examples;
  std::vector<Flag> flags;
  // Owns what the flags point to. Gets the whole command line, for the record.
  std::function<int(const std::vector<std::string>& arguments)> run;
};

Subcommand DoctorCommand();
Subcommand CollectCommand();
Subcommand AnalyzeCommand();
Subcommand EventsCommand();
Subcommand WhyCommand();
Subcommand RunCommand();
Subcommand WatchCommand();
Subcommand ProfileCommand();
Subcommand RulesCommand();
Subcommand SelftestCommand();
Subcommand CompletionsCommand();

std::vector<Subcommand> AllCommands();

}  // namespace sbdiag
