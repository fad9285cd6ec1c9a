#include "lib/correlate/silence.h"

#include "absl/algorithm/container.h"

namespace sbdiag {

namespace {

bool CouldShowIncident(const Source& source) {
  using enum SourceKind;
  constexpr SourceKind kKinds[] = {kSystemLog, kTranscript, kSessionLog, kOutput, kProbes, kText, kArchive, kSession};
  return absl::c_linear_search(kKinds, source.kind);
}

// Whether a refusal may be among what was not read of it.
bool IsGap(const Source& source, bool collected) {
  if (source.ReadInFull() || source.status == SourceStatus::kMissing) return false;
  // A stray picture in a folder holds none.
  if (source.status == SourceStatus::kUnsupported && source.kind != SourceKind::kTranscript)
    return source.kind == SourceKind::kSystemLog && !collected;
  // Most users may not read the system's log. Their sessions still tell whether anything failed.
  if (collected && source.kind == SourceKind::kSystemLog)
    return source.status == SourceStatus::kDamaged || source.status == SourceStatus::kTruncated;
  return CouldShowIncident(source) || !collected;
}

}  // namespace

bool ShowsSomething(const Evidence& evidence, const Episode& episode) {
  // State is pasted because something is wrong.
  const auto pasted = [](const auto& fact) { return fact.origin.provenance == Provenance::kPasted; };
  // Programs ask in advance all the time, and tccd says of many such questions that it may not prompt.
  const auto asked = [&](const TccFault* fault) {
    return fault->type == TccFaultType::kNoPrompt &&
           (!pasted(*fault) || absl::c_any_of(evidence.tcc_requests, [&](const TccRequest& request) {
             return request.preflight && request.service == fault->service;
           }));
  };
  return !episode.failures.empty() || !episode.incident.sessions.empty() || !episode.blockers.empty() ||
         (episode.segment_use && episode.segment_use->percent >= 100) ||
         absl::c_any_of(episode.denials, [&](const TiedDenial& tied) { return !tied.noise || pasted(*tied.denial); }) ||
         absl::c_any_of(evidence.probes,
                        [](const Probe& probe) { return !probe.answered && probe.layer != Probe::kOfPolicy; }) ||
         !absl::c_all_of(episode.tcc_faults, asked) ||
         absl::c_any_of(
             episode.tcc_requests,
             [](const TccRequest* request) { return request->answer == TccAnswer::kDenied && !request->preflight; }) ||
         absl::c_any_of(episode.paths, [](const PathState* path) { return path->signature == "broken"; }) ||
         absl::c_any_of(evidence.paths, pasted) || absl::c_any_of(evidence.mounts, pasted) ||
         absl::c_any_of(evidence.segments, pasted) || absl::c_any_of(evidence.tcc_grants, pasted);
}

std::optional<Claim> FindDoubt(const Evidence& evidence) {
  for (const Probe& probe : evidence.probes) {
    if (!probe.answered) return Claim{probe.detail + ".", probe.origin};
  }
  bool read = false;
  for (const Source& source : evidence.sources) {
    if (IsGap(source, evidence.collected))
      return Claim{absl::StrCat("No incident shows, but that proves nothing without ", source.InWords(), " (",
                                StatusInWords(source.status), ")."),
                   {source.name}};
    if (source.exit_status)
      return Claim{absl::StrCat("The command failed with status ", *source.exit_status,
                                ", and nothing shows what refused it, if anything did."),
                   {source.name}};
    read |= source.ReadInFull() && CouldShowIncident(source) &&
            (source.status == SourceStatus::kOk || source.kind == SourceKind::kSystemLog);
  }
  if (evidence.unread_calls > 0)
    return Claim{
        absl::StrCat(
            Plural(evidence.unread_calls, "call"),
            " failed in words that sound like a refusal, but that sbdiag does not know. Read that output yourself."),
        evidence.first_unread};
  if (evidence.complaint)
    return Claim{"Something failed, but not in words that point to any access control.", evidence.complaint->origin,
                 evidence.complaint->text};
  if (evidence.collected)
    return read ? std::nullopt : std::optional(Claim{"No log and no session could be read, so nothing can be said."});
  // Inside a sandbox, a login also fails because its key is hidden.
  const bool elsewhere = evidence.server_refusal && evidence.tools.empty();
  const bool recognised = elsewhere || evidence.denial_total + evidence.log_records > 0 || !evidence.sessions.empty() ||
                          evidence.Covers(SourceKind::kTcc) || !evidence.tcc_requests.empty();
  if (recognised) return std::nullopt;
  return Claim{"Nothing in the input is a denial, an error or a listing that sbdiag knows."};
}

}  // namespace sbdiag
