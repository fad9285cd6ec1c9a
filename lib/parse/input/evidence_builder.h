#pragma once

#include <functional>
#include <optional>
#include <string>

#include "absl/container/flat_hash_map.h"
#include "lib/facts/evidence.h"
#include "lib/parse/framing/lexicon.h"
#include "lib/parse/input/calendar.h"
#include "lib/parse/lines/denial_line.h"

namespace sbdiag {

struct ReadOptions {
  Window window;
  std::optional<absl::TimeZone> zone;  // for times that state none; unset: the bundle's, else UTC
  bool zone_inferred = false;          // from the evidence itself
  Calendar calendar;                   // of an earlier reading
  // Picks the denials to keep once there are too many distinct ones to keep them all.
  std::function<bool(const DenialLine&)> must_keep;
  // Sees every denial as it was logged, before repeats are merged.
  std::function<void(const Denial&)> on_denial;
  std::function<void(size_t bytes)> on_progress;
  // Without this there are no marks, and transcripts give no beats. Only the analysis needs those.
  bool context = true;
  int threads = 0;  // 0: one for each core
  size_t chunk_bytes = size_t{512} << 10;
};

// Where a fact is being read.
struct Position {
  const std::string& source;
  int64_t line = 0;
  const std::string& session;
};

// Gathers one machine's facts in bounded memory. Totals stay exact whatever has to be left out.
class EvidenceBuilder {
 public:
  // The caller keeps both alive.
  EvidenceBuilder(const Lexicon& lexicon, const ReadOptions& options) : lexicon_(lexicon), options_(options) {}

  Evidence& evidence() { return evidence_; }
  const Lexicon& lexicon() const { return lexicon_; }
  const ReadOptions& options() const { return options_; }
  absl::TimeZone zone() const { return options_.zone.value_or(bundle_zone_); }
  void SetBundleZone(absl::TimeZone zone);

  // Holds for all that is read until it is set again, which is once for each source.
  void SetProvenance(Provenance provenance) { provenance_ = provenance; }
  Provenance provenance() const { return provenance_; }
  Origin At(const std::string& source, int64_t line = 0) const { return {source, line, provenance_}; }

  // Notes how new the evidence is and what zone it shows, and returns the stamp's time.
  When NoteStamp(const std::optional<Stamp>& stamp, const std::string& source);

  // Both return the stored fact, valid until the next call, or null when it was only counted or is
  // outside the window.
  Denial* AddDenial(const DenialLine& line, When time, const Position& position);
  Failure* AddFailure(Failure failure) { return MakeRoomFor(failure) ? &Keep(std::move(failure)) : nullptr; }
  // The same in two steps. The first counts it, and does not depend on its path or text.
  bool MakeRoomFor(const Failure& failure);
  Failure& Keep(Failure failure);
  Session& SessionNamed(const std::string& account, const std::string& id);

  // Names for redaction to find.
  void NoteUser(string_view name, const std::string& source);
  void NoteHost(string_view name, const std::string& source);

  // Whether reading again with `must_keep` could save a denial.
  bool dropped_denials() const { return dropped_denials_; }
  // The sources whose times stated no zone.
  const std::vector<std::string>& zoneless() const { return zoneless_; }

  // And those whose times stated no year, or no date.
  const std::vector<std::string>& undated() const { return undated_; }
  const Calendar& calendar() const { return calendar_; }

  Evidence Finish();

 private:
  bool HasRoomFor(const DenialLine& line, size_t group_key_size);

  const Lexicon& lexicon_;
  const ReadOptions& options_;
  Evidence evidence_;
  absl::TimeZone bundle_zone_;
  Provenance provenance_ = Provenance::kCollected;
  std::string key_;
  absl::flat_hash_map<std::string, size_t> denial_index_;
  absl::flat_hash_map<std::string, int> late_arrivals_;  // by process and operation
  absl::flat_hash_map<std::string, size_t> failure_index_;
  std::optional<size_t> last_merged_;
  absl::flat_hash_map<std::string, size_t> session_index_;
  size_t denial_bytes_ = 0;
  size_t failure_bytes_ = 0;
  size_t rescued_ = 0;
  bool dropped_denials_ = false;
  std::vector<std::string> zoneless_;
  std::vector<std::string> undated_;
  Calendar calendar_;
};

}  // namespace sbdiag
