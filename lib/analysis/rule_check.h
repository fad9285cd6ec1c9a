#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "lib/rules/rule_set.h"

namespace sbdiag {

// The built-in rules and, if `folder` is not empty, its *.json files.
absl::StatusOr<RuleSet> LoadRulesWith(const std::string& folder);

// Runs the rule's firing example and near miss through the real parsers and correlator.
// Returns what went wrong, or nothing.
std::vector<std::string> CheckRule(const Rule& rule, const RuleSet& rules);

}  // namespace sbdiag
