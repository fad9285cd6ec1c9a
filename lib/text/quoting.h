// Turns untrusted text into one literal of another language.
#pragma once

#include <string>

#include "lib/text/strings.h"

namespace sbdiag {

// One POSIX shell word. With `tilde`, a home folder becomes an unquoted `~`.
std::string QuoteShell(string_view text, bool tilde = false);
// A JSON string, which is a TOML basic string too.
std::string QuoteJson(string_view text);
// An SBPL string. With `tilde`, a home folder comes from the HOME parameter.
std::string QuoteSbpl(string_view text, bool tilde = false);
// Text for HTML or XML content and attribute values.
std::string EscapeMarkup(string_view text);

}  // namespace sbdiag
