// How an agent's transcript is read. A dialect only says what each record means: commands and output leave it whole,
// and lib/parse/transcript/transcript.cc decides how much of them is kept.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "lib/facts/policy.h"
#include "lib/facts/session.h"
#include "lib/text/json.h"

namespace sbdiag {

// What records have said.
struct SessionEvents {
  // The most calls that anyone waits for at once.
  static constexpr size_t kMostOpenCalls = 10'000;

  std::string session;
  std::string name;  // that a person gave the session
  absl::InlinedVector<Turn, 1> turns;
  std::vector<Policy> policies;  // "$TMPDIR" may stand for a path
  int64_t forgotten = 0;         // calls that found no room

  // A sign of life. Like the next two, it returns a turn that is valid until another is added.
  Turn& Note(absl::Time time);
  // `subject` is a shell tool's command, or a file tool's path.
  Turn& Call(absl::Time time, string_view id, string_view tool, string_view subject);
  Turn& Result(absl::Time time, string_view id, std::string output, std::optional<bool> failed);
  // Whether a table of that many calls may take one more.
  bool HasRoom(size_t calls);
};

class Dialect {
 public:
  Dialect() = default;
  virtual ~Dialect() = default;
  Dialect(const Dialect&) = delete;
  Dialect& operator=(const Dialect&) = delete;

  // Returns false for a record that is not of this agent's making, or that has changed beyond recognition.
  virtual bool Read(JsonValue record, SessionEvents& events) = 0;
  // There are no more records.
  virtual void Finish(SessionEvents& /*events*/) {}

  // Whether an open call is known to run no command. What such a call returns when it passes need not be decoded.
  std::function<bool(string_view id)> runs_no_command = [](string_view) { return false; };
};

template <class Reader>
std::unique_ptr<Dialect> MakeDialect() {
  return std::make_unique<Reader>();
}

// A string, or the `text` of each block in an array.
std::string TextOfBlocks(JsonValue content);
// RFC 3339, or Unix time.
When TimeOfValue(JsonValue value);
std::vector<std::string> StringsOf(JsonValue value);

}  // namespace sbdiag
