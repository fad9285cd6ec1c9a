// What an agent uses to say which sessions an account has, and where their records lie.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "lib/host/host.h"

namespace sbdiag {

struct FoundLog {
  SourceKind kind = SourceKind::kSessionLog;
  std::string path;
  bool named = false;
  std::string row;  // set when `path` is a database of many sessions
  When row_changed;
  std::vector<std::string> names;  // set for a supervisor's log: by these it tells of this session
  When modified;                   // set by whoever is about to read it
};

struct FoundSession {
  Session session;
  std::vector<FoundLog> logs;
};

struct Survey {
  std::vector<Account> accounts;
  std::map<std::string, FoundSession> sessions;  // by Session::Key
  std::vector<std::string> folders;   // those that were listed, and databases: a change in one may be a new session
  std::vector<std::string> programs;  // the folders of the caller's PATH
  std::vector<absl::Status> refusals;
};

class Surveyor {
 public:
  Surveyor(const Host& host, Survey& survey) : host_(host), survey_(survey) {}

  const Host& host() const { return host_; }
  const std::vector<std::string>& programs() const { return survey_.programs; }
  // Records a failure other than absence.
  void Note(const absl::Status& status);
  // Full paths. An absent folder is empty; a refused one is recorded as such.
  std::vector<std::string> List(const std::string& folder);
  // A small file; empty when it is absent or refused.
  std::string Read(const std::string& path);
  // The first line of a file, which may be huge.
  std::string FirstLine(const std::string& path) const;

  Session& SessionOf(const Account& account, string_view id) { return Found(account, id).session; }
  std::vector<FoundLog>& LogsOf(const Account& account, string_view id) { return Found(account, id).logs; }
  // Adds every session that the agent's `sessions_query` finds.
  void AddDatabase(const Account& account, const std::string& path);

 private:
  FoundSession& Found(const Account& account, string_view id);

  const Host& host_;
  Survey& survey_;
};

}  // namespace sbdiag
