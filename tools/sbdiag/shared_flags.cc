#include "tools/sbdiag/shared_flags.h"

#include <filesystem>

#include "lib/analysis/rule_check.h"
#include "lib/analysis/rule_values.h"
#include "lib/host/live_host.h"
#include "lib/host/native.h"
#include "lib/text/errors.h"
#include "lib/text/paths.h"
#include "tools/sbdiag/standard_input.h"
#include "tools/sbdiag/terminal.h"

namespace sbdiag {

int UsageOrFailure(const absl::Status& status) {
  return Fail(status, absl::IsInvalidArgument(status) ? kExitUsage : kExitFailed);
}

void RedactionFlags::AddTo(Subcommand& command, const char* redact_help) {
  if (redact_help != nullptr) command.flags.push_back({"--redact", "", redact_help, &redact});
  command.flags.push_back(
      {"--no-redact", "", "Keep names of users and hosts; secrets are masked all the same", &no_redact});
  command.flags.push_back({"--mask", "REGEX", "Also mask whatever this matches", &masks});
}

absl::StatusOr<Redactor> RedactionFlags::Make(bool aliases_by_default) const {
  if (redact && no_redact) return absl::InvalidArgumentError("--redact and --no-redact exclude each other");
  return Redactor::Create(redact || (aliases_by_default && !no_redact), masks);
}

void InputFlags::AddTo(Subcommand& command) {
  command.flags.push_back({"INPUT",
                           "",
                           "A bundle, log, paste, folder, archive, TCC.db or .sb file; - is standard input",
                           &inputs,
                           {},
                           true,
                           true});
  command.flags.push_back(
      {"--since", "TIME", "Leave out what is earlier: 2h (before the evidence ends), 09:03, or RFC 3339", &since});
  command.flags.push_back({"--until", "TIME", "Leave out what is later", &until});
  command.flags.push_back(
      {"--timezone", "ZONE", "The zone to show times in, and to assume where a log states none", &zone});
  command.flags.push_back({"--threads", "N", "Threads for large logs (default: one for each core)", &threads});
}

absl::StatusOr<Selection> InputFlags::MakeSelection() const {
  Selection selection{since, until};
  if (!zone.empty()) {
    const absl::StatusOr<absl::TimeZone> parsed = ParseZone(zone);
    if (!parsed.ok()) return About("--timezone", parsed.status());
    selection.zone = *parsed;
  }
  for (const auto& [name, text] : {std::pair("--since", since), std::pair("--until", until)}) {
    const absl::Status status =
        text.empty() ? absl::OkStatus() : ParseUserTime(text, absl::UnixEpoch(), absl::UTCTimeZone()).status();
    if (!status.ok()) return About(name, status);
  }
  const int64_t count = threads.empty() ? 0 : ToInteger(threads).value_or(-1);
  if (count < 0 || count > 1024) return absl::InvalidArgumentError("--threads takes a number from 1 to 1024");
  selection.reading.threads = static_cast<int>(count);
  return selection;
}

absl::StatusOr<std::vector<Input>> InputFlags::Open() const {
  std::vector<Input> opened;
  if (Has(inputs, "-")) AnnounceWait();
  for (const std::string& name : inputs) {
    absl::StatusOr<Input> input = Input::Open(name);
    if (!input.ok()) return input.status();
    opened.push_back(*std::move(input));
  }
  return opened;
}

void SelectorFlags::AddTo(Subcommand& command) {
  command.flags.push_back(
      {"--since", "TIME", "Start of the window: 2h, 09:03, '2026-07-21 09:03' or RFC 3339 (default: 24h)", &since});
  command.flags.push_back({"--until", "TIME", "End of the window (default: now, or an image's newest record)", &until});
  command.flags.push_back({"--path", "PATH", "Also examine this path and its ancestors", &paths});
  command.flags.push_back({"--pid", "N", "Also examine this process and its tree", &pids});
  command.flags.push_back(
      {"--account", "[NAME=]DIR", "An agent's config folder; naming any turns discovery off", &accounts});
  command.flags.push_back({"--log", "[ACCOUNT/]SESSION=FILE", "A log that a session writes elsewhere", &logs});
  command.flags.push_back(
      {"--root", "DIR", "Work on a mounted or copied disk; every other path is then inside it", &root});
  command.flags.push_back({"--keep-text", "", "Keep the text of session logs, for your own use", &keep_text});
  command.flags.push_back(RulesFlag(rules));
}

absl::StatusOr<CollectRequest> SelectorFlags::MakeRequest(const std::vector<std::string>& arguments) const {
  const std::string cwd = root.empty() ? AbsolutePath(".") : "/";
  CollectRequest request{.since = since, .until = until, .arguments = arguments, .keep_text = keep_text};
  for (const std::string& path : paths) request.paths.push_back(CleanPath(JoinPath(cwd, path)));
  for (const std::string& account : accounts) request.accounts.push_back(ParseNamedAccount(account, cwd));
  for (const std::string& text : pids) {
    const absl::StatusOr<int64_t> pid = ParsePid(text);
    if (!pid.ok()) return pid.status();
    request.pids.push_back(*pid);
  }
  for (const std::string& text : logs) {
    absl::StatusOr<NamedLog> log = ParseNamedLog(text, cwd);
    if (!log.ok()) return log.status();
    request.logs.push_back(*std::move(log));
  }
  return request;
}

absl::StatusOr<std::shared_ptr<Host>> SelectorFlags::MakeHost() const {
  if (root.empty()) return MakeLiveHost();
  return MakeImageHost(AbsolutePath(root));
}

Flag FormatFlag(std::string& format) {
  return {"--format", "FORMAT", "The report's format", &format, {"text", "markdown", "html", "json"}};
}
Flag VerboseFlag(bool& verbose) { return {"--verbose", "", "Print all of it, and not only the answer", &verbose}; }
Flag RulesFlag(std::string& folder) { return {"--rules", "DIR", "Add the rule files in this folder", &folder}; }
Flag ParameterFlag(std::vector<std::string>& definitions) {
  return {"-D,--define", "KEY=VALUE", "A parameter of a Seatbelt profile", &definitions};
}

absl::StatusOr<RuleSet> OpenRules(const std::string& folder) {
  absl::StatusOr<RuleSet> rules = LoadRulesWith(folder);
  if (!rules.ok()) return rules;
  for (const Rule& rule : rules->rules) {
    for (const std::string& fault : rule.built_in ? std::vector<std::string>() : FindDeadValues(rule, *rules))
      Warn(absl::StrCat(rule.file, ": rule ", rule.id, ": ", fault));
  }
  return rules;
}

std::string PasteExample(const char* command) {
  return native::ThisOs() == Os::kMacos ? absl::StrCat("pbpaste | sbdiag ", command, " -")
                                        : absl::StrCat("sbdiag ", command, " - < error.txt");
}

Format ChooseFormat(const std::string& format, const std::string& output) {
  return FromName<Format>(format).value_or(FormatOfFile(output).value_or(Format::kText));
}

absl::StatusOr<Parameters> ParseParameters(const std::vector<std::string>& definitions) {
  Parameters parameters;
  for (const std::string& definition : definitions) {
    const size_t equals = definition.find('=');
    if (equals == std::string::npos)
      return absl::InvalidArgumentError(absl::StrCat("-D ", definition, ": write KEY=VALUE"));
    parameters[definition.substr(0, equals)] = definition.substr(equals + 1);
  }
  return parameters;
}

absl::StatusOr<int64_t> ParsePid(const std::string& text) {
  const int64_t pid = ToInteger(text).value_or(0);
  if (pid <= 0 || pid > INT32_MAX)
    return absl::InvalidArgumentError(absl::StrCat("--pid ", text, ": not a process id"));
  return pid;
}

std::string AbsolutePath(const std::string& path) {
  std::error_code error;
  std::filesystem::path absolute = std::filesystem::absolute(path, error);
  // After a link, `..` is not the folder that the text suggests.
  if (!error && absl::StrContains(path, "..")) absolute = std::filesystem::weakly_canonical(absolute, error);
  return CleanPath(error ? path : absolute.string());
}

absl::StatusOr<std::string> Explain(const Collection& collection, const RuleSet& rules, Format format,
                                    const TextStyle& style, const std::vector<std::string>& masks) {
  absl::StatusOr<Report> report = AnalyzeCollection(collection, rules, {.aliases = IsForSharing(format)});
  if (!report.ok()) return report.status();
  absl::StatusOr<Redactor> redactor = Redactor::Create(IsForSharing(format), masks);
  if (!redactor.ok()) return redactor.status();
  return RenderReport(*std::move(report), format, *redactor, style);
}

}  // namespace sbdiag
