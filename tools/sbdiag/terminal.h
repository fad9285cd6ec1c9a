#pragma once

#include <string>

#include "absl/status/status.h"
#include "absl/time/time.h"
#include "lib/report/text_writer.h"
#include "lib/text/strings.h"

namespace sbdiag {

// Writes to stdout. Returns false once the reader has gone, which is not an error.
bool Print(string_view text);
// kExitFailed, with a message, if stdout could not be written; otherwise `code`.
int FinishOutput(int code);
// One line on stderr.
void Warn(string_view message);
// Warns, and returns `code`.
int Fail(const absl::Status& status, int code = 1);
// For text that goes to this descriptor: as wide as COLUMNS or the terminal says, and in colour only on a terminal.
TextStyle StyleFor(int descriptor, bool verbose = false);

// A line on stderr that is rewritten as work goes on. It shows only on a terminal, and only for long work.
class Progress {
 public:
  Progress() = default;
  ~Progress() { Clear(); }
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;

  void Show(string_view text);
  void AddBytes(size_t bytes);
  void Clear();

 private:
  absl::Time next_ = absl::Now() + absl::Milliseconds(300);
  size_t bytes_ = 0;
  bool shown_ = false;
};

}  // namespace sbdiag
