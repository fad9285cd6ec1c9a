#include "lib/bundle/collection.h"

#include "lib/bundle/fact_lines.h"
#include "lib/text/errors.h"

namespace sbdiag {

CollectedSource MakeSource(std::string name, SourceKind kind, std::string content, const absl::Status& status) {
  const SourceStatus state = status.ok() && content.empty() ? SourceStatus::kEmpty : StatusFor(status);
  return {{.name = std::move(name), .kind = kind, .status = state, .reason = MessageOf(status)}, std::move(content)};
}

CollectedSource MakeSource(std::string name, SourceKind kind, Facts facts, const absl::Status& status) {
  CollectedSource source = MakeSource(std::move(name), kind, "", status);
  if (!facts.empty()) source.entry.status = StatusFor(status);
  source.facts = std::move(facts);
  return source;
}

CollectedSource MakeTranscript(std::string name, Facts policies, std::vector<Turn> turns, const absl::Status& status) {
  CollectedSource source = MakeSource(std::move(name), SourceKind::kTranscript, std::move(policies), status);
  if (!turns.empty()) source.entry.status = StatusFor(status);
  source.turns = std::move(turns);
  return source;
}

Bundle ToBundle(Collection collection) {
  Bundle bundle{std::move(collection.manifest)};
  for (CollectedSource& source : collection.sources) {
    bundle.manifest.sources.push_back(std::move(source.entry));
    bundle.contents.push_back(std::move(source.content) + FactLines(source.facts) + FactLines(source.turns));
  }
  return bundle;
}

}  // namespace sbdiag
