// The seam between TextReader, which frames text into messages, and the readers in lines/, which make facts of them.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "lib/parse/framing/log_record.h"
#include "lib/parse/framing/repeats.h"
#include "lib/parse/input/evidence_builder.h"

namespace sbdiag {

enum class TextMode {
  kTerminal,    // any mix of prompts, output and log records
  kToolOutput,  // what one of an agent's tool calls printed: no prompts
  kSessionLog,  // a session's own log: no prompts or listings, and perhaps conversation
  kSystemLog,   // gathered from the system's log: every line is a daemon's
};

constexpr int64_t kLinesSearchedForMarks = 2'000;

// What is known about a text before reading it.
struct TextContext {
  std::string source;
  std::string session;
  std::string command;  // that printed it
  std::string cwd;
  When time;                     // of lines without a stamp
  std::optional<int64_t> line;   // set when the whole text stands on one line of its source
  Activity* activity = nullptr;  // gets a beat for each stamped line
};

// Whether a line without a prefix might be the rest of the log record before it all the same.
enum class Continuation { kNo, kIfRecordsFollow, kProbably };

// One line of what a program said, without its log prefix or JSON.
struct Message {
  string_view text;
  const LogRecord& record;
  const Lexicon::Signs* signs = nullptr;  // null when the text holds no literal of the lexicon
  bool bare = false;                      // a line as it was printed, so perhaps a prompt or a row of a listing
  bool daemon = false;                    // written by the system's own process; known only beside `signs`
  Continuation continuation = Continuation::kNo;
  string_view line;  // with its log prefix, if it has a line of plain text to itself
};

// Reads one format from one text.
class LineReader {
 public:
  LineReader() = default;
  virtual ~LineReader() = default;
  LineReader(const LineReader&) = delete;
  LineReader& operator=(const LineReader&) = delete;

  // Returns whether the message is used up, so that no later reader should see it.
  virtual bool Read(const Message& message) = 0;
  // The context has a new command.
  virtual void OnCommand() {}
  virtual void OnEnd() {}
};

// What the readers of one text share.
class TextState {
 public:
  TextState(EvidenceBuilder& evidence_builder, TextMode text_mode, TextContext text_context);

  // Offers the message to each reader in turn.
  void Read(const Message& message);
  void StartCommand(const std::string& command);
  void End();

  Evidence& evidence() { return builder.evidence(); }
  Origin Here() const { return builder.At(context.source, context.line.value_or(number)); }
  // Whether a list of `size` has room for one more, which is counted as left out if not.
  bool Admit(size_t size, const Cap& cap) { return evidence().cuts.Admit(size, cap, context.source); }

  // Returns the stored denial, or null when it was only counted.
  Denial* AddDenial(const DenialLine& line, When when);
  // The denial that a follow-up line here belongs to, or null.
  Denial* RecentDenial();
  // What a program says next comes of that.
  bool FollowsServersRefusal();
  bool DirectlyAfterDenial() const { return number == denial_number_ + 1; }

  EvidenceBuilder& builder;
  const TextMode mode;
  TextContext context;

  int64_t number = 0;  // of the line being read
  // Counts lines as `number` does, but for idle log records, which must not part a line from its follow-ups.
  int64_t step = 0;
  int64_t last_record = 0;  // the number of the last line that was a log record
  When time;
  int64_t last_blank = 0;  // the number of the last blank line
  std::string carrier;     // the prefix that a container or a CI job put before this line
  int64_t refusals = 0;
  Repeats repeats;

 private:
  std::vector<std::unique_ptr<LineReader>> readers_;
  std::optional<size_t> denial_;
  int64_t denial_step_ = 0;
  int64_t denial_number_ = 0;
};

struct LineFormat {
  // A log record that holds none of any format's literals, and none of the rules', reaches no reader.
  std::vector<string_view> literals;
  std::unique_ptr<LineReader> (*start)(TextState& state);
};

template <class Reader>
std::unique_ptr<LineReader> StartReader(TextState& state) {
  return std::make_unique<Reader>(state);
}

// In the order in which they are offered a message.
const std::vector<LineFormat>& LineFormats();

}  // namespace sbdiag
