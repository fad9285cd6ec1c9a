// What Codex's sandbox allows, by its settings and by what a rollout records.
#pragma once

#include <optional>

#include "lib/agents/session_settings.h"
#include "lib/facts/policy.h"
#include "lib/text/json.h"

namespace sbdiag::codex {

// Both are unset when nothing there says.
std::optional<Policy> PolicyOfSettings(const SessionSettings& settings);
std::optional<Policy> PolicyOfTurn(JsonValue context, string_view project);

}  // namespace sbdiag::codex
