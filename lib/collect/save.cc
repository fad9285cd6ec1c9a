#include <algorithm>

#include "lib/collect/collect.h"
#include "lib/host/deadline.h"
#include "lib/io/output_file.h"
#include "lib/privacy/secrets.h"
#include "lib/privacy/unrelated_names.h"
#include "lib/text/json.h"
#include "lib/text/paths.h"

namespace sbdiag {

namespace {

// The machine's own facts and the owners of files name people without any path around them.
void LearnNames(const Bundle& bundle, Redactor& redactor) {
  JsonReader json;
  for (size_t i = 0; i < bundle.contents.size(); ++i) {
    const SourceKind kind = bundle.manifest.sources[i].kind;
    if (kind != SourceKind::kMachine && kind != SourceKind::kPaths) continue;
    for (const string_view line : Lines(bundle.contents[i])) {
      const JsonValue fact = json.Parse(line).value_or(JsonValue());
      redactor.AddUser(fact["user"].Text());
      redactor.AddHost(fact["hostname"].Text());
      redactor.AddUser(fact["owner"].Text());
      for (const string_view entry : fact["acl"].Strings()) {
        if (absl::StartsWith(entry, "user:") && absl::StrContains(entry, ' '))
          redactor.AddUser(entry.substr(5, entry.find(' ') - 5));
      }
    }
  }
}

// The words given to --mask are the very ones to hide, and --on-event takes a command.
void HideMasks(std::vector<std::string>& arguments) {
  for (size_t i = 0; i < arguments.size(); ++i) {
    for (const char* flag : {"--mask=", "--on-event="}) {
      if (absl::StartsWith(arguments[i], flag)) arguments[i] = absl::StrCat(flag, kMasked);
    }
    const bool secret_flag = absl::StartsWith(arguments[i], "--") &&
                             (OneOf(arguments[i], {"--mask", "--on-event"}) || NamesSecret(arguments[i]));
    if (secret_flag && i + 1 < arguments.size()) arguments[++i] = std::string(kMasked);
  }
}

}  // namespace

void HideUnrelatedNames(const Evidence& evidence, Collection& collection) {
  UnrelatedNames unrelated(evidence);
  for (CollectedSource& source : collection.sources) {
    ManifestEntry& entry = source.entry;
    const bool troubled =
        entry.session.empty() || unrelated.HadTrouble(absl::StrCat(entry.account, "/", entry.session));
    for (Fact& fact : source.facts) unrelated.Hide(fact, troubled);
    for (Turn& turn : source.turns) {
      if (!troubled) unrelated.HideIn(turn);
    }
    // Agents name a transcript's folder after its project.
    if (!troubled && entry.kind == SourceKind::kTranscript && !entry.path.empty())
      entry.path = JoinPath(unrelated.AliasPath(Parent(entry.path)), BaseName(entry.path));
  }
}

void RedactBundle(Bundle& bundle, Redactor& redactor) {
  Manifest& manifest = bundle.manifest;
  HideMasks(manifest.arguments);
  if (redactor.aliases()) {
    LearnNames(bundle, redactor);
    redactor.LearnFields(manifest);
    const std::vector<FoundNames> found =
        MapInParallel<FoundNames>(bundle.contents.size(), [&](size_t i) { return FindNames(bundle.contents[i]); });
    for (size_t i = 0; i < found.size(); ++i) redactor.Learn(bundle.contents[i], found[i]);
  }
  std::vector<Source> losses;
  redactor.cuts().Mark(losses);
  for (const Source& loss : losses) {
    manifest.sources.push_back({loss.name, loss.kind, loss.status, loss.detail,
                                "Those names have no alias. Hide them with --mask before you share the bundle."});
  }
  redactor.ApplyToFields(manifest);
  for (std::string& content : bundle.contents) content = redactor.ApplyToLines(content);
  bundle.contents.resize(manifest.sources.size());
  manifest.aliased = redactor.aliases();
  for (const ManifestEntry& entry : manifest.sources) manifest.keep_text |= entry.keep_text;
}

absl::Status SaveBundle(Bundle& bundle, Redactor& redactor, const std::string& path, bool replace) {
  RedactBundle(bundle, redactor);
  return WritePrivateFile(
      path, [&](ByteSink sink) { return PackBundle(bundle, path, sink); },
      replace ? Existing::kReplace : Existing::kKeep);
}

}  // namespace sbdiag
