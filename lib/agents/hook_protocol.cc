#include "lib/agents/hook_protocol.h"

#include "lib/agents/agent.h"
#include "lib/agents/dialect.h"
#include "lib/agents/settings_layout.h"
#include "lib/host/host.h"
#include "lib/text/quoting.h"

namespace sbdiag {

std::string QuoteLines(string_view text) {
  std::vector<std::string> lines;
  for (const string_view line : Lines(text)) {
    const std::string quoted = QuoteJson(line);
    lines.push_back(quoted.substr(1, quoted.size() - 2));
  }
  return absl::StrCat("\"", Join(lines, "\\n"), "\"");
}

std::string HookCommandInJson(const std::vector<std::string>& command) {
  std::vector<std::string> words;
  words.reserve(command.size());
  // QuoteShell would take a flag for a file.
  for (const std::string& word : command)
    words.push_back(OneOf(word, {"--only", "--ignore", "--rules"}) ? word : QuoteShell(word));
  return QuoteJson(Join(words, " "));
}

std::string NestedHookConfig(const std::vector<std::string>& command, const std::vector<std::string>& events) {
  std::vector<std::string> entries;
  entries.reserve(events.size());
  for (const std::string& event : events)
    entries.push_back(absl::StrCat("    ", QuoteJson(event),
                                   R"(: [{"matcher": ".*", "hooks": [{"type": "command", "command": )",
                                   HookCommandInJson(command), "}]}]"));
  return absl::StrCat("{\n  \"hooks\": {\n", Join(entries, ",\n"), "\n  }\n}\n");
}

std::string NestedHookReply(JsonValue input, const HookAnswer& answer) {
  return absl::StrCat(R"({"systemMessage":)", QuoteJson(answer.for_user), R"(,"hookSpecificOutput":{"hookEventName":)",
                      QuoteJson(input["hook_event_name"].Text()), R"(,"additionalContext":)",
                      QuoteLines(answer.for_model), "}}\n");
}

std::optional<bool> PluginInSettings(const Host& host, const Account& account) {
  const std::string file = OwnSettingsFile(account);
  const Json settings =
      ValuesOfSettings(host.Read(file, size_t{4} << 20).value_or(""), FormatOfSettings(file)).value_or(Json::object());
  for (const char* key :
       {"/enabledPlugins/sbdiag@sbdiag", "/plugins/sbdiag@sbdiag/enabled", "/plugins/sbdiag@sbdiag"}) {
    if (const Json::json_pointer place(key); settings.contains(place)) return settings[place] != false;
  }
  return std::nullopt;
}

}  // namespace sbdiag
