// Why the system ended the programs that failed. Other programs' reports are never opened.
#include "lib/agents/session_settings.h"
#include "lib/bundle/limits.h"
#include "lib/collect/collector.h"
#include "lib/parse/documents/crash_report.h"
#include "lib/text/errors.h"
#include "lib/text/paths.h"
#include "lib/text/shell_command.h"

namespace sbdiag {

namespace {

std::vector<std::string> ProgramsThatFailed(const Plan& plan) {
  std::vector<std::string> programs;
  for (const std::string& path : plan.request.paths) AddOnce(programs, BaseName(path));
  for (const Failure& failure : plan.so_far.failures) {
    AddOnce(programs, failure.process);
    if (failure.access == Access::kExec) AddOnce(programs, BaseName(failure.path));
    for (const Invocation& run : ShellCommand(failure.command).Invocations()) AddOnce(programs, run.program);
  }
  return programs;
}

absl::StatusOr<std::string> ReasonIn(const Plan& plan, const std::string& path) {
  const absl::StatusOr<FileInfo> info = plan.host->Stat(path);
  if (!info.ok()) return info.status();
  // A report is written some seconds after the end, so it may be newer than an image's newest record.
  if (info->modified < plan.window.since || info->modified - absl::Minutes(1) > plan.window.until) return "";
  const absl::StatusOr<std::string> report = plan.host->Read(path, kMaxDocumentBytes);
  if (!report.ok()) return report.status();
  if (!LooksLikeCrashReport(*report)) return "";
  const absl::StatusOr<std::string> reason = ReduceCrashReport(*report);
  if (!reason.ok()) return absl::DataLossError(reason.status().message());
  return plan.lexicon->Mentions(*reason) ? *reason : "";
}

}  // namespace

void CollectCrashReports(const Plan& plan, SourceQueue& queue) {
  if (plan.machine.os == Os::kLinux) return;
  static const Pattern kReportName(R"(^(.+)[-_]\d{4}-\d\d-\d\d-\d{6}.*\.ips$)");
  const std::vector<std::string> programs = ProgramsThatFailed(plan);
  if (programs.empty()) return;
  std::string reasons;
  absl::Status status;
  std::vector<std::string> folders;
  // A report moves to the second once it has been offered to Apple.
  for (const std::string& home : plan.host->Homes())
    AddWithin(folders, home, {"Library/Logs/DiagnosticReports", "Library/Logs/DiagnosticReports/Retired"});
  for (const std::string& folder : folders) {
    const absl::StatusOr<std::vector<std::string>> names = plan.host->List(folder);
    if (!absl::IsNotFound(names.status())) status.Update(names.status());
    for (const std::string& name : names.value_or(std::vector<std::string>())) {
      const Match program = kReportName.Find(name);
      if (!program || !Has(programs, program.Text(1))) continue;
      const absl::StatusOr<std::string> reason = ReasonIn(plan, JoinPath(folder, name));
      status.Update(About(name, reason.status()));
      reasons += reason.value_or("");
    }
  }
  if (!reasons.empty() || !status.ok()) queue.Add("crashes.txt", SourceKind::kText, reasons, status);
}

}  // namespace sbdiag
