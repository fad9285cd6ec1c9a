// One agent's transcript, a record to a line. CMake makes a target of this for each agent.
#include "lib/bundle/fact_lines.h"
#include "lib/parse/transcript/transcript.h"
#include "tests/fuzz/harness.h"

namespace sbdiag {

void Fuzz(string_view bytes) {
  TranscriptReducer reducer(BuiltInLexicon(), SBDIAG_AGENT);
  static JsonReader json;
  const auto check = [](const SessionEvents& events) {
    for (const Turn& turn : events.turns) Require(json.Parse(FactLines(std::vector{turn})).ok(), "a kept turn is JSON");
  };
  for (const string_view line : Lines(bytes)) {
    if (const absl::StatusOr<JsonValue> record = json.Parse(line); record.ok()) check(reducer.Reduce(*record));
  }
  check(reducer.End());
}

}  // namespace sbdiag
