#include "lib/analysis/read_hosts.h"

#include <algorithm>
#include <map>

#include "absl/container/flat_hash_set.h"
#include "lib/analysis/visits.h"
#include "lib/bundle/machines.h"
#include "lib/parse/input/bundle_reader.h"
#include "lib/parse/input/input_reader.h"
#include "lib/text/errors.h"
#include "lib/text/paths.h"

namespace sbdiag {

namespace {

struct Reading {
  Evidence evidence;
  bool dropped_denials = false;
  std::vector<std::string> zoneless;
  absl::TimeZone zone;
  std::vector<std::string> undated;
  Calendar calendar;
};

absl::StatusOr<Reading> ReadOnce(const HostInputs& host, const Lexicon& lexicon, const ReadOptions& options,
                                 bool label_members) {
  EvidenceBuilder builder(lexicon, options);
  builder.evidence().host = host.host;
  if (host.collection != nullptr) ReadCollection(*host.collection, builder);
  for (const Input* input : host.inputs) {
    const bool is_bundle = input == host.inputs.front() && !host.host.empty() && host.collection == nullptr;
    std::string label;
    if (is_bundle ? label_members : label_members || host.inputs.size() > 1)
      label = is_bundle ? host.host : input->name();
    if (absl::Status status = ReadInput(*input, label, builder); !status.ok()) return status;
  }
  Reading reading{.dropped_denials = builder.dropped_denials(),
                  .zoneless = builder.zoneless(),
                  .zone = builder.zone(),
                  .undated = builder.undated(),
                  .calendar = builder.calendar()};
  reading.evidence = builder.Finish();
  return reading;
}

// The denials that a failure, or the user, points to. Unset when nothing does.
std::function<bool(const DenialLine&)> WantedDenials(const Evidence& evidence, const Vocabulary& vocabulary,
                                                     const Focus& focus) {
  absl::flat_hash_set<std::string> names;
  absl::flat_hash_set<std::string> paths;
  absl::flat_hash_set<const Symptom*> symptoms;
  for (const Failure& failure : evidence.failures) {
    if (IsAbsolute(failure.path)) {
      for (std::string& path : PathAndAncestors(KernelPath(failure.path))) paths.insert(std::move(path));
      paths.insert(failure.path);
    } else if (!failure.path.empty()) {
      names.emplace(BaseName(failure.path));
    }
    if (const Symptom* symptom = vocabulary.FindSymptom(failure.symptom); symptom != nullptr && symptom->target.IsSet())
      symptoms.insert(symptom);
  }
  for (const PathState& path : evidence.paths) paths.insert(path.realpath);
  if (paths.empty() && names.empty() && symptoms.empty() && !focus.IsSet()) return nullptr;
  return [=](const DenialLine& denial) {
    return paths.contains(denial.target) || names.contains(BaseName(denial.target)) ||
           (focus.paths.empty() && Has(focus.processes, denial.process)) ||
           std::any_of(focus.paths.begin(), focus.paths.end(),
                       [&](const std::string& path) {
                         return IsUnder(denial.target, path) || IsUnder(denial.target, "/private" + path);
                       }) ||
           std::any_of(symptoms.begin(), symptoms.end(),
                       [&](const Symptom* symptom) { return symptom->PointsTo(denial.operation, denial.target); });
  };
}

absl::Status ResolveWindow(const Selection& selection, const Evidence& evidence, absl::TimeZone zone, Window& window) {
  for (const auto& [text, end] :
       {std::pair(&selection.until, &window.until), std::pair(&selection.since, &window.since)}) {
    if (text->empty()) continue;
    const absl::StatusOr<absl::Time> time = ParseUserTime(*text, evidence.newest.value_or(absl::UnixEpoch()), zone);
    if (!time.ok()) return time.status();
    *end = *time;
  }
  if (window.since && window.until && window.since > window.until)
    return absl::InvalidArgumentError("--since is later than --until");
  return absl::OkStatus();
}

// A time near which those that state no year lie.
When KnownDate(const Selection& selection, const Evidence& evidence) {
  constexpr absl::Time kAfterUnstated = absl::FromUnixSeconds(1'000'000'000);
  When known = evidence.newest;
  for (const std::string& text : {selection.until, selection.since}) {
    if (known < kAfterUnstated && !text.empty())
      known = ParseUserTime(text, absl::UnixEpoch(), absl::UTCTimeZone()).value_or(absl::UnixEpoch());
  }
  return known < kAfterUnstated ? std::nullopt : known;
}

// Tells the next reading what the first has shown of zones and dates. Returns whether that can change any time.
bool PlanTimes(const Reading& first, When dated, ReadOptions& options) {
  const Evidence& evidence = first.evidence;
  if (first.zoneless.empty() && first.undated.empty()) return false;
  options.calendar = first.calendar;
  if (const When near = dated ? dated : evidence.newest) options.calendar.set_near(*near);
  options.zone_inferred = !options.zone && evidence.zone && first.zone != *evidence.zone;
  if (options.zone_inferred) options.zone = evidence.zone;
  const absl::Time newest = evidence.newest.value_or(absl::UnixEpoch());
  absl::TimeZone::CivilTransition change;
  const bool clocks_changed = first.zone.PrevTransition(newest + absl::Hours(2), &change) &&
                              newest - absl::FromCivil(change.to, first.zone) < absl::Hours(24 * 31);
  return options.zone_inferred || clocks_changed || !first.undated.empty();
}

void AddNotes(const Selection& selection, const Window& window, Reading& reading) {
  Evidence& evidence = reading.evidence;
  if (!reading.zoneless.empty()) {
    const char* reason = evidence.zone ? "as the rest of the evidence has it" : "for want of any other";
    evidence.notes.push_back(
        absl::StrCat(kNoteOfTimes, Listing(reading.zoneless, 2), " state no time zone; assumed ",
                     ZoneLabel(evidence.newest.value_or(absl::UnixEpoch()), reading.zone), ", ",
                     selection.zone ? "from --timezone." : absl::StrCat(reason, ". Set another with --timezone.")));
  }
  if (!reading.undated.empty())
    evidence.notes.push_back(absl::StrCat(kNoteOfTimes, Listing(reading.undated, 2), " state no year or no date, so ",
                                          evidence.undated ? "they were only compared with each other."
                                                           : "they were put nearest to the rest of the evidence."));
  if (!evidence.losses.empty())
    evidence.notes.push_back(absl::StrCat("The log has ",
                                          Plural(static_cast<int64_t>(evidence.losses.size()), "loss event"),
                                          ": the system dropped messages, and denials may be among them."));
  if (window.since) evidence.window.since = window.since;
  if (window.until) evidence.window.until = window.until;
  if (window.until) KeepEarliest(evidence.newest, window.until);
}

absl::StatusOr<Evidence> ReadVisit(const HostInputs& host, const Lexicon& lexicon, const Selection& selection,
                                   bool label_members) {
  ReadOptions options = selection.reading;
  options.zone = selection.zone;
  options.on_denial = nullptr;
  absl::StatusOr<Reading> reading = ReadOnce(host, lexicon, options, label_members);
  const auto read_again = [&] {
    reading = absl::CancelledError();  // frees the first reading before the second is made
    reading = ReadOnce(host, lexicon, options, label_members);
  };
  if (!reading.ok()) return reading.status();
  const When dated = KnownDate(selection, reading->evidence);
  if (PlanTimes(*reading, dated, options)) read_again();
  if (!reading.ok()) return reading.status();
  if (absl::Status status =
          ResolveWindow(selection, reading->evidence,
                        options.zone.value_or(reading->evidence.zone.value_or(absl::UTCTimeZone())), options.window);
      !status.ok())
    return status;
  options.on_denial = selection.reading.on_denial;
  if (options.window.since || options.window.until || options.on_denial) read_again();
  options.on_denial = nullptr;
  if (reading.ok() && reading->dropped_denials) {
    options.must_keep = WantedDenials(reading->evidence, lexicon.vocabulary(), selection.focus);
    if (options.must_keep) read_again();
  }
  if (!reading.ok()) return reading.status();
  reading->evidence.undated = !reading->undated.empty() && !dated;
  AddNotes(selection, options.window, *reading);
  return std::move(reading->evidence);
}

// Puts in a folder's place the machines that it holds, and what is left of it.
std::vector<Input> OpenFolders(const std::vector<Input>& inputs, std::vector<std::string>& notes) {
  std::vector<Input> opened;
  for (const Input& input : inputs) {
    std::vector<std::string> machines;
    for (std::string& member : FindMachines(input)) {
      absl::StatusOr<Input> machine = Input::Open(JoinPath(input.name(), member));
      if (!machine.ok()) continue;  // it stays in the folder, whose reading says what is wrong
      opened.push_back(*std::move(machine));
      machines.push_back(std::move(member));
    }
    std::vector<std::string> strays;
    if (Input rest = input.Without(machines); machines.empty() || MayHoldEvidence(rest, strays)) {
      opened.push_back(std::move(rest));
    } else if (!strays.empty()) {
      notes.push_back(
          absl::StrCat("Passed over in ", input.name(), " as empty, binary or a link: ", Listing(strays), "."));
    }
  }
  return opened;
}

}  // namespace

std::vector<HostInputs> GroupByHost(const std::vector<Input>& inputs, std::vector<std::string>& notes) {
  const auto opened = std::make_shared<const std::vector<Input>>(OpenFolders(inputs, notes));
  std::vector<const Input*> sorted;
  sorted.reserve(opened->size());
  for (const Input& input : *opened) sorted.push_back(&input);
  std::stable_sort(sorted.begin(), sorted.end(), [](const Input* a, const Input* b) { return a->name() < b->name(); });

  std::vector<HostInputs> hosts;
  HostInputs loose;
  std::map<std::string, std::string> seen;  // by content for bundles, by name for the rest
  std::map<std::string, int> base_names;
  std::vector<std::string> repeats;
  for (const Input* input : sorted) {
    const bool whole = IsWholeMachine(*input);
    const std::string digest = whole ? input->Digest() : "";
    if (!seen.emplace(digest.empty() ? CleanPath(input->name()) : digest, input->name()).second) {
      repeats.push_back(input->name());
    } else if (whole) {
      hosts.push_back({std::string(BaseName(input->name())), {input}});
      if (!digest.empty()) hosts.back().bundles.push_back({hosts.back().host, digest});
      ++base_names[hosts.back().host];
    } else {
      loose.inputs.push_back(input);
    }
  }
  if (!repeats.empty()) notes.push_back(absl::StrCat("Given twice and counted once: ", Listing(repeats), "."));
  for (HostInputs& host : hosts) {
    if (base_names[host.host] > 1) host.host = host.inputs.front()->name();
  }
  if (hosts.size() > 1) JoinVisits(hosts);
  if (hosts.size() == 1) {
    hosts[0].inputs.insert(hosts[0].inputs.end(), loose.inputs.begin(), loose.inputs.end());
  } else if (!loose.inputs.empty()) {
    hosts.push_back(std::move(loose));
  }
  for (HostInputs& host : hosts) host.owner = opened;
  return hosts;
}

absl::StatusOr<Evidence> ReadHost(const HostInputs& host, const Lexicon& lexicon, const Selection& selection,
                                  bool label_members) {
  absl::StatusOr<Evidence> evidence = ReadVisit(host, lexicon, selection, label_members || !host.earlier.empty());
  for (const Input* bundle : evidence.ok() ? host.earlier : std::vector<const Input*>()) {
    absl::StatusOr<Evidence> earlier =
        ReadVisit({std::string(BaseName(bundle->name())), {bundle}}, lexicon, selection, true);
    if (!earlier.ok()) return earlier;
    AddEarlierVisit(*std::move(earlier), *evidence);
  }
  return evidence;
}

}  // namespace sbdiag
