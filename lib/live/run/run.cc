#include "lib/live/run/run.h"

#include <algorithm>

#include "absl/algorithm/container.h"
#include "absl/container/flat_hash_set.h"
#include "lib/agents/agent.h"
#include "lib/collect/collect.h"
#include "lib/collect/collector.h"
#include "lib/collect/log_window.h"
#include "lib/facts/cuts.h"
#include "lib/live/probing/launched.h"
#include "lib/live/probing/retry.h"
#include "lib/privacy/needed_words.h"
#include "lib/privacy/refusal_lines.h"
#include "lib/text/errors.h"
#include "lib/text/json.h"
#include "lib/text/paths.h"
#include "lib/text/quoting.h"
#include "lib/text/shell_command.h"

namespace sbdiag {

namespace {

constexpr int kBrokenPipeStatus = 141;
constexpr absl::Duration kLogPatience = absl::Seconds(30);

// As a shell would be given it. The script of `sh -c` stands as commands of its own.
std::string CommandLine(const std::vector<std::string>& argv) {
  static const Pattern kScriptFlag("^-[a-z]*c$");
  std::vector<std::string> words;
  for (size_t i = 0; i < argv.size(); ++i) {
    const std::string& word = argv[i];
    if (i + 2 < argv.size() && OneOf(BaseName(word), {"sh", "bash", "dash", "zsh"}) && kScriptFlag.Matches(argv[i + 1]))
      return i == 0 ? argv[2] : absl::StrCat(Join(words, " "), " ", BaseName(word), "; ", argv[i + 2]);
    // QuoteShell would take a flag for a file, and put ./ before it.
    const size_t dashes = std::min(word.find_first_not_of('-'), word.size());
    words.push_back(word.substr(0, dashes) +
                    (dashes > 0 && dashes == word.size() ? "" : QuoteShell(word.substr(dashes))));
  }
  return Join(words, " ");
}

// On Linux an unprivileged sandbox always leaves a mark. A Mac's cannot be seen once its process has exited.
bool MayBeConfined(const Machine& machine, const Supervised& run, const Evidence& evidence) {
  return machine.os != Os::kLinux || IsInsideSandbox(machine) ||
         absl::c_any_of(evidence.tools, [](const ToolSighting& tool) { return tool.confines; }) ||
         absl::c_any_of(run.processes, [&](const auto& entry) {
           return entry.second.confinement.size() > machine.confinement.size();
         });
}

// A program that may not be run has failed like any other.
absl::StatusOr<Supervised> SuperviseOrBeRefused(const LiveHost& host, const std::vector<std::string>& argv) {
  absl::StatusOr<Supervised> run = host.Supervise(argv);
  if (!absl::IsPermissionDenied(run.status())) return run;
  return Supervised{
      .ending = {126},
      .error_output = absl::StrCat("cannot execute '", Printable(argv[0]), "': ", ErrnoOf(run.status()), "\n"),
      .passing_on = run.status()};
}

// A control says nothing unless the same user makes it.
bool RanAs(int64_t uid, const RunRequest& request, const Supervised& run) {
  const auto switches = [](const std::string& word) {
    return OneOf(BaseName(word), {"sudo", "su", "runuser", "setpriv", "doas", "ssh", "docker"});
  };
  return std::none_of(request.argv.begin(), request.argv.end(), switches) &&
         std::all_of(run.processes.begin(), run.processes.end(),
                     [uid](const auto& entry) { return entry.second.uid.value_or(uid) == uid; });
}

// The stream starts late and the history ends early, so each gets the lines that only the other has.
void MergeStream(const LogText& streamed, const Lexicon& lexicon, Collection& collection) {
  JsonReader json;
  const auto record = [&](string_view line) { return json.Parse(line).value_or(JsonValue()); };
  for (auto& [entry, history, facts, turns] : collection.sources) {
    if (entry.kind != SourceKind::kSystemLog) continue;
    absl::flat_hash_set<int64_t> known;
    for (const string_view line : Lines(history)) known.insert(record(line)["machTimestamp"].Integer().value_or(-1));
    for (const string_view line : Lines(streamed.text)) {
      const JsonValue live = record(line);
      if (lexicon.Mentions(live["eventMessage"].Text()) && !known.contains(live["machTimestamp"].Integer().value_or(0)))
        absl::StrAppend(&history, line, "\n");
    }
    if (entry.status == SourceStatus::kEmpty && !history.empty()) entry.status = SourceStatus::kOk;
  }
  if (!streamed.status.ok())
    collection.sources.push_back(MakeSource("log/stream", SourceKind::kSystemLog, "", streamed.status));
}

LogText TailOf(const Host& host, const std::string& path) {
  const absl::StatusOr<Descriptor> file = host.Open(path);
  return file.ok() ? ReadWindow(*file, {}, absl::UTCTimeZone()) : LogText{"", file.status()};
}

// What a shell would say of a signal by which a system refuses.
std::string SignalLine(const Supervised& run, const std::string& program, Os os) {
  if (run.ending.signal_name == "SIGKILL" && os == Os::kMacos) return absl::StrCat("Killed: 9 ", Printable(program));
  return run.ending.signal_name == "SIGSYS" ? "killed by SIGSYS" : "";
}

// Good runs print refusals too, so only a failed one's output counts. Sets what may be kept of the command.
CollectedSource OutputOf(const FailedCommand& command, const Supervised& run, string_view signal, const LogText& trace,
                         const Lexicon& lexicon, std::string& kept) {
  Cuts cuts = run.ending.Failed() ? run.cuts : Cuts();
  std::string refusals;
  if (run.ending.Failed()) {
    cuts.Refused(About("the trace", trace.status), Failure::kKind, Supervised::kOutput);
    for (const string_view text : std::initializer_list<string_view>{run.error_output, run.output, trace.text, signal})
      refusals += RefusalLines({.text = text, .failed = true}, lexicon, cuts, Supervised::kOutput);
  }
  const ShellCommand shell(command.command);
  refusals = NeededWords(refusals, TextMode::kToolOutput, lexicon);
  kept = Printable(run.ending.Failed() ? shell.Outline(refusals) : shell.Programs());
  CollectedSource output = MakeSource(Supervised::kOutput, SourceKind::kOutput,
                                      absl::StrCat("$ ", kept, "\n", refusals), cuts.StatusOf(Supervised::kOutput));
  if (run.ending.Failed()) output.entry.exit_status = run.ending.exit_status;
  output.entry.path = command.cwd;
  return output;
}

// The agent whose sandbox sbdiag is in, where only its first process shows that.
std::string AgentAround(const Host& host, const Machine& machine) {
  const std::string init = IsInsideSandbox(machine) ? host.DescribeProcess(1).value_or(Process()).name : "";
  const auto agent =
      absl::c_find_if(Agents(), [&](const Agent& one) { return one.inits_sandbox && one.process_name.Matches(init); });
  return agent == Agents().end() ? "" : agent->id;
}

CollectedSource ProcessesOf(const Supervised& run, const std::string& tool) {
  Facts processes;
  for (const auto& entry : run.processes) {
    Process process = entry.second;
    process.tool = tool;
    processes.emplace_back(std::move(process));
  }
  return MakeSource(Supervised::kProcesses, SourceKind::kProcesses, std::move(processes),
                    run.cuts.StatusOf(Supervised::kProcesses));
}

}  // namespace

absl::StatusOr<RunResult> RunAndObserve(const std::shared_ptr<const LiveHost>& host, const Vocabulary& vocabulary,
                                        const RunRequest& request) {
  if (request.trace && !host->HasProgram("strace"))
    return absl::FailedPreconditionError("--trace needs strace, which is for Linux. Install it, or leave --trace out.");
  const std::vector<std::string> follow = host->LogStreamCommand(vocabulary.Senders());
  absl::StatusOr<Lease<std::string>> scratch;
  if (request.trace || !follow.empty()) scratch = host->MakeScratchFolder("");
  const std::string side_file = scratch.ok() ? JoinPath(**scratch, "observed") : "";
  std::vector<std::string> argv = request.argv;
  if (request.trace) {
    if (!scratch.ok()) return scratch.status();
    argv.insert(argv.begin(), {"strace", "--follow-forks", "--failed-only", "--quiet=all", "--signal=none",
                               "--output=" + side_file, "--"});
  }
  // If it cannot start, the history's own status tells why.
  absl::StatusOr<Lease<int64_t>> stream;
  if (!follow.empty() && scratch.ok()) stream = host->Start(follow, side_file);

  const Self self = host->Myself();
  const absl::Time start = host->Now();
  const absl::StatusOr<Supervised> run = SuperviseOrBeRefused(*host, argv);
  if (!run.ok()) return run.status();
  RunResult result{run->ending, run->passing_on};
  const bool interrupted = OneOf(run->ending.signal_name, {"SIGINT", "SIGTERM"}) ||
                           (run->reader_left && run->ending.exit_status == kBrokenPipeStatus);
  if ((!run->ending.Failed() || interrupted) && !request.always_collect) return result;
  const absl::Time end = host->Now();
  if (stream.ok()) host->Sleep(absl::Seconds(1));  // the log delivers late

  const Lexicon lexicon(vocabulary);
  FailedCommand failed{CommandLine(request.argv), run->error_output.empty() ? run->output : run->error_output,
                       self.folder};
  std::string kept;
  const Machine machine = host->Describe();
  CollectedSource output = OutputOf(failed, *run, SignalLine(*run, request.argv[0], machine.os),
                                    request.trace ? TailOf(*host, side_file) : LogText(), lexicon, kept);
  output.entry.modified = end;
  CollectRequest collect{.since = FormatUtc(start - absl::Seconds(1)),
                         .arguments = {"run", "--", kept},
                         .given = {ProcessesOf(*run, AgentAround(*host, machine))},
                         .skip = {SourceKind::kSession, SourceKind::kUpdates},
                         .log_patience = kLogPatience};
  if (request.trace) collect.given.push_back(MakeSource("trace", SourceKind::kProcesses, ""));
  for (const Agent* agent : Sandboxes()) {
    if (const std::optional<SandboxLaunch> launch =
            agent->read_launch != nullptr ? agent->read_launch(request.argv) : std::nullopt)
      AddLaunchedSession(*agent, LaunchHere(*host, *agent, *launch), collect);
  }
  if (IsInsideSandbox(machine)) {
    // Our own environment and ancestors tell whose sandbox it is.
    collect.pids = {self.pid};
    collect.given[0].entry.name = "command-processes.jsonl";
  } else {
    collect.skip.push_back(SourceKind::kProcesses);
  }
  if (run->ending.Failed() && RanAs(self.uid, request, *run)) {
    const Evidence evidence = ReadSources({output}, vocabulary, host->Zone());
    failed.failures = evidence.failures;
    failed.confined = MayBeConfined(machine, *run, evidence);
    failed.outline = kept;
    collect.given.push_back(Retry(host, failed));
  }
  collect.given.insert(collect.given.begin(), std::move(output));
  absl::StatusOr<Collection> collection = Collect(host, vocabulary, collect);
  if (!collection.ok()) return collection.status();
  if (stream.ok()) MergeStream(TailOf(*host, side_file), lexicon, *collection);
  result.collection = *std::move(collection);
  return result;
}

}  // namespace sbdiag
