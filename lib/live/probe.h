#pragma once

#include <functional>
#include <string>
#include <vector>

#include "lib/facts/events.h"

namespace sbdiag {

// Tries an access in this process without changing data or times. Creating, removing and running are
// only asked about, so they come back as predicted; with `really_create` a file is made and removed.
// Gives up after `patience`, as when a prompt or a dead mount blocks the call.
Probe TryAccess(const std::string& path, Access access, bool really_create, absl::Duration patience);
// The same, for listing extended attributes.
Probe TryXattrs(const std::string& path, absl::Duration patience);

// Runs `attempt` on a copy of `probe` under the deadline.
Probe Within(absl::Duration patience, const Probe& probe, const std::function<void(Probe&)>& attempt);

}  // namespace sbdiag
