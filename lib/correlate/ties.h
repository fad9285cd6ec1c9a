#pragma once

#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "lib/correlate/access.h"
#include "lib/facts/episode.h"
#include "lib/facts/vocabulary.h"

namespace sbdiag {

// Connects a machine's denials to its failures by process tree, resolved path, operation and time.
class DenialTies {
 public:
  // The caller keeps all four alive.
  DenialTies(const Evidence& evidence, const Vocabulary& vocabulary, const PathIndex& paths, const Focus& focus);

  // How `denial` is connected to `failure`; kNone when it is not. `since` widens the failure's time backwards.
  Tie Between(const Denial& denial, const Failure& failure, When since = std::nullopt) const;
  // The denials that bear on these failures, or with none, those that speak for themselves. Best first.
  std::vector<TiedDenial> Find(const std::vector<const Failure*>& failures, When since) const;

  // The denial's standing when no episode makes it causal.
  RankedDenial Rank(const Denial& denial) const;
  // Whether the input is a few lines that a person chose, and not a whole log.
  bool picked() const { return picked_; }
  // The session whose process tree holds `pid`, or "".
  string_view SessionOf(int64_t pid) const;

 private:
  struct Facts {
    const Noise* demoted = nullptr;
    bool foreign = false;  // the system's, or outside what the user asked about
    bool named = false;    // what the user asked about
    std::string path;      // the kernel's spelling of a file target
  };

  const Facts& About(const Denial& denial) const {
    return facts_[static_cast<size_t>(&denial - evidence_.denials.data())];
  }
  void Classify(const Focus& focus);
  // Unset when nothing tells whether the denied process is the failing one.
  std::optional<bool> SameProgram(const Denial& denial, const Failure& failure) const;
  Tie ByPath(const Denial& denial, const Failure& failure) const;
  Tie Untied(const Denial& denial, const std::vector<const Failure*>& failures, When since) const;

  const Evidence& evidence_;
  const Vocabulary& vocabulary_;
  const PathIndex& paths_;
  std::vector<Facts> facts_;
  absl::flat_hash_map<int64_t, std::string> session_of_pid_;
  mutable absl::flat_hash_map<std::string, std::string> resolved_;
  bool picked_ = true;
};

// Refusals that no grant lifts, and that so make a matter of their own.
inline bool IsForbidden(const Denial& denial) { return absl::StartsWith(denial.operation, "forbidden-"); }
// Lookups that programs make in passing and mostly survive.
bool IsIncidental(const Denial& denial);

}  // namespace sbdiag
