#include "lib/report/phrases.h"

#include <algorithm>

#include "absl/algorithm/container.h"
#include "absl/strings/str_replace.h"

namespace sbdiag {

namespace {

std::vector<std::string> SessionNames(const Incident& incident, State state, bool with_host) {
  std::vector<std::string> names;
  for (const SessionOutcome& session : incident.sessions) {
    if (session.state == state) names.push_back(SessionName(session, with_host));
  }
  return names;
}

}  // namespace

std::string GradePhrase(const Verdict& verdict) {
  return verdict.grade ? absl::StrCat("(", Name(*verdict.grade), ")") : "";
}

std::pair<Ink, std::string> GradeSpan(const Verdict& verdict) {
  constexpr Ink kInks[] = {Ink::kMagenta, Ink::kYellow, Ink::kGreen};
  return {kInks[static_cast<size_t>(verdict.grade.value_or(Grade::kPossible))], GradePhrase(verdict)};
}

std::string Title(const Incident& incident) {
  std::string title = incident.headline;
  if (incident.target) absl::StrAppend(&title, ": ", Shorten(*incident.target, 80));
  if (const int64_t affected = incident.Count(State::kAffected); affected > 1)
    absl::StrAppend(&title, ", in ", affected, " of ", incident.sessions.size(), " sessions");
  return title;
}

std::string SessionName(const SessionOutcome& session, bool with_host) {
  return absl::StrCat(with_host ? session.host + ":" : "", session.Label());
}

const Claim* MainReason(const Incident& incident) {
  for (const Hypothesis& hypothesis : incident.hypotheses) {
    if (hypothesis.standing == Standing::kSupported && !hypothesis.support.empty()) return hypothesis.support.data();
  }
  return nullptr;
}

std::string WhatAndWhy(const Incident& incident) {
  const Claim* claim = MainReason(incident);
  const bool says_more = claim == nullptr && (!incident.attempt || incident.headline == incident.verdict.label);
  std::string reason = claim != nullptr ? claim->text : says_more ? incident.verdict.summary : "";
  if (!incident.attempt) return reason;
  const int64_t affected = incident.Count(State::kAffected);
  const std::string who = incident.program.value_or(affected > 1 ? Plural(affected, "session") : "");
  // A path is long, and once is enough.
  const size_t slash = incident.attempt->find_first_of("/\\");
  if (slash != kNowhere) {
    const std::string path = incident.attempt->substr(incident.attempt->rfind(' ', slash) + 1);
    if (absl::StartsWith(reason, path + " ")) reason.replace(0, path.size(), "It");
    for (const char* after : {" ", ",", ". "}) {
      if (absl::StrContains(reason + " ", absl::StrCat(" ", path, after))) return reason;
    }
  }
  return absl::StrCat(who.empty() ? "Could" : who + " could", " not ", *incident.attempt, ". ", reason);
}

std::vector<const Hypothesis*> Rivals(const Incident& incident) {
  std::vector<const Hypothesis*> rivals;
  for (const Hypothesis& hypothesis : incident.hypotheses) {
    if (hypothesis.standing == Standing::kOpen && !hypothesis.support.empty() &&
        incident.verdict.grade < (hypothesis.support[0].text == kMerelyFits ? Grade::kLikely : Grade::kConfirmed))
      rivals.push_back(&hypothesis);
  }
  return rivals;
}

bool NeedsCheck(const Incident& incident) {
  return incident.fixes.empty() ||
         (incident.verdict.grade < Grade::kLikely && incident.fixes[0].text != incident.next_check);
}

std::string OnsetPhrase(const Incident& incident, absl::TimeZone zone) {
  const Onset& onset = incident.onset;
  if (!onset.first || !onset.last) return "";
  if (*onset.last - *onset.first < absl::Seconds(1)) return FormatLocal(*onset.first, zone);
  const bool same_day = absl::ToCivilDay(*onset.first, zone) == absl::ToCivilDay(*onset.last, zone);
  return absl::StrCat(absl::FormatTime("%Y-%m-%d %H:%M:%S", *onset.first, zone), " to ",
                      absl::FormatTime(same_day ? "%H:%M:%S " : "%Y-%m-%d %H:%M:%S ", *onset.last, zone),
                      ZoneLabel(*onset.last, zone), ", a spread of ", FormatSpan(*onset.last - *onset.first));
}

std::string RecoveryPhrase(const Incident& incident, absl::TimeZone zone) {
  if (incident.recovery && incident.lost_s)
    return absl::StrCat(
        "recovered by ", FormatLocal(*incident.recovery, zone), "; about ", FormatSpan(absl::Seconds(*incident.lost_s)),
        " lost",
        incident.held_s ? absl::StrCat("; it has held for ", FormatSpan(absl::Seconds(*incident.held_s))) : "");
  if (incident.Count(State::kAffected) == 0 || !incident.last_seen) return "";
  return absl::StrCat("no recovery seen", incident.last_seen > incident.onset.last
                                              ? "; it last failed at " + FormatLocal(*incident.last_seen, zone)
                                              : "");
}

std::string WhoPhrase(const Incident& incident, int64_t hosts) {
  if (hosts > 1) return absl::StrCat(incident.hosts.size(), " of ", hosts, " hosts: ", Listing(incident.hosts, 8));
  const std::vector<std::string> affected = SessionNames(incident, State::kAffected, false);
  if (affected.empty() || incident.sessions.size() == 1) return "";
  const std::vector<std::string> spared = SessionNames(incident, State::kUnaffected, false);
  std::string phrase =
      absl::StrCat(affected.size(), " of ", Plural(static_cast<int64_t>(incident.sessions.size()), "session"), ": ",
                   Listing(affected));
  if (!spared.empty()) absl::StrAppend(&phrase, "; unaffected: ", Listing(spared));
  if (const int64_t unknown = incident.Count(State::kUnknown))
    absl::StrAppend(&phrase, "; ", unknown, " not seen working");
  return phrase;
}

std::string ReachPhrase(const Incident& incident) {
  if (!incident.refused) return "";
  return absl::StrCat(
      incident.refused == "agent" ? "the agent's own process was refused" : "only the agent's commands were refused",
      incident.still_worked.empty() ? "" : "; still worked: ", Join(incident.still_worked, ", "));
}

std::string AxisPhrase(const std::string& axis) {
  constexpr std::pair<string_view, const char*> kWords[] = {{"responsible-process", "the app that started them"},
                                                            {"sandboxed", "being in a sandbox"},
                                                            {"overlap", "overlap with another command"},
                                                            {"host", "machine"}};
  const auto* found = absl::c_find_if(kWords, [&](const auto& entry) { return entry.first == axis; });
  return found == std::end(kWords) ? axis : found->second;
}

std::string ContrastPhrase(const Incident& incident) {
  std::vector<std::string> parts;
  std::vector<std::string> alike;
  for (const Contrast& contrast : incident.contrasts) {
    if (contrast.result == Separation::kDoesNot) alike.push_back(AxisPhrase(contrast.axis));
    if (contrast.result != Separation::kSeparates) continue;
    parts.push_back("by " + AxisPhrase(contrast.axis));
    if (contrast.axis != "host")
      absl::StrAppend(&parts.back(), " (", contrast.affected, " against ", contrast.unaffected, ")");
  }
  if (!alike.empty()) parts.push_back("not by " + absl::StrReplaceAll(WithAnd(alike), {{" and ", " or "}}));
  return Join(parts, "; ");
}

std::string FixLabel(const Incident& incident, const Fix& fix) {
  if (incident.verdict.grade < Grade::kLikely && fix.rule != "guard") return "Possible fix";
  if (!fix.checked) return "Fix";
  return fix.checked == FixCheck::kSandbox ? "Fix (tried)" : "Fix (checked)";
}

std::string PlacePhrase(const Incident& incident, const Fix& fix) {
  if (!fix.file) return !fix.prepare ? "" : fix.kind == FixKind::kShell ? "Then run:" : "Then add this:";
  return absl::StrCat("Merge this into ", *fix.file,
                      fix.kind == FixKind::kToml && !fix.checked ? ", with no table or key twice" : "",
                      fix.restart ? ", then restart " + incident.tool.value_or("the program") : "", ":");
}

std::string CautionPhrase(const Fix& fix) {
  std::vector<std::string> parts;
  if (fix.restart && !fix.file && !fix.snippet.empty() && fix.kind != FixKind::kFlags &&
      FindFolded(fix.text, "start") == kNowhere)
    parts.emplace_back("It needs a restart.");
  if (!absl::StartsWith(fix.risk, "None")) parts.push_back("Risk: " + fix.risk);
  return Join(parts, " ");
}

std::vector<std::string> Gaps(const std::vector<Source>& sources) {
  struct Gap {
    const Source* first = nullptr;
    std::vector<std::string> names;
    int64_t others = 0;  // of the same kind, for other reasons
  };
  std::vector<Gap> gaps;
  for (const Source& source : sources) {
    if (source.ReadInFull()) continue;
    const auto alike = absl::c_find_if(gaps, [&](const Gap& gap) {
      return gap.first->status == source.status &&
             (gap.first->detail == source.detail || (source.IsOwn() && gap.first->InWords() == source.InWords()));
    });
    if (alike == gaps.end()) {
      gaps.push_back({&source, {source.InWords()}});
    } else if (Has(alike->names, source.InWords())) {
      ++alike->others;
    } else {
      alike->names.push_back(source.InWords());
    }
  }
  std::vector<std::string> lines;
  for (const auto& [first, names, others] : gaps) {
    const std::string what = names.size() > 3 ? Listing(names, 3) : WithAnd(names);
    lines.push_back(absl::StrCat(first->IsOwn() ? Capitalized(what) : what, " (", StatusInWords(first->status),
                                 others > 0 ? absl::StrCat(", and ", others, " more like it") : "", ")",
                                 first->detail.empty() ? "" : ": ", first->detail));
  }
  return lines;
}

}  // namespace sbdiag
