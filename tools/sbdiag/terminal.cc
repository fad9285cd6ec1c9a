#include "tools/sbdiag/terminal.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "absl/time/clock.h"
#include "lib/host/users.h"
#include "lib/io/stream.h"
#include "lib/text/errors.h"
#include "tools/sbdiag/command.h"

namespace sbdiag {

namespace {

int& OutputError() {
  static int error = 0;
  return error;
}

}  // namespace

bool Print(string_view text) {
  if (OutputError() == 0) OutputError() = WriteAll(STDOUT_FILENO, text);
  return OutputError() == 0;
}

int FinishOutput(int code) {
  return OutputError() == 0 || OutputError() == EPIPE ? code : Fail(SystemError("standard output", OutputError()));
}

void Warn(string_view message) { WriteAll(STDERR_FILENO, absl::StrCat("sbdiag: ", Printable(message), "\n")); }

int Fail(const absl::Status& status, int code) {
  Warn(status.message());
  return code;
}

TextStyle StyleFor(int descriptor, bool verbose) {
  constexpr int64_t kNarrowest = 20;
  winsize size{};
  const bool terminal = ioctl(descriptor, TIOCGWINSZ, &size) == 0;
  TextStyle style{.colour = terminal && Variable("NO_COLOR").empty() && Variable("TERM") != "dumb", .verbose = verbose};
  for (const int64_t width : {int64_t{size.ws_col}, ToInteger(Variable("COLUMNS")).value_or(0)}) {
    if (width > 0) style.width = static_cast<size_t>(std::max(width, kNarrowest));
  }
  return style;
}

void Progress::Show(string_view text) {
  if (isatty(STDERR_FILENO) == 0 || Variable("TERM") == "dumb") return;
  WriteAll(STDERR_FILENO, absl::StrCat("\r\x1b[K", text));
  shown_ = true;
}

void Progress::AddBytes(size_t bytes) {
  bytes_ += bytes;
  if (absl::Now() < next_) return;
  next_ = absl::Now() + absl::Milliseconds(100);
  Show(absl::StrCat("reading: ", bytes_ / 1'000'000, " MB"));
}

void Progress::Clear() {
  if (std::exchange(shown_, false)) WriteAll(STDERR_FILENO, "\r\x1b[K");
}

}  // namespace sbdiag
