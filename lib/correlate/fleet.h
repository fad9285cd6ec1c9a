#pragma once

#include <vector>

#include "lib/facts/report.h"

namespace sbdiag {

// Merges the incidents that several machines share, by fingerprint. Sessions of the machines that do
// not have an incident become its controls, and the axes are tested again over all of them.
std::vector<Incident> MergeAcrossHosts(std::vector<Incident> incidents, const std::vector<Evidence>& hosts);

}  // namespace sbdiag
