#pragma once

#include <optional>
#include <string>

#include "lib/facts/vocabulary.h"

namespace sbdiag {

// Whether it has no colour code, entity or odd space, so that cleaning leaves its words as they are.
bool IsPlainAscii(string_view text);

// Undoes what terminals, editors, mail and Markdown do to a line: colour codes, quoting, fences,
// bullets, entities and odd spaces. The result is trimmed, valid UTF-8.
std::string CleanLine(string_view raw);

// Whether a cleaned line visibly breaks off, so that the next one continues it.
bool BreaksOff(string_view line, const Vocabulary& vocabulary);

struct Prompt {
  std::string user;
  std::string host;
  std::string cwd;
  std::string command;
};

// A shell prompt with the command typed at it.
std::optional<Prompt> ParsePrompt(string_view line);

}  // namespace sbdiag
