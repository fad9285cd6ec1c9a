#include "lib/collect/survey.h"

#include <unistd.h>

#include <algorithm>

#include "absl/strings/strip.h"
#include "lib/collect/agents/layout.h"
#include "lib/text/errors.h"
#include "lib/text/paths.h"
#include "lib/text/pattern.h"

namespace sbdiag {

namespace {

// The layout with the most telling files in the folder. Ties go to the earlier one.
const AgentLayout* Recognise(const Host& host, const std::string& folder) {
  const AgentLayout* best = nullptr;
  int64_t best_score = 0;
  for (const AgentLayout* layout : AgentLayouts()) {
    int64_t score = absl::StartsWith(BaseName(folder), layout->folder) ? 3 : 0;
    for (const std::string& marker : layout->markers)
      score += static_cast<int64_t>(host.Stat(JoinPath(folder, marker)).ok());
    if (score > best_score) std::tie(best, best_score) = std::pair(layout, score);
  }
  return best;
}

void AddFromHome(Surveyor& surveyor, const std::string& home, std::vector<NamedAccount>& found) {
  const auto holds_marker = [&](const AgentLayout& layout, const std::string& folder) {
    return std::any_of(layout.markers.begin(), layout.markers.end(), [&](const std::string& marker) {
      const absl::Status status = surveyor.host().Stat(JoinPath(folder, marker)).status();
      return status.ok() || absl::IsPermissionDenied(status);
    });
  };
  for (const std::string& parent : {home, JoinPath(home, ".config")}) {
    for (const std::string& path : surveyor.List(parent)) {
      for (const AgentLayout* layout : AgentLayouts()) {
        const string_view name = absl::StripPrefix(layout->folder, ".");
        if (!absl::StartsWith(BaseName(path), parent == home ? string_view(layout->folder) : name)) continue;
        if (holds_marker(*layout, path)) {
          found.push_back({"", path});
        } else if (surveyor.host().Stat(path).value_or(FileInfo()).type == FileType::kFolder) {
          // Some people keep all their accounts in one folder, such as ~/.claude-accounts.
          for (const std::string& inner : surveyor.List(path)) {
            if (holds_marker(*layout, inner)) found.push_back({"", inner});
          }
        }
      }
    }
  }
}

// Only the caller's own agents are asked, and only for the variables that move their folders.
void AddFromProcesses(const Host& host, const Machine& machine, Survey& survey, std::vector<NamedAccount>& found) {
  static const Pattern kAgentProcess(R"(^(?:claude|codex|gemini|node|bun|MainThread|\d+\.\d+\.\d+))");
  std::vector<std::string> variables = {"HOME"};
  for (const AgentLayout* layout : AgentLayouts()) variables.push_back(layout->variable);
  const absl::StatusOr<std::vector<ProcessEntry>> processes = host.Processes();
  if (!processes.ok()) survey.refusals.push_back(About("looking for running agents", processes.status()));
  for (const ProcessEntry& process : processes.value_or(std::vector<ProcessEntry>())) {
    const bool self = process.pid == getpid();
    if (!self && (process.uid != machine.uid || !kAgentProcess.Matches(process.name))) continue;
    Environment environment = host.ReadEnvironment(process.pid, variables).value_or(Environment());
    if (!self && environment["HOME"] != machine.home) continue;
    for (const AgentLayout* layout : AgentLayouts()) {
      const std::string& value = environment[layout->variable];
      if (IsAbsolute(value) && host.Stat(value).ok())
        found.push_back({"", CleanPath(layout->variable_is_home ? JoinPath(value, layout->folder) : value)});
    }
  }
}

std::string UniqueName(const Survey& survey, const std::string& path) {
  const auto taken = [&](const std::string& name) {
    return std::any_of(survey.accounts.begin(), survey.accounts.end(),
                       [&](const Account& account) { return account.name == name; });
  };
  const std::string base(absl::StripPrefix(BaseName(path), "."));
  std::string name = base;
  for (int number = 2; taken(name); ++number) name = absl::StrCat(base, "-", number);
  return name;
}

void AddAccount(const Host& host, const NamedAccount& named, Survey& survey) {
  const std::string real = host.Resolve(named.path);
  if (std::any_of(survey.accounts.begin(), survey.accounts.end(),
                  [&](const Account& account) { return host.Resolve(account.path) == real; }))
    return;
  Surveyor surveyor(host, survey);
  const absl::StatusOr<FileInfo> folder = host.Stat(named.path);
  if (!folder.ok()) survey.refusals.push_back(folder.status());
  surveyor.List(named.path);
  const AgentLayout* layout = Recognise(host, named.path);
  if (layout == nullptr) layout = AgentLayouts().front();
  Account account{.name = named.name.empty() ? UniqueName(survey, named.path) : named.name,
                  .agent = layout->agent,
                  .path = named.path};
  if (folder.ok()) std::tie(account.uid, account.gid) = std::pair(folder->uid, folder->gid);
  layout->find_sessions(surveyor, account);
  survey.accounts.push_back(std::move(account));
}

void AddNamedLog(const Host& host, const NamedLog& log, Survey& survey) {
  Account account{.name = log.account};
  for (const auto& [key, found] : survey.sessions) {
    if (account.name.empty() && found.session.id == log.session) account.name = found.session.account;
  }
  std::vector<FoundLog>& logs = Surveyor(host, survey).SessionOf(account, log.session).logs;
  std::erase_if(logs, [&](const FoundLog& known) { return known.path == log.path; });
  logs.push_back({SourceKind::kSessionLog, log.path, true});
}

}  // namespace

std::vector<std::string> Surveyor::List(const std::string& folder) {
  absl::StatusOr<std::vector<std::string>> names = host_.List(folder);
  if (!names.ok() && !absl::IsNotFound(names.status())) survey_.refusals.push_back(names.status());
  if (!names.ok()) return {};
  survey_.folders.push_back(folder);
  for (std::string& name : *names) name = JoinPath(folder, name);
  return *std::move(names);
}

FoundSession& Surveyor::SessionOf(const Account& account, string_view id) {
  const Session session{.id = std::string(id), .account = account.name, .agent = account.agent};
  return survey_.sessions.try_emplace(session.Key(), FoundSession{session}).first->second;
}

std::string Surveyor::FirstLine(const std::string& path) const {
  const absl::StatusOr<Descriptor> file = host_.Open(path);
  if (!file.ok()) return "";
  FileStream stream(*file);
  const string_view head = absl::StrContains(stream.Peek(8192), '\n') ? stream.Peek(8192) : stream.Peek(1 << 20);
  return std::string(head.substr(0, head.find('\n')));
}

Survey TakeSurvey(const Host& host, const CollectRequest& request) {
  Survey survey;
  const Machine machine = host.Describe();
  const auto at_home = [&](const std::string& path) { return IsAbsolute(path) ? path : machine.home + path.substr(1); };
  std::vector<NamedAccount> accounts = request.accounts;
  if (accounts.empty()) {
    Surveyor surveyor(host, survey);
    for (const std::string& home : host.Homes()) AddFromHome(surveyor, home, accounts);
    if (host.IsLive()) AddFromProcesses(host, machine, survey, accounts);
  }
  for (const NamedAccount& account : accounts) AddAccount(host, {account.name, at_home(account.path)}, survey);
  for (const NamedLog& log : request.logs) AddNamedLog(host, {log.account, log.session, at_home(log.path)}, survey);
  return survey;
}

}  // namespace sbdiag
