// Transcripts, session logs and fact lines, as members of a sound bundle. Parts are named "KIND SESSION".
#include "absl/strings/str_split.h"
#include "lib/bundle/writer.h"
#include "tests/fuzz/harness.h"

namespace sbdiag {

void Fuzz(string_view bytes) {
  Bundle bundle;
  bundle.manifest.created = absl::FromCivil(absl::CivilHour(2026, 7, 21, 3), absl::UTCTimeZone());
  bundle.manifest.time_zone = "UTC";
  for (Part& part : SplitParts(bytes)) {
    const std::pair<std::string, std::string> words = absl::StrSplit(part.name, ' ');
    const auto kinds = Spellings(SourceKind());
    const auto* const kind = std::find(kinds.begin(), kinds.end(), words.first);
    bundle.manifest.sources.push_back(
        {.name = absl::StrCat("member-", bundle.contents.size()),
         .kind = kind == kinds.end() ? SourceKind::kText : static_cast<SourceKind>(kind - kinds.begin()),
         .account = words.second.substr(0, 1),
         .session = words.second});
    bundle.contents.push_back(std::move(part.bytes));
  }
  const absl::StatusOr<std::string> tar = PackBundle(bundle, "bundle.tar");
  if (!tar.ok()) return;
  AnalyzeAndRender("bundle.tar", *tar);
  PrintEvents("bundle.tar", *tar);
}

}  // namespace sbdiag
