#include "lib/bundle/writer.h"

#include <archive.h>
#include <archive_entry.h>

#include <memory>
#include <set>

#include "lib/host/deadline.h"
#include "lib/text/digest.h"
#include "lib/text/paths.h"
#include "lib/text/pattern.h"

namespace sbdiag {

namespace {

la_ssize_t Pass(archive* /*writer*/, void* sink, const void* bytes, size_t size) {
  (*static_cast<ByteSink*>(sink))({static_cast<const char*>(bytes), size});
  return static_cast<la_ssize_t>(size);
}

// Names come from strangers' file systems, and must unpack safely and distinctly on any other.
std::string MemberName(string_view wanted, std::set<std::string>& taken) {
  static const Pattern kUnsafe(R"([^\w./-]+|\.\.+)");
  const std::string name = CleanPath("./" + kUnsafe.Replace(wanted, "_"));
  const size_t extension = name.size() - (BaseName(name).size() - Stem(name).size());
  std::string unique = name;
  for (int number = 2; !taken.insert(absl::AsciiStrToLower(unique)).second; ++number)
    unique = absl::StrCat(name.substr(0, extension), "-", number, name.substr(extension));
  return unique;
}

bool AddMember(archive* writer, const std::string& name, const std::string& bytes, absl::Time time) {
  // Owner and group stay unset: they would name the user.
  const std::unique_ptr<archive_entry, decltype(&archive_entry_free)> entry(archive_entry_new(), archive_entry_free);
  archive_entry_set_pathname(entry.get(), name.c_str());
  archive_entry_set_filetype(entry.get(), AE_IFREG);
  archive_entry_set_perm(entry.get(), 0600);
  archive_entry_set_size(entry.get(), static_cast<la_int64_t>(bytes.size()));
  archive_entry_set_mtime(entry.get(), absl::ToTimeT(time), 0);
  return archive_write_header(writer, entry.get()) >= ARCHIVE_WARN &&
         archive_write_data(writer, bytes.data(), bytes.size()) >= 0;
}

}  // namespace

absl::StatusOr<std::string> PackBundle(Bundle& bundle, string_view file_name) {
  std::string packed;
  absl::Status status =
      PackBundle(bundle, file_name, [&](string_view part) { packed.append(part.data(), part.size()); });
  if (!status.ok()) return status;
  return packed;
}

absl::Status PackBundle(Bundle& bundle, string_view file_name, ByteSink sink) {
  std::vector<ManifestEntry>& sources = bundle.manifest.sources;
  std::vector<std::string> hashes = MapInParallel<std::string>(
      sources.size(), [&](size_t i) { return bundle.contents[i].empty() ? "" : Sha256Of(bundle.contents[i]); });
  std::set<std::string> taken = {kManifestName};
  for (size_t i = 0; i < sources.size(); ++i) {
    if (!bundle.contents[i].empty()) sources[i].name = MemberName(sources[i].name, taken);
    sources[i].size = static_cast<int64_t>(bundle.contents[i].size());
    sources[i].sha256 = std::move(hashes[i]);
  }
  const std::unique_ptr<archive, decltype(&archive_write_free)> owner(archive_write_new(), archive_write_free);
  archive* writer = owner.get();
  archive_write_set_format_pax_restricted(writer);
  archive_write_set_bytes_per_block(writer, 0);  // no padding, and no buffer
  if (absl::EndsWith(file_name, ".gz") || absl::EndsWith(file_name, ".tgz")) archive_write_add_filter_gzip(writer);
  if (absl::EndsWith(file_name, ".zst") || absl::EndsWith(file_name, ".tzst")) archive_write_add_filter_zstd(writer);
  bool written = archive_write_open(writer, &sink, nullptr, Pass, nullptr) == ARCHIVE_OK &&
                 AddMember(writer, kManifestName, WriteManifest(bundle.manifest), bundle.manifest.created);
  for (size_t i = 0; written && i < sources.size(); ++i) {
    written =
        bundle.contents[i].empty() || AddMember(writer, sources[i].name, bundle.contents[i], bundle.manifest.created);
  }
  if (!written || archive_write_close(writer) != ARCHIVE_OK) {
    const char* why = archive_error_string(writer);
    return absl::InternalError(
        absl::StrCat(file_name, ": could not pack the bundle: ", why != nullptr ? why : "unknown error"));
  }
  return absl::OkStatus();
}

}  // namespace sbdiag
