#include "lib/rules/episode_records.h"

#include <algorithm>

#include "absl/strings/str_format.h"
#include "absl/strings/strip.h"
#include "lib/text/paths.h"

namespace sbdiag {

namespace {

constexpr size_t kMostOfAKind = 200;

Record WithPlace(Record record, string_view path, const Vocabulary& vocabulary) {
  const Place* found = vocabulary.FindPlace(path);
  const Place place = found != nullptr ? *found : Place();
  record.Set("guard", found == nullptr && IsRooted(path) ? "none" : place.guard)
      .Set("place", place.label)
      .Set("home", !HomeOf(path).empty());
  return record;
}

Record FailureRecord(const Failure& failure, const Episode& episode, const Vocabulary& vocabulary) {
  // TCC judges the resolved path.
  std::string path = failure.path;
  for (const PathState* state : episode.paths) {
    if (!state->realpath.empty() && IsUnder(failure.path, state->path))
      path = absl::StrCat(state->realpath, "/", failure.path.substr(state->path.size()));
  }
  const Symptom* symptom = vocabulary.FindSymptom(failure.symptom);
  return WithPlace(ToRecord(failure), path, vocabulary)
      .Set("weak", symptom != nullptr && symptom->weak)
      .Set("file", IsFileAccess(failure.access))
      .Set("modifies", Modifies(failure.access));
}

Record DenialRecord(const TiedDenial& tied, const Vocabulary& vocabulary) {
  const Denial& denial = *tied.denial;
  Record record = WithPlace(ToRecord(denial), denial.target, vocabulary);
  record.time = denial.first;
  return record.Set("tie", tied.tie)
      .Set("causal", tied.IsCausal())
      .Set("untagged", denial.untagged)
      .Set("access", AccessOf(denial.operation))
      .Set("what", absl::StrCat(denial.operation, denial.target.empty() ? "" : " ", denial.target,
                                denial.process.empty() ? "" : " to ", denial.process));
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

Record IncidentRecord(const Episode& episode, const Evidence& evidence, Os os) {
  const Incident& incident = episode.incident;
  // The fix belongs in the sandbox that was seen; only without one, in the agent's own.
  const bool confined =
      std::any_of(episode.tools.begin(), episode.tools.end(), [](const ToolSighting& tool) { return tool.confines; });
  std::vector<std::string> tools;
  for (const ToolSighting& tool : episode.tools) {
    if (tool.confines == confined) AddOnce(tools, tool.id);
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
      .Set("tools", tools)
      .Set("separated_by", incident.separated_by)
      .Set("losses", evidence.losses.size());
}

Record Consent(string_view service, string_view subject, string_view program, const Origin& origin) {
  static const Pattern kApp(R"(^(.*?\.app)/)");
  static const Pattern kBundleId(R"(^[\w-]+(?:\.[\w-]+){2,}$)");
  const string_view app = kApp.Find(program)[1];
  std::string who(app.empty() ? program : app);
  if (who.empty())
    who = subject.empty() ? "the app that started the program (its terminal, editor or launchd job)"
                          : std::string(subject);
  const string_view name = absl::StripSuffix(absl::StripPrefix(service, "kTCCService"), "Detailed");
  std::string pane =
      absl::StartsWith(name, "SystemPolicy") || name == "FileProviderDomain" ? "Files & Folders" : std::string(name);
  if (name == "SystemPolicyAllFiles") pane = "Full Disk Access";
  if (name == "SystemPolicyAppBundles") pane = "App Management";
  if (name == "AppleEvents") pane = "Automation";
  return Record{.kind = "consent", .origin = origin}
      .Set("service", name)
      .Set("pane", pane)
      .Set("program", who)
      .Set("bundle_id", kBundleId.Matches(subject) ? subject : "");
}

template <class Fact>
void AddAll(const std::vector<Fact>& facts, std::vector<Record>& records, const auto& convert) {
  for (size_t i = 0; i < std::min(facts.size(), kMostOfAKind); ++i) records.push_back(convert(facts[i]));
}

}  // namespace

std::vector<Record> EpisodeRecords(const Episode& episode, const Evidence& evidence, Os os,
                                   const Vocabulary& vocabulary) {
  std::vector<Record> records = {IncidentRecord(episode, evidence, os)};
  const auto plain = [](const auto& fact) { return ToRecord(fact); };
  const auto pointed = [](const auto* fact) { return ToRecord(*fact); };
  if (!evidence.machine.origin.source.empty()) records.push_back(ToRecord(evidence.machine));
  if (episode.segment_use) records.push_back(ToRecord(*episode.segment_use));
  AddAll(episode.failures, records,
         [&](const Failure* failure) { return FailureRecord(*failure, episode, vocabulary); });
  AddAll(episode.denials, records, [&](const TiedDenial& tied) { return DenialRecord(tied, vocabulary); });
  AddAll(episode.incident.changes, records,
         [&](const NearbyChange& change) { return ChangeRecord(change, episode.incident.onset.first); });
  AddAll(episode.segments, records, SegmentRecord);
  AddAll(episode.tcc_requests, records, pointed);
  AddAll(episode.tcc_faults, records, pointed);
  AddAll(episode.paths, records, pointed);
  AddAll(episode.processes, records, pointed);
  AddAll(episode.blockers, records, plain);
  AddAll(episode.clear_paths, records, plain);
  AddAll(episode.tools, records, plain);
  AddAll(episode.incident.contrasts, records, plain);
  AddAll(evidence.probes, records, plain);
  // Only rows about the program in question, or rows that the user pasted, say anything.
  const std::vector<Record> consents = ConsentRecords(episode, vocabulary);
  for (const TccGrant& grant : evidence.tcc_grants) {
    const auto concerns = [&](const Record& consent) {
      return Has(consent.Get("bundle_id"), grant.client) || Has(consent.Get("program"), grant.client);
    };
    const bool pasted = !evidence.collected && evidence.tcc_grants.size() <= 20;
    if (pasted || std::any_of(consents.begin(), consents.end(), concerns)) records.push_back(ToRecord(grant));
  }
  for (const Source& source : evidence.sources) {
    if (source.kind != SourceKind::kTranscript && source.kind != SourceKind::kSessionLog &&
        source.kind != SourceKind::kSession)
      records.push_back(SourceRecord(source));
  }
  return records;
}

Record VerdictRecord(const Incident& incident) {
  std::vector<Cause> open;
  for (const Hypothesis& hypothesis : incident.hypotheses) {
    if (hypothesis.standing != Standing::kRuledOut) open.push_back(hypothesis.cause);
  }
  std::vector<std::string> pids;
  for (const SessionOutcome& session : incident.sessions) {
    if (session.state == State::kAffected && session.pid && !session.recovery)
      pids.push_back(absl::StrCat(*session.pid));
  }
  return Record{.kind = "verdict"}
      .Set("cause", incident.verdict.cause)
      .Set("grade", incident.verdict.grade)
      .Set("open", open)
      .Set("operation", incident.operation)
      .Set("target", incident.target)
      .Set("pid", pids.empty() ? "PID" : pids.front());
}

std::vector<Record> ConsentRecords(const Episode& episode, const Vocabulary& vocabulary) {
  std::string subject;
  std::string program;
  std::vector<std::pair<std::string, Origin>> services;
  const auto prefer = [](std::string& kept, const std::string& found) {
    if (kept.empty()) kept = found;
  };
  for (const TccFault* fault : episode.tcc_faults) {
    prefer(subject, fault->subject);
    services.emplace_back(fault->service, fault->origin);
  }
  for (const TccRequest* request : episode.tcc_requests) {
    prefer(subject, request->subject);
    prefer(program, request->responsible);
    services.emplace_back(request->service, request->origin);
  }
  for (const Process* process : episode.processes) prefer(program, process->responsible);
  for (const TiedDenial& tied : episode.denials) {
    if (!tied.IsCausal()) continue;
    prefer(program, tied.denial->responsible);
    if (const Place* place = vocabulary.FindPlace(tied.denial->target))
      services.emplace_back(place->service, tied.denial->origin);
  }
  for (const Failure* failure : episode.failures) {
    if (const Place* place = vocabulary.FindPlace(failure->path))
      services.emplace_back(place->service, failure->origin);
  }
  std::erase_if(services, [](const auto& service) { return service.first.empty(); });
  // Full Disk Access is asked about first, but is the widest grant, so any other service is preferred.
  std::stable_partition(services.begin(), services.end(),
                        [](const auto& service) { return !absl::EndsWith(service.first, "AllFiles"); });
  if (services.empty()) return {Consent("", subject, program, {})};
  return {Consent(services.front().first, subject, program, services.front().second)};
}

const std::map<std::string, std::vector<std::string>>& RecordSchema() {
  static const std::map<std::string, std::vector<std::string>> kSchema = [] {
    const Denial denial;
    std::map<std::string, std::vector<std::string>> schema;
    for (const Record& record : {IncidentRecord({}, {}, Os::kUnknown),
                                 FailureRecord({}, {}, {}),
                                 DenialRecord({&denial}, {}),
                                 ChangeRecord({}, {}),
                                 SegmentRecord({}),
                                 SourceRecord({}),
                                 VerdictRecord({}),
                                 Consent("", "", "", {}),
                                 ToRecord(Machine()),
                                 ToRecord(SegmentUse()),
                                 ToRecord(TccRequest()),
                                 ToRecord(TccFault()),
                                 ToRecord(TccGrant()),
                                 ToRecord(PathState()),
                                 ToRecord(Process()),
                                 ToRecord(Blocker()),
                                 ToRecord(ClearPath()),
                                 ToRecord(ToolSighting()),
                                 ToRecord(Contrast()),
                                 ToRecord(Probe()),
                                 ToRecord(Grant())}) {
      for (const auto& field : record.fields) schema[record.kind].push_back(field.first);
    }
    return schema;
  }();
  return kSchema;
}

}  // namespace sbdiag
