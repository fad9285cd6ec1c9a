#include <algorithm>

#include "absl/container/flat_hash_set.h"
#include "lib/bundle/fact_lines.h"
#include "lib/collect/collect.h"
#include "lib/facts/to_json.h"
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

// Each text that the turns hold, once, as their lines would spell it.
std::string TextsOf(std::vector<Turn>& turns) {
  absl::flat_hash_set<string_view> seen;
  Json texts = Json::array();
  ForEachText(turns, [&](const char* /*name*/, const std::string& text) {
    if (!text.empty() && seen.insert(text).second) texts.push_back(text);
  });
  return DumpJson(texts);
}

using NamedTexts = std::vector<std::pair<const char*, std::string*>>;

NamedTexts TextsThatMayChange(std::vector<Turn>& turns, const Redactor::Test& may_change) {
  absl::flat_hash_set<string_view> plain;
  NamedTexts texts;
  ForEachText(turns, [&](const char* name, std::string& text) {
    if (text.empty() || plain.contains(text)) return;
    if (may_change(ToUtf8(text))) {
      texts.emplace_back(name, &text);
    } else {
      plain.insert(text);
    }
  });
  return texts;
}

}  // namespace

void HideUnrelatedNames(const Evidence& evidence, Collection& collection) {
  UnrelatedNames unrelated(evidence);
  for (CollectedSource& source : collection.sources) {
    ManifestEntry& entry = source.entry;
    const bool troubled =
        entry.session.empty() || unrelated.HadTrouble(absl::StrCat(entry.account, "/", entry.session));
    for (Fact& fact : source.facts) unrelated.Hide(fact);
    for (Turn& turn : source.turns) {
      if (!troubled) unrelated.HideIn(turn);
    }
    // Agents name a transcript's folder after its project.
    if (!troubled && entry.kind == SourceKind::kTranscript && !entry.path.empty())
      entry.path = JoinPath(unrelated.AliasPath(Parent(entry.path)), BaseName(entry.path));
  }
}

Bundle RedactedBundle(Collection collection, Redactor& redactor) {
  // Turns are most of a bundle, and their lines are mostly keys and times. So they are redacted before they are
  // written.
  const size_t files = collection.sources.size();
  std::vector<std::vector<Turn>> turns(files);
  for (size_t i = 0; i < files; ++i) turns[i].swap(collection.sources[i].turns);
  Bundle bundle = ToBundle(std::move(collection));
  Manifest& manifest = bundle.manifest;
  HideMasks(manifest.arguments);
  if (redactor.aliases()) {
    LearnNames(bundle, redactor);
    redactor.LearnFields(manifest);
    const auto find = [&](size_t i) { return FindNames(bundle.contents[i] + TextsOf(turns[i])); };
    for (const FoundNames& found : MapInParallel<FoundNames>(files, find)) redactor.Learn(found);
  }
  std::vector<Source> losses;
  redactor.cuts().Mark(losses);
  for (const Source& loss : losses) {
    manifest.sources.push_back({loss.name, loss.kind, loss.status, loss.detail,
                                "Those names have no alias. Hide them with --mask before you share the bundle."});
  }
  redactor.ApplyToFields(manifest);
  const Redactor::Test may_change = redactor.MayChange();
  const std::vector<NamedTexts> texts =
      MapInParallel<NamedTexts>(files, [&](size_t i) { return TextsThatMayChange(turns[i], may_change); });
  for (size_t i = 0; i < files; ++i) {
    bundle.contents[i] = redactor.ApplyToLines(bundle.contents[i]);
    for (const auto& [name, text] : texts[i]) *text = redactor.ApplyToField(name, ToUtf8(*text));
  }
  bundle.contents =
      MapInParallel<std::string>(files, [&](size_t i) { return bundle.contents[i] + FactLines(turns[i]); });
  bundle.contents.resize(manifest.sources.size());
  manifest.aliased = redactor.aliases();
  for (const ManifestEntry& entry : manifest.sources) manifest.keep_text |= entry.keep_text;
  return bundle;
}

absl::Status SaveBundle(Bundle& bundle, const std::string& path, bool replace) {
  return WritePrivateFile(
      path, [&](ByteSink sink) { return PackBundle(bundle, path, sink); },
      replace ? Existing::kReplace : Existing::kKeep);
}

}  // namespace sbdiag
