#include "tools/sbdiag/standard_input.h"

#include <poll.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <array>
#include <cerrno>

#include "lib/text/errors.h"
#include "tools/sbdiag/terminal.h"

namespace sbdiag {

absl::StatusOr<std::string> ReadStandardInput() {
  constexpr size_t kMostBytes = size_t{64} << 20;
  std::string text;
  std::array<char, 1 << 14> chunk{};
  while (text.size() <= kMostBytes) {
    const ssize_t count = read(STDIN_FILENO, chunk.data(), chunk.size());
    if (count == 0) return text;
    if (count < 0 && errno != EINTR) return SystemError("standard input", errno);
    if (count > 0) text.append(chunk.data(), static_cast<size_t>(count));
  }
  return absl::ResourceExhaustedError("standard input: more than 64 MiB. Give it to sbdiag analyze.");
}

bool HasPipedInput() {
  pollfd input{.fd = STDIN_FILENO, .events = POLLIN};
  int waiting = 0;
  return isatty(STDIN_FILENO) == 0 && poll(&input, 1, -1) == 1 && ioctl(STDIN_FILENO, FIONREAD, &waiting) == 0 &&
         waiting != 0;
}

void AnnounceWait() {
  if (isatty(STDIN_FILENO) == 1) Warn("waiting for the error's text. Paste it, then press Ctrl-D on a new line.");
}

}  // namespace sbdiag
