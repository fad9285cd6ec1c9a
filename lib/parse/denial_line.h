#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "lib/facts/enums.h"

namespace sbdiag {

// One logged denial, as views into its line.
struct DenialLine {
  Mechanism mechanism = Mechanism::kSeatbelt;
  string_view process;
  string_view operation;
  string_view target;
  string_view text;
  std::optional<int64_t> pid;
  int64_t count = 1;
  bool untagged = false;
};

// A Seatbelt or System Policy denial behind any prefix. It allocates nothing: storms go through here.
std::optional<DenialLine> ParseDenial(string_view line);
// "(name) operation target", as Codex lists denials.
std::optional<DenialLine> ParseCodexDenial(string_view line);
// "exec of PATH denied since it was quarantined".
std::optional<DenialLine> ParseQuarantineDenial(string_view line);

// The command in sandbox-runtime's CMD64 tag.
std::optional<std::string> ParseCommandTag(string_view line);
// N in syslog's "last message repeated N times".
std::optional<int64_t> ParseRepeat(string_view line);
// Whether a denial with this operation always has a target.
bool NeedsTarget(string_view operation);

std::vector<string_view> DenialLiterals();

}  // namespace sbdiag
