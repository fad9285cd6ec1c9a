#pragma once

#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "lib/bundle/writer.h"
#include "lib/facts/vocabulary.h"

namespace sbdiag {

struct WhyRequest {
  std::string path;              // absolute
  std::optional<Access> access;  // unset: all that suit the path
  std::optional<int64_t> pid;    // answer for this process instead of our own
  bool really_create = false;
  absl::Duration patience = absl::Seconds(5);
};

// Gathers the evidence on one path, as a bundle to analyze.
absl::StatusOr<Bundle> InvestigatePath(const WhyRequest& request, const Vocabulary& vocabulary);

}  // namespace sbdiag
