// What sbdiag refuses to go beyond, so that a stranger's file cannot exhaust the machine.
// docs/performance.md lists these for users.
#pragma once

#include <cstddef>
#include <cstdint>

namespace sbdiag {

inline constexpr size_t kMaxLineBytes = size_t{16} << 20;
// For formats that are read whole: a database, a property list, a log store's file, a profile.
inline constexpr size_t kMaxDocumentBytes = size_t{64} << 20;
inline constexpr int kMaxArchiveNesting = 4;
inline constexpr int kMaxFolderNesting = 64;
inline constexpr int64_t kMaxMembers = 100'000;
inline constexpr int64_t kMaxUnpackedBytes = int64_t{64} << 30;
// An archive may unpack to this size whatever its own; beyond it, to kMaxExpansion times its own.
inline constexpr int64_t kFreeUnpackedBytes = int64_t{1} << 30;
inline constexpr int64_t kMaxExpansion = 200;

}  // namespace sbdiag
