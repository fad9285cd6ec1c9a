#pragma once

#include <string>
#include <vector>

#include "lib/facts/evidence.h"

namespace sbdiag {

// Reads the pasted output of `ls -le@O`, `xattr`, `getfacl`, `lsattr`, `mount`, `ipcs`, `sysctl`, `id`,
// `sw_vers`, `ps` and sqlite3 on TCC.db, line by line.
class CommandOutputReader {
 public:
  explicit CommandOutputReader(Evidence& evidence) : evidence_(evidence) {}

  // The command whose output follows, and where it ran.
  void StartCommand(string_view command, string_view cwd);
  // Returns whether the line was one of these outputs.
  bool Read(string_view line, const Origin& origin);

 private:
  bool ReadListing(string_view line, const Origin& origin);
  bool ReadAttributes(string_view line, const Origin& origin);
  bool ReadSegments(string_view line, const Origin& origin);
  bool ReadProcesses(string_view line, const Origin& origin);
  bool ReadSingleLine(string_view line, const Origin& origin);
  std::string Resolve(string_view name) const;
  PathState& AddPath(string_view name, string_view line, const Origin& origin);

  Evidence& evidence_;
  std::string program_;
  std::vector<std::string> operands_;
  std::string cwd_;
  std::optional<size_t> entry_;  // the path that ACL and xattr lines belong to
  std::vector<std::string> segment_columns_;
  std::vector<std::string> process_columns_;
};

// "/dev/disk1s1 on / (apfs, local)" or "/dev/vda on / type ext4 (rw)".
std::optional<Mount> ParseMountLine(string_view line);

}  // namespace sbdiag
