#pragma once

#include <string>

#include "absl/status/statusor.h"

namespace sbdiag {

// All of it, up to 64 MiB.
absl::StatusOr<std::string> ReadStandardInput();

// Whether something is piped or redirected into it. It waits for a pipe's first byte, and takes none.
bool HasPipedInput();
// Before reading it: says so if that will wait for a person.
void AnnounceWait();

}  // namespace sbdiag
