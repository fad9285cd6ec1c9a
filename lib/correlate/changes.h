#pragma once

#include <vector>

#include "lib/facts/report.h"

namespace sbdiag {

// What changed around the incident's onset, on the machine and in the affected accounts, by time.
std::vector<NearbyChange> FindNearbyChanges(const Evidence& evidence, const Incident& incident);

}  // namespace sbdiag
