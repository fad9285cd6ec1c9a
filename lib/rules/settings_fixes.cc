#include "lib/rules/settings_fixes.h"

#include "absl/algorithm/container.h"
#include "lib/agents/effective_policy.h"
#include "lib/agents/settings_text.h"
#include "lib/text/paths.h"
#include "lib/text/quoting.h"

namespace sbdiag {

namespace {

bool IsOfSettings(const Fix& fix) { return fix.file && (fix.kind == FixKind::kJson || fix.kind == FixKind::kToml); }

SettingsFormat FormatOf(const Fix& fix) {
  return fix.kind == FixKind::kToml ? SettingsFormat::kToml : SettingsFormat::kJson;
}

std::string FieldOf(const Record& record, const char* name) { return Join(record.Get(name), ""); }

// The account's own file, and then those of the user's that would win over it.
std::vector<SettingsFile> FilesToTry(const SessionSettings& settings) {
  const std::string own = OwnSettingsFile({.agent = settings.agent->id, .path = settings.account});
  std::vector<SettingsFile> files;
  for (const SettingsFile& file : settings.files) {
    if (file.path == own && files.empty() && !OneOf(file.scope, {"project", "local"})) files.push_back(file);
  }
  for (const Setting& setting : InForce(settings).all) {
    const bool known = absl::c_any_of(files, [&](const SettingsFile& file) { return file.path == setting.path; });
    if (!known && OneOf(setting.scope, {"local", "project", "profile"})) files.push_back({setting.scope, setting.path});
  }
  return files;
}

// With what is not modelled set aside.
std::optional<Policy> ModelledPolicy(const SessionSettings& settings, bool& doubted) {
  std::optional<Policy> policy = EffectivePolicy(settings);
  if (!policy) return policy;
  doubted = policy->files_unknown || policy->network_unknown;
  policy->files_unknown = policy->network_unknown = false;
  return policy;
}

std::string WhyNoSettingHelps(const std::optional<SettingPlace>& place) {
  if (!place)
    return "No change to the agent's settings was found that allows it. Run that one command outside the sandbox.";
  if (OneOf(place->scope, {"managed", "remote", "system"}))
    return absl::StrCat("Your own settings cannot allow it: ", place->Words(),
                        " decides. Ask whoever manages that file, or run the command yourself.");
  if (place->file)
    return absl::StrCat("No grant would allow it while ", place->Words(),
                        " stands. Change that, or run the command yourself.");
  return absl::StrCat("No grant in a settings file would allow it: that is decided by ", place->Words(),
                      ". Run that one command outside the sandbox.");
}

void AddSentences(const std::string& more, std::string& text) {
  if (!absl::StrContains(text, more)) absl::StrAppend(&text, text.empty() ? "" : " ", more);
}

}  // namespace

SettingsTrial::SettingsTrial(const Episode& episode, const Evidence& evidence)
    : episode_(episode), present_(PresenceAmong(evidence.paths)) {
  if (episode.session == nullptr) return;
  SessionSettings settings(evidence, *episode.session);
  settings.seen_sandboxed = true;
  if (!settings.account.empty() && settings.agent->policy != nullptr) settings_ = std::move(settings);
}

std::optional<Ruling> SettingsTrial::Unmet(const Policy& policy, const std::vector<Binding>& bindings) const {
  std::vector<Ruling> rulings;
  const auto connection =
      absl::c_find_if(episode_.failures, [](const Failure* failure) { return failure->access == Access::kConnect; });
  const Failure remote = connection == episode_.failures.end() ? Failure() : **connection;
  for (const Binding& binding : bindings) {
    for (const Record* record : binding) {
      const std::string target = FieldOf(*record, "target");
      const std::string folder = FieldOf(*record, "folder");
      const std::string type = OneOf(record->kind, {Grant::kKind, "safe-grant"}) ? FieldOf(*record, "type") : "";
      if (record->kind == Failure::kKind && !record->Get("remote").empty())
        rulings.push_back(RuleOnHost(policy, FieldOf(*record, "remote"), ToInteger(FieldOf(*record, "port"))));
      const std::string host = FieldOf(*record, "host");
      if (type == "connect")
        rulings.push_back(host.empty() ? RuleOnHost(policy, remote.remote, remote.port) : RuleOnHost(policy, host));
      if (type == "listen") rulings.push_back(RuleOnListening(policy));
      if (type == "read") rulings.push_back(RuleOnPath(policy, Access::kRead, target));
      if (OneOf(type, {"socket-connect", "socket-bind"}))
        rulings.push_back(RuleOnPath(policy, Access::kConnect, target));
      // `mkdir -p` is refused an ancestor of the folder that it needs.
      if (type == "write")
        rulings.push_back(
            RuleOnPath(policy, Access::kWrite,
                       folder.empty() || IsUnder(KernelPath(target), KernelPath(folder)) ? target : folder, present_));
    }
  }
  if (rulings.empty()) return Ruling{PolicyAnswer::kAllows};
  const auto unmet =
      absl::c_find_if(rulings, [](const Ruling& ruling) { return ruling.answer != PolicyAnswer::kAllows; });
  return unmet == rulings.end() ? std::nullopt : std::optional(*unmet);
}

SettingsTrial::Outcome SettingsTrial::TryOn(const SessionSettings& settings, const Fix& fix,
                                            const std::vector<Binding>& bindings) const {
  bool doubted = false;
  const std::optional<Policy> before = ModelledPolicy(settings, doubted);
  const std::string snippet = fix.kind == FixKind::kToml ? WithOldItems(fix.snippet, {}) : fix.snippet;
  const absl::StatusOr<std::vector<Setting>> added = ParseSettings(snippet, FormatOf(fix), *settings.agent);
  if (!before || !before->writes_restricted || !added.ok()) return {};
  const std::optional<Ruling> lacking = Unmet(*before, bindings);
  if (!lacking)
    return {
        "The agent's settings allow it already, so this session ran under others: a flag's, or those from before a "
        "restart. Start a new session without such a flag."};
  // The model has no answer on a service or a command, so of those only that the key counts can be checked.
  const bool asked = lacking->answer != PolicyAnswer::kAllows;
  std::optional<SettingPlace> obstacle = lacking->decided_by;
  // Only what the session had, flags and all, can be lost.
  const std::vector<std::string> had = EffectivePolicy(*settings_).value_or(*before).writable;
  for (const SettingsFile& file : FilesToTry(settings)) {
    SessionSettings changed = settings;
    changed.Merge(file, *added);
    for (const Binding& binding : bindings) {
      for (const Record* record : binding) AddAll(changed.made, record->Get("missing"));
    }
    const std::vector<Setting> counted = InForce(changed).all;
    const bool counts = absl::c_all_of(*added, [&](const Setting& one) {
      return absl::c_any_of(counted,
                            [&](const Setting& other) { return other.key == one.key && other.path == file.path; });
    });
    const std::optional<Policy> after = ModelledPolicy(changed, doubted);
    if (!after) continue;
    const std::optional<Ruling> unmet = asked ? Unmet(*after, bindings) : std::nullopt;
    const bool keeps = absl::c_all_of(before->writable, [&](const std::string& root) {
      return AnyHolds(after->writable, root) || !AnyHolds(had, root);
    });
    if (!unmet && keeps && counts)
      return {.file = file.path, .checked = asked && !doubted ? std::optional(FixCheck::kPolicy) : std::nullopt};
    if (unmet && unmet->decided_by && (unmet->decided_by->line || unmet->decided_by->file != file.path))
      obstacle = unmet->decided_by;
    // Only an administrator's settings take a key away from the user's own file.
    const auto lock = absl::c_find_if(settings.all, [](const Setting& one) {
      return absl::StrContains(one.key, "allowManaged") && one.value == "true";
    });
    if (!counts && lock != settings.all.end()) obstacle = lock->Place();
  }
  return {WhyNoSettingHelps(obstacle)};
}

SettingsTrial::Outcome SettingsTrial::Try(const Fix& fix, const std::vector<Binding>& bindings) const {
  const auto names_agent = [&](const Record* record) {
    return record->kind == ToolSighting::kKind && FieldOf(*record, "id") == settings_->agent->id;
  };
  if (!settings_ || !IsOfSettings(fix) || absl::c_none_of(bindings[0], names_agent)) return {};
  Outcome outcome = TryOn(*settings_, fix, bindings);
  if (!outcome.objection || settings_->flags_known) return outcome;
  // The next session need not have this one's flags.
  SessionSettings unflagged = *settings_;
  std::vector<std::string> keys;
  std::erase_if(unflagged.all, [&](const Setting& setting) {
    const bool flag = setting.scope == Setting::kFlags && !absl::StartsWith(setting.key, "--");
    if (flag) keys.push_back(setting.key);
    return flag;
  });
  unflagged.flags_known = true;
  Outcome without = keys.empty() ? outcome : TryOn(unflagged, fix, bindings);
  if (without.objection) return outcome;
  without.caveat =
      absl::StrCat("Start the agent without the flag that set ", Listing(keys), ", since a flag wins over every file.");
  return without;
}

std::string SettingsTrial::WithOldItems(const std::string& snippet, const HomeSpelling& spelling) const {
  if (!settings_ || settings_->agent->lists_merge) return snippet;
  const SessionSettings in_force = InForce(*settings_);
  std::string whole = snippet;
  for (const Setting& added :
       ParseSettings(snippet, SettingsFormat::kToml, *in_force.agent).value_or(std::vector<Setting>())) {
    std::vector<std::string> items;
    for (const SettingItem& item : in_force.Items(added.key)) {
      const bool relative = item.place.file && !IsRooted(item.text);
      if (item.place.file)
        items.push_back(
            QuoteJson(spelling.Of(relative ? CleanPath(JoinPath(Parent(*item.place.file), item.text)) : item.text)));
    }
    if (!items.empty())
      whole =
          JoinSnippets(absl::StrCat(added.key, " = [", sbdiag::Join(items, ", "), "]"), whole, SettingsFormat::kToml)
              .value_or(whole);
  }
  return whole;
}

// TOML takes no key or table twice.
std::string SettingsTrial::WhereItGoes(const Fix& fix, const HomeSpelling& spelling) const {
  if (!settings_) return "";
  std::vector<std::string> replaced;
  std::vector<std::string> tables;
  const auto table_of = [](string_view key) {
    static const Pattern kTable(R"(^(.*?)\.(?:[/~:].*|[^.]*)$)");
    return kTable.Find(key).Text(1);
  };
  for (const Setting& added :
       ParseSettings(fix.snippet, SettingsFormat::kToml, *settings_->agent).value_or(std::vector<Setting>())) {
    for (const Setting& old : settings_->all) {
      if (spelling.Of(old.path) != fix.file || !old.line) continue;
      if (old.key == added.key)
        AddOnce(replaced, absl::StrCat(old.key.substr(old.key.rfind('.') + 1), " on line ", *old.line));
      if (!table_of(old.key).empty() && table_of(old.key) == table_of(added.key))
        AddOnce(tables, absl::StrCat("[", table_of(old.key), "]"));
    }
  }
  std::string words;
  if (!tables.empty())
    words = absl::StrCat("The file has ", Listing(tables), " already: put the lines under that heading.");
  if (!replaced.empty()) AddSentences(absl::StrCat("They take the place of ", Listing(replaced), "."), words);
  return words;
}

void SettingsTrial::Join(const HomeSpelling& spelling, std::vector<Fix>& fixes) const {
  for (auto fix = fixes.begin(); fix != fixes.end(); ++fix) {
    if (!IsOfSettings(*fix)) continue;
    for (auto other = fix + 1; other != fixes.end();) {
      const absl::StatusOr<std::string> joined = other->file == fix->file && other->kind == fix->kind
                                                     ? JoinSnippets(fix->snippet, other->snippet, FormatOf(*fix))
                                                     : absl::NotFoundError("");
      if (!joined.ok()) {
        ++other;
        continue;
      }
      fix->snippet = *joined;
      AddSentences(other->text, fix->text);
      AddSentences(other->risk, fix->risk);
      if (other->prepare && other->prepare != fix->prepare)
        fix->prepare = fix->prepare ? absl::StrCat(*fix->prepare, " && ", *other->prepare) : other->prepare;
      fix->restart |= other->restart;
      if (!other->checked) fix->checked.reset();
      other = fixes.erase(other);
    }
    if (fix->kind != FixKind::kToml) continue;
    fix->snippet = WithOldItems(fix->snippet, spelling);
    if (const std::string where = WhereItGoes(*fix, spelling); !where.empty()) AddSentences(where, fix->text);
  }
}

}  // namespace sbdiag
