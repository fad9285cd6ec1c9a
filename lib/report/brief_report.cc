// The answer on a terminal: what was refused and by what, why we think so, and the one thing to do.

#include <algorithm>

#include "absl/algorithm/container.h"
#include "lib/report/phrases.h"
#include "lib/report/report_format.h"
#include "lib/text/sorting.h"

namespace sbdiag {

namespace {

constexpr size_t kLinesOfFault = 12;
constexpr size_t kLinesOfStory = 30;
constexpr size_t kMostDetailed = 3;
constexpr size_t kLabelMargin = 13;

// How readily a piece is left out when there is too little room. The first kind stays, however long it is.
enum class Spare { kNever, kQuote, kGap, kContext, kRemark, kDetail };

// Several sessions or machines, whose differences are the evidence.
bool IsStory(const Incident& incident) {
  return (incident.Count(State::kAffected) > 1 && incident.verdict.grade < Grade::kLikely) ||
         incident.hosts.size() > 1 || !incident.separated_by.empty();
}

// The error is shown where the reason rests on its words, or nothing else would say what was refused.
bool NeedsQuote(const Incident& incident) {
  const Claim* reason = MainReason(incident);
  if (incident.symptoms.empty() || (reason != nullptr && reason->of_words)) return !incident.symptoms.empty();
  const std::string subject = incident.target.value_or(incident.operation.value_or(""));
  const bool retold = reason != nullptr && reason->excerpt == incident.symptoms[0].text && !subject.empty() &&
                      absl::StrContains(reason->text, subject);
  return !incident.attempt && !retold;
}

class Brief {
 public:
  Brief(const Report& report, const TextStyle& style) : report_(report), out_(style) {}

  std::string Write() {
    const std::vector<Incident>& incidents = report_.incidents;
    if (incidents.size() > 1) WriteList();
    if (incidents.empty()) WriteAllClear();
    const size_t shown = std::min(incidents.size(), kMostDetailed);
    for (size_t i = 0; i < shown; ++i) {
      if (incidents.size() > 1) page_ += '\n';
      WriteAnswer(incidents[i], incidents.size() > 1 ? absl::StrCat(i + 1, ".") : "");
      WriteAction(incidents[i]);
      if (i + 1 < shown) Fit(IsStory(incidents[i]));
    }
    WriteEnd(shown);
    Fit(shown > 0 && IsStory(incidents[shown - 1]));
    return std::move(page_);
  }

 private:
  void Keep(Spare spare = Spare::kNever) { pieces_.emplace_back(spare, out_.Take()); }

  // Moves the pieces to the page, less those that it has no room for.
  void Fit(bool story) {
    std::vector<bool> kept(pieces_.size());
    size_t lines = 0;
    for (const size_t i :
         StableOrder(pieces_.size(), [&](size_t a, size_t b) { return pieces_[a].first < pieces_[b].first; })) {
      const size_t with = lines + Lines(pieces_[i].second).size();
      kept[i] = pieces_[i].first == Spare::kNever || with <= (story ? kLinesOfStory : kLinesOfFault);
      if (kept[i]) lines = with;
    }
    for (size_t i = 0; i < pieces_.size(); ++i) page_ += kept[i] ? pieces_[i].second : "";
    pieces_.clear();
  }

  void WriteList() {
    const std::vector<Incident>& incidents = report_.incidents;
    out_.Heading(Plural(static_cast<int64_t>(incidents.size()), "incident"));
    for (size_t i = 0; i < std::min(incidents.size(), out_.MostRows()); ++i)
      out_.Wrap({{Ink::kPlain, absl::StrCat(i + 1, ". ", Title(incidents[i]))}, GradeSpan(incidents[i].verdict)}, 2, 5);
    if (incidents.size() > out_.MostRows())
      out_.Paragraph(absl::StrCat("and ", incidents.size() - out_.MostRows(), " more"), 2);
    page_ += out_.Take();
  }

  void WriteAllClear() {
    out_.Heading(report_.verdict.label);
    out_.Paragraph(report_.verdict.summary, 2);
    std::vector<std::string> tried;
    for (const Probe& probe : report_.probes) {
      if (probe.layer != Probe::kOfPolicy) AddOnce(tried, probe.operation);
    }
    out_.Entry("Tried:", Join(tried, ", "), 2, 2);
    Keep();
  }

  void WriteAnswer(const Incident& incident, const std::string& number) {
    out_.Wrap({{Ink::kBold, absl::StrCat(number, " ", incident.headline)}, GradeSpan(incident.verdict)}, 0, 2);
    Keep();
    if (NeedsQuote(incident) || (IsStory(incident) && !incident.symptoms.empty()))
      out_.Wrap({{Ink::kFaint, "> " + Shorten(incident.symptoms[0].text, 140)}}, 2, 4);
    Keep(incident.attempt ? Spare::kContext : Spare::kQuote);
    out_.Paragraph(WhatAndWhy(incident), 2);
    Keep();
    if (incident.decided_by) out_.Entry("-->", SettingPhrase(*incident.decided_by), 2, 6, Ink::kFaint);
    Keep(incident.decided_by && incident.decided_by->file ? Spare::kNever : Spare::kRemark);
    IsStory(incident) ? WriteStory(incident) : WriteCircumstances(incident);
    for (const Claim& note : incident.notes) {
      out_.Paragraph(note.text, 2);
      Keep(Spare::kRemark);
    }
  }

