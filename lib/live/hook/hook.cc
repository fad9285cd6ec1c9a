#include "lib/live/hook/hook.h"

#include "absl/algorithm/container.h"
#include "lib/agents/hidden_paths.h"
#include "lib/collect/collect.h"
#include "lib/collect/collector.h"
#include "lib/collect/log_window.h"
#include "lib/correlate/rulings.h"
#include "lib/live/hook/hook_answer.h"
#include "lib/live/probing/launched.h"
#include "lib/live/probing/probe.h"
#include "lib/live/probing/retry.h"
#include "lib/parse/transcript/transcript.h"
#include "lib/privacy/unrelated_names.h"
#include "lib/text/paths.h"

namespace sbdiag {

namespace {

// The agent waits, so a slow source is given up and the rest still answers.
constexpr absl::Duration kHookStep = absl::Milliseconds(400);
constexpr Cap kHookControls{3, Probe::kKind, "control"};
constexpr const char* kHookProbes = "probes.jsonl";

// `curl -s` fails without a word.
bool IsFailedFetch(const Turn& call, const Turn& result) {
  return result.failed && absl::StrContains(call.command, "://");
}

// The nearest ancestor that is not the shell through which it calls hooks.
std::optional<Process> ProcessOfAgent(const LiveHost& host) {
  const Self self = host.Myself();
  absl::StatusOr<Process> process = host.DescribeProcess(self.pid);
  for (int depth = 0; depth < 4 && process.ok(); ++depth) {
    process = host.DescribeProcess(process->parent);
    if (process.ok() && process->uid == self.uid && !OneOf(process->name, {"sh", "bash", "dash", "zsh", "fish"}))
      return *process;
  }
  return std::nullopt;
}

// The last that the transcript states. It is read only where the agent keeps its own.
std::vector<Policy> StatedPolicy(const Host& host, const Lexicon& lexicon, const Agent& agent, const Account& account,
                                 const std::string& transcript) {
  if (agent.policy_mark.empty() || !absl::EndsWith(transcript, ".jsonl") ||
      !IsUnder(host.Resolve(transcript), host.Resolve(account.path)))
    return {};
  const absl::StatusOr<Descriptor> file = host.Open(transcript);
  return LastStatedPolicies(file.ok() ? ReadWindow(*file, {}, absl::UTCTimeZone()).text : "", agent, lexicon);
}

// Whether anything may hide a path that the call named. A link that the sandbox could have made may lead through one.
bool NamesHiddenPath(const Plan& plan, const Evidence& evidence) {
  const Host& host = *plan.host;
  const Session& session = evidence.sessions.front();
  std::vector<Policy> policies = PoliciesThatHide(evidence, session);
  bool hides = false;
  for (Policy& policy : policies) {
    for (const std::string& entry : std::vector(policy.unreadable)) AddOnce(policy.unreadable, host.Resolve(entry));
    hides |= !policy.unreadable.empty();
  }
  const Policy* in_force = session.PolicyAt(std::nullopt);
  const auto hidden = [&](const std::string& path) {
    // A sandbox may hide credentials without being told to.
    if (in_force != nullptr && in_force->sandboxed &&
        plan.vocabulary->FindGuard(WithTilde(path, plan.machine.home), Act::kRead) != nullptr)
      return true;
    return absl::c_any_of(policies, [&](const Policy& policy) {
      return policy.sandboxed && !policy.unreadable.empty() &&
             RuleOnPath(policy, Access::kRead, path).answer != PolicyAnswer::kAllows;
    });
  };
  const auto own_link = [&](const std::string& part) {
    return hides &&
           (in_force == nullptr ||
            !RuleOnPath(*in_force, Access::kWrite, host.Resolve(std::string(Parent(part)))).Objects()) &&
           host.Inspect(part, true).type == FileType::kLink;
  };
  return absl::c_any_of(evidence.failures, [&](const Failure& failure) {
    const std::string path = IsUnder(failure.path, "~") ? plan.machine.home + failure.path.substr(1) : failure.path;
    return IsAbsolute(path) && (hidden(path) || absl::c_any_of(PathAndAncestors(path), [&](const std::string& part) {
                                  return own_link(part) ||
                                         hidden(CleanPath(absl::StrCat(host.Resolve(part), path.substr(part.size()))));
                                }));
  });
}

bool IsWanted(const Incident& incident, const HookFilter& filter, const Vocabulary& vocabulary,
              const std::string& home) {
  const std::string& cause = incident.verdict.cause;
  if (filter.only_sandbox && vocabulary.CauseNamed(cause).grants == GrantStyle::kNone && cause != kAgentPolicy)
    return false;
  const std::string target = incident.target.value_or("");
  std::vector<std::string> names = PathAndAncestors(target);
  names.push_back(target);
  return absl::c_none_of(filter.ignored, [&](const std::string& glob) {
    return absl::c_any_of(names, [&](const std::string& name) {
      return NameMatches(glob, name) || NameMatches(glob, WithTilde(name, home));
    });
  });
}

// Only accesses that are asked about, and so open nothing.
CollectedSource ControlsFor(const std::shared_ptr<const LiveHost>& host, const Plan& plan, const Evidence& evidence) {
  Cuts cuts;
  std::vector<Probe> probes;
  size_t tried = 0;
  // Under `gemini -s` on a Mac the hook is in the call's own sandbox, and stands in for it.
  const bool inside = IsInsideSandbox(plan.machine);
  for (const Failure& failure : evidence.failures) {
    if ((inside && plan.machine.os != Os::kMacos) || !IsAbsolute(failure.path) ||
        plan.IsOffLimits(host->Resolve(failure.path)) || failure.IsWeak())
      continue;
    const bool creates = failure.access == Access::kCreate && absl::IsNotFound(host->Stat(failure.path).status());
    if (!(creates || failure.access == Access::kRemove || failure.access == Access::kExec) ||
        !cuts.Admit(tried++, kHookControls, kHookProbes))
      continue;
    // Removing asks the same of the folder as creating does, and opens nothing even if the file has just appeared.
    Probe probe = TryAccess(host, failure.path, creates ? Access::kRemove : failure.access, false, kHookStep);
    probe.access = failure.access;
    probe.operation = Name(failure.access);
    probe.control = !inside;
    // That it passes here tells something only of a call that ran in a sandbox.
    if (probe.answered && (!probe.error.empty() ||
                           (!inside && failure.sandboxed == true && failure.ruling.answer != PolicyAnswer::kAllows)))
      probes.push_back(std::move(probe));
  }
  return MakeSource(kHookProbes, SourceKind::kProbes, FactsOf(probes), cuts.StatusOf(kHookProbes));
}

// The policy as it held for this call, whatever becomes of the settings.
std::vector<Policy> PolicyOfCall(const Evidence& evidence, absl::Time now) {
  const Policy* held = evidence.sessions.front().PolicyAt(now);
  if (held == nullptr) return {};
  Policy policy = *held;
  policy.time = std::max(policy.time, now - absl::Seconds(10));
  return {policy};
}

}  // namespace

std::optional<HookedCall> ReadHookedCall(const Agent& agent, JsonValue input, absl::Time now) {
  HookedCall call{.transcript = input["transcript_path"].String()};
  if (!agent.hook.read(now, input, call.events)) return std::nullopt;
  if (!call.events.turns.back().failed && !Has(agent.shell_tools, call.events.turns.front().tool)) return std::nullopt;
  return call;
}

bool MayBeRefused(const HookedCall& call, const Vocabulary& signs) {
  const Turn& start = call.events.turns.front();
  const Turn& result = call.events.turns.back();
  const bool may_have_failed =
      result.failed || result.outcome_unknown || start.command.find_first_of("|;&\n") != kNowhere;
  return IsFailedFetch(start, result) || !result.refusals.empty() ||
         Lexicon(signs).MayTellOfRefusal(result.output, may_have_failed);
}

HookOutcome ExamineCall(const std::shared_ptr<const LiveHost>& host, const RuleSet& rules, const Agent& agent,
                        HookedCall call, const HookFilter& filter) {
  const absl::Time now = host->Now();
  Plan plan{.host = host,
            .vocabulary = std::make_shared<Vocabulary>(rules.vocabulary),
            .machine = host->Describe(),
            .zone = absl::UTCTimeZone(),
            .window = {now - absl::Minutes(2), now}};
  const Lexicon lexicon(rules.vocabulary);
  SessionEvents& events = call.events;
  TranscriptReducer(lexicon, agent.id).Keep(events);
  if (events.turns.empty() ||
      !(events.turns.back().Refused() || IsFailedFetch(events.turns.back(), events.turns.back())))
    return {};
  for (Turn& turn : events.turns) turn.id = absl::StrCat("hook-", absl::ToUnixMillis(now));

  const Account account = AccountHere(*host, agent);  // the hook has the agent's own environment
  const std::optional<Process> process = ProcessOfAgent(*host);
  static const Pattern kOddCharacter(R"([^\w-])");
  Session session{.id = kOddCharacter.Replace(events.session.empty() ? "unnamed" : events.session.substr(0, 80), "_"),
                  .account = account.name,
                  .agent = agent.id,
                  .cwd = events.turns.front().cwd};
  if (process) std::tie(session.pid, session.process_started) = std::tie(process->pid, process->started);
  const Facts processes = process ? FactsOf(*process) : Facts();
  session.policies = StatedPolicy(*host, lexicon, agent, account, call.transcript);
  CollectedSource transcript =
      MakeTranscript("turns.jsonl", FactsOf(session.policies), {events.turns.begin(), events.turns.end()});
  transcript.entry.account = session.account;
  transcript.entry.session = session.id;
  plan.survey.accounts = {account};
  plan.so_far.sessions = {session};
  SourceQueue queue;
  queue.Add("session.jsonl", SourceKind::kSession, FactsOf(session));
  queue.Add(std::move(transcript));
  queue.Add("processes.jsonl", SourceKind::kProcesses, processes);
  CollectAccounts(plan, queue);
  CollectRequest request{
      .since = "2m",
      .open_programs = false,
      .given = queue.Take(),
      .skip = {SourceKind::kSession, SourceKind::kUpdates, SourceKind::kProcesses, SourceKind::kText},
      .patience = kHookStep,
      .log_patience = 2 * kHookStep};

  // What `~` means in the settings depends on the machine.
  std::vector<CollectedSource> known = request.given;
  known.push_back(MakeSource("machine.jsonl", SourceKind::kMachine, FactsOf(plan.machine)));
  Evidence evidence = ReadSources(known, rules.vocabulary, plan.zone);
  AskPolicies(evidence);
  const bool firm = !evidence.denials.empty() ||
                    absl::c_any_of(evidence.failures, [&](const Failure& failure) { return !failure.IsWeak(); });
  // An error with everyday causes is worth a look only if the disk may explain it.
  if (!firm && absl::c_none_of(evidence.failures, [](const Failure& failure) { return Modifies(failure.access); }))
    return {};
  // The answer about a hidden path must not depend on what is there.
  const auto unread = [](const CollectedSource& source) {
    // Settings that we may not read, the agent may not either.
    return source.entry.kind == SourceKind::kAccount && source.entry.status != SourceStatus::kOk &&
           source.entry.status != SourceStatus::kDenied;
  };
  const bool hidden = absl::c_any_of(request.given, unread) || NamesHiddenPath(plan, evidence);
  if (hidden) {
    request.skip.insert(request.skip.end(), {SourceKind::kPaths, SourceKind::kSystemLog, SourceKind::kTcc});
  } else {
    request.given.push_back(ControlsFor(host, plan, evidence));
  }
  const absl::StatusOr<Collection> collection = Collect(host, rules.vocabulary, request);
  if (!collection.ok()) return {};
  Facts facts = FactsOf(account, session, processes, PolicyOfCall(evidence, now), events.turns);
  UnrelatedNames unrelated(ReadSources(collection->sources, rules.vocabulary, plan.zone));
  for (Fact& fact : facts) unrelated.Hide(fact);
  for (const CollectedSource& source : collection->sources) {
    if (source.entry.kind == SourceKind::kProbes || source.entry.kind == SourceKind::kPaths)
      facts = FactsOf(facts, source.facts);
  }
  const absl::StatusOr<Report> report = AnalyzeCollection(*collection, rules);
  if (!report.ok()) return {};
  // The log may show other programs' trouble too.
  const auto incident =
      absl::c_find_if(report->incidents, [](const Incident& one) { return one.Count(State::kAffected) > 0; });
  if (incident == report->incidents.end()) return {};
  HookOutcome outcome;
  if (incident->verdict.grade >= Grade::kLikely) outcome.answer = WordAnswer(*incident, hidden);
  const Turn& result = events.turns.back();
  if (outcome.answer || (firm && (result.failed || result.outcome_unknown)))
    outcome.entry = JournalEntry{
        now, absl::StrCat(account.path, "\n", session.id, "\n", incident->fingerprint.value_or("")), std::move(facts)};
  if (!IsWanted(*incident, filter, rules.vocabulary, plan.machine.home)) outcome.answer.reset();
  return outcome;
}

}  // namespace sbdiag
