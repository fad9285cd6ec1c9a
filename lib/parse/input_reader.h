#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "lib/bundle/input.h"
#include "lib/parse/evidence_builder.h"

namespace sbdiag {

// Adds all that an input holds to `builder`, each member with its status. `label` goes before the names
// of its members. Fails only when the input holds nothing that could be read, is a bundle from a newer
// sbdiag, or goes past a limit on archives.
absl::Status ReadInput(const Input& input, const std::string& label, EvidenceBuilder& builder);

// Whether the input is the evidence of a whole machine: a bundle or a sysdiagnose.
bool IsWholeMachine(const Input& input);

}  // namespace sbdiag
