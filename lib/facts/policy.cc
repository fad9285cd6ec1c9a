#include "lib/facts/policy.h"

#include <algorithm>
#include <tuple>

#include "absl/algorithm/container.h"
#include "lib/text/paths.h"

namespace sbdiag {

namespace {

// How many of the path's names the entry accounts for, or -1 when it does not hold the path.
int HeldDepth(string_view entry, const std::vector<string_view>& names, bool exact = false) {
  if (!IsAbsolute(entry)) return -1;
  const std::string spelled = KernelPath(entry);
  // reached[n]: the entry's parts so far can stand for the first n names.
  std::vector<char> reached(names.size() + 1, 0);
  reached[0] = 1;
  for (const string_view part : Split(spelled, '/')) {
    std::vector<char> next(names.size() + 1, 0);
    for (size_t n = 0; n <= names.size(); ++n) {
      const bool held = part == "**" ? reached[n] != 0 || (n > 0 && next[n - 1] != 0)
                                     : n > 0 && reached[n - 1] != 0 && NameMatches(part, names[n - 1]);
      next[n] = static_cast<char>(held);
    }
    reached = std::move(next);
  }
  const auto first = std::find(exact ? reached.end() - 1 : reached.begin(), reached.end(), 1);
  return first == reached.end() ? -1 : static_cast<int>(first - reached.begin());
}

struct HoldingEntry {
  int depth = -1;
  std::string entry;
};

class PathQuestion {
 public:
  PathQuestion(const Policy& policy, string_view path, const Presence& present, bool fold_case)
      : policy_(policy),
        present_(present),
        fold_case_(fold_case),
        spelled_(path),
        path_(Folded(KernelPath(path))),
        names_(Split(path_, '/')) {}

  Ruling Ask(Access access) const {
    if (access == Access::kConnect || access == Access::kBind) return Socket();
    if (!IsFileAccess(access) || !policy_.writes_restricted) return {};
    if (Modifies(access)) return Write();
    Ruling read = Read();
    // Seatbelt refuses some programs that it lets be read, such as every setuid one.
    if (access == Access::kExec && !policy_.by_mounts && !read.Objects()) return {};
    if (access != Access::kUnknown || read.answer != PolicyAnswer::kAllows) return read;
    Ruling write = Write();
    if (write.answer == PolicyAnswer::kRefuses) write.answer = PolicyAnswer::kMayRefuse;
    return write;
  }

 private:
  std::string Folded(const std::string& text) const { return fold_case_ ? absl::AsciiStrToLower(text) : text; }

  HoldingEntry Deepest(const std::vector<std::string>& entries, bool grants = false) const {
    HoldingEntry best;
    for (const std::string& entry : entries) {
      const int depth = HeldDepth(Folded(KernelPath(entry)), names_, grants && Has(policy_.exact, entry));
      if (depth > best.depth) best = {depth, entry};
    }
    return best;
  }

  Ruling Refusal(PolicyPart part, const HoldingEntry& by, int doubt = -1) const {
    const int unsure = std::max(Deepest(policy_.unsure).depth, doubt);
    return {unsure >= 0 && unsure >= by.depth ? PolicyAnswer::kMayRefuse : PolicyAnswer::kRefuses, part, by.entry};
  }

  // Whether there is something for the entry's mount to cover.
  std::optional<bool> IsPresent(const HoldingEntry& by) const {
    if (by.depth < 0) return false;
    string_view holder = spelled_;
    for (size_t below = names_.size() - static_cast<size_t>(by.depth); below > 0; --below) holder = Parent(holder);
    return present_ ? present_(std::string(holder)) : std::nullopt;
  }

  Ruling Read() const {
    const HoldingEntry closed = Deepest(policy_.unreadable);
    const HoldingEntry opened = Deepest(policy_.readable, true);
    if (closed.depth > opened.depth)
      return Refusal(PolicyPart::kUnreadable, closed, Deepest(policy_.maybe_readable).depth);
    return {PolicyAnswer::kAllows, PolicyPart::kNone, closed.depth < 0 ? "" : opened.entry};
  }

  Ruling Write() const {
    const HoldingEntry root = policy_.writes_restricted == false ? HoldingEntry{0} : Deepest(policy_.writable, true);
    const HoldingEntry carved = Deepest(policy_.read_only);
    if (root.depth <= carved.depth) {
      // Every sandbox has its own ways with devices and the kernel's files, and no agent lists them all.
      if (IsUnder(path_, "/dev") || IsUnder(path_, "/proc") || IsUnder(path_, "/sys")) return {};
      return Refusal(carved.depth < 0 ? PolicyPart::kWritable : PolicyPart::kReadOnly, carved);
    }
    const HoldingEntry hidden = policy_.by_mounts ? Deepest(policy_.unreadable) : HoldingEntry();
    if (hidden.depth > root.depth && IsPresent(hidden) != false) return Refusal(PolicyPart::kUnreadable, hidden);
    // The search for these passes over node_modules.
    const HoldingEntry found = Deepest(policy_.closed_if_present);
    const std::optional<bool> present = IsPresent(found);
    if (present != false &&
        std::find(names_.begin(), names_.begin() + found.depth, "node_modules") == names_.begin() + found.depth)
      return Refusal(PolicyPart::kReadOnly, found, present ? -1 : found.depth);
    if (const HoldingEntry doubted = Deepest(policy_.maybe_read_only); doubted.depth >= root.depth)
      return Refusal(PolicyPart::kReadOnly, doubted, doubted.depth);
    return policy_.cut ? Ruling() : Ruling{PolicyAnswer::kAllows, PolicyPart::kWritable, root.entry};
  }

