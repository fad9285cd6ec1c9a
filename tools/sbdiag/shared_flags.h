// Groups of flags that several commands have, and what they turn into.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "lib/analysis/analyze.h"
#include "lib/collect/collect.h"
#include "lib/report/report_format.h"
#include "tools/sbdiag/command.h"

namespace sbdiag {

// Errors of the user's own wording are kInvalidArgument from these, and exit with kExitUsage.
int UsageOrFailure(const absl::Status& status);

struct RedactionFlags {
  bool redact = false;
  bool no_redact = false;
  std::vector<std::string> masks;

  // Without `redact_help`, there is no --redact.
  void AddTo(Subcommand& command, const char* redact_help = nullptr);
  absl::StatusOr<Redactor> Make(bool aliases_by_default) const;
};

struct InputFlags {
  std::vector<std::string> inputs;
  std::string since;
  std::string until;
  std::string zone;
  std::string threads;

  void AddTo(Subcommand& command);
  absl::StatusOr<Selection> MakeSelection() const;
  absl::StatusOr<std::vector<Input>> Open() const;
};

struct SelectorFlags {
  std::string since = "24h";
  std::string until;
  std::vector<std::string> paths;
  std::vector<std::string> pids;
  std::vector<std::string> accounts;
  std::vector<std::string> logs;
  std::string root;
  std::string rules;
  bool keep_text = false;

  void AddTo(Subcommand& command);
  absl::StatusOr<CollectRequest> MakeRequest(const std::vector<std::string>& arguments) const;
  absl::StatusOr<std::shared_ptr<Host>> MakeHost() const;
};

Flag FormatFlag(std::string& format);
Flag VerboseFlag(bool& verbose);
Flag RulesFlag(std::string& folder);
Flag ParameterFlag(std::vector<std::string>& definitions);

// The built-in rules and those of --rules, with a warning for each value that can never match.
absl::StatusOr<RuleSet> OpenRules(const std::string& folder);

// How to give that command an error's text on this system.
std::string PasteExample(const char* command);
Format ChooseFormat(const std::string& format, const std::string& output);
absl::StatusOr<Parameters> ParseParameters(const std::vector<std::string>& definitions);
absl::StatusOr<int64_t> ParsePid(const std::string& text);
std::string AbsolutePath(const std::string& path);

// Analyzes what was just gathered, and renders its report.
absl::StatusOr<std::string> Explain(const Collection& collection, const RuleSet& rules, Format format,
                                    const TextStyle& style, const std::vector<std::string>& masks = {});

}  // namespace sbdiag
