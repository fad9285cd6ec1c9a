// Cuts a session's files down to what a bundle keeps of them.
#pragma once

#include <string>
#include <vector>

#include "lib/collect/collector.h"
#include "lib/parse/transcript/transcript.h"

namespace sbdiag {

// What LogFilter keeps of the window's lines, or with `keep_text` their text. Conversation is always left out, and past
// `budget` bytes so are ordinary lines; lines that say how many went keep the log's cadence.
LogText AbridgeLog(string_view text, const Plan& plan, size_t budget);

struct KeptTurns {
  std::vector<Turn> turns;
  absl::Status status;
};

// A turn has a version or a folder only where that changes. Past `budget` bytes, uneventful
// ones are thinned out.
KeptTurns AbridgeTurns(std::vector<Turn> turns, size_t budget);

}  // namespace sbdiag
