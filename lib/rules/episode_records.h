// Presents an episode to the rules. docs/rules.md lists the same kinds and fields for rule writers.
#pragma once

#include <vector>

#include "lib/facts/episode.h"
#include "lib/rules/record.h"
#include "lib/sbpl/grants.h"

namespace sbdiag {

std::vector<Record> EpisodeRecords(const Episode& episode, const Evidence& evidence, Os os,
                                   const Vocabulary& vocabulary, Cuts& cuts);

// For fixes and checks, once the cause is decided.
std::vector<Record> OutcomeRecords(const Episode& episode, const Incident& incident, const std::vector<Grant>& grants,
                                   const Vocabulary& vocabulary);

// A record of the kind, with all its fields and their types; null for a kind that does not exist.
const Record* BlankRecord(string_view kind);

// A fix belongs in the sandbox that was seen; only without one, in the agent's own.
bool TakesFixes(const ToolSighting& tool, const Episode& episode);

}  // namespace sbdiag
