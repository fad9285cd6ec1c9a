// Cuts a session's files down to what a bundle keeps of them.
#pragma once

#include <string>
#include <vector>

#include "lib/collect/collector.h"
#include "lib/parse/transcript.h"

namespace sbdiag {

// What LogFilter keeps of the window's lines, or with `keep_text` their text. Conversation is always left out, and past
// `budget` bytes so are ordinary lines; lines that say how many went keep the log's cadence.
LogText AbridgeLog(string_view text, const Plan& plan, size_t budget);

struct TurnLines {
  std::string all;
  std::string eventful;  // of those, the calls that failed or mended one, and the changes of folder and version
  absl::Status status;
};

// The turns as fact lines. A turn has a version or a folder only where that changes. Past `budget` bytes, uneventful
// ones are thinned out.
TurnLines AbridgeTurns(std::vector<Turn>& turns, size_t budget);

}  // namespace sbdiag
