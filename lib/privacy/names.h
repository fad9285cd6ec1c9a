// Where the names of people and machines stand in text.
#pragma once

#include <string>
#include <vector>

#include "lib/text/pattern.h"

namespace sbdiag {

struct FoundNames {
  std::vector<std::string> users;
  std::vector<std::string> slugs;     // the first word of a user's name, in a folder named after a path
  std::vector<std::string> hosts;     // machines and devices
  std::vector<std::string> domains;   // names that only a private network resolves
  std::vector<std::string> accounts;  // agents' folders with a label of the user's, as "claude-LABEL"
  std::vector<std::string> programs;  // these name nobody, though a user may be named after one
  std::vector<std::string> tagged;    // commands, which may hold more names
};

// The tag by which sandbox-runtime ties a denial to its command, which it holds in base64.
const Pattern& CommandTag();
// Empty when the payload is cut short or is not base64.
std::string DecodeTag(const Match& tag);

FoundNames FindNames(string_view text);

// Whether evidence and reports depend on the word, which is in lower case.
bool IsOrdinaryWord(string_view word);
// Whether a word between these texts can only be a name, as in a home's path.
bool StandsWhereNamesDo(string_view before, string_view after);
// The name as slugs, URLs and shells spell it.
std::vector<std::string> SpellingsOfName(string_view name);

}  // namespace sbdiag
