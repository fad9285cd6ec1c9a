#pragma once

#include <string>

#include "absl/status/status.h"
#include "lib/bundle/input.h"
#include "lib/bundle/limits.h"

namespace sbdiag {

// Hands a stream to a visitor: as it is or, if it is an archive or compressed, member by member.
// One unpacker counts the limits across all that an input holds.
class Unpacker {
 public:
  explicit Unpacker(MemberVisitor& visitor) : visitor_(visitor) {}

  // Accounts for `packed_bytes` more bytes of input.
  void Allow(int64_t packed_bytes);
  // Members of an archive are named `prefix`/path.
  absl::Status Visit(const std::string& name, const std::string& prefix, ByteStream& bytes, int depth = 0);

 private:
  absl::Status Unpack(const std::string& name, const std::string& prefix, ByteStream& bytes, int depth);

  MemberVisitor& visitor_;
  int64_t members_ = 0;
  int64_t packed_ = 0;
  int64_t unpacked_ = 0;
};

absl::Status NotARegularFile();

}  // namespace sbdiag
