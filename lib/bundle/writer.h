#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "lib/bundle/manifest.h"
#include "lib/io/output_file.h"

namespace sbdiag {

// A bundle before it is packed. `contents[i]` belongs to `manifest.sources[i]`.
struct Bundle {
  Manifest manifest;
  std::vector<std::string> contents;
};

// Fills in sizes and hashes and returns the tar, compressed as the extension of `file_name` asks.
absl::StatusOr<std::string> PackBundle(Bundle& bundle, string_view file_name);
// The same, given to `sink` in parts.
absl::Status PackBundle(Bundle& bundle, string_view file_name, ByteSink sink);

}  // namespace sbdiag
