// A machine that is running. Beyond being read, it can try an access and run a command, which is what `why`, `run`,
// `watch` and `selftest` need. The fake is in fake_host.h.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "lib/host/command.h"
#include "lib/host/file_host.h"
#include "lib/host/staging.h"

namespace sbdiag {

// sbdiag's own process.
struct Self {
  int64_t pid = 0;
  int64_t uid = 0;  // the effective one, also under sudo
  std::string executable;
  std::string folder;  // the working one
};

class LiveHost : public FileHost {
 public:
  using FileHost::FileHost;

  bool IsLive() const final { return true; }
  virtual Self Myself() const = 0;
  virtual void Sleep(absl::Duration span) const = 0;

  // Tries `asked.access` on `asked.path` in this process without changing data or times, and fills in the answer.
  // Creating, removing and running are only asked about, so they come back as predicted; with `really_create` a file
  // is made and removed. A prompt or a dead mount can block these two for good.
  virtual Probe Attempt(Probe asked, bool really_create) const = 0;
  virtual absl::Status AttemptXattrs(const std::string& path) const = 0;
  // Whether the sandbox of `pid` allows the Seatbelt operation. Unset when the system cannot be asked.
  virtual std::optional<bool> SandboxAllows(int64_t pid, const std::string& operation,
                                            const std::string& path) const = 0;
  // The files and mounts as another process sees them. If we may not look, its calls say so.
  virtual std::shared_ptr<const Host> ViewOf(int64_t pid) const = 0;
  // Whether it starts with #!. False where reading it would change its time of access.
  virtual bool BeginsAsScript(const std::string& /*path*/) const { return false; }

  virtual bool HasProgram(const std::string& name) const = 0;
  // Runs a command to its end with `input` on its standard input.
  virtual Captured Run(Launch launch, absl::Duration patience, string_view input) const = 0;
  // Runs a command with our stdin, stdout, terminal and signals, copying its stderr on the way through.
  virtual absl::StatusOr<Supervised> Supervise(const std::vector<std::string>& argv) const = 0;
  // The pid of a command that runs beside us. What it prints goes to `output_file`, if one is named.
  virtual absl::StatusOr<Lease<int64_t>> Start(const std::vector<std::string>& argv,
                                               const std::string& output_file) const = 0;
  // A command that prints denials as they happen; empty where there is none.
  virtual std::vector<std::string> LogStreamCommand(const std::vector<std::string>& senders) const = 0;

  // The resolved path of a private folder under `parent`, or else under the system's temporary folder.
  virtual absl::StatusOr<Lease<std::string>> MakeScratchFolder(const std::string& parent) const = 0;
  virtual absl::StatusOr<std::unique_ptr<Staging>> BeginStaging() const = 0;
};

std::shared_ptr<LiveHost> MakeLiveHost();

}  // namespace sbdiag
