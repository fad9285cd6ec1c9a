#include "lib/agents/codex_policy.h"

#include <algorithm>
#include <functional>

#include "absl/strings/strip.h"
#include "lib/agents/dialect.h"
#include "lib/text/paths.h"

namespace sbdiag::codex {

namespace {

// With the network go Unix sockets and listening.
void SetNetwork(bool open, Policy& policy) {
  policy.network = open ? Network::kOpen : Network::kOff;
  policy.all_unix_sockets = policy.local_binding = open;
}

// The same keys stand in config.toml and in a rollout's `sandbox_policy`.
Policy PolicyOfMode(string_view mode, string_view project, std::vector<std::string> roots,
                    const std::function<bool(const char*)>& flag) {
  Policy policy{.sandboxed = mode != "danger-full-access", .mode = std::string(mode)};
  if (!OneOf(mode, {"read-only", "workspace-write"})) {
    if (!policy.sandboxed) policy.writes_restricted = false;
    return policy;
  }
  policy.writes_restricted = true;
  SetNetwork(flag("network_access"), policy);
  if (mode == "read-only") return policy;
  if (IsAbsolute(project)) roots.insert(roots.begin(), std::string(project));
  AddAll(policy.writable, roots);
  for (const std::string& root : roots) AddWithin(policy.read_only, root, {".git", ".agents", ".codex", ".aws"});
  std::erase_if(policy.read_only, [&](const std::string& path) { return Has(roots, path); });
  if (!flag("exclude_slash_tmp")) AddOnce(policy.writable, "/tmp");
  if (!flag("exclude_tmpdir_env_var")) AddOnce(policy.writable, "$TMPDIR");
  return policy;
}

// Empty for a kind of place that is not known.
std::vector<std::string> PlacesOf(JsonValue place, string_view project) {
  const string_view kind = place["value"]["kind"].Text();
  if (place["path"].IsString()) return {place["path"].String()};
  if (place["pattern"].IsString()) return {JoinPath(project, place["pattern"].Text())};
  if (kind == "root") return {"/"};
  if (kind == "slash_tmp") return {"/tmp"};
  if (kind == "tmpdir") return {"$TMPDIR"};
  if (kind == "minimal") return {"/bin", "/sbin", "/usr", "/etc", "/lib", "/lib64", "/dev", "/System", "/Library"};
  if (OneOf(kind, {"project_roots", "workspace_roots", "current_working_directory"}))
    return {CleanPath(JoinPath(project, place["value"]["subpath"].Text()))};
  return {};
}

void ReadEntries(JsonValue entries, string_view project, Policy& policy) {
  policy.writes_restricted = true;
  policy.writable.clear();
  policy.read_only.clear();
  for (const JsonValue entry : entries.Items()) {
    const std::vector<std::string> places = PlacesOf(entry["path"], project);
    const string_view access = entry["access"].Text();
    if (places.empty()) AddOnce(policy.unsure, "/");
    AddAll(access == "write" ? policy.writable : policy.read_only, places);
    AddAll(OneOf(access, {"read", "write"}) ? policy.readable : policy.unreadable, places);
  }
  // Only what lies within a writable root is a carve-out, and at one depth writing beats reading.
  std::erase_if(policy.read_only, [&](const std::string& path) {
    return (Has(policy.writable, path) && !Has(policy.unreadable, path)) ||
           std::none_of(policy.writable.begin(), policy.writable.end(),
                        [&](const std::string& root) { return IsUnder(path, root); });
  });
  std::erase(policy.readable, "$TMPDIR");
  if (std::erase(policy.readable, "/") == 0) AddOnce(policy.unreadable, "/");
  if (policy.unreadable.empty()) policy.readable.clear();
}

}  // namespace

std::optional<Policy> PolicyOfSettings(const SessionSettings& settings) {
  string_view mode = settings.Text("sandbox_mode");
  if (mode.empty()) mode = absl::StripPrefix(settings.Text("default_permissions"), ":");
  // Without either, the mode depends on whether the user has trusted the project.
  if (mode.empty()) return std::nullopt;
  const std::string table = "sandbox_workspace_write.";
  if (mode == "workspace") mode = "workspace-write";
  return PolicyOfMode(mode, settings.project, settings.Paths(table + "writable_roots", false),
                      [&](const char* key) { return mode != "read-only" && settings.Flag(table + key) == true; });
}

std::optional<Policy> PolicyOfTurn(JsonValue context, string_view project) {
  const JsonValue classic = context["sandbox_policy"];
  const JsonValue profile = context["permission_profile"];
  if (!classic.Exists() && !profile.Exists()) return std::nullopt;
  const string_view mode =
      classic.IsString() ? classic.Text() : classic[classic["type"].Exists() ? "type" : "mode"].Text();
  Policy policy = PolicyOfMode(mode, project, StringsOf(classic["writable_roots"]),
                               [&](const char* key) { return classic[key].Bool() == true; });
  const JsonValue files = profile["file_system"];
  if (files["entries"].IsArray()) ReadEntries(files["entries"], project, policy);
  if (files["type"].Text() == "unrestricted") policy.writes_restricted = false;
  if (profile["network"].IsString()) SetNetwork(profile["network"].Text() == "enabled", policy);
  if (profile["type"].Text() == "disabled") policy = {.mode = policy.mode, .writes_restricted = false};
  if (const JsonValue proxy = context["network"]; policy.sandboxed && proxy["allowed_domains"].IsArray()) {
    policy.network = Network::kProxy;
    policy.allowed_hosts = StringsOf(proxy["allowed_domains"]);
    policy.denied_hosts = StringsOf(proxy["denied_domains"]);
    policy.all_unix_sockets = policy.local_binding = std::nullopt;
  }
  policy.recorded = true;
  return policy;
}

}  // namespace sbdiag::codex