  Ruling Socket() const {
    const HoldingEntry listed = Deepest(policy_.unix_sockets);
    if (policy_.all_unix_sockets == true || listed.depth >= 0)
      return {PolicyAnswer::kAllows, PolicyPart::kUnixSockets, listed.entry};
    return policy_.all_unix_sockets ? Ruling{PolicyAnswer::kRefuses, PolicyPart::kUnixSockets} : Ruling();
  }

  const Policy& policy_;
  const Presence& present_;
  bool fold_case_;
  string_view spelled_;
  std::string path_;
  std::vector<string_view> names_;
};

struct HostEntry {
  std::string entry;
  bool sure = false;  // unless it is for one port, and ours is not known
};

std::optional<HostEntry> EntryForHost(const std::vector<std::string>& entries, const std::string& host,
                                      std::optional<int64_t> port) {
  std::optional<HostEntry> found;
  for (const std::string& entry : entries) {
    const size_t colon = entry.rfind(':');
    const std::optional<int64_t> only = colon == kNowhere ? std::nullopt : ToInteger(entry.substr(colon + 1));
    const std::string name = absl::AsciiStrToLower(only ? entry.substr(0, colon) : entry);
    if (!NameMatches(name, host) && !(absl::StartsWith(name, "**.") && name.substr(3) == host)) continue;
    if (!only || only == port) return HostEntry{entry, true};
    if (!port) found = HostEntry{entry};
  }
  return found;
}

Ruling AskHost(const Policy& policy, const std::string& name, std::optional<int64_t> port) {
  if (!policy.sandboxed || policy.network == Network::kOpen) return {PolicyAnswer::kAllows, PolicyPart::kNetwork};
  if (policy.network == Network::kUnknown) return {};
  // Loopback goes past a proxy. On Linux it is the sandbox's own.
  if (IsLoopback(name)) {
    if (!policy.by_mounts &&
        (policy.local_binding == true || (port && absl::c_linear_search(policy.local_ports, *port))))
      return {PolicyAnswer::kAllows, PolicyPart::kLoopback};
    const bool known = policy.local_binding && (port || policy.local_ports.empty());
    return {known ? PolicyAnswer::kRefuses : PolicyAnswer::kMayRefuse, PolicyPart::kLoopback};
  }
  if (policy.network == Network::kOff) return {PolicyAnswer::kRefuses, PolicyPart::kNetwork};
  if (name.empty()) return {};
  if (const std::optional<HostEntry> denied = EntryForHost(policy.denied_hosts, name, port))
    return {denied->sure ? PolicyAnswer::kRefuses : PolicyAnswer::kMayRefuse, PolicyPart::kDeniedHosts, denied->entry};
  const std::optional<HostEntry> allowed = EntryForHost(policy.allowed_hosts, name, port);
  if (allowed && allowed->sure) return {PolicyAnswer::kAllows, PolicyPart::kAllowedHosts, allowed->entry};
  return {policy.partial || allowed ? PolicyAnswer::kMayRefuse : PolicyAnswer::kRefuses, PolicyPart::kAllowedHosts};
}

// Names the setting behind a ruling, and takes back what a setting that is not modelled could change.
Ruling Sourced(Ruling ruling, const Policy& policy, bool unknown) {
  const auto place = [&](PolicyPart part, const std::string& entry) -> std::optional<SettingPlace> {
    auto found = policy.places.find({part, entry});
    if (found == policy.places.end()) found = policy.places.find({part, ""});
    return found == policy.places.end() ? std::nullopt : std::optional(found->second);
  };
  if (ruling.Objects()) ruling.decided_by = place(ruling.part, ruling.entry);
  // What the agent itself recorded as closed is so.
  if (!unknown || (policy.recorded && ruling.Objects())) return ruling;
  ruling.answer = ruling.Objects() ? PolicyAnswer::kMayRefuse : PolicyAnswer::kUnknown;
  ruling.decided_by.reset();
  ruling.doubted_by = place(PolicyPart::kNone, "");
  return ruling;
}

}  // namespace

bool Policy::SameTerms(const Policy& other) const {
  const auto terms = [](const Policy& p) {
    return std::tie(p.sandboxed, p.covers_agent, p.mode, p.writes_restricted, p.writable, p.read_only, p.unreadable,
                    p.readable, p.unsure, p.network, p.allowed_hosts, p.denied_hosts, p.all_unix_sockets,
                    p.unix_sockets, p.local_binding, p.profile, p.folder);
  };
  return terms(*this) == terms(other);
}

std::string Policy::Summary() const {
  if (!sandboxed) return mode.empty() ? "no sandbox" : absl::StrCat("no sandbox (", mode, ")");
  std::vector<std::string> terms;
  if (writes_restricted == true) terms.push_back(writable.empty() ? "no writes" : "writes to " + Listing(writable));
  if (network != Network::kUnknown)
    terms.push_back(network == Network::kProxy ? "network through a proxy" : "network " + Name(network));
  return absl::StrCat(mode.empty() ? "sandbox on" : mode, terms.empty() ? "" : ": ", Join(terms, "; "));
}

std::string Policy::Limit(const Ruling& ruling) const {
  constexpr size_t kMostPlaces = 5;
  switch (ruling.part) {
    case PolicyPart::kWritable: {
      std::vector<std::string> open;
      for (const std::string& path : writable) {
        const auto holds = [&](const std::string& other) { return other != path && IsUnder(path, other); };
        if (!IsUnder(path, "/dev") && std::none_of(writable.begin(), writable.end(), holds))
          AddOnce(open, IsUnder(path, "/private/var/folders") ? "your temporary folders" : path);
      }
      if (open.empty()) return "Sandboxed commands may not write anywhere.";
      return absl::StrCat("Sandboxed commands may write only to ",
                          open.size() > kMostPlaces ? Listing(open, kMostPlaces - 1) + " places" : WithAnd(open), ".");
    }
    case PolicyPart::kReadOnly:
      return absl::StrCat("The sandbox keeps ", ruling.entry == "/" ? "the disk" : ruling.entry, " read-only.");
    case PolicyPart::kUnreadable:
      return ruling.entry.size() <= 1 ? "Sandboxed commands may read only what the settings open."
                                      : absl::StrCat("The sandbox hides ", ruling.entry, ".");
    case PolicyPart::kUnixSockets:
      return "The sandbox closes Unix sockets.";
    case PolicyPart::kLoopback:
      return "The sandbox closes this machine's own ports.";
    case PolicyPart::kAllowedHosts:
      return "That host is not on the sandbox's list of allowed ones.";
    case PolicyPart::kDeniedHosts:
      return "That host is on the sandbox's list of denied ones.";
    default:
      return network == Network::kProxy ? "Sandboxed commands reach the network only through the agent's proxy."
                                        : "The sandbox has its network turned off.";
  }
}

Presence PresenceAmong(const std::vector<PathState>& paths) {
  return [&paths](const std::string& path) -> std::optional<bool> {
    const auto state = absl::c_find_if(paths, [&](const PathState& one) { return one.path == path; });
    if (state == paths.end() || !OneOf(state->error, {"", "ENOENT", "ENOTDIR"})) return std::nullopt;
    return state->error.empty();
  };
}

Ruling RuleOnPath(const Policy& policy, Access access, string_view path, const Presence& present) {
  const bool unknown = IsFileAccess(access) ? policy.files_unknown : policy.network_unknown;
  if (!policy.sandboxed) return Sourced({PolicyAnswer::kAllows}, policy, unknown);
  if (!IsAbsolute(path)) return {};
  Ruling exact = PathQuestion(policy, path, present, false).Ask(access);
  // A Mac's disk usually ignores case, and not every kind of rule does.
  if (!policy.by_mounts && PathQuestion(policy, path, present, true).Ask(access).answer != exact.answer) return {};
  return Sourced(std::move(exact), policy, unknown);
}

Ruling RuleOnHost(const Policy& policy, string_view host, std::optional<int64_t> port) {
  return Sourced(AskHost(policy, absl::AsciiStrToLower(host), port), policy, policy.network_unknown);
}

Ruling RuleOnListening(const Policy& policy) {
  if (policy.sandboxed && !policy.local_binding) return {};
  const bool allowed = !policy.sandboxed || policy.local_binding == true;
  return Sourced({allowed ? PolicyAnswer::kAllows : PolicyAnswer::kRefuses, PolicyPart::kLoopback}, policy,
                 policy.network_unknown);
}

Ruling RuleOnSockets(const Policy& policy) {
  return policy.unix_sockets.empty() ? RuleOnPath(policy, Access::kConnect, "/") : Ruling();
}

bool EntryHolds(string_view entry, string_view path) {
  const std::string spelled = KernelPath(path);
  return HeldDepth(entry, Split(spelled, '/')) >= 0;
}

bool IsLoopback(string_view host) {
  return OneOf(host, {"localhost", "[::1]", "::1", "0.0.0.0"}) || absl::StartsWith(host, "127.");
}

}  // namespace sbdiag
