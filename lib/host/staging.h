#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "lib/host/command.h"

namespace sbdiag {

// The name of something that a host has made: a folder, a process, a segment. It is removed with the last copy.
template <class Name>
using Lease = std::shared_ptr<const Name>;

// The calls with which `selftest` stages incidents: the only ones in sbdiag that change a file's rights or confine a
// process. While this lives, an interrupt of the calling thread waits, so that each trial can be undone first.
class Staging {
 public:
  Staging() = default;
  virtual ~Staging() = default;
  Staging(const Staging&) = delete;
  Staging& operator=(const Staging&) = delete;

  // On a Mac a signal waits for one thread, so others learn of it only once the thread that began this has asked.
  virtual bool Interrupted() const = 0;
  // Whether whoever started this process downloads a cloud file by reading it.
  virtual bool CallerDownloads() const = 0;

  // A small file that anyone may read and write, in a folder, made if need be, that anyone may change.
  virtual absl::Status MakeOpenFile(const std::string& path) = 0;
  // A program, or a folder of files, that anyone may use.
  virtual absl::Status CopyForEveryone(const std::string& from, const std::string& to) = 0;
  virtual absl::Status Remove(const std::string& path) = 0;
  virtual absl::Status SetMode(const std::string& path, int mode) = 0;
  virtual absl::Status SetImmutable(const std::string& path, bool immutable) = 0;
  // Adds an ACL entry that denies the user reading.
  virtual absl::Status DenyByAcl(const std::string& path, int64_t uid) = 0;
  // The id of a System V segment that anyone may use.
  virtual absl::StatusOr<Lease<int64_t>> MakeSegment() = 0;

  // Runs a command in a new terminal's foreground, and types Ctrl-C once it has printed `cue`, unless that is empty.
  virtual Captured RunOnTerminal(const std::vector<std::string>& argv, string_view cue) = 0;
  // Moves to a process group that the terminal's keys do not reach, and then prints `cue`.
  virtual absl::Status LeaveForeground(string_view cue) = 0;

  // Each confines the calling process for good.
  virtual absl::Status ForbidWritesWithLandlock() = 0;
  virtual absl::Status ForbidSocketsWithSeccomp() = 0;

  // What a confined program then tries.
  virtual absl::Status OpenForWriting(const std::string& path) = 0;
  virtual absl::Status OpenSocket() = 0;
  virtual absl::Status StatSegment(int64_t id) = 0;
};

// This machine's. Other layers get it from LiveHost::BeginStaging.
std::unique_ptr<Staging> MakeStaging();

}  // namespace sbdiag
