#include "lib/rules/describe.h"

#include <algorithm>

#include "lib/text/digest.h"
#include "lib/text/paths.h"

namespace sbdiag {

namespace {

constexpr size_t kMostSymptoms = 5;

// The folder that all failing paths share, if that says more than the first path.
std::string CommonTarget(const std::vector<const Failure*>& failures) {
  std::string first;
  string_view common;
  for (const Failure* failure : failures) {
    if (failure->path.empty()) continue;
    if (first.empty()) common = first = failure->path;
    while (common.size() > 1 && !IsUnder(failure->path, common)) common = Parent(common);
  }
  return Split(common, '/').size() >= 3 && common != HomeOf(common) ? std::string(common) : first;
}

void AddSymptom(const std::string& text, const Origin& origin, Incident& incident) {
  const bool known = std::any_of(incident.symptoms.begin(), incident.symptoms.end(),
                                 [&](const Claim& claim) { return claim.text == text; });
  if (!known && !text.empty() && incident.symptoms.size() < kMostSymptoms)
    incident.symptoms.push_back({text, origin, text});
}

void ListSymptoms(const Episode& episode, const Denial* denial, Incident& incident) {
  for (const Failure* failure : episode.failures) AddSymptom(failure->text, failure->origin, incident);
  if (!incident.symptoms.empty()) return;
  if (denial != nullptr) AddSymptom(denial->text, denial->origin, incident);
  for (const TccFault* fault : episode.tcc_faults) AddSymptom(fault->text, fault->origin, incident);
  for (const TccRequest* request : episode.tcc_requests) AddSymptom(request->text, request->origin, incident);
  for (const Blocker& blocker : episode.blockers) AddSymptom(blocker.text, blocker.origin, incident);
  for (const SessionOutcome& session : incident.sessions) {
    if (session.stall)
      AddSymptom(absl::StrCat("the log of ", session.id, " stopped while the session went on"), session.origin,
                 incident);
  }
}

std::string Summarize(const Incident& incident) {
  static constexpr const char* kSubjects[] = {"A Seatbelt sandbox",
                                              "TCC privacy protection",
                                              "File permissions",
                                              "System Integrity Protection",
                                              "A file that is only in the cloud",
                                              "Gatekeeper quarantine",
                                              "A Linux sandbox",
                                              "A full kernel table"};
  std::string what = incident.operation.value_or(incident.target ? "access" : "the program");
  // "open" alone would read as an adjective.
  if (incident.operation && !absl::StrContains(what, '-') && !absl::StrContains(what, ' ')) what += "()";
  if (incident.target) absl::StrAppend(&what, incident.operation ? " on " : " to ", Shorten(*incident.target, 200));
  if (const int64_t affected = incident.Count(State::kAffected); affected > 1)
    absl::StrAppend(&what, " in ", affected, " sessions");
  if (!incident.verdict.grade) {
    return incident.operation || incident.target ? absl::StrCat("The evidence does not show what refused ", what, ".")
                                                 : "The evidence does not show what, if anything, was refused.";
  }
  static constexpr const char* kVerbs[] = {" may have blocked ", " most likely blocked ", " blocked "};
  return absl::StrCat(kSubjects[static_cast<size_t>(incident.verdict.cause)],
                      kVerbs[static_cast<size_t>(*incident.verdict.grade)], what, ".");
}

// Whether or not a denial was logged, one fault has one kind of access.
std::string KindOfAccess(Access access) {
  if (!IsFileAccess(access) || access == Access::kExec) return Name(access);
  return "file";
}

}  // namespace

std::string GeneralTarget(string_view target) {
  static const Pattern kTemporary(R"(^/private/var/folders/[^/]+/[^/]+|^/Volumes/[^/]+|-(?:Users|home)-[^/]+)");
  static const Pattern kVarying(
      R"([0-9A-Fa-f]{8}(?:-[0-9A-Fa-f]{4}){3}-[0-9A-Fa-f]{12}|\b[0-9a-f]{7,}\b|\d+(?:\.\d+)*)");
  std::string general(target);
  if (IsRooted(target)) {
    general = WithTilde(KernelPath(target));
    // A user's name can recur further down, and is an alias in a redacted bundle.
    if (const string_view home = HomeOf(target); IsAbsolute(home))
      general = Pattern(absl::StrCat("\\b", EscapeForPattern(BaseName(home)), "\\b")).Replace(general, "USER");
    if (Split(general, '/').size() > 2 && absl::StrContains(BaseName(general), '.'))
      general = std::string(Parent(general));
  }
  return kVarying.Replace(kTemporary.Replace(general, "*"), "#");
}

void Describe(const Episode& episode, const Vocabulary& vocabulary, Incident& incident) {
  const bool has_denial = !episode.denials.empty() && episode.denials.front().tie >= Tie::kDoubtful;
  const Denial* denial = has_denial ? episode.denials.front().denial : nullptr;
  const Failure* failure = episode.failures.empty() ? nullptr : episode.failures.front();
  std::string operation;
  std::string target;
  std::string identity;
  Access access = Access::kUnknown;
  if (denial != nullptr && incident.verdict.cause != Cause::kPermissions) {
    operation = denial->operation;
    identity = target = denial->target;
    access = AccessOf(operation);
    if (target.empty()) identity = operation;
  } else if (failure != nullptr) {
    const Symptom* symptom = vocabulary.FindSymptom(failure->symptom);
    const bool seatbelt_name =
        symptom != nullptr && incident.verdict.cause == Cause::kSeatbelt && symptom->NamesOperation();
    operation = seatbelt_name ? symptom->operation : failure->call;
    target = seatbelt_name && failure->path.empty() ? symptom->grant : CommonTarget(episode.failures);
    identity = IsRooted(failure->path) ? failure->path : absl::StrCat(failure->call, " ", failure->symptom);
    access = failure->access;
  } else if (!episode.tcc_faults.empty()) {
    target = episode.tcc_faults.front()->path;
    identity = absl::StrCat(Name(episode.tcc_faults.front()->type), episode.tcc_faults.front()->service);
  }
  if (incident.verdict.cause == Cause::kPermissions && !episode.blockers.empty())
    identity = target = episode.blockers.front().path;
  if (!operation.empty()) incident.operation = operation;
  if (!target.empty()) incident.target = target;
  ListSymptoms(episode, denial, incident);
  incident.verdict.summary = Summarize(incident);
  incident.fingerprint = "sbd-" + Sha256Of(absl::StrCat(Name(incident.verdict.cause), "\n", KindOfAccess(access), "\n",
                                                        GeneralTarget(identity)))
                                      .substr(0, 12);
}

}  // namespace sbdiag
