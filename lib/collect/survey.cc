#include "lib/collect/survey.h"

#include <unistd.h>

#include <algorithm>

#include "absl/strings/strip.h"
#include "lib/agents/agent.h"
#include "lib/collect/named_logs.h"
#include "lib/text/errors.h"
#include "lib/text/paths.h"
#include "lib/text/pattern.h"

namespace sbdiag {

namespace {

// The agent with the most relevant files in the folder. Ties go to the earlier one.
const Agent* Recognise(const Host& host, const std::string& folder) {
  const Agent* best = nullptr;
  int64_t best_score = 0;
  for (const Agent& agent : Agents()) {
    int64_t score = absl::StartsWith(BaseName(folder), BaseName(agent.folder)) ? 3 : 0;
    for (const std::string& marker : agent.markers)
      score += static_cast<int64_t>(host.Stat(JoinPath(folder, marker)).ok());
    if (score > best_score) std::tie(best, best_score) = std::pair(&agent, score);
  }
  return best;
}

std::vector<std::string> FoldersLike(Surveyor& surveyor, const std::string& home, string_view pattern) {
  std::vector<std::string> folders = {home};
  for (const string_view part : Split(pattern, '/')) {
    for (const std::string& folder : std::exchange(folders, {})) {
      if (!absl::StrContains(part, '*')) {
        folders.push_back(JoinPath(folder, part));
      } else if (surveyor.host().Stat(folder).value_or(FileInfo()).type == FileType::kFolder) {
        for (const std::string& path : surveyor.List(folder)) {
          if (NameMatches(part, BaseName(path))) folders.push_back(path);
        }
      }
    }
  }
  return folders;
}

void AddFromHome(Surveyor& surveyor, const std::string& home, std::vector<NamedAccount>& found) {
  const auto holds_marker = [&](const Agent& agent, const std::string& folder) {
    return std::any_of(agent.markers.begin(), agent.markers.end(), [&](const std::string& marker) {
      const absl::Status status = surveyor.host().Stat(JoinPath(folder, marker)).status();
      return status.ok() || absl::IsPermissionDenied(status);
    });
  };
  for (const Agent& agent : Agents()) {
    for (const std::string& pattern : agent.other_folders) {
      for (const std::string& folder : FoldersLike(surveyor, home, pattern)) {
        if (holds_marker(agent, folder)) found.push_back({"", folder});
      }
    }
  }
  for (const std::string& parent : {home, JoinPath(home, ".config"), JoinPath(home, ".local/share")}) {
    for (const std::string& path : surveyor.List(parent)) {
      for (const Agent& agent : Agents()) {
        // ~/.claude-work and ~/.config/claude are accounts too.
        const bool hidden = absl::StartsWith(BaseName(agent.folder), ".");
        if (!absl::StartsWith(path, JoinPath(home, agent.folder)) &&
            !(hidden && absl::StartsWith(path, JoinPath(home, ".config/" + agent.folder.substr(1)))))
          continue;
        if (holds_marker(agent, path)) {
          found.push_back({"", path});
        } else if (surveyor.host().Stat(path).value_or(FileInfo()).type == FileType::kFolder) {
          // Some people keep all their accounts in one folder, such as ~/.claude-accounts.
          for (const std::string& inner : surveyor.List(path)) {
            if (holds_marker(agent, inner)) found.push_back({"", inner});
          }
        }
      }
    }
  }
}

// Only the caller's own agents are asked, and only for the variables that move their folders.
void AddFromProcesses(const Host& host, const Machine& machine, Survey& survey, std::vector<NamedAccount>& found) {
  const auto may_be_agent = [](const std::string& name) {
    return OneOf(name, {"node", "bun", "MainThread", "node-MainThread"}) ||
           std::any_of(Agents().begin(), Agents().end(),
                       [&](const Agent& agent) { return agent.process_name.Matches(name); });
  };
  std::vector<std::string> variables = {"HOME"};
  for (const Agent& agent : Agents()) variables.push_back(agent.variable);
  const absl::StatusOr<std::vector<ProcessEntry>> processes = host.Processes();
  if (!processes.ok()) survey.refusals.push_back(About("looking for running agents", processes.status()));
  for (const ProcessEntry& process : processes.value_or(std::vector<ProcessEntry>())) {
    const bool self = process.pid == getpid();
    if (!self && (process.uid != machine.uid || !may_be_agent(process.name))) continue;
    Environment environment = host.ReadEnvironment(process.pid, variables).value_or(Environment());
    if (!self && environment["HOME"] != machine.home) continue;
    for (const Agent& agent : Agents()) {
      const std::string folder = CleanPath(JoinPath(environment[agent.variable], agent.below_variable));
      if (IsAbsolute(folder) && host.Stat(folder).ok()) found.push_back({"", folder});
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
  const Agent* recognised = Recognise(host, named.path);
  if (recognised == nullptr && folder.ok())
    surveyor.Note(absl::UnimplementedError(
        named.path + " is not the folder of any agent that sbdiag knows. Name its logs with --log"));
  const Agent& agent = recognised != nullptr ? *recognised : AgentNamed("");
  Account account{
      .name = named.name.empty() ? UniqueName(survey, named.path) : named.name, .agent = agent.id, .path = named.path};
  if (folder.ok()) std::tie(account.uid, account.gid) = std::pair(folder->uid, folder->gid);
  if (recognised != nullptr) agent.find_sessions(surveyor, account);
  survey.accounts.push_back(std::move(account));
}

}  // namespace

Survey TakeSurvey(const Host& host, const CollectRequest& request) {
  Survey survey;
  const Machine machine = host.Describe();
  const auto at_home = [&](const std::string& path) { return IsAbsolute(path) ? path : machine.home + path.substr(1); };
  Environment own = host.ReadEnvironment(getpid(), {"PATH"}).value_or(Environment());
  for (const string_view folder : Split(own["PATH"], ':')) survey.programs.emplace_back(folder);
  std::vector<NamedAccount> accounts = request.accounts;
  if (accounts.empty()) {
    Surveyor surveyor(host, survey);
    for (const std::string& home : host.Homes()) AddFromHome(surveyor, home, accounts);
    if (host.IsLive()) AddFromProcesses(host, machine, survey, accounts);
  }
  for (const NamedAccount& account : accounts) AddAccount(host, {account.name, at_home(account.path)}, survey);
  std::vector<NamedLog> logs = request.logs;
  for (NamedLog& log : logs) log.path = at_home(log.path);
  AddNamedLogs(host, logs, survey);
  return survey;
}

}  // namespace sbdiag
