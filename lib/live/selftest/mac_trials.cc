// The trials of `sbdiag selftest` for macOS: staged incidents, then each behaviour that sbdiag relies on and that only
// a Mac can show. One run on any Mac proves or refutes lib/host/darwin and the model of profiles.
#include <algorithm>

#include "absl/strings/str_replace.h"
#include "lib/collect/collector.h"
#include "lib/live/selftest/selftest.h"
#include "lib/parse/documents/tcc_database.h"
#include "lib/sbpl/decide.h"
#include "lib/text/errors.h"
#include "lib/text/paths.h"
#include "lib/text/quoting.h"

namespace sbdiag {

namespace {

constexpr const char* kSandboxExec = "/usr/bin/sandbox-exec";
// It needs Full Disk Access, for which macOS never prompts.
constexpr const char* kTccDatabase = "/Library/Application Support/com.apple.TCC/TCC.db";

using TrialRun = std::function<Found(const Stage&)>;

std::string Allowing(const std::string& except) { return "(version 1)(allow default)" + except; }
std::string Denying(const char* operations, const char* filter, string_view path) {
  return Allowing(absl::StrCat("(deny ", operations, " (", filter, " ", QuoteSbpl(path), "))"));
}
std::string Unreadable(const std::string& file) { return Denying("file-read-data", "literal", file); }
std::string YesIf(bool holds) { return holds ? "yes" : "no"; }

Trial Plain(std::string name, const char* expected, const TrialRun& run) {
  return {std::move(name), expected, [run](const Stage& stage) { return run(stage.AsOurselves()); }};
}

// Nothing can be staged from inside another sandbox.
Trial Sandboxing(std::string name, const char* expected, const TrialRun& run) {
  return Plain(std::move(name), expected, [run](const Stage& stage) -> Found {
    const Captured rehearsal = stage.Run({kSandboxExec, "-p", Allowing(""), "/usr/bin/true"});
    if (!rehearsal.status.ok()) return rehearsal.status;
    if (rehearsal.exit_code != 0) return absl::UnimplementedError(Trim(rehearsal.err));
    return run(stage);
  });
}

// macOS scans a new program before its first start, and the log delivers late, so no fixed wait is long enough.
bool Eventually(const Stage& stage, const std::function<bool()>& holds) {
  const absl::Time deadline = stage.host().Now() + absl::Seconds(30);
  while (!holds()) {
    if (stage.host().Now() > deadline || stage.staging().Interrupted()) return false;
    stage.host().Sleep(absl::Milliseconds(200));
  }
  return true;
}

Process Described(const Stage& stage, int64_t pid) { return stage.host().DescribeProcess(pid).value_or(Process()); }

// Examines a process of our own making, once `argv` has become the program called `name`.
Found WithProcess(const Stage& stage, const std::vector<std::string>& argv, string_view name,
                  const std::function<Found(int64_t pid)>& examine) {
  const absl::StatusOr<Lease<int64_t>> pid = stage.host().Start(argv, "");
  if (!pid.ok()) return pid.status();
  if (!Eventually(stage, [&] { return Described(stage, **pid).name == name; })) return "the process was not seen";
  return examine(**pid);
}

Found WithSleeper(const Stage& stage, const std::string& profile, const std::function<Found(int64_t pid)>& examine) {
  return WithProcess(stage, {kSandboxExec, "-p", profile, "/bin/sleep", "170"}, "sleep", examine);
}

Found WithSegment(const Stage& stage, const std::function<Found(int64_t id)>& use) {
  const absl::StatusOr<Lease<int64_t>> id = stage.staging().MakeSegment();
  return id.ok() ? use(**id) : id.status();
}

// Each is tried on a read of FILE, which lies in FOLDER. LINKED is the same file by way of LINK, /tmp or /var.
constexpr struct {
  const char* name;
  const char* rules;
  const char* path;
} kProfileShapes[] = {
    {"a later allow wins", "(deny file-read-data (literal FILE))(allow file-read-data (subpath FOLDER))", "FILE"},
    {"a later deny wins", "(allow file-read-data (literal FILE))(deny file-read-data (subpath FOLDER))", "FILE"},
    {"a named deny beats a wildcard", "(deny file-read-data (literal FILE))(allow file-read* (subpath FOLDER))",
     "FILE"},
    {"a named allow beats a wildcard", "(allow file-read-data (literal FILE))(deny file-read* (literal FILE))", "FILE"},
    {"a bare rule is only the fallback", "(deny file-read-data (literal FILE))(allow file-read-data)", "FILE"},
    {"a rule that names a link is dead", "(deny file-read-data (literal LINKED))", "FILE"},
    {"a rule that names a firmlink is dead", "(deny file-read-data (literal FIRM))", "FILE"},
    {"a link on the way must be readable", "(deny file-read-metadata (literal LINK))", "LINKED"},
    {"regexes ignore case", R"((deny file-read-data (regex #"/Model/File$")))", "FILE"},
};

Found ProfileModelHolds(const Stage& stage, string_view shape, bool through_link) {
  const std::string file = stage.MakeFile("model");
  if (!IsUnder(file, "/private")) return absl::UnimplementedError("the temporary folder is not under /private");
  const std::string linked = file.substr(string_view("/private").size());
  const std::string text =
      Allowing(absl::StrReplaceAll(shape, {{"FILE", QuoteSbpl(file)},
                                           {"FOLDER", QuoteSbpl(Parent(file))},
                                           {"LINKED", QuoteSbpl(linked)},
                                           {"LINK", QuoteSbpl(linked.substr(0, linked.find('/', 1)))},
                                           {"FIRM", QuoteSbpl("/System/Volumes/Data" + file)}}));
  const absl::StatusOr<Profile> profile = LoadProfile(text, {});
  if (!profile.ok()) return MessageOf(profile.status());
  const std::string& path = through_link ? linked : file;
  const Captured run = stage.Run({kSandboxExec, "-p", text, "/bin/cat", path});
  if (run.exit_code > 1) return absl::StrCat("cat did not run: ", Shorten(Trim(run.err), 200));
  return YesIf(Decide(*profile, "file-read-data", path).Word() == (run.exit_code == 0 ? "allow" : "deny"));
}

// sbdiag's own libraries are outside the system's shared cache, so it must map them.
Found LibrariesLoadUnderDenyDefault(const Stage& stage) {
  const Captured run =
      stage.Run({kSandboxExec, "-p", "(version 1)(deny default)(allow process-exec file-read* sysctl-read mach-lookup)",
                 stage.program(), "--version"});
  return run.exit_code == 0 ? "yes" : Shorten(Trim(run.err), 200);
}

// Whether the log comes to hold a line with both texts.
Found LogComesToHold(const Stage& stage, absl::Time since, string_view first, string_view second) {
  LogText log;
  const bool found = Eventually(stage, [&] {
    log = stage.host().SystemLog({since - absl::Seconds(1), stage.host().Now()}, {}, absl::Minutes(1));
    const std::vector<string_view> lines = Lines(log.text);
    return !log.status.ok() || std::any_of(lines.begin(), lines.end(), [&](string_view line) {
      return absl::StrContains(line, first) && absl::StrContains(line, second);
    });
  });
  if (absl::IsPermissionDenied(log.status)) return log.status;
  return log.status.ok() ? YesIf(found) : MessageOf(log.status);
}

// Returns a word that only this run's denials hold.
std::string CauseDenial(const Stage& stage, const std::string& name) {
  const std::string file = stage.MakeFile(name);
  stage.Run({kSandboxExec, "-p", Unreadable(file), "/bin/cat", file});
  return std::string(BaseName(stage.folder()));
}

Found LogShowsDenial(const Stage& stage) {
  const absl::Time start = stage.host().Now();
  return LogComesToHold(stage, start, CauseDenial(stage, "logged"), "deny(1) file-read-data");
}

Found LogStreamsDenial(const Stage& stage) {
  const std::string output = stage.MakeFile("stream") + ".ndjson";
  const absl::StatusOr<Lease<int64_t>> stream = stage.host().Start(stage.host().LogStreamCommand({}), output);
  if (!stream.ok()) return stream.status();
  std::string text;
  const bool found = Eventually(stage, [&] {
    const std::string word = CauseDenial(stage, "streamed");
    text = stage.host().Read(output).value_or("");
    return absl::StrContains(text, word) || absl::StrContains(text, "Must be admin");
  });
  if (absl::StrContains(text, "Must be admin")) return absl::PermissionDeniedError("only an admin may stream the log");
  return YesIf(found);
}

// Files of several hours, so that some have been written out and compressed.
Found LogStoreIsRead(const Stage& stage) {
  const Vocabulary vocabulary{.mechanisms = {{.senders = {"Sandbox", "sandboxd", "tccd"}}}};
  const StoreExcerpt store = ReadLogStore(stage.host(), vocabulary, stage.host().Now() - absl::Hours(6));
  if (absl::IsPermissionDenied(store.status)) return store.status;
  if (!store.status.ok()) return MessageOf(store.status);
  return YesIf(std::any_of(store.lines.begin(), store.lines.end(),
                           [](const auto& line) { return absl::StrContains(line.second, " deny("); }));
}

Found TccRefusalIsTagged(const Stage& stage) {
  const absl::Time start = stage.host().Now();
  const Captured run = stage.Run({"/usr/bin/head", "-c", "1", kTccDatabase});
  if (!absl::StrContains(run.err, "not permitted")) return absl::UnimplementedError("this app has Full Disk Access");
  return LogComesToHold(stage, start, "System Policy: head(", "TCC.db");
}

Found TccDatabaseIsRead(const Stage& stage) {
  const absl::StatusOr<std::string> bytes = stage.host().Read(kTccDatabase);
  if (absl::IsPermissionDenied(bytes.status())) return absl::UnimplementedError("this app has no Full Disk Access");
  std::vector<TccGrant> grants;
  const absl::Status status =
      bytes.ok() ? ReadTccDatabase(*bytes, stage.host().Read(absl::StrCat(kTccDatabase, "-wal")).value_or(""), grants)
                 : bytes.status();
  return status.ok() ? YesIf(!grants.empty()) : MessageOf(status);
}

Found SandboxCheckWorks(const Stage& stage) {
  const std::string file = stage.MakeFile("checked");
  const std::string other = stage.MakeFile("unchecked");
  return WithSleeper(stage, Unreadable(file), [&](int64_t pid) -> Found {
    if (Described(stage, pid).sandboxed != true) return "not seen to be sandboxed";
    if (stage.host().SandboxAllows(1, "file-read-data", file) != true) return "launchd is refused";
    return YesIf(stage.host().SandboxAllows(pid, "file-read-data", file) == false &&
                 stage.host().SandboxAllows(pid, "file-read-data", other) == true);
  });
}

Found WhyForSleeper(const Stage& stage, const std::string& profile, const std::string& path, const char* access) {
  return WithSleeper(stage, profile, [&](int64_t pid) -> Found {
    return stage.Why(path, "", {"--pid", absl::StrCat(pid), "--op", access});
  });
}

// System programs hide their environment and cannot be deleted, so a copy of sbdiag stands in.
Found OwnProgramIsSeen(const Stage& stage) {
  const std::string copy = stage.MakeFile("deleted") + "-program";
  if (absl::Status status = stage.staging().CopyForEveryone(stage.program(), copy); !status.ok()) return status;
  return WithProcess(
      stage, {"/usr/bin/env", "SBDIAG_TRIAL=1", copy, "watch", "--for", "170s", "--account", std::string(Parent(copy))},
      BaseName(copy), [&](int64_t pid) -> Found {
        if (!Eventually(stage, [&] {
              return stage.host().ReadEnvironment(pid, {"SBDIAG_TRIAL"}).value_or(Environment())["SBDIAG_TRIAL"] == "1";
            }))
          return "no environment";
        const Process before = Described(stage, pid);
        if (before.responsible.empty()) return "no responsible process";
        if (const absl::Status removed = stage.staging().Remove(copy); !removed.ok()) return MessageOf(removed);
        return YesIf(!before.executable_deleted && Described(stage, pid).executable_deleted);
      });
}

Found EndedChildIsSeen(const Stage& stage) {
  return WithProcess(stage, {"/usr/bin/true"}, "true", [&](int64_t pid) -> Found {
    const bool ended = Eventually(stage, [&] { return !Described(stage, pid).sandboxed.has_value(); });
    return YesIf(ended && Described(stage, pid).name == "true");
  });
}

Found StoppedChildIsAwaited(const Stage& stage) {
  return YesIf(stage.Run({"/bin/sh", "-c", "(sleep 2; kill -CONT $$) & kill -STOP $$; echo on"}).out == "on\n");
}

Found CommandMayDownload(const Stage& stage) {
  if (!stage.staging().CallerDownloads()) return absl::UnimplementedError("downloads are off for whatever starts here");
  const Captured run = stage.Run({stage.program(), "run", "--", stage.program(), "selftest", "--act-out", "downloads"});
  return YesIf(absl::StartsWith(run.err, "downloads"));
}

Found CompressedFileStaysSo(const Stage& stage) {
  const std::string file = stage.MakeFile("compressed") + ".txt";
  stage.Run({"/usr/bin/ditto", "--hfsCompression", "/usr/share/dict/web2", file});
  // ditto keeps the mode, and the original may only be read.
  if (absl::Status opened = stage.staging().SetMode(file, 0644); !opened.ok()) return opened;
  const auto compressed = [&] { return Has(stage.host().Inspect(file, true).flags, "compressed"); };
  if (!compressed()) return absl::UnimplementedError("ditto made no compressed file");
  return YesIf(stage.Why(file, "") == kNoIncident && compressed());
}

// Everybody is in `everyone`, but only the directory says so.
Found GroupsAreKnown(const Stage& stage) {
  constexpr int64_t kEveryone = 12;
  const std::vector<int64_t> gids = Described(stage, stage.host().Myself().pid).gids;
  return YesIf(std::count(gids.begin(), gids.end(), kEveryone) > 0);
}

Found GroupIsDeniedByAcl(const Stage& stage) {
  const std::string file = stage.MakeFile("group");
  const Captured set = stage.AsOurselves().Run({"/bin/chmod", "+a", "group:everyone deny read", file});
  if (set.exit_code != 0) return absl::UnimplementedError(absl::StrCat("chmod +a failed: ", Trim(set.err)));
  return stage.Why(file, file);
}

Found IpcsListsSegment(const Stage& stage) {
  return WithSegment(stage, [&](int64_t id) -> Found {
    const absl::StatusOr<SegmentTable> table = stage.host().Segments();
    if (!table.ok()) return table.status();
    return YesIf(table->slots > 0 &&
                 std::any_of(table->segments.begin(), table->segments.end(), [&](const Segment& segment) {
                   return segment.shmid == id && segment.creator == stage.host().Myself().pid && segment.attached == 0;
                 }));
  });
}

std::vector<Trial> IncidentTrials() {
  return {
      {"an ACL that denies a group", "permissions", GroupIsDeniedByAcl},
      Sandboxing("a file denied by sandbox-exec", "seatbelt",
                 [](const Stage& stage) -> Found {
                   const std::string file = stage.MakeFile("seatbelt");
                   return stage.Diagnose({kSandboxExec, "-p", Unreadable(file), "/bin/cat", file});
                 }),
      Sandboxing("why -, for the error that such a denial gave", "seatbelt",
                 [](const Stage& stage) -> Found {
                   const absl::Time start = stage.host().Now();
                   const std::string file = stage.MakeFile("pasted");
                   const Captured run = stage.Run({kSandboxExec, "-p", Unreadable(file), "/bin/cat", file});
                   Found logged = LogComesToHold(stage, start, BaseName(stage.folder()), "pasted");
                   return logged.value_or("") == "yes" ? stage.WhyOfText(run.err) : logged;
                 }),
      Sandboxing("a setuid program in a sandbox", "seatbelt",
                 [](const Stage& stage) -> Found {
                   return stage.Diagnose({kSandboxExec, "-p", Allowing(""), "/bin/sh", "-c", "/bin/ps -p 1"});
                 }),
      Sandboxing("a hard link to a file that may not be written", "seatbelt",
                 [](const Stage& stage) -> Found {
                   const std::string file = stage.MakeFile("linked");
                   return stage.Diagnose(
                       {kSandboxExec, "-p", Denying("file-write*", "literal", file), "/bin/ln", file, file + "-2"});
                 }),
      Sandboxing("System V IPC in a sandbox", "seatbelt",
                 [](const Stage& stage) {
                   return WithSegment(stage, [&](int64_t id) -> Found {
                     return stage.Diagnose({kSandboxExec, "-p", Allowing("(deny ipc-sysv-shm)"), stage.program(),
                                            "selftest", "--act-out", "shmctl", absl::StrCat(id)});
                   });
                 }),
      Sandboxing("run, in a sandbox that refuses signals", "seatbelt",
                 [](const Stage& stage) -> Found {
                   const std::string file = stage.MakeFile("inside");
                   return stage.Diagnose(
                       {"/bin/cat", file},
                       {kSandboxExec, "-p", Unreadable(file) + "(deny signal)(allow signal (target self))"});
                 }),
      Sandboxing("why, in a sandbox that may not write a folder", "seatbelt",
                 [](const Stage& stage) -> Found {
                   const std::string folder(Parent(stage.MakeFile("asked")));
                   return stage.Why(folder, "", {}, {kSandboxExec, "-p", Denying("file-write*", "subpath", folder)});
                 }),
      Sandboxing("why --pid, for a folder that it may not write", "seatbelt",
                 [](const Stage& stage) {
                   const std::string folder(Parent(stage.MakeFile("closed")));
                   return WhyForSleeper(stage, Denying("file-write*", "subpath", folder), folder, "write");
                 }),
      Sandboxing("why --pid, for a folder that it only may not move", "none",
                 [](const Stage& stage) {
                   const std::string folder(Parent(stage.MakeFile("pinned")));
                   return WhyForSleeper(stage, Denying("file-write-unlink file-write-create", "literal", folder),
                                        folder, "write");
                 }),
      Sandboxing("why --pid, for a program that it may not run", "seatbelt",
                 [](const Stage& stage) {
                   return WhyForSleeper(stage, Denying("process-exec", "literal", "/bin/ls"), "/bin/ls", "exec");
                 }),
  };
}

}  // namespace

std::vector<Trial> MacTrials() {
  std::vector<Trial> trials = IncidentTrials();
  trials.insert(trials.end(),
                {
                    Sandboxing("log show finds a fresh denial", "yes", LogShowsDenial),
                    Sandboxing("log stream prints a fresh denial", "yes", LogStreamsDenial),
                    Plain("the log store can be decoded", "yes", LogStoreIsRead),
                    Plain("TCC's refusal is logged as System Policy", "yes", TccRefusalIsTagged),
                    Plain("TCC.db has a known schema", "yes", TccDatabaseIsRead),
                    Sandboxing("sandbox_check answers for another pid", "yes", SandboxCheckWorks),
                    Plain("environment, responsible app, deleted binary", "yes", OwnProgramIsSeen),
                    Plain("a child that has ended can be examined", "yes", EndedChildIsSeen),
                    Plain("a stopped child is waited for", "yes", StoppedChildIsAwaited),
                    Plain("a process's groups are known", "yes", GroupsAreKnown),
                    Plain("run lets its command download cloud files", "yes", CommandMayDownload),
                    Plain("why leaves a compressed file compressed", "yes", CompressedFileStaysSo),
                    Plain("ipcs lists a new segment", "yes", IpcsListsSegment),
                    Sandboxing("profiles: libraries load under deny default", "yes", LibrariesLoadUnderDenyDefault),
                });
  for (const auto& shape : kProfileShapes) {
    const auto run = [rules = shape.rules, linked = string_view(shape.path) == "LINKED"](const Stage& stage) {
      return ProfileModelHolds(stage, rules, linked);
    };
    trials.push_back(Sandboxing(absl::StrCat("profiles: ", shape.name), "yes", run));
  }
  return trials;
}

}  // namespace sbdiag
