#include "lib/agents/session_rows.h"

#include "lib/text/errors.h"
#include "lib/text/quoting.h"

namespace sbdiag {

absl::Status QueryFile(const Host& host, const std::string& path, const char* statement,
                       const std::vector<std::string>& arguments,
                       const std::function<void(const Database::Row&)>& visit) {
  const absl::StatusOr<Descriptor> pages = host.Open(path);
  if (!pages.ok()) return pages.status();
  const absl::StatusOr<Descriptor> log = host.Open(path + "-wal");
  absl::Status status =
      About(path, Database{{&*pages}, {log.ok() ? &*log : nullptr}}.Query(statement, arguments, visit));
  if (!absl::IsNotFound(log.status())) status.Update(log.status());
  return status;
}

void SessionRows::List() {
  std::vector<std::string> rows;
  for (const auto& wanted : places_) rows.push_back(QuoteJson(wanted.first));
  listing_ =
      QueryFile(host_, path_, agent_.places_query,
                {absl::StrCat("[", Join(rows, ","), "]"), absl::StrCat(since_ ? absl::ToUnixMillis(*since_) : 0)},
                [&](const Database::Row& row) {
                  std::string& places = places_[std::string(row[0])];
                  absl::StrAppend(&places, places.empty() ? "" : ",", row[1]);
                });
}

absl::Status SessionRows::Read(const std::string& row, const std::function<void(string_view)>& visit) {
  std::call_once(listed_, [this] { List(); });
  std::string record;
  absl::Status status = QueryFile(host_, path_, agent_.records_query, {row, absl::StrCat("[", places_.at(row), "]")},
                                  [&](const Database::Row& parts) {
                                    record.clear();
                                    for (const string_view part : parts) record.append(part.begin(), part.end());
                                    visit(record);
                                  });
  status.Update(listing_);
  return status;
}

}  // namespace sbdiag
