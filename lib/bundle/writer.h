#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "lib/bundle/manifest.h"

namespace sbdiag {

// A bundle before it is packed. `contents[i]` belongs to `manifest.sources[i]`.
struct Bundle {
  Manifest manifest;
  std::vector<std::string> contents;
};

// Fills in sizes and hashes and returns the tar, compressed as the extension of `file_name` asks.
absl::StatusOr<std::string> PackBundle(Bundle& bundle, string_view file_name);

}  // namespace sbdiag
