#pragma once

#include <string>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/status/status.h"
#include "lib/agents/dialect.h"
#include "lib/facts/fact.h"
#include "lib/io/stream.h"
#include "lib/parse/input/evidence_builder.h"

namespace sbdiag {

// One file that a session wrote. For a loose file only `source` is known.
struct SessionFile {
  std::string source;
  std::string account;
  std::string session;
  std::string path;
  When modified;
};

// Pairs one transcript's results with their calls. It may be given the turns in parts, as `watch` sees them.
class TurnReader {
 public:
  explicit TurnReader(SessionFile file) : file_(std::move(file)) {}

  // `session_id` and `agent` are those that the records so far state, if any.
  void Read(const SessionEvents& events, int64_t line, const std::string& session_id, const std::string& agent,
            EvidenceBuilder& builder);
  void Read(const std::vector<Turn>& turns, int64_t first_line, EvidenceBuilder& builder);
  // Ends a part. The calls that are still open can be answered in the next, which may have another builder.
  void Flush(EvidenceBuilder& builder);

 private:
  struct OpenCall {
    std::string tool;
    std::string command;
    bool shell = false;
    bool background = false;
    std::optional<bool> sandboxed;
    std::optional<size_t> listed;  // among the evidence's commands
  };

  Cuts& cuts() { return builder_->evidence().cuts; }
  Session& SessionAt(int64_t line, EvidenceBuilder& builder);
  void Read(const Turn& turn, int64_t line, Session& session);
  void StartCall(const Turn& turn, int64_t line);
  // Returns whether the call succeeded.
  bool EndCall(const Turn& turn, int64_t line, Session& session);
  // Returns how many of them are refusals for sure.
  int64_t ReadFailures(const OpenCall& call, const Turn& result, int64_t line);
  void AddSilentFetch(Failure failure);

  SessionFile file_;
  EvidenceBuilder* builder_ = nullptr;
  std::vector<Beat> beats_;
  std::string id_;
  std::string key_;
  std::string name_;
  std::string version_;
  std::string cwd_;
  absl::flat_hash_map<std::string, OpenCall> calls_;
  absl::flat_hash_map<std::string, std::vector<std::string>> refused_;  // calls, by their command
  absl::flat_hash_set<std::string> let_out_;                            // refused calls that ran outside the sandbox
};

// The turns and policies that a collector has kept.
void ReadTurns(const Facts& policies, const std::vector<Turn>& kept, const SessionFile& file, EvidenceBuilder& builder);

// An agent's own transcript, or a bundle's turns.
absl::Status ReadTranscript(ByteStream& bytes, const SessionFile& file, EvidenceBuilder& builder);
// A debug log or any other log of timestamped lines.
absl::Status ReadSessionLog(ByteStream& bytes, const SessionFile& file, EvidenceBuilder& builder);

}  // namespace sbdiag
