#include "lib/parse/input/bundle_reader.h"

#include "lib/bundle/limits.h"
#include "lib/parse/input/member_reader.h"
#include "lib/text/digest.h"
#include "lib/text/paths.h"

namespace sbdiag {

namespace {

class HashedStream : public ByteStream {
 public:
  explicit HashedStream(ByteStream& bytes) : bytes_(bytes) {}
  std::string Finish() {
    Drain();
    return digest_.Finish();
  }

 protected:
  absl::StatusOr<size_t> ReadSome(char* buffer, size_t size) override {
    const size_t count = bytes_.Read(buffer, size);
    digest_.Add({buffer, count});
    if (count == 0 && !bytes_.status().ok()) return bytes_.status();
    return count;
  }

 private:
  ByteStream& bytes_;
  Sha256 digest_;
};

void TakeManifest(const Manifest& manifest, EvidenceBuilder& builder) {
  Evidence& evidence = builder.evidence();
  evidence.collected_by = manifest.rules_version;
  evidence.aliased = manifest.aliased;
  evidence.collected_at = manifest.created;
  evidence.window = manifest.window;
  KeepLatest(evidence.newest, manifest.window.until);
  if (const absl::StatusOr<absl::TimeZone> zone = ParseZone(manifest.time_zone); zone.ok()) {
    builder.SetBundleZone(*zone);
  } else if (manifest.utc_offset_s) {
    builder.SetBundleZone(absl::FixedTimeZone(static_cast<int>(*manifest.utc_offset_s % 86'400)));
  }
}

}  // namespace

void ReadCollection(const Collection& collection, EvidenceBuilder& builder) {
  builder.evidence().collected = true;
  TakeManifest(collection.manifest, builder);
  for (const CollectedSource& source : collection.sources) {
    builder.SetProvenance(Provenance::kCollected);
    if (const absl::Status status = ReadCollected(source, builder); status.ok()) {
      builder.evidence().sources.push_back(source.entry.AsSource());
    } else {
      SourceRows(builder).Add(source.entry.name, source.entry.kind, status);
    }
  }
}

absl::Status BundleReader::Open(const std::string& name, ByteStream& bytes,
                                const std::function<std::string(const std::string&)>& label) {
  Evidence& evidence = builder_.evidence();
  const absl::StatusOr<std::string> text = bytes.ReadAll(kMaxDocumentBytes);
  const absl::StatusOr<Manifest> manifest = text.ok() ? ReadManifest(*text) : text.status();
  if (absl::IsFailedPrecondition(manifest.status())) return manifest.status();
  evidence.collected = true;
  builder_.SetProvenance(Provenance::kCollected);
  if (!manifest.ok()) return manifest.status();
  TakeManifest(*manifest, builder_);
  for (ManifestEntry entry : manifest->sources) {
    const std::string member = JoinPath(Parent(name), entry.name);
    entry.name = label(entry.name);
    if (entry.sha256.empty()) {
      evidence.sources.push_back(entry.AsSource());
    } else {
      expected_[member] = std::move(entry);
    }
  }
  return absl::OkStatus();
}

bool BundleReader::ReadIfListed(const std::string& name, ByteStream& bytes) {
  const auto listed = expected_.extract(name);
  if (!listed) return false;
  const ManifestEntry& entry = listed.mapped();
  builder_.SetProvenance(Provenance::kCollected);
  HashedStream hashed(bytes);
  absl::Status status = ReadBundleMember(hashed, entry, builder_);
  if (hashed.Finish() != entry.sha256)
    status = hashed.status().ok() ? absl::DataLossError("its SHA-256 is not the manifest's: it was changed or damaged")
                                  : hashed.status();
  if (status.ok()) {
    builder_.evidence().sources.push_back(entry.AsSource());
  } else {
    rows_.Add(entry.name, entry.kind, status);
  }
  return true;
}

void BundleReader::Finish() {
  builder_.SetProvenance(Provenance::kCollected);
  for (const auto& [name, entry] : expected_)
    rows_.Add(entry.name, entry.kind, absl::OutOfRangeError("listed in the manifest, but the bundle ends before it"));
}

}  // namespace sbdiag
