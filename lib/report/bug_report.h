// What a maintainer asks about an incident, answered from it. A list is empty where the evidence does not tell.
#pragma once

#include <string>
#include <vector>

#include "lib/facts/report.h"

namespace sbdiag {

std::string Expectation(const Incident& incident);

struct Step {
  std::string text;
  std::string command;
};
std::vector<Step> StepsToReproduce(const Incident& incident);

// A label, and what is said of it.
using Findings = std::vector<std::pair<std::string, std::string>>;
// The causes that cannot explain it, and what the affected and the unaffected have in common.
Findings RuledOut(const Incident& incident);
// What people did after the onset, and what came of it.
std::vector<std::string> RemediesTried(const Incident& incident, absl::TimeZone zone);
Findings OpenQuestions(const Incident& incident);

}  // namespace sbdiag
