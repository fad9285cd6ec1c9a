// What an agent's sandbox lets a session's commands do.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "lib/facts/state.h"

namespace sbdiag {

enum class Network { kUnknown, kOpen, kOff, kProxy };
constexpr auto Spellings(Network /*tag*/) { return std::array{"unknown", "open", "off", "proxy"}; }

// Paths are absolute and stand for all below them. In one, `*` is any part of a name and `**` any run of folders.
// Where several entries hold a path, the deepest decides.
struct Policy {
  static constexpr const char* kKind = "policy";
  absl::Time time;        // from when it holds
  bool recorded = false;  // by the agent, in its transcript; otherwise it is derived from settings and defaults
  bool sandboxed = false;
  bool covers_agent = false;           // the agent's own process is confined too, and not only its commands
  std::string mode;                    // the agent's own word for it
  std::string folder;                  // where the session started, if the record tells
  std::optional<std::string> profile;  // the permission profile that it comes from; empty for none

  std::optional<bool> writes_restricted;  // unset: nothing is known of its paths
  std::vector<std::string> writable;
  std::vector<std::string> read_only;  // within `writable`
  std::vector<std::string> unreadable;
  std::vector<std::string> readable;           // within `unreadable`
  std::vector<std::string> unsure;             // these may have been granted
  std::vector<std::string> maybe_readable;     // and these, for reading
  std::vector<std::string> maybe_read_only;    // these may have been closed
  std::vector<std::string> closed_if_present;  // read-only, unless the command itself makes them
  std::vector<std::string> exact;              // grants that do not stand for what is below their matches

  Network network = Network::kUnknown;
  std::vector<std::string> allowed_hosts;
  std::vector<std::string> denied_hosts;
  std::optional<bool> all_unix_sockets;
  std::vector<std::string> unix_sockets;
  std::optional<bool> local_binding;
  std::vector<int64_t> local_ports;  // that may be connected to without `local_binding`
  // The settings of that time are not known, and may have allowed more hosts or closed more paths.
  bool partial = false;
  bool cut = false;  // its record has only the start of a list of closed paths
  // A setting that is not modelled, or a file that was not read, may turn any answer round.
  bool files_unknown = false;
  bool network_unknown = false;

  // A grant cannot open what is in `read_only`.
  bool keeps_closed = false;

  // The rest is worked out by the analysis, and not stored.
  bool by_mounts = false;  // as on Linux, where what is hidden cannot be written either
  // Where each entry of a part was set. The empty entry stands for all others, and kNone for what is not modelled.
  std::map<std::pair<PolicyPart, std::string>, SettingPlace> places;
  std::vector<std::string> roots;  // of `writable`, those that a change of mode would have to carry over
  // What the settings gave when they were collected, which may be more by now.
  std::shared_ptr<const Policy> configured;
  Origin origin;

  // Calls `visit` on each of its lists of paths.
  void ForEachPathList(const auto& visit) {
    for (std::vector<std::string>* list : {&writable, &read_only, &unreadable, &readable, &unsure, &maybe_readable,
                                           &maybe_read_only, &closed_if_present, &exact, &unix_sockets})
      visit(*list);
  }
  // Whether it confines in the same way, whenever and however it became known.
  bool SameTerms(const Policy& other) const;
  // "workspace-write: writes to /w and /tmp; network off"
  std::string Summary() const;
  // The one limit of it that gave this answer, as a sentence.
  std::string Limit(const Ruling& ruling) const;

  static void Fields(auto& self, auto&& field) {
    field("time", self.time);
    field("recorded", self.recorded);
    field("sandboxed", self.sandboxed);
    field("covers_agent", self.covers_agent);
    field("sandbox_mode", self.mode);
    field("folder", self.folder);
    field("profile", self.profile);
    field("writes_restricted", self.writes_restricted);
    field("writable", self.writable);
    field("read_only_paths", self.read_only);
    field("unreadable", self.unreadable);
    field("readable", self.readable);
    field("unsure", self.unsure);
    field("maybe_readable", self.maybe_readable);
    field("maybe_read_only", self.maybe_read_only);
    field("closed_if_present", self.closed_if_present);
    field("exact", self.exact);
    field("network", self.network);
    field("allowed_hosts", self.allowed_hosts);
    field("denied_hosts", self.denied_hosts);
    field("all_unix_sockets", self.all_unix_sockets);
    field("unix_sockets", self.unix_sockets);
    field("local_binding", self.local_binding);
    field("local_ports", self.local_ports);
    field("partial", self.partial);
    field("cut", self.cut);
    field("files_unknown", self.files_unknown);
    field("network_unknown", self.network_unknown);
    field("keeps_closed", self.keeps_closed);
  }
};

// Whether a path exists; unset where that is not known.
using Presence = std::function<std::optional<bool>(const std::string&)>;

// By the paths that were examined, which the caller keeps alive.
Presence PresenceAmong(const std::vector<PathState>& paths);

// The path is taken as it is spelled, apart from /private: resolve its links first. With kConnect or kBind it is a
// socket's. With kUnknown, it may refuse if it refuses to write.
Ruling RuleOnPath(const Policy& policy, Access access, string_view path, const Presence& present = nullptr);
// `host` is a name or an address, or empty if it is not known. A loopback one is a server outside the sandbox.
Ruling RuleOnHost(const Policy& policy, string_view host, std::optional<int64_t> port = std::nullopt);
// On listening on a port, or making a Unix socket whose path is not known.
Ruling RuleOnListening(const Policy& policy);
Ruling RuleOnSockets(const Policy& policy);

// Whether an entry of a policy stands for the path.
bool EntryHolds(string_view entry, string_view path);
bool IsLoopback(string_view host);

}  // namespace sbdiag
