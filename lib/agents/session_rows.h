// Sessions that are rows of a database.
#pragma once

#include <functional>
#include <mutex>
#include <string>
#include <vector>

#include "lib/agents/agent.h"
#include "lib/host/host.h"
#include "lib/io/database.h"

namespace sbdiag {

// Database::Query, on the file at `path` and its write-ahead log.
absl::Status QueryFile(const Host& host, const std::string& path, const char* statement,
                       const std::vector<std::string>& arguments,
                       const std::function<void(const Database::Row&)>& visit);

// The records, from `since` on, of some sessions of one database. Their places are listed once, so the cost does not
// depend on the agent's indexes, and no session is held in memory to be sorted. Safe to use from several threads.
class SessionRows {
 public:
  // The caller keeps `host` alive.
  SessionRows(const Host& host, const Agent& agent, std::string path, When since)
      : host_(host), agent_(agent), path_(std::move(path)), since_(since) {}

  // Names a session by its FoundLog::row, before any is read.
  void Want(const std::string& row) { places_[row]; }
  absl::Status Read(const std::string& row, const std::function<void(string_view)>& visit);

 private:
  void List();

  const Host& host_;
  const Agent& agent_;
  std::string path_;
  When since_;
  std::once_flag listed_;
  absl::Status listing_;
  NamedValues places_;  // by session: numbers between commas
};

}  // namespace sbdiag
