#include "lib/bundle/archive_reader.h"

#include <archive.h>
#include <archive_entry.h>

#include <algorithm>
#include <memory>

#include "lib/text/paths.h"

namespace sbdiag {

namespace {

bool LooksPacked(string_view head) {
  for (const string_view magic : {"\x1f\x8b", "\x28\xb5\x2f\xfd", "\xfd\x37zXZ", "PK\x03\x04"}) {
    if (absl::StartsWith(head, magic)) return true;
  }
  if (absl::StartsWith(head, "BZh") && head.size() > 10 && head.substr(4, 6) == "1AY&SY") return true;
  return head.size() >= 263 && head.substr(257, 5) == "ustar" && absl::StrContains(head, '\0');
}

absl::Status Damage(archive* reader) {
  const char* text = archive_error_string(reader);
  const string_view why = text != nullptr ? text : "unreadable archive";
  if (FindFolded(why, "truncated") != string_view::npos)
    return absl::OutOfRangeError(absl::StrCat("the archive ends early (", why, ")"));
  return absl::DataLossError(absl::StrCat("the archive is damaged (", why, ")"));
}

absl::Status TooDeep() {
  return absl::ResourceExhaustedError(absl::StrCat("archives nested deeper than the limit of ", kMaxArchiveNesting));
}

absl::Status CheckSize(int64_t unpacked, int64_t packed) {
  if (unpacked <= std::clamp(packed * kMaxExpansion, kFreeUnpackedBytes, kMaxUnpackedBytes)) return absl::OkStatus();
  return absl::ResourceExhaustedError(
      absl::StrCat("past the limit on decompressed size (1 GiB or ", kMaxExpansion,
                   " times the archive's size, and at most 64 GiB). Unpack it yourself if you trust it."));
}

class EntryStream : public ByteStream {
 public:
  EntryStream(archive* reader, int64_t& unpacked, int64_t packed)
      : reader_(reader), unpacked_(unpacked), packed_(packed) {}

 protected:
  absl::StatusOr<size_t> ReadSome(char* buffer, size_t size) override {
    // Small steps, because libarchive discards what it has copied when a read runs into damage.
    const la_ssize_t count = archive_read_data(reader_, buffer, std::min<size_t>(size, 8192));
    if (count < 0) return Damage(reader_);
    unpacked_ += count;
    if (absl::Status status = CheckSize(unpacked_, packed_); !status.ok()) return status;
    return static_cast<size_t>(count);
  }

 private:
  archive* reader_;
  int64_t& unpacked_;
  int64_t packed_;
};

struct Feed {
  ByteStream& bytes;
  std::string buffer = std::string(1 << 16, '\0');

  static la_ssize_t Next(archive* /*reader*/, void* self, const void** block) {
    auto& feed = *static_cast<Feed*>(self);
    *block = feed.buffer.data();
    return static_cast<la_ssize_t>(feed.bytes.Read(feed.buffer.data(), feed.buffer.size()));
  }
};

bool Escapes(string_view path) {
  const std::vector<string_view> parts = Split(path, '/');
  return std::find(parts.begin(), parts.end(), "..") != parts.end();
}

}  // namespace

absl::Status NotARegularFile() { return absl::UnimplementedError("a link, device or pipe, which is never followed"); }

void Unpacker::Allow(int64_t packed_bytes) { packed_ += std::clamp<int64_t>(packed_bytes, 0, kMaxUnpackedBytes); }

absl::Status Unpacker::Visit(const std::string& name, const std::string& prefix, ByteStream& bytes, int depth) {
  if (depth == 0 && ++members_ > kMaxMembers)
    return absl::ResourceExhaustedError(absl::StrCat("more than the limit of ", kMaxMembers, " files"));
  if (!LooksPacked(bytes.Peek(512))) return visitor_.OnMember(name, bytes);
  if (depth >= kMaxArchiveNesting) return TooDeep();
  return Unpack(name, prefix, bytes, depth);
}

absl::Status Unpacker::Unpack(const std::string& name, const std::string& prefix, ByteStream& bytes, int depth) {
  Feed feed{bytes};
  const std::unique_ptr<archive, decltype(&archive_read_free)> owner(archive_read_new(), archive_read_free);
  archive* reader = owner.get();
  archive_read_support_filter_gzip(reader);
  archive_read_support_filter_zstd(reader);
  archive_read_support_filter_xz(reader);
  archive_read_support_filter_bzip2(reader);
  archive_read_support_format_tar(reader);
  archive_read_support_format_zip_streamable(reader);
  archive_read_support_format_raw(reader);
  int result = archive_read_open(reader, &feed, nullptr, Feed::Next, nullptr);
  archive_entry* entry = nullptr;
  while (result >= ARCHIVE_WARN && (result = archive_read_next_header(reader, &entry)) >= ARCHIVE_WARN) {
    if (result == ARCHIVE_EOF) return absl::OkStatus();
    if (result == ARCHIVE_RETRY) break;
    if (++members_ > kMaxMembers)
      return absl::ResourceExhaustedError(absl::StrCat("more than the limit of ", kMaxMembers, " members"));
    const bool raw = archive_format(reader) == ARCHIVE_FORMAT_RAW;
    if (raw && archive_filter_count(reader) <= 1) break;
    // libarchive peels off layers of compression by itself; its count includes the bare stream.
    if (depth + archive_filter_count(reader) - 1 > kMaxArchiveNesting) return TooDeep();
    if (absl::Status status =
            CheckSize(unpacked_ + std::clamp<int64_t>(archive_entry_size(entry), 0, kMaxUnpackedBytes + 1), packed_);
        !status.ok())
      return status;
    const char* stored = archive_entry_pathname(entry);
    const std::string path = stored != nullptr ? stored : absl::StrCat("member-", members_);
    const std::string member = raw ? name : JoinPath(prefix, CleanPath("./" + path));
    EntryStream stream(reader, unpacked_, packed_);
    if (Escapes(path)) {
      visitor_.OnSkipped(path, absl::UnimplementedError("its name leads out of the archive"));
    } else if (archive_entry_filetype(entry) == AE_IFREG && archive_entry_hardlink(entry) == nullptr) {
      if (absl::Status status = Visit(member, raw ? prefix : member, stream, depth + 1); !status.ok()) return status;
    } else if (archive_entry_filetype(entry) != AE_IFDIR) {
      visitor_.OnSkipped(member, NotARegularFile());
    }
    stream.Drain();
    if (absl::IsResourceExhausted(stream.status())) return stream.status();
    if (!stream.status().ok()) {
      if (!raw) visitor_.OnSkipped(name, stream.status());
      return absl::OkStatus();
    }
  }
  visitor_.OnSkipped(name, Damage(reader));
  return absl::OkStatus();
}

}  // namespace sbdiag
