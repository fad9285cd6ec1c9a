#include "lib/bundle/manifest.h"

#include "lib/facts/from_json.h"
#include "lib/facts/to_json.h"
#include "lib/text/pattern.h"

namespace sbdiag {

bool LooksLikeManifest(string_view head) {
  static const Pattern kTool(R"re("tool"\s*:\s*"sbdiag")re");
  return kTool.Matches(head);
}

absl::StatusOr<Manifest> ReadManifest(string_view json) {
  JsonReader reader;
  const absl::StatusOr<JsonValue> root = reader.Parse(json);
  if (!root.ok()) return absl::DataLossError(root.status().message());
  const std::optional<int64_t> format = (*root)["format"].Integer();
  if (!format || *format < 1) return absl::DataLossError("it names no bundle format");
  if (*format > kBundleFormat) {
    return absl::FailedPreconditionError(absl::StrCat("bundle format ", *format, " is newer than this sbdiag reads (",
                                                      kBundleFormat, "). Update sbdiag."));
  }
  Manifest manifest;
  FromJson(*root, manifest);
  return manifest;
}

std::string WriteManifest(const Manifest& manifest) { return DumpJson(ToJson(manifest), 1); }

}  // namespace sbdiag
