// Joins the machine's state to an episode whose failures and sessions are known.
#pragma once

#include "lib/correlate/access.h"
#include "lib/correlate/ties.h"
#include "lib/facts/episode.h"

namespace sbdiag {

// The failing paths' components and whatever in them blocks; failing that, oddities in what the user listed.
void JoinPaths(const Evidence& evidence, const PathIndex& index, Episode& episode);
// The affected processes, and the tools that ran them.
void JoinProcesses(const Evidence& evidence, Episode& episode);
// TCC's refusals and faults at the time and, where it can be told, for the program.
void JoinTcc(const Evidence& evidence, const DenialTies& ties, const Vocabulary& vocabulary, Episode& episode);
void JoinSegments(const Evidence& evidence, Episode& episode);

// What the evidence shows the system to be, when no collector said.
Os InferOs(const Evidence& evidence);

}  // namespace sbdiag
