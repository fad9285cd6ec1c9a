#pragma once

// What was gathered on a machine, as values. A bundle is one way to store it.

#include <string>
#include <vector>

#include "lib/bundle/manifest.h"
#include "lib/bundle/writer.h"
#include "lib/facts/fact.h"

namespace sbdiag {

struct CollectedSource {
  ManifestEntry entry;
  std::string content;  // of a source that is text, such as a log
  Facts facts;          // of any other
  // Of a transcript, after its policies. They are kept apart since there are so many, and a Fact is three times as
  // large.
  std::vector<Turn> turns;

  bool empty() const { return content.empty() && facts.empty() && turns.empty(); }
};

struct Collection {
  Manifest manifest;  // but for its sources
  std::vector<CollectedSource> sources;
};

// A source that gave that, or failed to with `status`. Nothing, and no error, is `empty`.
CollectedSource MakeSource(std::string name, SourceKind kind, std::string content,
                           const absl::Status& status = absl::OkStatus());
CollectedSource MakeSource(std::string name, SourceKind kind, Facts facts,
                           const absl::Status& status = absl::OkStatus());
CollectedSource MakeTranscript(std::string name, Facts policies, std::vector<Turn> turns,
                               const absl::Status& status = absl::OkStatus());

Bundle ToBundle(Collection collection);

}  // namespace sbdiag
