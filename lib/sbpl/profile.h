#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "lib/text/pattern.h"

namespace sbdiag {

struct Filter {
  enum class Type { kExact, kSubpath, kPrefix, kRegex, kAddress, kAll, kAny, kNot, kUnknown };
  Type type = Type::kUnknown;
  std::string name;  // as written: "literal", "global-name", "remote"
  std::string text;  // what to match or, for kUnknown, why it cannot be told
  bool path = false;
  Pattern pattern;
  std::vector<std::shared_ptr<const Filter>> parts;
  size_t size = 1;  // of the whole tree
};

struct ProfileRule {
  bool allow = false;
  std::vector<std::string> operations;
  std::vector<std::shared_ptr<const Filter>> filters;  // any may match; none matches everything
  bool silent = false;                                 // (with no-log)
  std::string doubt;                                   // why it is not known whether the rule is in force
  bool opaque = false;                                 // an import or an unknown form, which may hold any rule
  int64_t line = 0;
  std::string text;
};

// A Seatbelt profile with its Scheme evaluated away.
struct Profile {
  std::vector<ProfileRule> rules;
};

using Parameters = std::map<std::string, std::string>;

// Fails only on broken syntax or a limit. What it cannot evaluate stays in the profile as doubt.
absl::StatusOr<Profile> LoadProfile(string_view text, const Parameters& parameters);

}  // namespace sbdiag
