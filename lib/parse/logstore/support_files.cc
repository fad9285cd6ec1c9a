#include "lib/parse/logstore/support_files.h"

#include <algorithm>

#include "absl/numeric/int128.h"
#include "lib/parse/logstore/cursor.h"

namespace sbdiag {

std::optional<StringTable> StringTable::Parse(string_view bytes) {
  Cursor header(bytes);
  header.Skip(12);
  const uint64_t count = header.Number(4);
  Cursor descriptors(header.Bytes(count * 8));
  StringTable table;
  while (descriptors.left() > 0 && header.ok()) {
    const uint64_t start = descriptors.Number(4);
    table.ranges_.emplace_back(start, header.Bytes(descriptors.Number(4)));
  }
  if (!header.ok()) return std::nullopt;
  table.image_path_ = ToUtf8(UpToNul(header.Rest()).substr(0, 1024));
  return table;
}

std::optional<string_view> StringTable::Find(uint64_t offset) const {
  for (const auto& [start, text] : ranges_) {
    if (offset >= start && offset - start < text.size()) return UpToNul(string_view(text).substr(offset - start));
  }
  return std::nullopt;
}

int ZoneOffset(uint64_t minutes_west, uint64_t daylight) {
  return (std::clamp(static_cast<int32_t>(minutes_west), -13 * 60, 13 * 60) * -60) + (daylight == 1 ? 3600 : 0);
}

std::pair<absl::Time, int> BootClocks::Boot::At(uint64_t ticks) const {
  const auto after = std::upper_bound(syncs.begin() + 1, syncs.end(), ticks,
                                      [](uint64_t wanted, const Sync& sync) { return wanted < sync.ticks; });
  const Sync& sync = *(after - 1);
  const absl::int128 elapsed = (absl::int128(ticks) - absl::int128(sync.ticks)) * absl::int128(numerator) /
                               absl::int128(std::max<uint64_t>(denominator, 1));
  return {absl::FromUnixNanos(sync.nanoseconds) + absl::Nanoseconds(static_cast<int64_t>(elapsed)), sync.offset_s};
}

bool BootClocks::Add(string_view bytes) {
  Cursor file(bytes);
  Boot* boot = nullptr;
  while (file.left() > 0) {
    const string_view signature = file.Bytes(2);
    const uint64_t size = file.Number(2);
    if (size < 32) return false;
    Cursor record(file.Bytes(size - 4));
    record.Skip(4);
    Sync sync;
    if (signature == "\xb0\xbb" && file.ok()) {
      boot = &boots_[std::string(record.Bytes(16))];
      boot->numerator = record.Number(4);
      boot->denominator = record.Number(4);
    } else if (signature == "Ts" && boot != nullptr && file.ok()) {
      sync.ticks = record.Number(8);
    } else {
      return false;
    }
    sync.nanoseconds = static_cast<int64_t>(record.Number(8));
    const uint64_t minutes_west = record.Number(4);
    sync.offset_s = ZoneOffset(minutes_west, record.Number(4));
    const auto place = std::upper_bound(boot->syncs.begin(), boot->syncs.end(), sync,
                                        [](const Sync& a, const Sync& b) { return a.ticks < b.ticks; });
    boot->syncs.insert(place, sync);
  }
  return true;
}

const BootClocks::Boot* BootClocks::Find(string_view boot_uuid) const {
  const auto found = boots_.find(std::string(boot_uuid));
  return found == boots_.end() ? nullptr : &found->second;
}

}  // namespace sbdiag
