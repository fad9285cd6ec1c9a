// All that sbdiag knows of one coding agent. A new agent is a file here that defines `Describe`, a line in the list
// below, and its fixes in rules/agents.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "lib/agents/hook_protocol.h"
#include "lib/facts/policy.h"
#include "lib/facts/session.h"
#include "lib/facts/state.h"
#include "lib/text/json.h"
#include "lib/text/pattern.h"

// Where a folder or a record could be that of two agents, the earlier has it.
#define SBDIAG_AGENTS(AGENT) \
  AGENT(claude)              \
  AGENT(codex)               \
  AGENT(gemini)              \
  AGENT(copilot)             \
  AGENT(opencode)

namespace sbdiag {

class Dialect;
class Host;
class SessionSettings;
class Surveyor;

struct SettingsFile {
  std::string scope;
  std::string path;     // JSON, TOML or a property list, by its extension. Its base name may hold `*`
  bool opaque = false;  // it is never opened, so while it exists the policy is not known
};

enum class SettingType {
  kFlag,
  kText,
  kList,
  kAny,         // the policy does not depend on it, or makes sense of any value
  kUnmodelled,  // only its name is kept, and the policy is not known
  kPrivate,     // nothing of it is kept
};

struct SettingKey {
  const char* pattern;  // a dotted key, in which `*` is any text
  SettingType type;
};

// A command line that starts one command in the agent's sandbox.
struct SandboxLaunch {
  std::string account;  // empty: the usual one
  std::string folder;   // empty: the caller's
  std::vector<Setting> flags;
};

// Names to values, as JSON.
using NamedValues = std::map<std::string, std::string>;

struct FlagCache {
  NamedValues flags;
  When refreshed;
};

struct FlagBackups {
  std::vector<std::pair<absl::Time, std::string>> copies;  // of the cache: when each was made, and its path
  When older_cache;                                        // when a cache of a kind that is not read was written
};

// Functions that are null, and lists and patterns that are empty, stand for what the agent does not have.
struct Agent {
  std::string id;
  std::vector<std::string> words;  // in its paths and messages, so a user of that name is not aliased everywhere

  // Finding it.
  std::string folder;                      // an account's default place under the home
  std::vector<std::string> other_folders;  // under the home, in which apps keep an account; with `*`
  std::string guest_folder;                // on a Mac, a session that works below this is in an app's virtual machine
  std::string variable;                    // moves the folder...
  std::string below_variable;              // ...to this name within its value
  std::vector<std::string> markers;        // entries that show a folder to be this agent's
  Pattern process_name;                    // other than its runtime's
  std::vector<std::string> sandbox_variables;  // all set in what its sandbox runs
  bool inits_sandbox = false;  // on Linux its own program is pid 1 there, and no variable is sure to be set
  void (*find_sessions)(Surveyor& surveyor, const Account& account) = nullptr;

  // An account's files. Names are relative to its folder, and in these two lists may hold `*`.
  std::vector<std::string> credentials;  // never opened
  std::vector<std::string> bulk;         // they change with every turn, or hold conversation
  std::string (*flag_cache)(const Host& host, const Account& account) = nullptr;
  FlagCache (*read_flags)(JsonValue cache) = nullptr;
  FlagBackups (*flag_backups)(Surveyor& surveyor, const Account& account) = nullptr;
  std::string update_record;
  std::optional<Change> (*read_update)(JsonValue record) = nullptr;

  // Its settings.
  std::string own_settings;                    // the file in which a grant belongs, unless another would win over it
  std::vector<SettingKey> setting_keys;        // the allow-list. The first row that fits a key counts
  std::vector<std::string> setting_variables;  // of the environment, which count as flags
  bool lists_merge = false;                    // across files; otherwise the first file with the key has its say
  // In order of precedence, for a session that starts in `project`.
  std::vector<SettingsFile> (*settings_files)(const Account& account, const Location& project,
                                              string_view user) = nullptr;
  // Takes out the settings that the agent passes over, such as those of a project that is not trusted.
  void (*drop_ignored)(SessionSettings& settings) = nullptr;
  // Unset when the settings do not say whether commands are sandboxed.
  std::optional<Policy> (*policy)(const SessionSettings& settings) = nullptr;
  // Adds to a policy, from settings or from a record, what its sandbox makes of it on this machine.
  void (*settle)(const SessionSettings& settings, Policy& policy) = nullptr;
  // The flags that would account for the session's sandbox, where its settings do not.
  std::vector<Setting> (*implied_flags)(const SessionSettings& settings, const Session& session) = nullptr;
  std::optional<SandboxLaunch> (*read_launch)(const std::vector<std::string>& argv) = nullptr;

  // Keys that open something, and that another layer or a choice of mode can leave without effect.
  std::vector<std::string> opening_keys;
  // The command that runs what follows it in the sandbox that these settings give.
  std::vector<std::string> (*sandbox_command)(const std::vector<Setting>& settings) = nullptr;

  // Its transcripts and logs.
  Pattern transcript_head;  // shows the start of a loose file to be one, even if its first record is cut
  bool (*wrote)(JsonValue record) = nullptr;
  std::unique_ptr<Dialect> (*dialect)() = nullptr;
  std::string policy_mark;  // is in each record that states a policy
  std::string name_mark;    // and this in each that names the session
  std::vector<std::string> shell_tools;
  std::vector<std::string> reading_tools;
  std::vector<std::string> writing_tools;
  // For refusals of its own that it adds to a command's output.
  std::optional<AgentRefusal> (*read_refusal)(string_view line) = nullptr;
  Pattern output_file;  // where background commands write; nothing else that a transcript names is opened
  Pattern log_name;     // a loose file is a session's log if it has such a name...
  Pattern log_head;     // ...and starts so

  // For sessions that are rows of a database. This gives each one's row id, session id and last change...
  const char* sessions_query = nullptr;
  // ...this, in order, the row id and the place of each record of the sessions in the JSON array ?1, from time ?2 on...
  const char* places_query = nullptr;
  // ...and this the JSON records of session ?1 at the places in the array ?2, each in as many columns as it likes.
  // Times are Unix milliseconds.
  const char* records_query = nullptr;

  HookProtocol hook;
};

#define SBDIAG_DECLARE_AGENT(name) \
  namespace name {                 \
  Agent Describe();                \
  }
SBDIAG_AGENTS(SBDIAG_DECLARE_AGENT)
SBDIAG_DECLARE_AGENT(sandbox_runtime)
#undef SBDIAG_DECLARE_AGENT

const std::vector<Agent>& Agents();
// The agents, and the sandboxes that have settings but no sessions.
const std::vector<const Agent*>& Sandboxes();
// One that has nothing, for an id that is not known.
const Agent& AgentNamed(string_view id);

// The names by which commands take an agent, and the agent of one. Its id will do too.
std::vector<std::string> AgentNames();
const Agent& AgentCalled(string_view name);

// The account's own settings file; empty when its agent has none.
std::string OwnSettingsFile(const Account& account);
// The one that it uses, given the value of its `variable`.
Account UsualAccount(const Agent& agent, string_view home, string_view variable);
// Whether the start of a file is an agent's transcript.
bool LooksLikeAgentTranscript(string_view head);
// What a tool of that name does to its file, in whichever agent has it.
Access AccessOfTool(string_view tool);
bool IsAgentsWord(string_view word);
// Only a file that is named as an agent names its logs counts: a pasted piece of one is ordinary text.
bool LooksLikeAgentLog(string_view name, string_view head);

}  // namespace sbdiag
