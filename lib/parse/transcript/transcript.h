#pragma once

#include <memory>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "lib/agents/agent.h"
#include "lib/agents/dialect.h"
#include "lib/facts/cuts.h"
#include "lib/parse/framing/lexicon.h"

namespace sbdiag {

// Reduces the records of any agent's transcript to turns and policies. This is the allow-list for transcripts:
// nothing that it does not copy reaches a bundle.
class TranscriptReducer {
 public:
  // `agent` is whose it is taken to be, unless its first record shows another.
  explicit TranscriptReducer(const Lexicon& lexicon, string_view agent = "", std::string source = "")
      : lexicon_(lexicon), agent_(&AgentNamed(agent)), source_(std::move(source)) {}
  TranscriptReducer(const TranscriptReducer&) = delete;
  TranscriptReducer& operator=(const TranscriptReducer&) = delete;

  // Takes one record: a line of JSONL, a row of a database, or a transcript that is one document.
  SessionEvents Reduce(JsonValue record);
  // Cuts down what a hook was given in the same way.
  void Keep(SessionEvents& events);
  // What remains to be told when there are no more records.
  SessionEvents End();
  // Sets what is kept of `output` in `result`, for a call whose output came apart from its result.
  void AddLateOutput(string_view output, Turn& result);

  // As the records so far give them.
  const Agent& agent() const { return *agent_; }
  const std::string& session_id() const { return session_id_; }

  // kUnimplemented when records of an unknown shape may have hidden a refusal.
  absl::Status status() const;
  // What was left out, under the name of `source`.
  const Cuts& cuts() const { return cuts_; }

 private:
  struct RefusedCall {
    std::string id;
    absl::Time end;
    std::vector<std::string> actions;
    std::string word;  // of those, which any call that repeats them has too
  };

  struct OpenCall {
    std::string tool;
    std::string subject;  // a shell command, whole, or a file tool's path
    std::string workdir;
    absl::Time start;
    bool shell = false;
    bool hides_status = false;

    std::vector<std::string> Actions(string_view errors) const;
  };

  // Agents run the same commands again and again.
  struct KnownCommand {
    int64_t variant = 0;
    std::string programs;
    bool hides_status = false;
  };

  void ChooseDialect(JsonValue record);
  void KeepCall(Turn& call);
  void KeepResult(Turn& result);
  void KeepRefusals(const OpenCall& call, string_view output, Turn& result);
  void NoteMends(const OpenCall& call, Turn& result);

  const Lexicon& lexicon_;
  const Agent* agent_;
  std::unique_ptr<Dialect> dialect_;
  std::string source_;
  std::string session_id_;
  std::string cwd_;
  Cuts cuts_;
  int64_t records_ = 0;
  int64_t unknown_records_ = 0;
  bool unknown_relevant_ = false;
  absl::flat_hash_map<std::string, OpenCall> open_calls_;
  absl::flat_hash_map<size_t, KnownCommand> commands_;  // by the hash of their text
  std::vector<RefusedCall> refused_;
};

// Those of the last record in `lines` that states any.
std::vector<Policy> LastStatedPolicies(string_view lines, const Agent& agent, const Lexicon& lexicon);

// Whether the start of a file is an agent's transcript, or what a bundle keeps of one.
bool LooksLikeTranscript(string_view head);

}  // namespace sbdiag
