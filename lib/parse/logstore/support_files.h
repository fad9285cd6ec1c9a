// The files that a tracev3 file cannot be read without: its strings and its clock.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "absl/time/time.h"
#include "lib/text/strings.h"

namespace sbdiag {

// The format strings of one executable, from uuidtext/.
class StringTable {
 public:
  static std::optional<StringTable> Parse(string_view bytes);

  const std::string& image_path() const { return image_path_; }
  // Unset when no range holds the offset.
  std::optional<string_view> Find(uint64_t offset) const;
  // Keeps only the path, for an executable whose records are not wanted.
  void DropStrings() { ranges_.clear(); }

 private:
  std::vector<std::pair<uint64_t, std::string>> ranges_;
  std::string image_path_;
};

// Turns Mach continuous time into wall-clock time, from timesync/.
class BootClocks {
 public:
  struct Sync {
    uint64_t ticks = 0;
    int64_t nanoseconds = 0;
    int offset_s = 0;  // of the zone then in force
  };
  struct Boot {
    uint64_t numerator = 1;
    uint64_t denominator = 1;
    std::vector<Sync> syncs;  // ascending, never empty

    // The time, and the zone's offset, at that tick.
    std::pair<absl::Time, int> At(uint64_t ticks) const;
  };

  // Returns whether the file was whole.
  bool Add(string_view bytes);
  const Boot* Find(string_view boot_uuid) const;

 private:
  std::map<std::string, Boot, std::less<>> boots_;
};

// From the store's "minutes west of UTC" and daylight-saving flag.
int ZoneOffset(uint64_t minutes_west, uint64_t daylight);

}  // namespace sbdiag
