#include "lib/live/doctor/doctor.h"

#include <termios.h>
#include <unistd.h>

#include <iostream>

#include "lib/facts/to_json.h"
#include "lib/io/replace_file.h"
#include "lib/report/checkup_text.h"
#include "tools/sbdiag/shared_flags.h"
#include "tools/sbdiag/terminal.h"

namespace sbdiag {

namespace {

struct DoctorFlags {
  SelectorFlags selectors{.since = "7d"};
  std::string format;
  bool try_changes = false;
  bool apply = false;
  bool verbose = false;
};

bool UserAgrees(const std::string& file) {
  // What was typed before the question was no answer to it.
  tcflush(STDIN_FILENO, TCIFLUSH);
  Print(Printable(absl::StrCat("Make this change to ", file, "? [y/N] ")));
  std::string answer;
  std::getline(std::cin, answer);
  return OneOf(absl::AsciiStrToLower(Trim(answer)), {"y", "yes"});
}

int ApplyChanges(const Checkup& checkup) {
  Print(checkup.changes.empty() ? "\nThere is nothing to apply.\n" : "\n");
  int code = kExitDone;
  for (const SettingsChange& change : checkup.changes) {
    if (!UserAgrees(change.file)) {
      Print("It was left as it is.\n");
      continue;
    }
    const absl::StatusOr<std::string> backup = ReplaceFile(change.file, change.before, change.content);
    if (!backup.ok()) {
      code = Fail(backup.status());
      continue;
    }
    Print(Printable(absl::StrCat("Done. Restart the agent.", backup->empty() ? "" : " The old file is ", *backup)) +
          "\n");
    const Captured prepared =
        change.prepare ? MakeLiveHost()->Run({.argv = {"/bin/sh", "-c", *change.prepare}}, absl::Seconds(30), "")
                       : Captured();
    if (!prepared.status.ok() || prepared.exit_code != 0)
      code = Fail(absl::UnknownError(
          absl::StrCat("its folders could not be made: ", Trim(prepared.err), prepared.status.message())));
  }
  return code;
}

absl::Status CheckDoctorFlags(const DoctorFlags& flags) {
  if (!flags.selectors.root.empty() && (flags.apply || flags.try_changes))
    return absl::InvalidArgumentError("--apply and --try work on this machine only, and not with --root");
  if (flags.apply && flags.format == "json")
    return absl::InvalidArgumentError("--apply shows its changes as text, and not with --format json");
  if (flags.apply && (isatty(STDIN_FILENO) == 0 || isatty(STDOUT_FILENO) == 0))
    return absl::InvalidArgumentError("--apply asks before it changes a file, so it needs a terminal");
  return absl::OkStatus();
}

int RunDoctor(const DoctorFlags& flags) {
  const absl::StatusOr<CollectRequest> request = flags.selectors.MakeRequest({});
  const absl::StatusOr<std::shared_ptr<Host>> host = flags.selectors.MakeHost();
  const absl::StatusOr<RuleSet> rules = OpenRules(flags.selectors.rules);
  for (const absl::Status& status : {CheckDoctorFlags(flags), request.status(), host.status(), rules.status()}) {
    if (!status.ok()) return UsageOrFailure(status);
  }
  absl::StatusOr<Checkup> checkup = ExamineAccounts(*host, *rules, *request);
  if (!checkup.ok()) return UsageOrFailure(checkup.status());
  if (flags.try_changes) TryChanges(*MakeLiveHost(), *checkup);
  Print(flags.format == "json" ? DumpJson(ToJson(*checkup), 2)
                               : RenderCheckup(*checkup, StyleFor(STDOUT_FILENO, flags.verbose)));
  return flags.apply ? ApplyChanges(*checkup) : kExitDone;
}

}  // namespace

Subcommand DoctorCommand() {
  const auto flags = std::make_shared<DoctorFlags>();
  SelectorFlags& selectors = flags->selectors;
  return {"doctor",
          "Show what your agents are refused, and the change that ends it",
          {"sbdiag doctor", "sbdiag doctor --since 30d --try"},
          {{"--since", "TIME", "Start of the window: 2h, 30d, or RFC 3339 (default: 7d)", &selectors.since},
           {"--until", "TIME", "End of the window (default: now, or an image's newest record)", &selectors.until},
           {"--account", "[NAME=]DIR", "An agent's config folder; naming any turns discovery off", &selectors.accounts},
           {"--root", "DIR", "Work on a mounted or copied disk", &selectors.root},
           {"--format", "FORMAT", "The output's format", &flags->format, {"text", "json"}},
           {"--try", "", "Try each change in the agent's real sandbox, where it has a command for that",
            &flags->try_changes},
           {"--apply", "", "Ask on the terminal, and then make each change and keep a backup", &flags->apply},
           {"--verbose", "", "Print every row, however many", &flags->verbose},
           RulesFlag(selectors.rules)},
          [flags](const auto&) { return RunDoctor(*flags); }};
}

}  // namespace sbdiag
