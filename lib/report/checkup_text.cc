#include "lib/report/checkup_text.h"

#include <map>

#include "absl/algorithm/container.h"
#include "absl/strings/str_replace.h"
#include "lib/privacy/secrets.h"
#include "lib/report/text_writer.h"
#include "lib/text/paths.h"

namespace sbdiag {

namespace {

class CheckupWriter {
 public:
  CheckupWriter(const Checkup& checkup, const TextStyle& style) : checkup_(checkup), out_(style) {}

  std::string Write() {
    WriteRefusals();
    for (const SettingsChange& change : checkup_.changes) WriteChange(change);
    std::vector<std::string> lines;
    for (const SettingWarning& warning : checkup_.warnings) {
      const SettingPlace& place = warning.place;
      lines.push_back(Short(absl::StrCat(place.file.value_or(""), place.line ? absl::StrCat(":", *place.line) : "",
                                         place.key.empty() ? "" : " ", place.key, ": ", warning.text)));
    }
    out_.Bullets("Settings that do nothing, or too much", std::exchange(lines, {}));
    std::map<std::string, std::vector<std::string>> outside;
    for (const UnsandboxedRow& row : checkup_.unsandboxed)
      outside[row.account].push_back(absl::StrCat(Join(row.programs, " "), " (", row.count, ")"));
    for (const auto& [account, programs] : outside) lines.push_back(absl::StrCat(account, ": ", Listing(programs, 10)));
    out_.Bullets("Ran outside the sandbox", std::exchange(lines, {}));
    std::map<std::string, std::vector<std::string>> hooks;
    for (const HookState& hook : checkup_.hooks) {
      const char* state = !hook.installed         ? "not installed"
                          : hook.working == false ? "installed, but not working"
                                                  : "installed";
      hooks[absl::StrCat(state, "; ", hook.text)].push_back(hook.account);
    }
    for (const auto& [state, accounts] : hooks) lines.push_back(Short(absl::StrCat(Listing(accounts), ": ", state)));
    out_.Bullets("The hook", std::exchange(lines, {}));
    for (const std::string& note : checkup_.notes) lines.push_back(Short(note));
    const auto unread = [](const Source& source) {
      return !source.ReadInFull() && (source.kind == SourceKind::kTranscript || source.kind == SourceKind::kSession ||
                                      source.kind == SourceKind::kAccount);
    };
    if (const int64_t gaps = absl::c_count_if(checkup_.sources, unread))
      lines.push_back(absl::StrCat("Not read in full, so refusals may be missing: ", Plural(gaps, "source"),
                                   ". --format json lists them."));
    out_.Bullets("Notes", lines);
    int64_t masked = 0;
    return MaskSecrets(out_.Take(), masked);
  }

 private:
  std::string Short(const std::string& text) const {
    return checkup_.home.size() > 1 ? absl::StrReplaceAll(text, {{checkup_.home + "/", "~/"}}) : text;
  }

  void WriteRefusals() {
    const std::vector<RefusalRow>& refusals = checkup_.refusals;
    std::vector<std::string> states;
    for (const string_view state : Spellings(RefusalState{})) {
      if (const auto count =
              absl::c_count_if(refusals, [&](const RefusalRow& row) { return Name(row.state) == state; }))
        states.push_back(absl::StrCat(count, " ", state));
    }
    const std::string scope =
        absl::StrCat(Plural(checkup_.sessions, "session"), " since ",
                     absl::FormatTime("%Y-%m-%d", checkup_.window.since.value_or(absl::UnixEpoch()), checkup_.zone));
    if (checkup_.sessions == 0)
      return out_.Heading(absl::StrCat("There are ", scope, ". Widen --since, or name a folder with --account."));
    if (refusals.empty()) return out_.Heading(absl::StrCat("No refusal shows in ", scope, "."));
    std::vector<Row> rows = {{"State", "Account", "Cause", "Refused", "Programs", "Calls", "Last"}};
    std::vector<std::pair<std::string, std::string>> advice;
    for (const RefusalRow& row : refusals) {
      const std::string target = row.target.empty() ? "(no path named)" : Short(row.target);
      const bool path = IsRooted(row.target);
      rows.push_back({Name(row.state), row.account, row.cause,
                      Shorten(path ? absl::StrCat(row.access, " ", target) : target, 60), Listing(row.programs, 2),
                      absl::StrCat(row.count),
                      row.last_seen ? absl::FormatTime("%m-%d %H:%M", *row.last_seen, checkup_.zone) : ""});
      const std::pair words(
          Short(path && absl::StrContains(row.advice, row.target) ? row.advice
                                                                  : absl::StrCat(target, ": ", row.advice)),
          row.snippet);
      const bool said =
          absl::c_any_of(advice, [&](const auto& other) { return absl::EndsWith(other.first, Short(row.advice)); });
      if (!row.advice.empty() && !said && rows.size() <= out_.MostRows() + 1) advice.push_back(words);
    }
    out_.Heading(absl::StrCat("Refused in ", scope, ": ", Join(states, ", ")));
    out_.Table(rows);
    if (!advice.empty()) out_.Heading("What no change below ends");
    for (const auto& [text, snippet] : advice) {
      out_.Entry("-", text, 2, 4, Ink::kPlain);
      out_.Code(snippet, 4);
    }
  }

  void WriteChange(const SettingsChange& change) {
    const char* proof = !change.checked                        ? "not checked"
                        : change.checked == FixCheck::kSandbox ? "tried in the real sandbox"
                                                               : "checked against the agent's settings";
    out_.Heading(absl::StrCat(change.before ? "Change " : "Make ", Short(change.file), " (", proof, ")"));
    out_.Code(change.diff.substr(change.diff.find("\n@@") + 1), 0);
    if (change.prepare) {
      out_.Entry("First", "Make the folders that it names.", 2, 9);
      out_.Code(*change.prepare, 7);
    }
    out_.Entry("Risk", change.risk, 2, 9);
    out_.Entry("Then", "Restart the agent. sbdiag doctor --apply makes the change for you.", 2, 9);
  }

  const Checkup& checkup_;
  TextWriter out_;
};

}  // namespace

std::string RenderCheckup(const Checkup& checkup, const TextStyle& style) {
  return CheckupWriter(checkup, style).Write();
}

}  // namespace sbdiag
