// Presents an episode to the rules. docs/rules.md lists the same kinds and fields for rule writers.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "lib/facts/episode.h"
#include "lib/facts/vocabulary.h"
#include "lib/rules/record.h"
#include "lib/sbpl/grants.h"

namespace sbdiag {

std::vector<Record> EpisodeRecords(const Episode& episode, const Evidence& evidence, Os os,
                                   const Vocabulary& vocabulary);

// For fixes and checks, once the cause is decided.
Record VerdictRecord(const Incident& incident);
// Which program needs which TCC service, as far as the episode shows.
std::vector<Record> ConsentRecords(const Episode& episode, const Vocabulary& vocabulary);

// The field names of every kind of record.
const std::map<std::string, std::vector<std::string>>& RecordSchema();

}  // namespace sbdiag
