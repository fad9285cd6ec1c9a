// How an agent calls `sbdiag hook` after a tool call, and how it takes the answer.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "absl/time/time.h"
#include "lib/text/json.h"

namespace sbdiag {

class Host;
struct Account;
struct SessionEvents;

struct HookAnswer {
  std::string for_model;
  std::string for_user;  // one line
};

struct HookProtocol {
  std::string name;   // as `sbdiag hook` takes it
  std::string setup;  // what to do with the configuration
  std::string (*config)(const std::vector<std::string>& command) = nullptr;
  // Adds the call, with its folder, and its result. Returns false for input of another shape.
  bool (*read)(absl::Time now, JsonValue input, SessionEvents& events) = nullptr;
  std::string (*reply)(JsonValue input, const HookAnswer& answer) = nullptr;
  std::vector<std::string> files = {"settings.json"};  // in which it may be set up, from the account's folder
  // Why the agent would not call it, given the text of the account's own settings. Empty if it would.
  std::string (*obstacle)(const std::string& settings) = nullptr;
  // Whether sbdiag's plugin is switched on. Unset if the account does not have it.
  std::optional<bool> (*plugin)(const Host& host, const Account& account) = nullptr;
};

// A JSON string that keeps its line breaks, which QuoteJson would spell out.
std::string QuoteLines(string_view text);
// The shell command that calls the hook, as a JSON string.
std::string HookCommandInJson(const std::vector<std::string>& command);
// Claude Code's shapes, which Codex and Gemini have taken over.
std::string NestedHookConfig(const std::vector<std::string>& command, const std::vector<std::string>& events);
std::string NestedHookReply(JsonValue input, const HookAnswer& answer);
// For agents whose own settings list their plugins, as `enabledPlugins` or as Codex's `plugins`.
std::optional<bool> PluginInSettings(const Host& host, const Account& account);

}  // namespace sbdiag
