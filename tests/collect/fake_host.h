#pragma once

#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "lib/host/file_host.h"
#include "lib/text/errors.h"
#include "lib/text/paths.h"

namespace sbdiag {

// A live Mac whose files are a folder and whose processes, owners and log a test sets.
class FakeHost : public FileHost {
 public:
  explicit FakeHost(const std::string& root) : FileHost(root) {}

  bool IsLive() const override { return true; }
  absl::Time Now() const override { return now; }
  Machine Describe() const override {
    return {.os = Os::kMacos, .user = "dana", .uid = kUid, .gids = {20}, .home = "/Users/dana"};
  }

  absl::StatusOr<FileInfo> Stat(const std::string& path) const override {
    absl::StatusOr<FileInfo> info = FileHost::Stat(path);
    if (info.ok()) info->uid = kUid;
    return info;
  }
  absl::StatusOr<std::vector<std::string>> List(const std::string& path) const override {
    return path == refused ? SystemError(path, EPERM) : FileHost::List(path);
  }
  absl::StatusOr<Descriptor> Open(const std::string& path) const override {
    opened.emplace_back(path);
    return IsUnder(path, refused) ? SystemError(path, EPERM) : FileHost::Open(path);
  }
  PathState Inspect(const std::string& path, bool lstat_only) const override {
    PathState state = FileHost::Inspect(path, lstat_only);
    state.uid = path == root_owned ? 0 : kUid;
    state.owner = path == root_owned ? "root" : "dana";
    state.mode = 0700;
    return state;
  }

  absl::StatusOr<std::vector<ProcessEntry>> Processes() const override {
    std::vector<ProcessEntry> entries;
    entries.reserve(processes.size());
    for (const auto& [pid, process] : processes) entries.push_back({pid, process.parent, process.uid, process.name});
    return entries;
  }
  absl::StatusOr<Process> DescribeProcess(int64_t pid) const override {
    if (!processes.contains(pid)) return SystemError("pid", ESRCH);
    return processes.at(pid);
  }
  absl::StatusOr<Environment> ReadEnvironment(int64_t pid, const std::vector<std::string>& /*names*/) const override {
    return environments.contains(pid) ? environments.at(pid) : Environment();
  }
  absl::StatusOr<SegmentTable> Segments() const override {
    if (ipc_hangs) absl::SleepFor(absl::Hours(1));
    return segments;
  }
  LogText SystemLog(const Window& /*window*/, absl::Duration /*patience*/) const override { return log; }

  // Collectors run on several threads.
  class Opened {
   public:
    void emplace_back(const std::string& path) {
      const std::lock_guard lock(mutex_);
      paths_.push_back(path);
    }
    std::vector<std::string> Paths() const { return paths_; }

   private:
    std::mutex mutex_;
    std::vector<std::string> paths_;
  };

  static constexpr int64_t kUid = 501;
  absl::Time now;
  std::map<int64_t, Process> processes;
  std::map<int64_t, Environment> environments;
  SegmentTable segments;
  LogText log;
  std::string refused;
  std::string root_owned;
  bool ipc_hangs = false;
  mutable Opened opened;
};

}  // namespace sbdiag
