#pragma once

#include <vector>

#include "lib/facts/episode.h"

namespace sbdiag {

// Tests each axis on the incident's sessions, keeping an `overlap` contrast that it already has, and
// fills `contrasts`, `separated_by` and `not_separated_by`.
void ContrastSessions(Incident& incident);

// Whether runs of the refused commands fail exactly when another command is running.
Contrast ContrastOverlap(const Evidence& evidence, const std::vector<const Failure*>& failures);

}  // namespace sbdiag
