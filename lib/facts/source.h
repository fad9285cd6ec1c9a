#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "absl/status/status.h"
#include "lib/facts/enums.h"

namespace sbdiag {

// What such a source is, to someone who has never looked into a bundle.
inline const char* SourceInWords(SourceKind kind) {
  constexpr std::array kWords = {"other text",        "the system log",        "TCC's records",
                                 "the files' state",  "the agents' settings",  "the list of sessions",
                                 "a transcript",      "a session log",         "the running processes",
                                 "shared memory",     "the machine's details", "the history of updates",
                                 "what sbdiag tried", "the command's output",  "a Seatbelt profile",
                                 "an archive",        "the evidence"};
  static_assert(kWords.size() == Spellings(SourceKind{}).size());
  return kWords[static_cast<size_t>(kind)];
}

inline const char* StatusInWords(SourceStatus status) {
  constexpr std::array kWords = {"read in full",     "empty",        "not there", "closed to sbdiag",
                                 "too slow to read", "read in part", "damaged",   "not available"};
  static_assert(kWords.size() == Spellings(SourceStatus{}).size());
  return kWords[static_cast<size_t>(status)];
}

// How far one source of evidence could be read.
struct Source {
  std::string name;
  SourceKind kind = SourceKind::kText;
  SourceStatus status = SourceStatus::kOk;
  std::string detail;
  Provenance provenance = Provenance::kCollected;
  std::optional<int64_t> exit_status;  // of the command whose output this is, if it failed

  // Whether its name is one that sbdiag made up, and not that of a file which the reader knows.
  bool IsOwn() const {
    return provenance == Provenance::kCollected && kind != SourceKind::kText && kind != SourceKind::kArchive;
  }
  std::string InWords() const { return IsOwn() ? SourceInWords(kind) : name; }
  bool ReadInFull() const { return status == SourceStatus::kOk || status == SourceStatus::kEmpty; }
  static void Fields(auto& self, auto&& field) {
    field("name", self.name);
    field("kind", self.kind);
    field("status", self.status);
    field("detail", self.detail);
  }
};

inline SourceStatus StatusFor(const absl::Status& status) {
  switch (status.code()) {
    case absl::StatusCode::kOk:
      return SourceStatus::kOk;
    case absl::StatusCode::kNotFound:
      return SourceStatus::kMissing;
    case absl::StatusCode::kPermissionDenied:
      return SourceStatus::kDenied;
    case absl::StatusCode::kDeadlineExceeded:
      return SourceStatus::kTimedOut;
    case absl::StatusCode::kOutOfRange:
    case absl::StatusCode::kResourceExhausted:
      return SourceStatus::kTruncated;
    case absl::StatusCode::kUnimplemented:
      return SourceStatus::kUnsupported;
    default:
      return SourceStatus::kDamaged;
  }
}

}  // namespace sbdiag
