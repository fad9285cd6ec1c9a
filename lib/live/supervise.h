#pragma once

#include <map>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "lib/facts/state.h"

namespace sbdiag {

struct Supervised {
  int wait_status = 0;
  std::string error_output;              // the last of it
  std::map<int64_t, Process> processes;  // the command and the descendants that were seen
};

// Runs a command with our stdin, stdout, terminal and signals, copying its stderr on the way through.
absl::StatusOr<Supervised> Supervise(const std::vector<std::string>& argv);

}  // namespace sbdiag
