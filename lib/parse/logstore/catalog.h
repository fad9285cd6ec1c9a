#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "lib/text/strings.h"

namespace sbdiag {

// A process that wrote into the chunk sets after a catalog. UUIDs are their 16 bytes.
struct CatalogProcess {
  struct Image {
    uint64_t address = 0;
    uint64_t size = 0;
    std::string uuid;
  };
  int64_t pid = 0;
  std::string main_uuid;
  std::vector<Image> images;                                           // for the kernel, its extensions
  std::map<uint64_t, std::pair<std::string, std::string>> subsystems;  // with their categories
};

using ProcessKey = std::pair<uint64_t, uint64_t>;
using Catalog = std::map<ProcessKey, CatalogProcess>;

// Unset when it is damaged.
std::optional<Catalog> ParseCatalog(string_view chunk);

}  // namespace sbdiag
