#pragma once

#include "lib/facts/episode.h"

namespace sbdiag {

// Says in a person's words who tried what, and what blocked it. `access` is the kind that was refused, and the incident
// has its verdict, operation and target.
void WordHeadline(const Episode& episode, const Vocabulary& vocabulary, Access access, Incident& incident);

}  // namespace sbdiag
