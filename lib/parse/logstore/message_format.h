#pragma once

#include <string>

#include "lib/text/strings.h"

namespace sbdiag {

// Composes an os_log message. `arguments` is a firehose entry's item list with its values;
// `private_values` holds the strings that were captured although marked private.
std::string FormatLogMessage(string_view format, string_view arguments, string_view private_values);

}  // namespace sbdiag
