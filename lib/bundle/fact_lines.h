#pragma once

// Facts as a bundle stores them: a line of JSON each, with a "fact" key that names its kind.

#include <optional>
#include <string>

#include "lib/facts/fact.h"
#include "lib/text/json.h"

namespace sbdiag {

// Fields that hold their defaults are left out.
std::string FactLines(const Facts& facts);
std::string FactLines(const std::vector<Turn>& turns);

// Unset for a kind that this version does not know.
std::optional<Fact> ReadFact(JsonValue line);

}  // namespace sbdiag
