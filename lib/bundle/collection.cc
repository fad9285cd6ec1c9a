#include "lib/bundle/collection.h"

#include "lib/bundle/fact_lines.h"
#include "lib/host/deadline.h"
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

Bundle ToBundle(Collection collection) {
  std::vector<CollectedSource>& sources = collection.sources;
  Bundle bundle{std::move(collection.manifest), MapInParallel<std::string>(sources.size(), [&](size_t i) {
                  return sources[i].content + FactLines(sources[i].facts) + FactLines(sources[i].turns);
                })};
  for (CollectedSource& source : sources) bundle.manifest.sources.push_back(std::move(source.entry));
  return bundle;
}

}  // namespace sbdiag
