#include "lib/collect/account_files.h"

#include <toml++/toml.h>

#include <sstream>

#include "lib/parse/property_list.h"
#include "lib/text/errors.h"
#include "lib/text/json.h"
#include "lib/text/paths.h"
#include "lib/text/pattern.h"

namespace sbdiag {

namespace {

// With members in order of name, so that a mere reordering is no change.
std::string Canonical(JsonValue value) {
  if (!value.IsObject()) return value.Dump();
  NamedValues members;
  for (const auto& [name, member] : value.Members()) members[std::string(name)] = Canonical(member);
  std::string text;
  for (const auto& [name, member] : members) absl::StrAppend(&text, name, ":", member, ",");
  return absl::StrCat("{", text, "}");
}

void Flatten(JsonValue value, const std::string& key, const AgentLayout& layout, NamedValues& settings) {
  for (const auto& [name, member] : value.Members()) {
    if (name != "credentials")
      Flatten(member, key.empty() ? std::string(name) : absl::StrCat(key, ".", name), layout, settings);
  }
  for (const std::string& allowed : layout.setting_keys) {
    if (!value.IsObject() && (key == allowed || absl::StartsWith(key, allowed + ".")))
      settings[key] = Shorten(value.IsString() ? value.String() : value.Dump(), 2'000);
  }
}

absl::StatusOr<std::string> TomlToJson(const std::string& text) {
  try {
    std::ostringstream json;
    json << toml::json_formatter(toml::parse(text));
    return json.str();
  } catch (const toml::parse_error& error) {
    // Its description can quote the file, which holds secrets.
    return absl::DataLossError(absl::StrCat("not valid TOML at line ", error.source().begin.line));
  }
}

}  // namespace

std::string FlagCachePath(const Host& host, const Account& account) {
  const std::string inside = JoinPath(account.path, ".claude.json");
  return BaseName(account.path) == ".claude" && !host.Stat(inside).ok() ? account.path + ".json" : inside;
}

absl::StatusOr<FlagCache> ReadFlagCache(const Host& host, const std::string& path) {
  const absl::StatusOr<std::string> text = host.Read(path);
  if (!text.ok()) return text.status();
  JsonReader reader;
  const absl::StatusOr<JsonValue> root = reader.Parse(*text);
  if (!root.ok()) return About(path, root.status());
  FlagCache cache{.refreshed = FromEpoch((*root)["cachedGrowthBookFeaturesAt"].Integer().value_or(0))};
  for (const char* key :
       {"cachedGrowthBookFeatures", "cachedStatsigGates", "cachedDynamicConfigs", "cachedExperimentData"}) {
    for (const auto& [name, value] : (*root)[key].Members()) cache.flags[std::string(name)] += Canonical(value);
  }
  for (const JsonValue name : (*root)["cachedExperimentFeatures"].Items()) cache.flags[name.String()] += "+";
  return cache;
}

absl::StatusOr<NamedValues> ReadSettings(const Host& host, const AgentLayout& layout, const std::string& path) {
  absl::StatusOr<std::string> text = host.Read(path, size_t{8} << 20);
  if (!text.ok()) return text.status();
  if (absl::EndsWith(path, ".toml")) text = TomlToJson(*text);
  if (absl::EndsWith(path, ".plist")) text = PropertyListToJson(*text);
  if (!text.ok()) return About(path, text.status());
  // Gemini allows comments in its settings.
  static const Pattern kComment(R"(\A\xef\xbb\xbf|(?m:^\s*//.*$))");
  JsonReader reader;
  const absl::StatusOr<JsonValue> root = reader.Parse(kComment.Replace(*text, ""));
  if (!root.ok()) return About(path, root.status());
  NamedValues settings;
  Flatten(*root, "", layout, settings);
  return settings;
}

std::vector<std::string> Differences(const NamedValues& before, const NamedValues& after) {
  std::vector<std::string> names;
  for (const auto& [name, value] : after) {
    if (const auto old = before.find(name); old == before.end() || old->second != value) names.push_back(name);
  }
  for (const auto& old : before) {
    if (!after.contains(old.first)) names.push_back(old.first);
  }
  return names;
}

std::optional<Change> ReadLastUpdate(const Host& host, const Account& account) {
  JsonReader reader;
  const JsonValue update =
      reader.Parse(host.Read(JoinPath(account.path, ".last-update-result.json"), 1 << 20).value_or(""))
          .value_or(JsonValue());
  const When time = update["timestamp"].IsString() ? ParseTime(update["timestamp"].Text())
                                                   : FromEpoch(update["timestamp"].Integer().value_or(0));
  if (!time) return std::nullopt;
  const string_view outcome = update["outcome"].Text();
  return Change{.time = *time,
                .type = ChangeKind::kBinary,
                .account = account.name,
                .text = absl::StrCat(Name(account.agent), " update from ", update["version_from"].Text(), " to ",
                                     update["version_to"].Text(), outcome.empty() ? "" : ", ", outcome)};
}

}  // namespace sbdiag
