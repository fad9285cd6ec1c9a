#pragma once

#include <set>
#include <string>
#include <vector>

#include "lib/facts/episode.h"
#include "lib/rules/rule_set.h"
#include "lib/sbpl/grants.h"

namespace sbdiag {

struct DiagnosisContext {
  const RuleSet& rules;
  const Evidence& evidence;
  const std::vector<Profile>& profiles;
  Os os = Os::kUnknown;
  bool tilde = false;  // names will be aliases, so fixes must spell the home folder `~`
};

struct Diagnosis {
  Incident incident;
  std::vector<Grant> grants;
  std::set<std::string> fired;  // rule ids
};

Diagnosis Diagnose(const Episode& episode, const DiagnosisContext& context);

}  // namespace sbdiag
