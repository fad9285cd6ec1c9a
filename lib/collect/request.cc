#include "lib/collect/request.h"

#include "lib/text/paths.h"

namespace sbdiag {

namespace {

// A shell does not expand `~` after an equals sign, so that is left for the survey, which knows the home.
std::string Absolute(string_view path, string_view cwd) {
  return CleanPath(IsRooted(path) ? std::string(path) : JoinPath(cwd, path));
}

}  // namespace

NamedAccount ParseNamedAccount(string_view text, string_view cwd) {
  const size_t equals = text.find('=');
  if (equals == string_view::npos || absl::StrContains(text.substr(0, equals), '/')) return {"", Absolute(text, cwd)};
  return {std::string(text.substr(0, equals)), Absolute(text.substr(equals + 1), cwd)};
}

absl::StatusOr<NamedLog> ParseNamedLog(string_view text, string_view cwd) {
  const size_t equals = text.find('=');
  const std::vector<string_view> names = Split(text.substr(0, equals), '/');
  if (equals == string_view::npos || equals + 1 == text.size() || names.empty() || names.size() > 2) {
    return absl::InvalidArgumentError(absl::StrCat("--log ", text, ": write [ACCOUNT/]SESSION=FILE"));
  }
  return NamedLog{names.size() == 2 ? std::string(names[0]) : "", std::string(names.back()),
                  Absolute(text.substr(equals + 1), cwd)};
}

}  // namespace sbdiag
