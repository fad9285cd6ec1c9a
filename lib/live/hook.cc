#include "lib/live/hook.h"

#include "absl/algorithm/container.h"
#include "lib/analysis/rule_literals.h"
#include "lib/collect/collect.h"
#include "lib/collect/collector.h"
#include "lib/collect/fact_line.h"
#include "lib/collect/log_window.h"
#include "lib/correlate/rulings.h"
#include "lib/live/hook_answer.h"
#include "lib/live/probe.h"
#include "lib/live/retry.h"
#include "lib/parse/transcript.h"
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

// The hook has the agent's own environment.
Account AccountOfAgent(const LiveHost& host, const Agent& agent, const Machine& machine) {
  Environment environment = host.ReadEnvironment(host.Myself().pid, {agent.variable}).value_or(Environment());
  const std::string& moved = environment[agent.variable];
  return {.name = agent.hook.name,
          .agent = agent.id,
          .path = CleanPath(IsAbsolute(moved) ? JoinPath(moved, agent.below_variable)
                                              : JoinPath(machine.home, agent.folder))};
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

// Whether the policy may hide a path that the call named. A link that the sandbox could have made may lead through one.
bool NamesHiddenPath(const Host& host, const Evidence& evidence, const std::string& home) {
  const Policy* policy = evidence.sessions.front().PolicyAt(std::nullopt);
  if (policy == nullptr || policy->unreadable.empty()) return false;
  const auto hidden = [&](const std::string& path) { return RuleOnPath(*policy, Access::kRead, path).Objects(); };
  return absl::c_any_of(evidence.failures, [&](const Failure& failure) {
    const std::string path = IsUnder(failure.path, "~") ? home + failure.path.substr(1) : failure.path;
    const auto own_link = [&](const std::string& part) {
      return RuleOnPath(*policy, Access::kWrite, host.Resolve(std::string(Parent(part)))).answer ==
                 PolicyAnswer::kAllows &&
             host.Inspect(part, true).type == FileType::kLink;
    };
    return IsAbsolute(path) && (hidden(path) || absl::c_any_of(PathAndAncestors(path), [&](const std::string& part) {
                                  return own_link(part) ||
                                         hidden(CleanPath(absl::StrCat(host.Resolve(part), path.substr(part.size()))));
                                }));
  });
}

// Only accesses that are asked about, and so open nothing.
Piece ControlsFor(const std::shared_ptr<const LiveHost>& host, const Plan& plan, const Evidence& evidence) {
  Cuts cuts;
  std::vector<Probe> probes;
  size_t tried = 0;
  // Under `gemini -s` on a Mac the hook is in the call's own sandbox, and stands in for it.
  const bool inside = IsInsideSandbox(plan.machine);
  for (const Failure& failure : evidence.failures) {
    if ((inside && plan.machine.os != Os::kMacos) || !IsAbsolute(failure.path) ||
        plan.IsOffLimits(host->Resolve(failure.path)) || IsWeak(failure, *plan.vocabulary))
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
  return MakePiece(kHookProbes, SourceKind::kProbes, FactLines(probes), cuts.StatusOf(kHookProbes));
}

// The policy as it held for this call, whatever becomes of the settings.
std::string PolicyLine(const Evidence& evidence, absl::Time now) {
  const Policy* held = evidence.sessions.front().PolicyAt(now);
  if (held == nullptr) return "";
  Policy policy = *held;
  policy.time = std::max(policy.time, now - absl::Seconds(10));
  return FactLine(policy);
}

}  // namespace

bool MayBeRefused(const Agent& agent, JsonValue input) {
  Told told;
  if (!agent.hook.read(absl::UnixEpoch(), input, told)) return false;
  const Turn& call = told.turns.front();
  const Turn& result = told.turns.back();
  // What a file tool returns without an error is the file's content.
  if (!result.failed && !Has(agent.shell_tools, call.tool)) return false;
  const bool may_have_failed =
      result.failed || result.outcome_unknown || call.command.find_first_of("|;&\n") != kNowhere;
  return IsFailedFetch(call, result) || MayShowRefusal(result.output, may_have_failed);
}

HookOutcome ExamineCall(const std::shared_ptr<const LiveHost>& host, const RuleSet& rules, const Agent& agent,
                        string_view input) {
  const absl::Time now = host->Now();
  Plan plan{.host = host,
            .vocabulary = std::make_shared<Vocabulary>(rules.vocabulary),
            .machine = host->Describe(),
            .zone = absl::UTCTimeZone(),
            .window = {now - absl::Minutes(2), now}};
  const Lexicon lexicon(rules.vocabulary);
  JsonReader json;
  const JsonValue record = json.Parse(HookRecord(now, input)).value_or(JsonValue());
  Told told = TranscriptReducer(lexicon, agent.id).Reduce(record);
  if (told.turns.empty() || !(told.turns.back().Refused() || IsFailedFetch(told.turns.back(), told.turns.back())))
    return {};
  for (Turn& turn : told.turns) turn.id = absl::StrCat("hook-", absl::ToUnixMillis(now));

  const Account account = AccountOfAgent(*host, agent, plan.machine);
  const std::optional<Process> process = ProcessOfAgent(*host);
  static const Pattern kOddCharacter(R"([^\w-])");
  Session session{.id = kOddCharacter.Replace(told.session.empty() ? "unnamed" : told.session.substr(0, 80), "_"),
                  .account = account.name,
                  .agent = agent.id,
                  .cwd = told.turns.front().cwd};
  if (process) std::tie(session.pid, session.process_started) = std::tie(process->pid, process->started);
  const std::string process_line = process ? FactLine(*process) : "";
  const std::string turns = FactLines(told.turns);
  Piece transcript = MakePiece(
      "turns.jsonl", SourceKind::kTranscript,
      FactLines(StatedPolicy(*host, lexicon, agent, account, record["input"]["transcript_path"].String())) + turns);
  transcript.entry.account = session.account;
  transcript.entry.session = session.id;
  plan.survey.accounts = {account};
  plan.so_far.sessions = {session};
  Haul haul;
  haul.Add("session.jsonl", SourceKind::kSession, FactLine(session));
  haul.Add(std::move(transcript));
  haul.Add("processes.jsonl", SourceKind::kProcesses, process_line);
  CollectAccounts(plan, haul);
  CollectRequest request{
      .since = "2m",
      .open_programs = false,
      .given = haul.Take(),
      .skip = {SourceKind::kSession, SourceKind::kUpdates, SourceKind::kProcesses, SourceKind::kText},
      .patience = kHookStep,
      .log_patience = 2 * kHookStep};

  Evidence evidence = ReadPieces(request.given, rules.vocabulary, plan.zone);
  AskPolicies(rules.vocabulary, evidence);
  const bool firm = !evidence.denials.empty() || absl::c_any_of(evidence.failures, [&](const Failure& failure) {
    return !IsWeak(failure, rules.vocabulary);
  });
  // An error with everyday causes is worth a look only if the disk may explain it.
  if (!firm && absl::c_none_of(evidence.failures, [](const Failure& failure) { return Modifies(failure.access); }))
    return {};
  // A Mac lists its segments through ipcs, which takes time.
  if (absl::c_none_of(evidence.failures, [](const Failure& failure) { return failure.access == Access::kIpc; }))
    request.skip.push_back(SourceKind::kIpc);
  // The answer about a hidden path must not depend on what is there.
  const bool hidden = NamesHiddenPath(*host, evidence, plan.machine.home);
  if (hidden) {
    request.skip.insert(request.skip.end(), {SourceKind::kPaths, SourceKind::kSystemLog, SourceKind::kTcc});
  } else {
    request.given.push_back(ControlsFor(host, plan, evidence));
  }
  absl::StatusOr<Bundle> bundle = Collect(host, rules.vocabulary, request);
  if (!bundle.ok()) return {};
  std::string facts =
      absl::StrCat(FactLine(account), FactLine(session), process_line, PolicyLine(evidence, now), turns);
  for (size_t i = 0; i < bundle->contents.size(); ++i) {
    const SourceKind kind = bundle->manifest.sources[i].kind;
    if (kind == SourceKind::kProbes || kind == SourceKind::kPaths) facts += bundle->contents[i];
  }
  const absl::StatusOr<Report> report =
      Analyze({Input::FromBytes("this machine", PackBundle(*bundle, "").value_or(""))}, rules, {});
  if (!report.ok()) return {};
  // The log may show other programs' trouble too.
  const auto incident =
      absl::c_find_if(report->incidents, [](const Incident& one) { return one.Count(State::kAffected) > 0; });
  if (incident == report->incidents.end()) return {};
  HookOutcome outcome;
  if (incident->verdict.grade >= Grade::kLikely) outcome.answer = WordAnswer(*incident, hidden);
  const Turn& result = told.turns.back();
  if (outcome.answer || (firm && (result.failed || result.outcome_unknown)))
    outcome.entry =
        JournalEntry{now, absl::StrCat(account.path, "\n", session.id, "\n", incident->fingerprint), std::move(facts)};
  return outcome;
}

}  // namespace sbdiag
