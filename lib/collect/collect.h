#pragma once

#include <memory>

#include "absl/status/statusor.h"
#include "lib/bundle/writer.h"
#include "lib/collect/request.h"
#include "lib/facts/vocabulary.h"
#include "lib/host/host.h"
#include "lib/privacy/redactor.h"

namespace sbdiag {

// Runs every collector, each under a deadline. One that is refused, hangs or finds nothing never stops
// the others; its entry says why and what to do. Fails only when `since` or `until` is no time.
absl::StatusOr<Collection> Collect(const std::shared_ptr<const Host>& host, const Vocabulary& vocabulary,
                                   const CollectRequest& request);

// Takes out what the sources tell of folders and sessions that have no part in any failure.
void HideUnrelatedNames(const Evidence& evidence, Collection& collection);

// The files, their names and the manifest, redacted.
Bundle RedactedBundle(Collection collection, Redactor& redactor);

// Packs and writes a bundle; see WritePrivateFile.
absl::Status SaveBundle(Bundle& bundle, const std::string& path, bool replace);

// What the sources show, but for the system's log.
Evidence ReadSources(const std::vector<CollectedSource>& sources, const Vocabulary& vocabulary, absl::TimeZone zone);

}  // namespace sbdiag
