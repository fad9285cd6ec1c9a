#include "lib/sbpl/decide.h"

#include <algorithm>

#include "absl/strings/strip.h"
#include "lib/text/paths.h"

namespace sbdiag {

namespace {

// Three-valued: `doubt` is set when it is unknown.
struct Truth {
  bool holds = false;
  std::string doubt;
};

struct Query {
  string_view operation;
  std::string target;
};

bool MatchesText(const Filter& filter, string_view text, string_view target) {
  switch (filter.type) {
    case Filter::Type::kSubpath:
      return IsUnder(target, text.size() > 1 ? absl::StripSuffix(text, "/") : text);
    case Filter::Type::kPrefix:
      return absl::StartsWith(target, text);
    default:
      return target == text;
  }
}

// Targets look like "remote:*:443" or "localhost:3000". The log prints `*` for any host.
Truth MatchAddress(const Filter& filter, const Query& query) {
  string_view target = query.target;
  if (IsAbsolute(target)) return {};
  const bool outbound = query.operation == "network-outbound";
  if (filter.name == "local" && outbound) return {true};
  if (filter.name == "remote" && !outbound) return {false, "the remote end of an inbound socket is not known"};
  if (!absl::ConsumePrefix(&target, "remote:")) absl::ConsumePrefix(&target, "local:");
  const auto host_of = [](string_view address) { return address.substr(0, address.rfind(':')); };
  const auto port_of = [](string_view address) { return address.substr(address.rfind(':') + 1); };
  if (port_of(filter.text) != "*" && port_of(filter.text) != port_of(target)) return {};
  if (host_of(filter.text) == "*" || OneOf(host_of(target), {"localhost", "127.0.0.1", "::1", "[::1]"})) return {true};
  return {false, host_of(target) == "*" ? "the target does not say whether the host is localhost" : ""};
}

Truth Matches(const Filter& filter, const Query& query);

Truth MatchAny(const std::vector<std::shared_ptr<const Filter>>& parts, const Query& query, bool wanted) {
  Truth result{!wanted};
  for (const auto& part : parts) {
    Truth truth = Matches(*part, query);
    if (truth.doubt.empty() && truth.holds == wanted) return truth;
    if (!truth.doubt.empty()) result = {false, std::move(truth.doubt)};
  }
  return result;
}

Truth Matches(const Filter& filter, const Query& query) {
  switch (filter.type) {
    case Filter::Type::kUnknown:
      return {false, filter.text.empty() ? "a filter has no value" : filter.text};
    case Filter::Type::kAny:
      return MatchAny(filter.parts, query, true);
    case Filter::Type::kAll:
      return MatchAny(filter.parts, query, false);
    case Filter::Type::kNot: {
      Truth inner = MatchAny(filter.parts, query, true);
      return {!inner.holds && inner.doubt.empty(), inner.doubt};
    }
    default:
      break;
  }
  if (query.target.empty()) return {false, "the rule has a filter and no target was given"};
  if (filter.type == Filter::Type::kAddress) return MatchAddress(filter, query);
  if (filter.type == Filter::Type::kRegex) {
    if (!filter.pattern.Error().empty()) return {false, "its regex cannot be read: " + filter.pattern.Error()};
    return {!filter.pattern.IsSet() || filter.pattern.Matches(query.target)};
  }
  if (MatchesText(filter, filter.text, query.target)) return {true};
  if (!filter.path) return {};
  if (MatchesText(filter, absl::AsciiStrToLower(filter.text), absl::AsciiStrToLower(query.target)))
    return {false, "the path matches only if case is ignored, which depends on the volume"};
  if (absl::StartsWith(filter.text, "/System/Volumes/Data/") &&
      MatchesText(filter, KernelPath(filter.text), query.target))
    return {false, "the rule spells the path through the firmlink, and it is not known which spelling the kernel sees"};
  return {};
}

Truth Applies(const ProfileRule& rule, const Query& query) {
  Truth truth = rule.filters.empty() ? Truth{true} : MatchAny(rule.filters, query, true);
  return truth.holds && !rule.doubt.empty() ? Truth{false, rule.doubt} : truth;
}

// How closely a rule names the operation: 0 not at all, 1 as `default`, more for a longer family.
size_t Closeness(const ProfileRule& rule, string_view operation) {
  size_t best = 0;
  for (const std::string& name : rule.operations) {
    const string_view family = absl::StripSuffix(name, "*");
    const bool wildcard = family.size() < name.size() || OneOf(name, {"ipc-posix-shm", "ipc-posix-sem", "iokit-open",
                                                                      "ipc-posix-shm-read", "ipc-posix-shm-write"});
    if (name == operation || (name == "process-exec" && operation == "process-exec*")) return SIZE_MAX;
    if (name == "default") best = std::max<size_t>(best, 1);
    if (wildcard && (operation == family || absl::StartsWith(operation, absl::StrCat(family, "-"))))
      best = std::max(best, name.size() + 1);
  }
  return best;
}

void FindDeadPaths(const Filter& filter, std::vector<std::string>& paths) {
  if (filter.type == Filter::Type::kNot) return;
  for (const auto& part : filter.parts) FindDeadPaths(*part, paths);
  if (!filter.path) return;
  const bool regex = filter.type == Filter::Type::kRegex;
  const string_view path = regex ? absl::StripPrefix(filter.text, "^") : string_view(filter.text);
  // The links /tmp, /var and /etc themselves can be named; what lies behind them cannot.
  const bool link_itself = filter.type == Filter::Type::kExact && Parent(path) == "/";
  const bool behind_link = IsUnder(path, "/tmp") || IsUnder(path, "/var") || IsUnder(path, "/etc");
  if (behind_link && !link_itself && (!regex || path.size() < filter.text.size())) paths.emplace_back(path);
}

}  // namespace

std::string Decision::Word() const {
  if (answer == Answer::kUnknown) return "unknown";
  return answer == Answer::kAllow ? "allow" : "deny";
}

std::string Decision::Explain() const {
  if (rule == nullptr) return why;
  return absl::StrCat("line ", rule->line, ": ", rule->text, why.empty() ? "" : ": ", why);
}

Decision Decide(const Profile& profile, string_view operation, string_view target) {
  using Answer = Decision::Answer;
  if (absl::StartsWith(operation, "forbidden-"))
    return {Answer::kDeny, nullptr, "the kernel forbids this in every sandbox, whatever the profile says"};
  // The links are resolved on the way to a file, but can be looked at themselves.
  const bool link_itself = operation == "file-read-metadata" && OneOf(target, {"/tmp", "/var", "/etc"});
  const Query query{operation, IsAbsolute(target) && !link_itself ? KernelPath(target) : std::string(target)};

  std::vector<std::pair<size_t, const ProfileRule*>> order;
  for (const ProfileRule& rule : profile.rules) {
    if (const size_t closeness = Closeness(rule, operation)) order.emplace_back(closeness, &rule);
  }
  std::sort(order.rbegin(), order.rend());
  std::vector<Decision> doubts;
  for (const auto& [closeness, rule] : order) {
    Truth truth = Applies(*rule, query);
    if (!truth.doubt.empty()) doubts.push_back({Answer::kUnknown, rule, std::move(truth.doubt)});
    if (!truth.holds) continue;
    // A rule that may or may not match matters only if it would decide otherwise.
    for (const Decision& doubt : doubts) {
      if (doubt.rule->allow != rule->allow) return doubt;
    }
    for (const ProfileRule& other : profile.rules) {
      if (other.opaque && (&other > rule || closeness == 1)) return {Answer::kUnknown, &other, other.doubt};
      if (&other > rule && rule->allow && !other.allow && Closeness(other, operation) > 1 &&
          Applies(other, query).holds) {
        return {Answer::kUnknown, &other,
                absl::StrCat("this later wildcard denies what line ", rule->line,
                             " allows by name, and it is not known which wins")};
      }
    }
    if (closeness == 1 && !rule->allow &&
        (absl::StartsWith(operation, "process-info") ||
         OneOf(operation, {"file-map-executable", "file-test-existence", "syscall-unix"}))) {
      return {Answer::kUnknown, rule, "(deny default) is reported not to cover this operation"};
    }
    return {rule->allow ? Answer::kAllow : Answer::kDeny, rule,
            !rule->allow && rule->silent ? "it denies without logging" : ""};
  }
  for (const ProfileRule& rule : profile.rules) {
    if (rule.opaque) return {Answer::kUnknown, &rule, rule.doubt};
  }
  return doubts.empty() ? Decision{Answer::kUnknown, nullptr, "no rule matches and the profile has no default"}
                        : doubts.front();
}

std::vector<DeadRule> FindDeadRules(const Profile& profile) {
  std::vector<DeadRule> dead;
  for (const ProfileRule& rule : profile.rules) {
    std::vector<std::string> paths;
    for (const auto& filter : rule.filters) FindDeadPaths(*filter, paths);
    for (const std::string& path : paths) {
      // Careful profiles give both spellings, and then nothing is lost.
      const auto covers = [&](const ProfileRule& other) {
        return other.allow == rule.allow && other.operations == rule.operations && !other.filters.empty() &&
               Applies(other, {"", KernelPath(path)}).holds;
      };
      if (dead.size() < 50 && std::none_of(profile.rules.begin(), profile.rules.end(), covers))
        dead.push_back({&rule, path, "/private" + path});
    }
  }
  return dead;
}

}  // namespace sbdiag
