#include "lib/parse/logstore/catalog.h"

#include "lib/parse/logstore/cursor.h"

namespace sbdiag {

std::optional<Catalog> ParseCatalog(string_view chunk) {
  Cursor header(chunk);
  const uint64_t strings_offset = header.Number(2);
  const uint64_t processes_offset = header.Number(2);
  const uint64_t process_count = header.Number(2);
  header.Skip(18);
  const string_view body = header.Rest();
  const string_view strings = Slice(body, strings_offset);
  const auto uuid = [&](uint64_t index) { return std::string(Slice(Slice(body, 0, strings_offset), index * 16, 16)); };
  const auto text = [&](uint64_t offset) { return std::string(UpToNul(Slice(strings, offset, 128))); };

  Catalog catalog;
  Cursor entries(Slice(body, processes_offset));
  for (uint64_t i = 0; i < process_count && entries.ok(); ++i) {
    CatalogProcess process;
    entries.Skip(4);
    process.main_uuid = uuid(entries.Number(2));
    entries.Skip(2);
    const ProcessKey key{entries.Number(8), entries.Number(4)};
    process.pid = static_cast<int64_t>(entries.Number(4));
    entries.Skip(8);
    uint64_t count = entries.Number(4);
    for (entries.Skip(4); count > 0 && entries.ok(); --count) {
      CatalogProcess::Image& image = process.images.emplace_back();
      image.size = entries.Number(4);
      entries.Skip(4);
      image.uuid = uuid(entries.Number(2));
      image.address = entries.Number(6);
    }
    count = entries.Number(4);
    for (entries.Skip(4); count > 0 && entries.ok(); --count) {
      auto& [subsystem, category] = process.subsystems[entries.Number(2)];
      subsystem = text(entries.Number(2));
      category = text(entries.Number(2));
    }
    entries.AlignTo8();
    catalog[key] = std::move(process);
  }
  return header.ok() && entries.ok() ? std::optional(std::move(catalog)) : std::nullopt;
}

}  // namespace sbdiag
