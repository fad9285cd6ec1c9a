// Finds accounts, sessions and their logs, without reading the logs.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "lib/collect/request.h"
#include "lib/host/host.h"

namespace sbdiag {

struct FoundLog {
  SourceKind kind = SourceKind::kSessionLog;
  std::string path;
  bool named = false;
};

struct FoundSession {
  Session session;
  std::vector<FoundLog> logs;
};

struct Survey {
  std::vector<Account> accounts;
  std::map<std::string, FoundSession> sessions;  // by Session::Key
  std::vector<std::string> folders;              // those that were listed: a change in one may be a new session
  std::vector<absl::Status> refusals;
};

Survey TakeSurvey(const Host& host, const CollectRequest& request);

// What an agent's layout uses to add to a survey.
class Surveyor {
 public:
  Surveyor(const Host& host, Survey& survey) : host_(host), survey_(survey) {}

  const Host& host() const { return host_; }
  // Full paths. An absent folder is empty; a refused one is recorded as such.
  std::vector<std::string> List(const std::string& folder);
  FoundSession& SessionOf(const Account& account, string_view id);
  // The first line of a file, which may be huge.
  std::string FirstLine(const std::string& path) const;

 private:
  const Host& host_;
  Survey& survey_;
};

}  // namespace sbdiag
