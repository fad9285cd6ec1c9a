#pragma once

#include <string>

#include "lib/facts/events.h"

namespace sbdiag {

// A fact as a line of a bundle's file. Fields that hold their defaults are left out.
// Defined for the kinds of fact that lib/parse/fact_lines.cc reads, and for turns.
template <class Fact>
void AppendFactLine(const Fact& fact, std::string& lines);

template <class Fact>
std::string FactLine(const Fact& fact) {
  std::string line;
  AppendFactLine(fact, line);
  return line;
}

template <class Facts>
std::string FactLines(const Facts& facts) {
  std::string lines;
  for (const auto& fact : facts) AppendFactLine(fact, lines);
  return lines;
}

}  // namespace sbdiag
