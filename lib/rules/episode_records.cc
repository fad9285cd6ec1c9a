#include "lib/rules/episode_records.h"

#include <algorithm>

#include "absl/algorithm/container.h"
#include "absl/strings/str_format.h"
#include "lib/rules/consent.h"
#include "lib/rules/needs.h"
#include "lib/text/paths.h"
#include "lib/text/quoting.h"
#include "lib/text/shell_command.h"

namespace sbdiag {

namespace {

// How a denial is connected to the episode, in one word.
enum class TieWord { kNone, kNoise, kUnmatched, kDoubtful, kPicked, kProcess, kOperation, kSymptom, kPath };
constexpr auto Spellings(TieWord /*tag*/) {
  return std::array{"none", "noise", "unmatched", "doubtful", "picked", "process", "operation", "symptom", "path"};
}

TieWord WordFor(const TiedDenial& tied) {
  if (!tied.grade) return tied.noise ? TieWord::kNoise : TieWord::kUnmatched;
  if (tied.grade == Grade::kPossible) return TieWord::kDoubtful;
  if (tied.grade == Grade::kLikely) return tied.tie.program == Likeness::kSame ? TieWord::kProcess : TieWord::kPicked;
  if (tied.tie.target == Likeness::kSame) return TieWord::kPath;
  return tied.failure == nullptr || tied.failure->symptom.empty() ? TieWord::kOperation : TieWord::kSymptom;
}

Record WithPlace(Record record, string_view path, const Vocabulary& vocabulary) {
  const Place* found = vocabulary.FindPlace(path);
  const Place place = found != nullptr ? *found : Place();
  record.Set("guard", found == nullptr && IsRooted(path) ? "none" : place.guard)
      .Set("place", place.label)
      .Set("place_id", place.id)
      .Set("home", !HomeOf(path).empty());
  return record;
}

// The program of its command that failed, as far as can be told.
std::string ProgramOf(const Failure& failure) {
  std::vector<Invocation> runs = ShellCommand(failure.command).Invocations();
  std::erase_if(runs,
                [](const Invocation& run) { return OneOf(run.program, {"cd", "sudo", "env", "export", "echo"}); });
  const auto named = absl::c_find_if(runs, [&](const Invocation& run) { return run.program == failure.process; });
  return named != runs.end() ? named->program : runs.empty() ? "" : runs[0].program;
}

// Its command as words for `sbdiag run`, if that is whole and holds nothing that a report would leave out.
std::string Rerun(const Failure& failure) {
  if (!failure.session.empty() || ShellCommand(failure.command).OutlineAround(failure.path) != failure.command ||
      absl::StrContains(failure.command, "…"))
    return "";
  return failure.command.find_first_of(";&|<>$") == kNowhere ? failure.command : "sh -c " + QuoteShell(failure.command);
}

// Whether an entry in somebody's settings closes it, and not the agent itself or the want of a grant.
bool IsOwnRule(const Ruling& ruling) {
  using enum PolicyPart;
  return ruling.decided_by && ruling.decided_by->file && ruling.entry != "/" &&
         (ruling.part == kReadOnly || ruling.part == kUnreadable || ruling.part == kDeniedHosts);
}

// A mode has no way to close a part of a folder, and a built-in profile cannot be added to.
const char* TableForGrants(const Episode& episode, const std::vector<Grant>& grants) {
  const auto tool = absl::c_find_if(episode.tools, [](const ToolSighting& one) { return !one.profile.empty(); });
  if (tool != episode.tools.end()) return tool->profile[0] == ':' ? "new-profile" : "profile";
  // A read-only session gets its own folder by a change of mode.
  const bool read_only = absl::c_any_of(episode.tools, [](const ToolSighting& one) { return one.mode == "read-only"; });
  return absl::c_any_of(grants,
                        [&](const Grant& grant) { return !grant.closed.empty() && (grant.outside || !read_only); })
             ? "new-profile"
             : "mode";
}

// A session ran on this system, whatever another's commands printed of other systems.
std::vector<std::string> MarksOf(const Failure& failure, const Evidence& evidence, Os os,
                                 const Vocabulary& vocabulary) {
  std::vector<std::string> marks = evidence.marks;
  for (const Mark& mark : vocabulary.marks) {
    if (!failure.session.empty() && !failure.elsewhere && mark.os != Os::kUnknown && mark.os != os)
      std::erase(marks, mark.id);
  }
  return marks;
}

Record FailureRecord(const Failure& failure, const Episode& episode, const Evidence& evidence, Os os,
                     const Vocabulary& vocabulary) {
  std::vector<std::string> symptoms = failure.other_symptoms;
  symptoms.insert(symptoms.begin(), failure.symptom);
  // TCC judges the resolved path.
  const std::string path = ResolveIn(episode, failure.path);
  const bool closed =
      failure.ruling.part == PolicyPart::kReadOnly && episode.policy != nullptr && episode.policy->keeps_closed;
  return WithPlace(ToRecord(failure), path, vocabulary)
      .Set("policy", failure.ruling.answer)
      .Set("policy_part", failure.ruling.part)
      .Set("policy_entry", failure.ruling.entry)
      .Set("policy_terms", episode.policy != nullptr ? episode.policy->Summary() : "")
      .Set("policy_limit", episode.policy != nullptr ? episode.policy->Limit(failure.ruling) : "")
      .Set("lifted", failure.ruling.lifted)
      .Set("closed", closed)
      .Set("setting", failure.ruling.decided_by ? failure.ruling.decided_by->Words() : "")
      .Set("own_rule", IsOwnRule(failure.ruling))
      .Set("sandboxed", failure.sandboxed)
      .Set("subject", !failure.path.empty()    ? failure.path
                      : failure.remote.empty() ? "the network"
                                               : failure.remote)
      .Set("folder", IsRooted(path) ? FolderNeeded(path, nullptr, episode, vocabulary) : "")
      .Set("program", ProgramOf(failure))
      .Set("rerun", Rerun(failure))
      .Set("wording", failure.wording)
      .Set("symptom", symptoms)
      .Set("os", os)
      .Set("marks", MarksOf(failure, evidence, os, vocabulary))
      // Landlock gives EACCES, and Seatbelt does not. But nothing else on a Mac refuses a high port, whatever the
      // words.
      .Set("fits_sandbox",
           failure.error != "EACCES" || os == Os::kLinux || (failure.access == Access::kBind && failure.port >= 1024))
      .Set("file", IsFileAccess(failure.access))
      .Set("modifies", Modifies(failure.access));
}

Record DenialRecord(const TiedDenial& tied, const Vocabulary& vocabulary) {
  const Denial& denial = *tied.denial;
  Record record = WithPlace(ToRecord(denial), denial.target, vocabulary);
  record.time = denial.first;
  return record.Set("tie", WordFor(tied))
      .Set("grade", tied.grade)
      .Set("noise", tied.noise)
      .Set("runner", vocabulary.IsListed(ListName::kRunners, denial.process))
      .Set("by_program", tied.tie.program)
      .Set("by_target", tied.tie.target)
      .Set("by_operation", tied.tie.operation)
      .Set("by_time", tied.tie.time)
      .Set("alike", tied.tie.Alike())
      .Set("logger", vocabulary.MechanismNamed(denial.mechanism).label)
      .Set("os", vocabulary.MechanismNamed(denial.mechanism).os)
      .Set("causal", tied.IsCausal())
      .Set("untagged", denial.untagged)
      .Set("access", vocabulary.OperationNamed(denial.operation).access)
      .Set("what", absl::StrCat(denial.operation, denial.target.empty() ? "" : " on ", denial.target,
                                denial.process.empty() ? "" : " for ", denial.process));
}

// Of all that root owns above the blocker, only a folder that one tool made is taken over whole.
Record BlockerRecord(const Blocker& blocker, const Episode& episode, const Vocabulary& vocabulary) {
  std::string tree;
  for (const std::string& folder : PathAndAncestors(blocker.path)) {
    const bool top = absl::c_any_of(episode.mounts, [&](const Mount* mount) { return mount->path == folder; });
    if (top) tree.clear();
    if (tree.empty() && !top && !blocker.tree.empty() && IsUnder(folder, blocker.tree) &&
        vocabulary.IsListed(ListName::kGenerated, IsRooted(folder) ? episode.FromHome(folder) : "./" + folder))
      tree = folder;
  }
  return ToRecord(blocker).Set("tree", tree).Set("root_owned", !blocker.tree.empty());
}

Record SegmentRecord(const Segment& segment) {
  return ToRecord(segment).Set("key_hex", absl::StrFormat("0x%08x", segment.ipc_key & 0xFFFFFFFF));
}

Record ChangeRecord(const NearbyChange& change, When onset) {
  return Record{.kind = "change", .time = change.time, .origin = change.origin}
      .Set("type", change.kind)
      .Set("text", change.text)
      .Set("circumstantial", change.circumstantial)
      .Set("before_onset_s", absl::ToInt64Seconds(onset.value_or(change.time) - change.time));
}

Record SourceRecord(const Source& source) {
  return Record{.kind = "source", .origin = {source.name}}
      .Set("name", source.name)
      .Set("type", source.kind)
      .Set("status", source.status);
}

Record ToolRecord(const ToolSighting& tool, const Episode& episode, const Vocabulary& vocabulary) {
  const Tool* labelled = vocabulary.FindLabelled(tool.id);
  const Policy* policy = episode.policy != nullptr && episode.policy->configured != nullptr
                             ? episode.policy->configured.get()
                             : episode.policy;
  return ToRecord(tool)
      .Set("label", labelled != nullptr ? labelled->label : tool.id)
      .Set("takes_fixes", TakesFixes(tool, episode))
      .Set("settings", tool.settings)
      .Set("mode", tool.mode)
      .Set("profile", tool.profile)
      .Set("roots", tool.roots)
      .Set("network", std::string(policy != nullptr && policy->network == Network::kOpen ? "true" : "false"));
}

Record IncidentRecord(const Episode& episode, const Evidence& evidence, Os os) {
  const Incident& incident = episode.incident;
  std::vector<std::string> tools;
  for (const ToolSighting& tool : episode.tools) {
    if (TakesFixes(tool, episode)) AddOnce(tools, tool.id);
  }
  Record record{.kind = "incident", .time = incident.onset.first};
  if (!episode.failures.empty()) record.origin = episode.failures.front()->origin;
  return record.Set("os", os)
      .Set("collected", evidence.collected)
      .Set("failures", episode.failures.size())
      .Set("affected", incident.Count(State::kAffected))
      .Set("unaffected", incident.Count(State::kUnaffected))
      .Set("timed", incident.onset.first.has_value())
      .Set("recovered", incident.recovery.has_value())
      .Set("seen_too_late", incident.recovery && (!evidence.disk_seen_at || evidence.disk_seen_at > incident.recovery))
      .Set("tools", tools)
      .Set("marks", evidence.marks)
      .Set("separated_by", incident.separated_by)
      .Set("profiles", evidence.profiles.size())
      .Set("losses", evidence.losses.size());
}

// The first axis that separates says which others split the sessions alike.
Record ContrastRecord(const Contrast& contrast, std::vector<std::string> axes) {
  const bool first = !axes.empty() && axes[0] == contrast.axis;
  std::erase_if(axes, [&](const std::string& axis) { return !first || axis == contrast.axis || axis == "overlap"; });
  return ToRecord(contrast).Set("coincides", axes);
}

}  // namespace

bool TakesFixes(const ToolSighting& tool, const Episode& episode) {
  return tool.confines || absl::c_none_of(episode.tools, [](const ToolSighting& other) { return other.confines; });
}

std::vector<Record> EpisodeRecords(const Episode& episode, const Evidence& evidence, Os os,
                                   const Vocabulary& vocabulary, Cuts& cuts) {
  const Incident& incident = episode.incident;
  std::vector<Record> records = {IncidentRecord(episode, evidence, os)};
  const auto add = [&](const auto& facts, const auto& convert) {
    constexpr size_t kMostOfAKind = 200;
    for (size_t i = 0; i < std::min(facts.size(), kMostOfAKind); ++i) records.push_back(convert(facts[i]));
    const char* kind = records.back().kind.c_str();
    if (facts.size() > kMostOfAKind)
      cuts.Count({kMostOfAKind, kind, kind}, kAnalysisSource, static_cast<int64_t>(facts.size() - kMostOfAKind));
  };
  const auto plain = [](const auto& fact) { return ToRecord(fact); };
  const auto pointed = [](const auto* fact) { return ToRecord(*fact); };
  if (!evidence.machine.origin.source.empty()) records.push_back(ToRecord(evidence.machine));
  if (episode.segment_use) records.push_back(ToRecord(*episode.segment_use));
  add(episode.failures,
      [&](const Failure* failure) { return FailureRecord(*failure, episode, evidence, os, vocabulary); });
  add(episode.denials, [&](const TiedDenial& tied) { return DenialRecord(tied, vocabulary); });
  add(incident.changes, [&](const NearbyChange& change) { return ChangeRecord(change, incident.onset.first); });
  add(incident.contrasts, [&](const Contrast& contrast) { return ContrastRecord(contrast, incident.separated_by); });
  add(episode.segments, SegmentRecord);
  add(episode.tcc_requests, pointed);
  add(episode.tcc_faults, pointed);
  add(episode.paths, pointed);
  add(episode.mounts, pointed);
  add(episode.processes, pointed);
  add(episode.blockers, [&](const Blocker& blocker) { return BlockerRecord(blocker, episode, vocabulary); });
  add(episode.clear_paths, plain);
  add(episode.tools, [&](const ToolSighting& tool) { return ToolRecord(tool, episode, vocabulary); });
  add(evidence.probes, plain);
  // Only rows about the program in question, or rows that the user pasted, say anything.
  const Consent consent = FindConsent(episode, vocabulary);
  for (const TccGrant& grant : evidence.tcc_grants) {
    if (grant.origin.provenance == Provenance::kPasted || OneOf(grant.client, {consent.bundle_id, consent.program}))
      records.push_back(ToRecord(grant));
  }
  for (const Source& source : evidence.sources) {
    if (source.kind != SourceKind::kTranscript && source.kind != SourceKind::kSessionLog &&
        source.kind != SourceKind::kSession)
      records.push_back(SourceRecord(source));
  }
  return records;
}

std::vector<Record> OutcomeRecords(const Episode& episode, const Incident& incident, const std::vector<Grant>& grants,
                                   const Vocabulary& vocabulary) {
  std::vector<std::string> open;
  for (const Hypothesis& hypothesis : incident.hypotheses) {
    if (hypothesis.standing != Standing::kRuledOut) open.push_back(hypothesis.cause);
  }
  const auto failing = absl::c_find_if(incident.sessions, [](const SessionOutcome& session) {
    return session.state == State::kAffected && session.pid && !session.recovery;
  });
  std::vector<Record> records = {
      Record{.kind = "verdict"}
          .Set("capability", std::string())
          .Set("grants_in", std::string(TableForGrants(episode, grants)))
          .Set("cause", incident.verdict.cause)
          .Set("grade", incident.verdict.grade)
          .Set("open", open)
          .Set("operation", incident.operation)
          .Set("target", incident.target)
          .Set("pid", failing == incident.sessions.end() ? "PID" : absl::StrCat(*failing->pid)),
      ToRecord(FindConsent(episode, vocabulary))};
  for (const Grant& grant : grants) {
    records.push_back(ToRecord(grant));
    if (!grant.wide) records.emplace_back(ToRecord(grant)).kind = "safe-grant";
  }
  return records;
}

const Record* BlankRecord(string_view kind) {
  static const std::vector<Record> kBlanks = [] {
    const Denial denial;
    std::vector<Record> blanks = OutcomeRecords({}, {}, {Grant()}, {});
    blanks.insert(blanks.end(), {IncidentRecord({}, {}, Os::kUnknown), FailureRecord({}, {}, {}, Os::kUnknown, {}),
                                 DenialRecord({&denial}, {}), ChangeRecord({}, {}), ContrastRecord({}, {}),
                                 SegmentRecord({}), SourceRecord({}), ToRecord(Machine()), ToRecord(SegmentUse()),
                                 ToRecord(TccRequest()), ToRecord(TccFault()), ToRecord(TccGrant()),
                                 ToRecord(PathState()), ToRecord(Process()), BlockerRecord({}, {}, {}),
                                 ToRecord(ClearPath()), ToolRecord({}, {}, {}), ToRecord(Probe()), ToRecord(Mount())});
    return blanks;
  }();
  const auto found = absl::c_find_if(kBlanks, [&](const Record& blank) { return blank.kind == kind; });
  return found == kBlanks.end() ? nullptr : &*found;
}

}  // namespace sbdiag
