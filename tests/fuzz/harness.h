// What the fuzz targets share.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "lib/rules/rule_set.h"
#include "lib/text/strings.h"

namespace sbdiag {

// Each target defines this.
void Fuzz(string_view bytes);

// Aborts, naming the broken promise, unless it `holds`.
void Require(bool holds, const char* promise);

// One input can stand for several files: a line "=== NAME" starts each. What comes before the first has no name.
struct Part {
  std::string name;
  std::string bytes;
};
std::vector<Part> SplitParts(string_view bytes);

const RuleSet& BuiltInRules();

// Does what `sbdiag analyze` does with a file of this name, in every report format.
void AnalyzeAndRender(const std::string& name, string_view bytes, const RuleSet& rules = BuiltInRules());
// Does what `sbdiag events` does.
void PrintEvents(const std::string& name, string_view bytes);

}  // namespace sbdiag