  static std::string SettingPhrase(const SettingPlace& place) {
    if (!place.file) return place.Words();
    return absl::StrCat(*place.file, place.line ? absl::StrCat(":", *place.line) : "", " ", place.key);
  }

  void WriteCircumstances(const Incident& incident) {
    std::vector<std::string> rivals;
    for (const Hypothesis* rival : Rivals(incident)) rivals.push_back(rival->label);
    if (incident.verdict.grade < Grade::kLikely)
      out_.Entry(incident.verdict.grade ? "Not ruled out:" : "Suspects:", Join(rivals, ", "), 2, 4, Ink::kPlain);
    Keep(incident.verdict.grade ? Spare::kContext : Spare::kNever);
    if (incident.sessions.empty() || !incident.last_seen) return;
    if (incident.recovery) {
      out_.Paragraph(absl::StrCat("It has worked since ", FormatLocal(*incident.recovery, report_.zone), "."), 2);
      return Keep();
    }
    const int64_t affected = incident.Count(State::kAffected);
    out_.Paragraph(absl::StrCat(affected > 1 ? absl::StrCat("It hit ", affected, " sessions, and was last") : "Last",
                                " seen ", FormatLocal(*incident.last_seen, report_.zone), "."),
                   2);
    Keep(Spare::kDetail);
  }

  void WriteStory(const Incident& incident) {
    const auto row = [&](string_view label, const std::string& text, Spare spare) {
      out_.Entry(label, text, 2, kLabelMargin);
      Keep(spare);
    };
    row("Since", OnsetPhrase(incident, report_.zone), Spare::kNever);
    row("Until", RecoveryPhrase(incident, report_.zone), Spare::kNever);
    row("Hit", WhoPhrase(incident, report_.totals.hosts), Spare::kNever);
    row("Split", ContrastPhrase(incident), Spare::kNever);
    for (const NearbyChange& change : incident.changes) {
      const bool remedy = change.kind == ChangeKind::kSettings || change.kind == ChangeKind::kRestart;
      if (!change.circumstantial)
        row(FormatClock(change.time, report_.zone), change.text, remedy ? Spare::kContext : Spare::kDetail);
    }
    for (const Hypothesis* rival : Rivals(incident))
      row("Still open", absl::StrCat(rival->label, ". ", rival->support.front().text), Spare::kContext);
    std::vector<std::string> ruled_out;
    for (const Hypothesis& hypothesis : incident.hypotheses) {
      if (hypothesis.standing == Standing::kRuledOut) ruled_out.push_back(hypothesis.label);
    }
    row("Ruled out", Join(ruled_out, ", "), Spare::kContext);
  }

  void WriteAction(const Incident& incident) {
    pieces_.emplace_back(Spare::kGap, "\n");
    if (NeedsCheck(incident)) {
      out_.Entry("Next:", incident.next_check, 0, 2);
      out_.Code(incident.next_command, 2);
    }
    if (!incident.fixes.empty()) {
      const Fix& fix = incident.fixes.front();
      out_.Entry(FixLabel(incident, fix) + ":", fix.text, 0, 2);
      out_.Code(fix.prepare.value_or(""), 2, "First run:");
      out_.Paragraph(PlacePhrase(incident, fix), 2);
      out_.Code(fix.snippet, 2);
      out_.Paragraph(CautionPhrase(fix), 2);
    }
    // The last incident's shares the last line.
    if (report_.incidents.size() > 1) out_.Paragraph(incident.wrong_advice.value_or(""));
    Keep();
  }

  // What was cut or broken may hide an incident. What was closed to us matters only where the cause is in doubt.
  void WriteEnd(size_t shown) {
    std::vector<std::string> unread;
    for (const Source& source : report_.sources) {
      const bool closed = source.status == SourceStatus::kDenied;
      const bool absent =
          source.IsOwn() && (source.status == SourceStatus::kMissing || source.status == SourceStatus::kUnsupported);
      if (!source.ReadInFull() && !absent && (!closed || !source.IsOwn() || report_.verdict.grade < Grade::kLikely))
        AddOnce(unread, source.kind == SourceKind::kAnalysis
                            ? source.detail
                            : absl::StrCat(source.InWords(), " (", StatusInWords(source.status), ")"));
    }
    out_.Entry("Could not be checked:", Listing(unread, 3), 0, 2);
    const std::vector<Incident>& incidents = report_.incidents;
    // How times were read matters only where they are shown.
    const bool timed = shown > 0 && incidents[0].onset.first && !incidents[0].sessions.empty();
    for (const std::string& note : report_.notes) {
      if (timed || !absl::StartsWith(note, kNoteOfTimes)) out_.Entry("Note:", note, 0, 2);
    }
    std::string more = "More:";
    if (incidents.size() == 1 && incidents[0].fixes.size() > 1) more = "Other fixes, and more:";
    if (incidents.size() > shown) more = "The other incidents, and more:";
    out_.Wrap({{Ink::kPlain, incidents.size() == 1 ? incidents[0].wrong_advice.value_or("") : ""},
               {Ink::kFaint, more + " --verbose"}},
              0, 0);
    Keep();
  }

  const Report& report_;
  TextWriter out_;
  std::vector<std::pair<Spare, std::string>> pieces_;
  std::string page_;
};

}  // namespace

std::string RenderBrief(const Report& report, const TextStyle& style) { return Brief(report, style).Write(); }

}  // namespace sbdiag
