#include "lib/rules/describe.h"

#include <algorithm>

#include "absl/algorithm/container.h"
#include "lib/rules/headline.h"
#include "lib/text/digest.h"
#include "lib/text/paths.h"

namespace sbdiag {

namespace {

// They are examples: `totals` has the count.
constexpr size_t kMostSymptoms = 5;

// The folder that all failing paths share, if that says more than the first path.
std::string CommonTarget(const std::vector<const Failure*>& failures) {
  std::string first;
  string_view common;
  for (const Failure* failure : failures) {
    if (first.empty() && !failure->remote.empty()) return failure->remote;
    if (failure->path.empty()) continue;
    if (first.empty()) common = first = failure->path;
    while (common.size() > 1 && !IsUnder(failure->path, common)) common = Parent(common);
  }
  return Split(common, '/').size() >= 3 && common != HomeOf(common) ? std::string(common) : first;
}

void AddSymptom(const std::string& text, const Origin& origin, Incident& incident) {
  const bool known = absl::c_any_of(incident.symptoms, [&](const Claim& claim) { return claim.text == text; });
  if (!known && !text.empty() && incident.symptoms.size() < kMostSymptoms)
    incident.symptoms.push_back({text, origin, text});
}

void ListSymptoms(const Episode& episode, Incident& incident) {
  if (episode.doubt) AddSymptom(episode.doubt->excerpt, episode.doubt->origin, incident);
  for (const Failure* failure : episode.failures) AddSymptom(failure->text, failure->origin, incident);
  if (!incident.symptoms.empty()) return;
  if (!episode.denials.empty() && episode.denials[0].grade)
    AddSymptom(episode.denials[0].denial->text, episode.denials[0].denial->origin, incident);
  for (const TccFault* fault : episode.tcc_faults) AddSymptom(fault->text, fault->origin, incident);
  for (const TccRequest* request : episode.tcc_requests) AddSymptom(request->text, request->origin, incident);
  for (const Blocker& blocker : episode.blockers) AddSymptom(blocker.text, blocker.origin, incident);
  for (const SessionOutcome& session : incident.sessions) {
    if (session.stall)
      AddSymptom(absl::StrCat("the log of ", session.Label(), " stopped while the session went on"), session.origin,
                 incident);
  }
}

std::string Summarize(const Incident& incident, const Cause& cause, bool foreseen) {
  std::string what = incident.operation.value_or(incident.target            ? "access"
                                                 : cause.id == kAgentPolicy ? "a call"
                                                                            : "the program");
  // "open" alone would read as an adjective.
  if (incident.operation && !absl::StrContains(what, '-') && !absl::StrContains(what, ' ')) what += "()";
  if (incident.target) absl::StrAppend(&what, incident.operation ? " on " : " to ", Shorten(*incident.target, 200));
  if (const int64_t affected = incident.Count(State::kAffected); affected > 1)
    absl::StrAppend(&what, " in ", affected, " sessions");
  if (Has(incident.separated_by, "overlap")) what += ", only while another command was running";
  if (!incident.verdict.grade) {
    if (incident.operation || incident.target)
      return absl::StrCat("The evidence does not show what refused ", what, ".");
    return incident.symptoms.empty() ? "The evidence does not show what, if anything, was refused."
                                     : "The error does not say what was refused, or by what.";
  }
  static constexpr const char* kVerbs[] = {" may have blocked ", " most likely blocked ", " blocked "};
  return absl::StrCat(cause.subject, foreseen ? " would block " : kVerbs[static_cast<size_t>(*incident.verdict.grade)],
                      what, ".");
}

// Whether or not a denial was logged, one fault has one kind of access.
std::string KindOfAccess(Access access) {
  if (!IsFileAccess(access) || access == Access::kExec) return Name(access);
  return "file";
}

// A path with what differs between machines and runs taken out: the home, ids, numbers, the file's name.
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

// What tells a failure with no path from another.
std::string Particulars(const Failure& failure) {
  const bool bare = failure.call.empty() && failure.symptom.empty();
  return absl::StrCat(failure.call, " ", failure.symptom, failure.by_agent, failure.remote, BaseName(failure.path),
                      bare ? failure.process + failure.error : "");
}

struct Subject {
  std::string operation;
  std::string target;
  std::string identity;
  Access access = Access::kUnknown;
  std::string blocker;  // its type
};

Subject FindSubject(const Episode& episode, const Vocabulary& vocabulary, const Cause& cause) {
  Subject subject;
  if (!episode.denials.empty() && episode.denials[0].grade && !cause.blames_component) {
    const Denial& denial = *episode.denials[0].denial;
    subject = {denial.operation, denial.target, denial.target.empty() ? denial.operation : denial.target,
               episode.denials[0].operation->access};
  } else if (!episode.failures.empty()) {
    const Failure& failure = *episode.failures[0];
    const Symptom* symptom = vocabulary.FindSymptom(failure.symptom);
    const bool sbpl_name = symptom != nullptr && cause.grants == GrantStyle::kSbpl && symptom->NamesOperation();
    subject = {sbpl_name ? symptom->operation : failure.call,
               sbpl_name && failure.path.empty() ? symptom->grant : CommonTarget(episode.failures),
               IsRooted(failure.path) ? failure.path : Particulars(failure), failure.access};
    // Which of its paths failed first is chance.
    if (IsRooted(failure.path) && IsRooted(subject.target)) subject.identity = subject.target;
  } else if (!episode.tcc_faults.empty()) {
    const TccFault& fault = *episode.tcc_faults[0];
    subject = {"", fault.path, absl::StrCat(Name(fault.type), fault.service)};
  }
  if (cause.blames_component && !episode.blockers.empty()) {
    subject.identity = subject.target = episode.blockers[0].path;
    subject.blocker = Name(episode.blockers[0].type);
  }
  return subject;
}

}  // namespace

std::string Fingerprint(const Episode& episode, const Vocabulary& vocabulary, const std::string& cause) {
  const Subject subject = FindSubject(episode, vocabulary, vocabulary.CauseNamed(cause));
  return "sbd-" + Sha256Of(absl::StrCat(cause, "\n", KindOfAccess(subject.access), "\n",
                                        GeneralTarget(subject.identity), subject.blocker))
                      .substr(0, 12);
}

void Describe(const Episode& episode, const Vocabulary& vocabulary, Incident& incident) {
  const Cause& cause = vocabulary.CauseNamed(incident.verdict.cause);
  const Subject subject = FindSubject(episode, vocabulary, cause);
  if (!subject.operation.empty()) incident.operation = subject.operation;
  if (!subject.target.empty() && !IsElided(subject.target)) incident.target = subject.target;
  if (!episode.failures.empty() && !episode.failures[0]->command.empty())
    incident.command = episode.failures[0]->command;
  if (incident.command && !episode.failures[0]->cwd.empty()) incident.folder = episode.failures[0]->cwd;
  if (episode.policy != nullptr) incident.policy = episode.policy->Summary();
  for (const Failure* failure : episode.failures) {
    if (!incident.decided_by && (cause.grants != GrantStyle::kNone || cause.id == kAgentPolicy))
      incident.decided_by = failure->ruling.decided_by;
  }
  ListSymptoms(episode, incident);
  WordHeadline(episode, vocabulary, subject.access, incident);
  incident.verdict.summary =
      episode.doubt ? episode.doubt->text
                    : Summarize(incident, cause, !episode.failures.empty() && episode.failures[0]->foreseen);
  if (incident.verdict.grade || incident.operation || incident.target)
    incident.fingerprint = Fingerprint(episode, vocabulary, incident.verdict.cause);
}

}  // namespace sbdiag
