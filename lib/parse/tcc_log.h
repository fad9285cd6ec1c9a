#pragma once

#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "lib/facts/evidence.h"
#include "lib/parse/log_record.h"

namespace sbdiag {

// Joins tccd's AUTHREQ lines into requests, and picks out the lines that report a fault.
class TccLogReader {
 public:
  explicit TccLogReader(Evidence& evidence) : evidence_(evidence) {}

  // Returns whether the line was TCC's.
  bool Read(const LogRecord& record, string_view line, When time, const Origin& origin);
  // Whether there were more requests or faults than are kept.
  bool overflowed() const { return overflowed_; }

 private:
  void ReadRequestLine(const LogRecord& record, string_view line, When time, const Origin& origin);

  Evidence& evidence_;
  absl::flat_hash_map<std::string, size_t> open_;  // by tccd's pid and msgID
  bool overflowed_ = false;
};

std::vector<string_view> TccLiterals();

}  // namespace sbdiag
