#include "lib/live/why/why_text.h"

#include "absl/algorithm/container.h"
#include "lib/collect/collect.h"
#include "lib/collect/collector.h"
#include "lib/collect/path_states.h"
#include "lib/host/deadline.h"
#include "lib/live/probing/retry.h"
#include "lib/text/paths.h"

namespace sbdiag {

namespace {

constexpr const char* kPasteName = "standard input";
constexpr Cap kPastedPaths{100, PathState::kKind, "path"};

// Text from another machine names a home or a top folder that this one lacks. That it may not be made here is no clue.
bool IsElsewhere(const std::shared_ptr<const LiveHost>& host, const std::string& path, absl::Duration patience) {
  const std::vector<std::string> chain = PathAndAncestors(path);
  if (chain.size() < 3) return false;
  const std::string anchor = HomeOf(path).empty() ? chain[1] : std::string(HomeOf(path));
  return absl::IsNotFound(Within<FileInfo>(patience, [host, anchor] { return host->Stat(anchor); }).status());
}

}  // namespace

bool IsErrorText(const std::shared_ptr<const LiveHost>& host, const Vocabulary& vocabulary, const std::string& given) {
  if (given.find_first_of(" \n") == kNowhere) return false;
  const std::string path = JoinPath(host->Myself().folder, given);
  if (Within<FileInfo>(FailedCommand().patience, [host, path] { return host->Stat(path); }).ok()) return false;
  const Evidence read = ReadSources({MakeSource(kPasteName, SourceKind::kText, given)}, vocabulary, host->Zone());
  return !read.failures.empty() || !read.denials.empty() || read.server_refusal || absl::StrContains(given, ": ") ||
         absl::StrContains(given, '\n');
}

absl::StatusOr<Report> ExplainTextHere(const std::shared_ptr<const LiveHost>& host, const RuleSet& rules,
                                       const std::string& text, const AnalysisOptions& options) {
  const Self self = host->Myself();
  const Machine machine = host->Describe();
  const Evidence pasted =
      ReadSources({MakeSource(kPasteName, SourceKind::kText, text)}, rules.vocabulary, host->Zone());
  FailedCommand failed{.cwd = self.folder, .in_its_place = true};
  failed.confined = absl::c_any_of(pasted.tools, [](const ToolSighting& tool) { return tool.confines; });
  CollectRequest collect{.since = "10m",
                         .pids = {self.pid},
                         .skip = {SourceKind::kSession, SourceKind::kUpdates},
                         .patience = failed.patience,
                         .log_patience = 6 * failed.patience};
  std::vector<std::string> elsewhere;
  Cuts cuts;
  for (Failure failure : pasted.failures) {
    if (!cuts.Admit(failed.failures.size() + elsewhere.size(), kPastedPaths, kPathsFile)) continue;
    if (IsUnder(failure.path, "~")) failure.path = machine.home + failure.path.substr(1);
    const bool relative = !failure.path.empty() && !IsAbsolute(failure.path) && IsFileAccess(failure.access) &&
                          !failure.NamesProgramOnPath();
    if (relative) failure.path = CleanPath(JoinPath(self.folder, failure.path));
    if (IsAbsolute(failure.path) && IsElsewhere(host, failure.path, failed.patience)) {
      AddOnce(elsewhere, Printable(failure.path));
      continue;
    }
    if (IsAbsolute(failure.path)) AddOnce(collect.paths, failure.path);
    // A disk that is writable here was read-only for that command alone.
    failed.confined |= failure.error == "EROFS" && !relative;
    failed.command = failure.command;
    failed.failures.push_back(std::move(failure));
  }
  if (!failed.failures.empty()) collect.given.push_back(Retry(host, failed));
  collect.failures = failed.failures;
  if (absl::c_none_of(pasted.failures, [](const Failure& failure) { return failure.access == Access::kIpc; }))
    collect.skip.push_back(SourceKind::kIpc);
  if (!cuts.empty())
    collect.given.push_back(MakeSource("paths named", SourceKind::kPaths, "", cuts.StatusOf(kPathsFile)));
  // With nothing to look for, this machine's silence must not pass for an all-clear on the text.
  const Input paste = Input::FromBytes(kPasteName, text);
  const bool worth_a_look = !failed.failures.empty() || (pasted.failures.empty() && !pasted.denials.empty());
  const absl::StatusOr<Collection> here = worth_a_look ? Collect(host, rules.vocabulary, collect) : Collection();
  if (!here.ok()) return here.status();
  absl::StatusOr<Report> report =
      worth_a_look ? AnalyzeCollection(*here, rules, options, &paste) : Analyze({paste}, rules, options);
  if (!report.ok()) return report;

  if (!elsewhere.empty())
    report->notes.push_back(
        absl::StrCat("Not examined, since it seems to be on another machine: ", Listing(elsewhere), "."));
  return report;
}

}  // namespace sbdiag
