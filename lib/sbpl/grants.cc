#include "lib/sbpl/grants.h"

#include <algorithm>
#include <map>

#include "lib/facts/vocabulary.h"
#include "lib/text/paths.h"
#include "lib/text/quoting.h"

namespace sbdiag {

namespace {

constexpr size_t kMostGrants = 24;
// This many refused files in one folder make it the folder that is needed.
constexpr int kFilesForFolder = 3;

bool HoldsCredentials(string_view path) {
  static const Pattern kSecret(
      R"(/(?:\.ssh|\.aws|\.gnupg|\.kube|\.docker|\.azure|\.netrc|\.npmrc|\.pypirc|\.pgpass|\.git-credentials|\.env(?:\.\w+)?|Keychains|\.config/(?:gh|gcloud|op)|\.credentials\.json|auth\.json|oauth_creds\.json)(?:/|$))");
  return kSecret.Matches(path);
}

// Folders that hold everything, or that hold credentials among other things.
bool IsWide(string_view path) {
  static const Pattern kWide(
      R"(^(?:/[^/]*|/private/[^/]+|/private/var/[^/]+|/usr/local|/opt/homebrew|/Volumes/[^/]+|~(?:/(?:Library(?:/(?:Application Support|Preferences|Containers|Keychains))?|Documents|Desktop|Downloads|\.(?:config(?:/gh|/gcloud)?|local(?:/share)?|claude|codex|gemini|ssh|aws|gnupg|kube|docker|azure)))?)$)");
  return kWide.Matches(WithTilde(path));
}

// Programs make a folder of their own in /tmp and use changing names inside it, so that folder is the unit.
std::string OwnTemporaryFolder(string_view path) {
  static const Pattern kFolder(R"(^(/private/tmp/[^/]+)/|^(/private/tmp/[A-Za-z][\w-]*[-_.]\d{1,10})$)");
  return std::string(kFolder.Find(path).Any());
}

std::string Rule(string_view operations, string_view filter, string_view target, bool tilde) {
  return absl::StrCat("(allow ", operations, " (", filter, " ", QuoteSbpl(target, tilde), "))");
}

bool DeniedByName(const std::vector<Profile>& profiles, const std::string& operation) {
  return std::any_of(profiles.begin(), profiles.end(), [&](const Profile& profile) {
    return std::any_of(profile.rules.begin(), profile.rules.end(),
                       [&](const ProfileRule& rule) { return !rule.allow && Has(rule.operations, operation); });
  });
}

Grant FileGrant(const Need& need, const std::map<std::string, int>& files_in, bool tilde, bool by_name) {
  const Access access = AccessOf(need.operation);
  const std::string path = KernelPath(need.target);
  Grant grant{
      .type = Modifies(access) ? GrantType::kWrite : GrantType::kRead, .operation = need.operation, .target = path};
  if (access == Access::kExec) grant.type = GrantType::kExec;
  std::string operations = need.operation;
  bool subtree = false;
  const std::string folder(Parent(path));
  if (const std::string own = OwnTemporaryFolder(path); !own.empty() && access != Access::kExec) {
    const bool per_user = IsDigit(own.back());
    if (per_user) grant.type = GrantType::kWrite;
    if (per_user || Modifies(access)) {
      grant.target = own;
      operations = "file-read* file-write*";
      subtree = true;
    }
  } else if (Modifies(access) && absl::StartsWith(need.operation, "file-write") && !IsWide(path)) {
    // What is created is then written and, if it is a folder, filled.
    operations = "file-write*";
    subtree = access == Access::kCreate;
  }
  const auto siblings = files_in.find(absl::StrCat(Modifies(access), folder));
  if (grant.target == path && siblings != files_in.end() && siblings->second >= kFilesForFolder &&
      access != Access::kExec && !IsWide(folder) && !HoldsCredentials(path)) {
    grant.target = folder;
    operations = Modifies(access) ? "file-write*" : "file-read*";
    subtree = true;
  }
  const bool in_family =
      absl::StartsWith(need.operation, "file-read") || absl::StartsWith(need.operation, "file-write");
  if (operations != need.operation && (by_name || !in_family)) absl::StrAppend(&operations, " ", need.operation);
  grant.sbpl = Rule(operations, subtree ? "subpath" : "literal", grant.target, tilde);
  return grant;
}

Grant NetworkGrant(const Need& need, bool tilde) {
  const bool outbound = need.operation == "network-outbound";
  Grant grant{.operation = need.operation, .target = need.target};
  if (IsRooted(need.target)) {
    const std::string path = KernelPath(need.target);
    const std::string own = OwnTemporaryFolder(path);
    grant.type = outbound ? GrantType::kSocketConnect : GrantType::kSocketBind;
    grant.target = own.empty() ? path : own;
    grant.sbpl = Rule(need.operation, own.empty() ? "literal" : "subpath", grant.target, tilde);
    return grant;
  }
  const std::optional<int64_t> port = ToInteger(string_view(need.target).substr(need.target.rfind(':') + 1));
  const std::string address = absl::StrCat(outbound && !absl::StrContains(need.target, "localhost") ? "*" : "localhost",
                                           ":", port > 0 ? absl::StrCat(*port) : "*");
  grant.type = outbound ? GrantType::kConnect : GrantType::kListen;
  grant.sbpl = outbound ? Rule("network-outbound", "remote ip", address, false)
                        : Rule("network-bind network-inbound", "local ip", address, false);
  return grant;
}

std::optional<Grant> NamedGrant(const Need& need, bool tilde) {
  static constexpr std::pair<string_view, string_view> kFilters[] = {
      {"mach-lookup", "global-name"},
      {"mach-register", "global-name"},
      {"sysctl-", "sysctl-name"},
      {"iokit-open-user-client", "iokit-user-client-class"},
      {"iokit-open", "iokit-registry-entry-class"},
      {"iokit-get", "iokit-property"},
      {"ipc-posix", "ipc-posix-name"},
      {"user-preference", "preference-domain"},
      {"appleevent", "appleevent-destination"},
      {"authorization-right", "right-name"},
      {"file-", "literal"}};
  Grant grant{.type = need.operation == "mach-lookup" ? GrantType::kMach : GrantType::kOther,
              .operation = need.operation,
              .target = need.target};
  static const Pattern kDetail(R"(^path:| ioctl-command:.*$| \(per-pid\)$)");
  grant.target = kDetail.Replace(need.target, "");
  for (const auto& [prefix, filter] : kFilters) {
    if (!absl::StartsWith(need.operation, prefix)) continue;
    if (grant.target.empty()) return std::nullopt;  // without a filter it would allow them all
    static const Pattern kTerminal(R"(^/dev/ttys\d+$)");
    // The terminal's number changes with every window.
    grant.sbpl = kTerminal.Matches(grant.target)
                     ? absl::StrCat("(allow ", need.operation, R"( (regex #"^/dev/ttys[0-9]+$")))")
                     : Rule(need.operation, filter, grant.target, tilde);
    return grant;
  }
  grant.sbpl =
      need.operation == "signal" ? "(allow signal (target others))" : absl::StrCat("(allow ", need.operation, ")");
  return grant;
}

}  // namespace

std::vector<Grant> NarrowestGrants(const std::vector<Need>& needs, bool tilde, const std::vector<Profile>& profiles) {
  static const Pattern kOperation(R"(^[a-z]+(?:-[a-z0-9]+)+$|^(?:signal|lsopen|process-exec\*)$)");
  std::map<std::string, int> files_in;
  for (const Need& need : needs)
    ++files_in[absl::StrCat(Modifies(AccessOf(need.operation)), Parent(KernelPath(need.target)))];
  std::vector<Grant> grants;
  for (const Need& need : needs) {
    // A target that was cut short, hidden or holds control characters cannot be named in a rule.
    const bool nameable = Printable(need.target) == need.target && !absl::EndsWith(need.target, "…") &&
                          !absl::StrContains(need.target, "<private>");
    if (grants.size() >= kMostGrants || !nameable || !kOperation.Matches(need.operation) ||
        absl::StartsWith(need.operation, "forbidden-"))
      continue;
    std::optional<Grant> grant;
    if (absl::StartsWith(need.operation, "network-")) {
      grant = NetworkGrant(need, tilde);
    } else if (!IsFileAccess(AccessOf(need.operation))) {
      grant = NamedGrant(need, tilde);
    } else if (IsRooted(need.target)) {
      grant = FileGrant(need, files_in, tilde, DeniedByName(profiles, need.operation));
    }
    if (!grant ||
        std::any_of(grants.begin(), grants.end(), [&](const Grant& known) { return known.sbpl == grant->sbpl; }))
      continue;
    grant->wide = IsRooted(grant->target) && IsWide(grant->target);
    grant->credentials = HoldsCredentials(grant->target);
    grant->origin = need.origin;
    grants.push_back(*std::move(grant));
  }
  return grants;
}

std::string OperationFor(const Failure& failure) {
  switch (failure.access) {
    case Access::kStat:
      return "file-read-metadata";
    case Access::kRead:
    case Access::kList:
      return "file-read-data";
    case Access::kWrite:
      return "file-write-data";
    case Access::kCreate:
      return "file-write-create";
    case Access::kRemove:
      return "file-write-unlink";
    case Access::kOwn:
      return failure.call == "chown" ? "file-write-owner" : "file-write-mode";
    case Access::kExec:
      return "process-exec";
    case Access::kBind:
      return "network-bind";
    case Access::kConnect:
      return "network-outbound";
    case Access::kSignal:
      return "signal";
    case Access::kIoctl:
      return "file-ioctl";
    case Access::kSysctl:
      return "sysctl-read";
    case Access::kIpc:
      if (absl::StrContains(failure.call, "_open")) return absl::StrCat("ipc-posix-", failure.call.substr(0, 3));
      return absl::StartsWith(failure.call, "sem") ? "ipc-sysv-sem" : "ipc-sysv-shm";
    default:
      return "";
  }
}

}  // namespace sbdiag
