#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "lib/bundle/writer.h"
#include "lib/facts/vocabulary.h"

namespace sbdiag {

struct RunRequest {
  std::vector<std::string> argv;
  bool trace = false;           // under strace
  bool always_collect = false;  // even when the command succeeds
};

struct RunResult {
  int wait_status = 0;
  std::optional<Bundle> bundle;
};

// Runs the command and, if it fails, gathers its errors and denials and retries them from outside.
absl::StatusOr<RunResult> RunAndObserve(const RunRequest& request, const Vocabulary& vocabulary);

}  // namespace sbdiag
