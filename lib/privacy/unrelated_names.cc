#include "lib/privacy/unrelated_names.h"

#include "absl/algorithm/container.h"
#include "absl/strings/strip.h"
#include "lib/agents/session_settings.h"
#include "lib/facts/field_types.h"
#include "lib/privacy/names.h"
#include "lib/privacy/plain_words.h"
#include "lib/text/paths.h"
#include "lib/text/shell_command.h"

namespace sbdiag {

UnrelatedNames::UnrelatedNames(const Evidence& evidence) {
  for (const Failure& failure : evidence.failures) {
    troubled_.insert(failure.session);
    for (const std::string* path : {&failure.path, &failure.cwd, &failure.process}) Keep(*path);
    for (const Invocation& run : ShellCommand(failure.command).Invocations()) Keep(run.program);
  }
  for (const PathState& state : evidence.paths) Keep(state.path);

  for (const Account& account : evidence.accounts) Keep(account.path);
  Keep(evidence.machine.home);
  for (const Session& session : evidence.sessions) {
    if (!HadTrouble(session.Key()) && !session.launched) continue;
    Keep(session.cwd);
    for (const Policy& policy : session.policies) {
      for (const std::string& path : policy.writable) Keep(path);
      if (policy.configured == nullptr) continue;
      for (const std::string& path : policy.configured->writable) Keep(path);
    }
    // A fix may have to repeat these.
    for (const Setting& setting : evidence.settings) {
      if (setting.account != session.account || !absl::EndsWith(setting.key, "writable_roots")) continue;
      for (const SettingItem& root : ItemsOf(setting)) Keep(root.text);
    }
  }
}

void UnrelatedNames::Keep(string_view path) {
  for (const string_view name : Split(path, '/')) kept_.insert(absl::AsciiStrToLower(name));
}

bool UnrelatedNames::IsKept(string_view name) const {
  // The names by which macOS guards a place, and those that agents give their own files.
  static const Pattern kWellKnown(
      R"(^(?:[^\w\x80-\xff]*|\$tmpdir|:\w+|mobile documents|cloudstorage|application support|containers|caches|pictures|music|movies|_logs|)"
      R"(claude-\d+|projects|sessions|chats|session-state|(?:managed-)?settings(?:\.local)?\.json|config\.toml|trust_level|\.git|worktrees|opencode\.jsonc?)$)");
  const std::string lower = absl::AsciiStrToLower(name);
  return kept_.contains(lower) || OneOf(name, {"Read", "Edit"}) || kWellKnown.Matches(lower) ||
         IsOrdinaryWord(absl::StripPrefix(lower, ".")) ||
         (absl::StrContains(lower, '*') &&
          absl::c_any_of(kept_, [&](const std::string& kept) { return NameMatches(lower, kept); }));
}

std::string UnrelatedNames::AliasPath(string_view path) {
  static const Pattern kName("[^/]+");
  const string_view home = HomeOf(path);
  return absl::StrCat(home, kName.Replace(path.substr(home.size()), [&](const Match& name) {
    if (IsKept(name[0])) return name.Text(0);
    return absl::StrCat("item", aliases_.emplace(name[0], aliases_.size() + 1).first->second);
  }));
}

void UnrelatedNames::HideIn(Turn& turn) {
  for (std::string* path : {&turn.cwd, &turn.workdir, &turn.output_file}) {
    if (!path->empty()) *path = AliasPath(*path);
  }
  if (turn.command.empty()) return;
  std::string& hidden = commands_[turn.command];
  if (hidden.empty()) {
    // The contrast asks only whether this session ran what failed in another.
    std::vector<string_view> words = WordsOfMessage(turn.command);
    std::erase_if(words, [&](string_view word) {
      return absl::c_all_of(Split(word, '/'), [&](string_view name) { return IsKept(name); });
    });
    hidden = LeaveOutWords(turn.command, words);
  }
  turn.command = hidden;
}

void UnrelatedNames::HideIn(Policy& policy) {
  policy.ForEachPathList([&](std::vector<std::string>& list) {
    for (std::string& path : list) path = AliasPath(path);
  });
  policy.folder = AliasPath(policy.folder);
}

void UnrelatedNames::HideIn(Setting& setting) {
  static const Pattern kOfPaths(
      R"((?i)(?:read|write|paths|roots|directories|sockets|files|(?:filesystem|permissions)\.(?:allow|ask|deny))$)");
  static const Pattern kItem(
      R"re((?:"(?:access|mode)":"\w*"|"WebFetch[^"]*"|"path":)|"((?:Read|Edit)\()?((?:\\.|[^"\\])*?)(\)?)")re");
  static const Pattern kPathInKey(
      R"(^((?:.*?\.(?:filesystem|workspace_roots|unix_sockets|read|edit|external_directory)|projects)\.)([~/.*:].*|.*/.*)$)");
  if (OneOf(setting.scope, {"project", "local"})) setting.path = AliasPath(setting.path);
  if (const Match key = kPathInKey.Find(setting.key)) setting.key = absl::StrCat(key[1], AliasPath(key[2]));
  if (!kOfPaths.Matches(setting.key)) return;
  setting.value = kItem.Replace(setting.value, [&](const Match& item) {
    return item[2].empty() ? item.Text(0) : absl::StrCat("\"", item[1], AliasPath(item[2]), item[3], "\"");
  });
}

void UnrelatedNames::Hide(Fact& fact) {
  if (auto* policy = std::get_if<Policy>(&fact)) HideIn(*policy);
  if (auto* setting = std::get_if<Setting>(&fact)) HideIn(*setting);
  if (auto* location = std::get_if<Location>(&fact))
    ForEachText(*location, [&](const char* /*name*/, std::string& path) { path = AliasPath(path); });
  if (auto* session = std::get_if<Session>(&fact)) {
    session->cwd = AliasPath(session->cwd);
    // A healthy session is named as a control, by a name that says little.
    if (!HadTrouble(session->Key()) && (troubled_.empty() || (!session->pid && absl::StrContains(session->name, ' '))))
      session->name.clear();
  }
}

}  // namespace sbdiag
