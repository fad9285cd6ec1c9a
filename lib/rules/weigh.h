#pragma once

#include <vector>

#include "lib/facts/report.h"
#include "lib/rules/rule.h"

namespace sbdiag {

// What one rule made of an episode.
struct Finding {
  const Rule* rule = nullptr;
  std::vector<Claim> claims;
};

// Sets the incident's cause, grade, hypotheses and notes.
//
// The cause with the best grade leads; among equal grades, the greater weight (what speaks for it,
// less what speaks against). A rival of the same firm grade lowers the grade to `possible`, and a dead
// heat gives `undetermined`.
void Weigh(const std::vector<Finding>& findings, Os os, Incident& incident);

}  // namespace sbdiag
