// Puts an incident into words.
#pragma once

#include <string>

#include "lib/facts/episode.h"
#include "lib/facts/vocabulary.h"

namespace sbdiag {

// Sets the incident's operation, target, symptoms, summary and fingerprint, once its cause is known.
void Describe(const Episode& episode, const Vocabulary& vocabulary, Incident& incident);

// A path with what differs between machines and runs taken out: the home, ids, numbers, the file's name.
std::string GeneralTarget(string_view target);

}  // namespace sbdiag
