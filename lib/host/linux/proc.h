#pragma once

#include <string>

#include "absl/status/statusor.h"

namespace sbdiag::native {

// A whole file under /proc.
absl::StatusOr<std::string> ReadProc(const std::string& path);

}  // namespace sbdiag::native
