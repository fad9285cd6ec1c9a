#include "lib/agents/surveyor.h"

#include "lib/agents/agent.h"
#include "lib/agents/session_rows.h"
#include "lib/text/paths.h"

namespace sbdiag {

void Surveyor::Note(const absl::Status& status) {
  if (!status.ok() && !absl::IsNotFound(status)) survey_.refusals.push_back(status);
}

std::vector<std::string> Surveyor::List(const std::string& folder) {
  absl::StatusOr<std::vector<std::string>> names = host_.List(folder);
  Note(names.status());
  if (!names.ok()) return {};
  survey_.folders.push_back(folder);
  for (std::string& name : *names) name = JoinPath(folder, name);
  return *std::move(names);
}

std::string Surveyor::Read(const std::string& path) {
  absl::StatusOr<std::string> text = host_.Read(path, size_t{4} << 20);
  Note(text.status());
  return std::move(text).value_or("");
}

std::string Surveyor::FirstLine(const std::string& path) const {
  const absl::StatusOr<Descriptor> file = host_.Open(path);
  if (!file.ok()) return "";
  FileStream stream(*file);
  const string_view head = absl::StrContains(stream.Peek(8192), '\n') ? stream.Peek(8192) : stream.Peek(1 << 20);
  return std::string(head.substr(0, head.find('\n')));
}

FoundSession& Surveyor::Found(const Account& account, string_view id) {
  const Session session{.id = std::string(id), .account = account.name, .agent = account.agent};
  return survey_.sessions.try_emplace(session.Key(), FoundSession{session}).first->second;
}

void Surveyor::AddDatabase(const Account& account, const std::string& path) {
  survey_.folders.insert(survey_.folders.end(), {path, path + "-wal"});
  Note(QueryFile(host_, path, AgentNamed(account.agent).sessions_query, {}, [&](const Database::Row& row) {
    LogsOf(account, row[1])
        .push_back(
            {SourceKind::kTranscript, path, false, std::string(row[0]), FromEpoch(ToInteger(row[2]).value_or(0))});
  }));
}

}  // namespace sbdiag
