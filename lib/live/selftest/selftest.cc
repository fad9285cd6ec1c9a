#include "lib/live/selftest/selftest.h"

#include <utility>

#include "absl/strings/str_replace.h"
#include "lib/host/deadline.h"
#include "lib/text/errors.h"
#include "lib/text/json.h"
#include "lib/text/paths.h"

namespace sbdiag {

namespace {

// A command has less time than its trial, which can then still undo what it staged.
constexpr absl::Duration kCommandPatience = absl::Minutes(2);
constexpr absl::Duration kTrialPatience = absl::Minutes(3);

int64_t UserForTrials(const LiveHost& host) {
  if (host.Myself().uid != 0) return host.Myself().uid;
  // `nobody` is -2, which a Mac keeps in 32 bits.
  return host.Describe().os == Os::kMacos ? 4'294'967'294 : 65'534;
}

std::string CauseIn(const std::string& report, const Captured& run, const std::string& target) {
  JsonReader reader;
  const JsonValue root = reader.Parse(report).value_or(JsonValue());
  const std::string cause = root["verdict"]["cause"].String();
  if (cause.empty())
    return absl::StrCat("no report: ", run.status.ok() ? Shorten(Trim(run.err), 200) : MessageOf(run.status));
  const std::vector<JsonValue> incidents = root["incidents"].Items();
  const std::string named = incidents.empty() ? "" : incidents[0]["target"].String();
  return target.empty() || named == target ? cause : absl::StrCat(cause, " at ", named);
}

}  // namespace

Stage::Stage(std::shared_ptr<const LiveHost> host, std::shared_ptr<Staging> staging, std::string folder,
             std::string program, std::string rules)
    : host_(std::move(host)),
      staging_(std::move(staging)),
      folder_(std::move(folder)),
      program_(std::move(program)),
      rules_(std::move(rules)),
      uid_(UserForTrials(*host_)) {}

Stage Stage::AsOurselves() const {
  Stage stage = *this;
  stage.uid_ = host_->Myself().uid;
  return stage;
}

std::string Stage::MakeFile(const std::string& name) const {
  std::string path = JoinPath(folder_, name) + "/file";
  staging_->MakeOpenFile(path).IgnoreError();  // the trial then fails, visibly
  return path;
}

Captured Stage::Run(std::vector<std::string> argv, string_view input) const {
  return host_->Run({.argv = std::move(argv), .uid = uid_ != host_->Myself().uid ? std::optional(uid_) : std::nullopt},
                    kCommandPatience, input);
}

std::string Stage::Why(const std::string& path, const std::string& target, const std::vector<std::string>& flags,
                       std::vector<std::string> inside) const {
  inside.insert(inside.end(), {program_, "why", path, "--format", "json", "--rules", rules_});
  inside.insert(inside.end(), flags.begin(), flags.end());
  const Captured run = Run(inside);
  return CauseIn(run.out, run, target);
}

std::string Stage::WhyOfText(string_view text) const {
  const Captured run = Run({program_, "why", "-", "--format", "json", "--rules", rules_}, text);
  return CauseIn(run.out, run, "");
}

std::string Stage::Diagnose(const std::vector<std::string>& command, std::vector<std::string> inside) const {
  const std::string report = MakeFile("report") + ".json";
  inside.insert(inside.end(), {program_, "run", "--report", report, "--rules", rules_, "--"});
  inside.insert(inside.end(), command.begin(), command.end());
  const Captured run = Run(inside);
  const std::string text = host_->Read(report).value_or("");
  if (!text.empty() && !staging_->Remove(report).ok()) return "the report could not be removed";
  return run.status.ok() ? CauseIn(text, run, "") : MessageOf(run.status);
}

TrialResult RunTrial(const Stage& stage, const Trial& trial, absl::Duration patience) {
  const auto found = std::make_shared<Found>();
  Task task([stage, trial, found] { *found = trial.run(stage); });
  constexpr absl::Duration kStep = absl::Milliseconds(100);
  for (absl::Duration left = patience; left > kStep && absl::IsDeadlineExceeded(task.Wait(kStep)); left -= kStep)
    stage.staging().Interrupted();  // for the trial's thread to see
  const absl::Status ended = task.Await(patience);
  // The folder's name differs from run to run, and on a Mac stands for the user.
  const auto plain = [&](const std::string& text) { return absl::StrReplaceAll(text, {{stage.folder(), "$STAGE"}}); };
  if (!ended.ok()) return {trial.name, trial.expected, MessageOf(ended)};
  return {trial.name, trial.expected, plain(found->value_or("")), plain(MessageOf(found->status()))};
}

absl::Status RunSelftest(const std::shared_ptr<const LiveHost>& host, const std::string& rules_folder,
                         const std::function<void(const TrialResult&)>& report) {
  absl::StatusOr<std::unique_ptr<Staging>> begun = host->BeginStaging();
  if (!begun.ok()) return begun.status();
  // It outlives the folder, so that an interrupt waits until that is removed.
  const std::shared_ptr<Staging> staging = *std::move(begun);
  const Self self = host->Myself();
  // A Mac's per-user temporary folder is closed to other users, and on Linux TMPDIR may be.
  const absl::StatusOr<Lease<std::string>> scratch = host->MakeScratchFolder(self.uid == 0 ? "/tmp" : "");
  if (!scratch.ok()) return scratch.status();
  const std::string& folder = **scratch;
  std::string program = self.executable;
  std::string rules = rules_folder;
  if (self.uid == 0) {  // the unprivileged user may not be able to reach either where it lies
    absl::Status copied = staging->SetMode(folder, 0755);
    copied.Update(staging->CopyForEveryone(std::exchange(program, folder + "/sbdiag"), folder + "/sbdiag"));
    if (!rules.empty())
      copied.Update(staging->CopyForEveryone(std::exchange(rules, folder + "/rules"), folder + "/rules"));
    if (!copied.ok()) return copied;
  }
  const Stage stage(host, staging, folder, program, rules);
  for (const std::vector<Trial>& trials :
       {PermissionTrials(), CommandTrials(), host->Describe().os == Os::kMacos ? MacTrials() : LinuxTrials()}) {
    for (const Trial& trial : trials) {
      if (staging->Interrupted()) return absl::CancelledError("interrupted");
      report(RunTrial(stage, trial, kTrialPatience));
    }
  }
  return absl::OkStatus();
}

}  // namespace sbdiag
