#pragma once

#include <string>
#include <vector>

#include "lib/facts/events.h"
#include "lib/sbpl/profile.h"

namespace sbdiag {

enum class GrantType { kRead, kWrite, kExec, kSocketConnect, kSocketBind, kListen, kConnect, kMach, kOther };
constexpr auto Spellings(GrantType /*tag*/) {
  return std::array{"read", "write", "exec", "socket-connect", "socket-bind", "listen", "connect", "mach", "other"};
}

// Something that a sandbox refused.
struct Need {
  std::string operation;
  std::string target;
  Origin origin;
};

// The narrowest permission that meets some needs.
struct Grant {
  static constexpr const char* kKind = "grant";
  GrantType type = GrantType::kOther;
  std::string operation;
  std::string target;
  std::string sbpl;
  // Tools' settings grant a path with all below it. Here that would be a home or system folder.
  bool wide = false;
  bool credentials = false;
  Origin origin;

  static void Fields(auto& self, auto&& field) {
    field("type", self.type);
    field("operation", self.operation);
    field("target", self.target);
    field("sbpl", self.sbpl);
    field("wide", self.wide);
    field("credentials", self.credentials);
  }
};

// With `tilde`, home folders come from the HOME parameter. Where one of `profiles` denies an operation
// by name, which beats a later wildcard, the grant names it too.
std::vector<Grant> NarrowestGrants(const std::vector<Need>& needs, bool tilde, const std::vector<Profile>& profiles);

// The Seatbelt operation that a failed access needed, for when no denial was logged. Empty if it is unclear.
std::string OperationFor(const Failure& failure);

}  // namespace sbdiag
