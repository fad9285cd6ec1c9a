#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "lib/facts/evidence.h"

namespace sbdiag {

inline constexpr const char* kManifestName = "manifest.json";
inline constexpr int64_t kBundleFormat = 1;

// One source of evidence and, if it gave any, the file that holds it.
struct ManifestEntry {
  std::string name;  // the member's name too
  SourceKind kind = SourceKind::kText;
  SourceStatus status = SourceStatus::kOk;
  std::string reason;
  std::string advice;
  int64_t duration_ms = 0;
  int64_t size = 0;
  std::string sha256;  // empty: there is no file
  std::string path;    // where it was read from
  When modified;
  std::string account;  // of the session that wrote it
  std::string session;
  std::optional<int64_t> exit_status;  // of the command whose output this is, if it failed
  bool keep_text = false;              // a session's log has the text of its lines

  Source AsSource() const {
    return {
        name,       kind, status, advice.empty() ? reason : absl::StrCat(reason, ". ", advice), Provenance::kCollected,
        exit_status};
  }
  static void Fields(auto& self, auto&& field) {
    field("name", self.name);
    field("kind", self.kind);
    field("status", self.status);
    field("reason", self.reason);
    field("advice", self.advice);
    field("duration_ms", self.duration_ms);
    field("size", self.size);
    field("sha256", self.sha256);
    field("path", self.path);
    field("modified", self.modified);
    field("account", self.account);
    field("session", self.session);
    field("exit_status", self.exit_status);
    field("keep_text", self.keep_text);
  }
};

struct Manifest {
  int64_t format = kBundleFormat;
  std::string tool = "sbdiag";
  std::string tool_version;
  std::string rules_version;
  absl::Time created;
  Window window;
  std::string time_zone;
  std::optional<int64_t> utc_offset_s;  // for readers that lack the zone's rules
  bool aliased = false;
  std::vector<std::string> arguments;
  std::vector<ManifestEntry> sources;
  bool keep_text = false;  // some source does

  static void Fields(auto& self, auto&& field) {
    field("format", self.format);
    field("tool", self.tool);
    field("tool_version", self.tool_version);
    field("rules_version", self.rules_version);
    field("created", self.created);
    field("window", self.window);
    field("time_zone", self.time_zone);
    field("utc_offset_s", self.utc_offset_s);
    field("aliased", self.aliased);
    field("keep_text", self.keep_text);
    field("arguments", self.arguments);
    field("sources", self.sources);
  }
};

// Whether these first bytes of a manifest.json are sbdiag's and not another program's.
bool LooksLikeManifest(string_view head);
// kFailedPrecondition for a newer format, kDataLoss for damage.
absl::StatusOr<Manifest> ReadManifest(string_view json);
std::string WriteManifest(const Manifest& manifest);

}  // namespace sbdiag
