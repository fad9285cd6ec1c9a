#pragma once

#include <string>
#include <vector>

#include "tools/sbdiag/command.h"

namespace sbdiag {

// What `sbdiag --help` and `sbdiag COMMAND --help` print.
std::string HelpPage(const std::vector<Subcommand>& commands);
std::string HelpPage(const Subcommand& command);

std::string Usage(const Subcommand& command);
// "-o, --output FILE"
std::string Spelling(const Flag& flag);
// Its help, with its choices.
std::string Explanation(const Flag& flag);
// The flags that help shows, without operands, and --help.
std::vector<Flag> VisibleOptions(const Subcommand& command);
// " Did you mean X?" if one of `known` is close to `typed`; otherwise "".
std::string Suggestion(string_view typed, const std::vector<std::string>& known);

}  // namespace sbdiag
