#include "lib/parse/input/evidence_builder.h"

#include <algorithm>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_join.h"
#include "lib/agents/policies.h"

namespace sbdiag {

namespace {

// Distinct denials are kept freely up to the first budget. Up to the second, only a few more for each
// process and operation, so that one program's storm cannot crowd out another's single line.
constexpr size_t kFreeDenialBytes = size_t{12} << 20;
constexpr size_t kMostDenialBytes = size_t{20} << 20;
constexpr int kLateArrivalsEach = 8;
constexpr size_t kMostRescued = 2'000;

constexpr size_t kMostNames = 1'000;
constexpr size_t kLongestField = 2'048;
// Past the first budget, failures of one kind in one session are merged; past the second, only counted.
constexpr size_t kFreeFailureBytes = size_t{12} << 20;
constexpr size_t kMostFailureBytes = size_t{20} << 20;

Denial ToDenial(const DenialLine& line, When time, const Position& position, Provenance provenance) {
  Denial denial{.mechanism = std::string(line.mechanism),
                .process = Shorten(line.process, 256),
                .operation = Shorten(line.operation, 256),
                .target = Shorten(line.target, kLongestField),
                .count = line.count,
                .first = time,
                .last = time,
                .session = position.session,
                .text = Shorten(line.text, kLongestField),
                .origin = {position.source, position.line, provenance},
                .untagged = line.untagged};
  if (line.pid) denial.pids.push_back(*line.pid);
  return denial;
}

void NoteName(string_view name, const Cap& cap, string_view source, std::vector<std::string>& names, Cuts& cuts) {
  if (!name.empty() && !Has(names, name) && cuts.Admit(names.size(), cap, source)) names.emplace_back(name);
}

// Old systems drop the "System Policy" tag from repeats; the first report of the same denial has it.
void RestoreLostTags(std::vector<Denial>& denials) {
  const auto key = [](const Denial& denial) {
    return absl::StrCat(denial.process, "\n", denial.operation, "\n", denial.target);
  };
  absl::flat_hash_map<std::string, Denial*> tagged;
  for (Denial& denial : denials) {
    if (denial.mechanism == kSystemPolicy) tagged[key(denial)] = &denial;
  }
  for (Denial& denial : denials) {
    const auto first = denial.untagged ? tagged.find(key(denial)) : tagged.end();
    if (first == tagged.end()) continue;
    first->second->count += std::exchange(denial.count, 0);
    KeepLatest(first->second->last, denial.last);
    if (denial.origin.provenance > first->second->origin.provenance) {
      first->second->origin = denial.origin;
      first->second->text = denial.text;
    }
  }
  std::erase_if(denials, [](const Denial& denial) { return denial.count == 0; });
}

}  // namespace

void EvidenceBuilder::SetBundleZone(absl::TimeZone zone) {
  bundle_zone_ = zone;
  evidence_.zone = zone;
}

When EvidenceBuilder::NoteStamp(const std::optional<Stamp>& stamp, const std::string& source) {
  if (!stamp) return std::nullopt;
  const auto list = [&](std::vector<std::string>& sources) {
    if (sources.empty() || sources.back() != source) sources.push_back(source);
  };
  const bool dated = stamp->unstated == Stamp::Unstated::kNothing;
  if (!dated) list(undated_);
  if (!stamp->offset_s) {
    if (dated) list(zoneless_);
  } else if (*stamp->offset_s != 0 && !evidence_.zone) {  // programs log in UTC wherever they run
    evidence_.zone = absl::FixedTimeZone(*stamp->offset_s);
  }
  if (dated && stamp->offset_s) calendar_.Learn(*stamp);
  const bool sure = dated && (stamp->offset_s || zone() == absl::UTCTimeZone());
  const absl::Time time = sure ? stamp->time : options_.calendar.Place(*stamp, zone(), options_.zone_inferred);
  KeepLatest(evidence_.newest, time);
  return time;
}

bool EvidenceBuilder::HasRoomFor(const DenialLine& line, size_t group_key_size) {
  if (denial_bytes_ < kFreeDenialBytes) return true;
  if (options_.must_keep && rescued_ < kMostRescued && options_.must_keep(line)) {
    ++rescued_;
    return true;
  }
  if (denial_bytes_ >= kMostDenialBytes) return false;
  int& arrivals = late_arrivals_[string_view(key_).substr(0, group_key_size)];
  if (arrivals >= kLateArrivalsEach) return false;
  ++arrivals;
  return true;
}

Denial* EvidenceBuilder::AddDenial(const DenialLine& line, When time, const Position& position) {
  if (!options_.window.Holds(time)) return nullptr;
  evidence_.denial_total += line.count;
  if (options_.on_denial) options_.on_denial(ToDenial(line, time, position, provenance_));

  key_.clear();
  for (const string_view part : {line.mechanism, string_view(position.session), line.process, line.operation}) {
    key_.append(part.data(), std::min(part.size(), kLongestField)).push_back('\n');
  }
  const size_t group_key_size = key_.size();
  key_.append(line.target.data(), std::min(line.target.size(), kLongestField));
  if (const auto known = denial_index_.find(key_); known != denial_index_.end()) {
    Denial& denial = evidence_.denials[known->second];
    denial.count += line.count;
    denial.untagged = denial.untagged && line.untagged;
    // The most hand-picked source stands for them all, whichever was read first.
    if (provenance_ > denial.origin.provenance) {
      denial.origin = At(position.source, position.line);
      denial.text = Shorten(line.text, kLongestField);
    }
    KeepEarliest(denial.first, time);
    KeepLatest(denial.last, time);
    if (line.pid && denial.pids.size() < Denial::kMostPids &&
        std::find(denial.pids.begin(), denial.pids.end(), *line.pid) == denial.pids.end())
      denial.pids.push_back(*line.pid);
    return &denial;
  }
  if (!HasRoomFor(line, group_key_size)) {
    dropped_denials_ = true;
    evidence_.cuts.Count({kMostDenialBytes, Denial::kKind, "denial"}, position.source, line.count);
    return nullptr;
  }
  denial_index_.emplace(key_, evidence_.denials.size());
  Denial& denial = evidence_.denials.emplace_back(ToDenial(line, time, position, provenance_));
  denial_bytes_ += sizeof(Denial) + (2 * key_.size()) + denial.text.size() + position.source.size();
  return &denial;
}

bool EvidenceBuilder::MakeRoomFor(const Failure& failure) {
  if (!options_.window.Holds(failure.time)) return false;
  ++evidence_.failure_total;
  if (failure_bytes_ < kFreeFailureBytes) return true;
  const auto kind = [](const Failure& one) {
    return std::tie(one.session, one.error, one.call, one.symptom, one.process);
  };
  if (!last_merged_ || kind(evidence_.failures[*last_merged_]) != kind(failure)) {
    const std::string key = absl::StrJoin(kind(failure), "\n");
    const auto known = failure_index_.find(key);
    last_merged_ = known == failure_index_.end() ? std::nullopt : std::optional(known->second);
    if (!last_merged_ && failure_bytes_ < kMostFailureBytes)
      return failure_index_.emplace(key, evidence_.failures.size()).second;
  }
  if (last_merged_) {
    Failure& merged = evidence_.failures[*last_merged_];
    ++merged.count;
    KeepLatest(merged.last, failure.time);
  }
  evidence_.cuts.Count({kMostFailureBytes, Failure::kKind, "failure"}, failure.origin.source, 1);
  return false;
}

Failure& EvidenceBuilder::Keep(Failure failure) {
  failure.last = failure.time;
  failure_bytes_ += sizeof(Failure) + failure.text.size() + failure.wording.size() + failure.path.size() +
                    failure.command.size() + failure.origin.source.size();
  return evidence_.failures.emplace_back(std::move(failure));
}

void EvidenceBuilder::NoteUser(string_view name, const std::string& source) {
  NoteName(name, {kMostNames, "", "user name"}, source, evidence_.names.users, evidence_.cuts);
}

void EvidenceBuilder::NoteHost(string_view name, const std::string& source) {
  NoteName(name, {kMostNames, "", "host name"}, source, evidence_.names.hosts, evidence_.cuts);
}

Session& EvidenceBuilder::SessionNamed(const std::string& account, const std::string& id) {
  const auto [place, added] = session_index_.try_emplace(Session::KeyOf(account, id), evidence_.sessions.size());
  if (added) evidence_.sessions.push_back({.id = id, .account = account});
  return evidence_.sessions[place->second];
}

Evidence EvidenceBuilder::Finish() {
  RestoreLostTags(evidence_.denials);
  evidence_.cuts.Mark(evidence_.sources);
  for (Session& session : evidence_.sessions) {
    std::stable_sort(session.versions.begin(), session.versions.end());
    for (Activity& log : session.logs) {
      std::stable_sort(log.beats.begin(), log.beats.end(),
                       [](const Beat& a, const Beat& b) { return a.time < b.time; });
    }
    KeepEarliest(session.started, session.process_started);
  }
  DerivePolicies(evidence_);
  std::sort(evidence_.sessions.begin(), evidence_.sessions.end(),
            [](const Session& a, const Session& b) { return std::tie(a.account, a.id) < std::tie(b.account, b.id); });
  return std::move(evidence_);
}

}  // namespace sbdiag
