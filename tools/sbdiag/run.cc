#include "lib/live/run/run.h"

#include <sys/resource.h>
#include <unistd.h>

#include <csignal>

#include "lib/io/output_file.h"
#include "tools/sbdiag/report_file.h"
#include "tools/sbdiag/shared_flags.h"
#include "tools/sbdiag/terminal.h"

namespace sbdiag {

namespace {

struct RunFlags {
  RunRequest request;
  std::string bundle;
  std::string report;
  std::string rules;
  std::vector<std::string> masks;
  bool force = false;
  bool verbose = false;
};

absl::Status WriteOutcome(const RunFlags& flags, const RuleSet& rules, RunResult& result) {
  absl::Status status;
  if (result.ending.Failed()) {
    const absl::StatusOr<std::string> text =
        Explain(*result.collection, rules, Format::kText, StyleFor(STDERR_FILENO, flags.verbose), flags.masks);
    if (text.ok()) WriteAll(STDERR_FILENO, absl::StrCat("\nsbdiag: the command failed.\n", *text));
    status.Update(text.status());
  }
  if (!flags.report.empty()) {
    const absl::StatusOr<std::string> report =
        Explain(*result.collection, rules, ChooseFormat("", flags.report), {.verbose = flags.verbose}, flags.masks);
    status.Update(report.ok() ? WriteReport(flags.report, *report, flags.force) : report.status());
  }
  if (!flags.bundle.empty()) {
    Redactor redactor = *Redactor::Create(true, flags.masks);
    Bundle bundle = RedactedBundle(*std::move(result.collection), redactor);
    status.Update(SaveBundle(bundle, flags.bundle, flags.force));
  }
  std::vector<std::string> written = {flags.report, flags.bundle};
  std::erase_if(written, [](const std::string& file) { return file.empty() || IsStreamName(file); });
  // A script sees nothing of ours after a command that passed.
  if (status.ok() && !written.empty() && (result.ending.Failed() || isatty(STDERR_FILENO) == 1))
    Warn("wrote " + WithAnd(written));
  return status;
}

// Dies as the command died, so that the caller's shell sees the same.
int EndLike(const Ending& ending) {
  if (ending.signal == 0) return ending.exit_status;
  const rlimit no_core{};
  setrlimit(RLIMIT_CORE, &no_core);
  (void)signal(ending.signal, SIG_DFL);
  (void)raise(ending.signal);
  return ending.exit_status;
}

int RunObserved(RunFlags& flags) {
  const absl::StatusOr<RuleSet> rules = OpenRules(flags.rules);
  absl::Status ready = rules.status();
  if (!flags.bundle.empty())
    ready.Update(CheckOutputName(flags.bundle, flags.force ? Existing::kReplace : Existing::kKeep));
  if (!flags.report.empty()) ready.Update(CheckReportName(flags.report, flags.force));
  if (!flags.report.empty() && !flags.bundle.empty() && AbsolutePath(flags.report) == AbsolutePath(flags.bundle))
    ready.Update(absl::InvalidArgumentError(flags.report + ": the bundle would replace the report"));
  ready.Update(Redactor::Create(false, flags.masks).status());
  if (!ready.ok()) return Fail(ready, kExitRunFailed);
  flags.request.always_collect = !flags.bundle.empty() || !flags.report.empty();
  absl::StatusOr<RunResult> result = RunAndObserve(MakeLiveHost(), rules->vocabulary, flags.request);
  if (!result.ok()) return Fail(result.status(), kExitRunFailed);
  if (result->collection) {
    if (const absl::Status explained = WriteOutcome(flags, *rules, *result); !explained.ok())
      return Fail(explained, kExitRunFailed);
  }
  return result->trouble.ok() ? EndLike(result->ending) : Fail(result->trouble, kExitRunFailed);
}

}  // namespace

Subcommand RunCommand() {
  const auto flags = std::make_shared<RunFlags>();
  return {
      "run",
      "Run a command and, if it fails, explain what refused it",
      {"sbdiag run -- npm install", "sbdiag run --report why.json -- make test", "sbdiag run --trace -- ./server"},
      {{"-o,--output", "FILE", "Also write a bundle", &flags->bundle},
       {"--force", "", "Replace the bundle's or the report's file, whatever it holds", &flags->force},
       {"--mask", "REGEX", "Also mask whatever this matches", &flags->masks},
       {"--report", "FILE", "Always write a report; .md, .html or .json picks the format", &flags->report},
       {"--trace", "", "Run it under strace, to see refusals that it does not print (Linux)", &flags->request.trace},
       VerboseFlag(flags->verbose),
       RulesFlag(flags->rules),
       {"COMMAND", "", "The command and its arguments. All after its name is its own", &flags->request.argv, {}, true}},
      [flags](const auto&) { return RunObserved(*flags); }};
}

}  // namespace sbdiag
