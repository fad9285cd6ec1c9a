#pragma once

#include <string>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "lib/text/strings.h"

namespace sbdiag {

enum class Existing { kKeep, kReplace };
using ByteSink = absl::FunctionRef<void(string_view)>;

// Whether the path names an open stream, such as /dev/stdout, whatever that leads to.
bool IsStreamName(const std::string& path);

// Says early what WritePrivateFile would say about the name: that it is taken, or its folder missing.
absl::Status CheckOutputName(const std::string& path, Existing existing);

// Writes with mode 0600 under a temporary name and renames, so that `path` is whole or untouched
// whatever happens. A pipe or device, such as /dev/stdout, is written directly.
absl::Status WritePrivateFile(const std::string& path, string_view bytes, Existing existing);
// For bytes that come in parts. An error from `produce` is returned, and no file is made.
absl::Status WritePrivateFile(const std::string& path, absl::FunctionRef<absl::Status(ByteSink)> produce,
                              Existing existing);

}  // namespace sbdiag
