#include <unistd.h>

#include <filesystem>

#include "lib/agents/agent.h"
#include "tools/sbdiag/report_file.h"
#include "tools/sbdiag/shared_flags.h"
#include "tools/sbdiag/terminal.h"

namespace sbdiag {

namespace {

struct AnalyzeFlags {
  InputFlags input;
  RedactionFlags redaction;
  Focus focus;
  std::string format;
  std::string output;
  std::string rules;
  std::string agent;
  std::vector<std::string> definitions;
  bool fail_on_incident = false;
  bool force = false;
  bool verbose = false;
};

absl::Status CheckOutput(const AnalyzeFlags& flags) {
  for (const std::string& input : flags.input.inputs) {
    if (std::error_code ignored; std::filesystem::equivalent(input, flags.output, ignored))
      return absl::InvalidArgumentError(flags.output + ": the report would replace its own input");
  }
  return CheckReportName(flags.output, flags.force);
}

int RunAnalyze(const AnalyzeFlags& flags) {
  const Format format = ChooseFormat(flags.format, flags.output);
  const bool to_file = !flags.output.empty() && flags.output != "-";
  absl::StatusOr<Redactor> redactor = flags.redaction.Make(IsForSharing(format));
  const absl::StatusOr<Selection> selection = flags.input.MakeSelection();
  const absl::StatusOr<Parameters> parameters = ParseParameters(flags.definitions);
  for (const absl::Status& status :
       {redactor.status(), selection.status(), parameters.status(), to_file ? CheckOutput(flags) : absl::OkStatus()}) {
    if (!status.ok()) return UsageOrFailure(status);
  }
  const absl::StatusOr<RuleSet> rules = OpenRules(flags.rules);
  if (!rules.ok()) return Fail(rules.status());
  const absl::StatusOr<std::vector<Input>> inputs = flags.input.Open();
  if (!inputs.ok()) return Fail(inputs.status());

  Progress progress;
  AnalysisOptions options{*selection, *parameters, redactor->aliases()};
  options.selection.focus = flags.focus;
  options.agent = AgentCalled(flags.agent).id;
  options.selection.reading.on_progress = [&](size_t bytes) { progress.AddBytes(bytes); };
  absl::StatusOr<Report> report = Analyze(*inputs, *rules, options);
  progress.Clear();
  if (!report.ok()) return Fail(report.status());
  const bool incident = report->verdict.cause != kNoIncident;
  const std::string text =
      RenderReport(*std::move(report), format, *redactor,
                   to_file ? TextStyle{.verbose = flags.verbose} : StyleFor(STDOUT_FILENO, flags.verbose));
  if (!to_file) Print(text);
  if (const absl::Status written = to_file ? WriteReport(flags.output, text, flags.force) : absl::OkStatus();
      !written.ok())
    return Fail(written);
  if (to_file && isatty(STDERR_FILENO) == 1) Warn("wrote " + flags.output);
  return incident && flags.fail_on_incident ? kExitIncident : kExitDone;
}

}  // namespace

Subcommand AnalyzeCommand() {
  const auto flags = std::make_shared<AnalyzeFlags>();
  Subcommand command{"analyze",
                     "Name the cause from a bundle, a log or pasted output",
                     {"sbdiag analyze bundle.tar", "sbdiag analyze bundle.tar -o report.md", PasteExample("analyze"),
                      "sbdiag analyze denials.txt profile.sb", "sbdiag analyze *.tar"}};
  flags->input.AddTo(command);
  command.flags.insert(
      command.flags.end(),
      {FormatFlag(flags->format),
       VerboseFlag(flags->verbose),
       {"-o,--output", "FILE", "Write the report here; .md, .html or .json picks the format", &flags->output},
       {"--force", "", "Replace that file even if it is not a report", &flags->force},
       {"--path", "PATH", "Consider only this path and what is below it", &flags->focus.paths},
       {"--process", "NAME", "Consider only this program", &flags->focus.processes},
       {"--agent", "NAME", "The text came from inside this agent", &flags->agent, AgentNames()},
       ParameterFlag(flags->definitions),
       RulesFlag(flags->rules),
       {"--fail-on-incident", "", "Exit with 3 unless the verdict is none", &flags->fail_on_incident}});
  flags->redaction.AddTo(command, "Give users and hosts aliases (the default for Markdown and HTML)");
  command.run = [flags](const auto&) { return RunAnalyze(*flags); };
  return command;
}

}  // namespace sbdiag
