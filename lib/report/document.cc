#include "lib/report/document.h"

#include <algorithm>

#include "absl/algorithm/container.h"
#include "lib/report/bug_report.h"
#include "lib/report/phrases.h"
#include "lib/report/tables.h"

namespace sbdiag {

namespace {

constexpr size_t kLongExcerpt = 600;

std::string DenialTotals(const Report& report) {
  std::vector<std::string> parts;
  for (const Role role : {Role::kCausal, Role::kUnknown, Role::kNoise, Role::kUnrelated}) {
    int64_t count = 0;
    for (const RankedDenial& ranked : report.denials) count += ranked.role == role ? ranked.denial.count : 0;
    if (count > 0) parts.push_back(absl::StrCat(count, " ", Name(role)));
  }
  if (report.totals.denials_omitted > 0)
    parts.push_back(absl::StrCat(report.totals.denials_omitted, " counted but not listed"));
  return absl::StrCat(Plural(report.totals.denials, "denial"), ": ", Join(parts, ", "));
}

std::string CausePhrase(const Verdict& verdict) {
  static constexpr const char* kMeanings[] = {", as the best guess. The evidence does not settle it.",
                                              ". It explains the evidence, and no other cause does.",
                                              ". A record or a direct test ties it to this failure."};
  return verdict.grade ? verdict.label + kMeanings[static_cast<size_t>(*verdict.grade)] : "";
}

class Outline {
 public:
  Outline(const Report& report, const Extent& extent, DocumentWriter& out)
      : report_(report), extent_(extent), out_(out), fleet_(report.totals.hosts > 1) {}

  void Write() {
    const Incident none{.verdict = report_.verdict, .headline = report_.verdict.label};
    const Incident& main = report_.incidents.empty() ? none : report_.incidents.front();
    out_.Title(Title(main), main.verdict);
    Answer(main);
    Others();
    Advice(main, 2);
    Story(main);
    Steps(main);
    List("Environment", report_.environment);
    List("What was ruled out", RuledOut(main));
    Tried(main);
    List("What is still unknown", OpenQuestions(main));
    std::vector<std::string> gaps = Gaps(report_.sources);
    absl::c_copy(main.not_checked, std::back_inserter(gaps));
    List("What could not be checked", gaps);
    Notes(main);
    Evidence(main);
    OtherIncidents();
    About(main);
  }

 private:
  void Answer(const Incident& incident) {
    if (const std::string words = WhatAndWhy(incident); !words.empty()) out_.Paragraph(words);
    Facts({{"Cause", CausePhrase(incident.verdict)},
           {"Setting", incident.decided_by ? incident.decided_by->Words() : ""}});
  }

  void Others() {
    if (report_.incidents.size() > 1)
      out_.Paragraph(
          absl::StrCat("This is the first of ", report_.incidents.size(), " incidents. The others follow it:"));
    for (size_t i = 1; i < std::min(report_.incidents.size(), extent_.incidents); ++i)
      out_.Item("", absl::StrCat(Title(report_.incidents[i]), " ", GradePhrase(report_.incidents[i].verdict)), "");
  }

  void Advice(const Incident& incident, int level) {
    if (incident.fixes.empty() && incident.next_check.empty()) return;
    out_.Heading(level, "What to do");
    if (NeedsCheck(incident) && !incident.next_check.empty()) Check(incident);
    const size_t shown = Shown(incident.fixes.size(), "fixes");
    for (size_t i = 0; i < shown; ++i) {
      const Fix& fix = incident.fixes[i];
      const std::string caution = CautionPhrase(fix);
      out_.Item(i == 0 ? FixLabel(incident, fix) : "Also",
                fix.snippet.empty() ? absl::StrCat(fix.text, " ", caution) : fix.text, "");
      if (fix.snippet.empty()) continue;
      if (fix.prepare) {
        out_.Paragraph("First run:");
        out_.Code(*fix.prepare);
      }
      if (const std::string place = PlacePhrase(incident, fix); !place.empty()) out_.Paragraph(place);
      out_.Code(fix.snippet);
      if (!caution.empty()) out_.Paragraph(caution);
    }
    if (!NeedsCheck(incident) && !incident.next_command.empty()) Check(incident);
    if (incident.wrong_advice) out_.Paragraph(*incident.wrong_advice);
  }

  void Check(const Incident& incident) {
    out_.Item("Next", incident.next_check, "");
    if (!incident.next_command.empty()) out_.Code(incident.next_command);
  }

  void Story(const Incident& incident) {
    if (incident.symptoms.empty() && incident.sessions.empty()) return;
    out_.Heading(2, "What happened");
    Happening(incident);
    out_.Picture(incident);
    if (const std::vector<Row> rows =
            TimelineTable(incident, report_.zone, fleet_, std::max<size_t>(extent_.rows / 8, 3));
        !rows.empty())
      out_.Table(Cut(rows, "the timeline"));
    if (const std::string expected = Expectation(incident); !expected.empty()) {
      out_.Heading(2, "What was expected");
      out_.Paragraph(expected);
    }
  }

  void Happening(const Incident& incident) {
    std::vector<std::string> lines;
    for (size_t i = 0; i < std::min(incident.symptoms.size(), std::max<size_t>(extent_.rows / 8, 1)); ++i)
      lines.push_back(Printable(Shorten(incident.symptoms[i].text, kLongExcerpt)));
    if (!lines.empty()) out_.Quote(Join(lines, "\n"));
    Facts({{"Since", OnsetPhrase(incident, report_.zone)},
           {"Until", RecoveryPhrase(incident, report_.zone)},
           {"Hit", WhoPhrase(incident, report_.totals.hosts)},
           {"Reach", ReachPhrase(incident)},
           {"Split", ContrastPhrase(incident)}});
  }

  void Steps(const Incident& incident) {
    const std::vector<Step> steps = StepsToReproduce(incident);
    if (!steps.empty()) out_.Heading(2, "Steps to reproduce");
    for (const Step& step : steps) {
      out_.Item("", step.text, "");
      if (!step.command.empty()) out_.Code(step.command);
    }
  }

  void Tried(const Incident& incident) {
    const std::vector<std::string> remedies = RemediesTried(incident, report_.zone);
    const std::vector<Row> probes = ProbeTable(report_);
    List("What was tried", remedies);
    if (probes.empty()) return;
    if (remedies.empty()) out_.Heading(2, "What was tried");
    out_.Table(Cut(probes, "what was tried"));
  }

  void Notes(const Incident& incident) {
    std::vector<std::string> notes;
    notes.reserve(incident.notes.size());
    for (const Claim& note : incident.notes) notes.push_back(note.text);
    absl::c_copy(report_.notes, std::back_inserter(notes));
    if (report_.totals.tcc_grants > 0)
      notes.push_back(
          absl::StrCat("Read ", Plural(report_.totals.tcc_grants, "TCC grant"), "; sbdiag events lists them."));
    List("Also seen", notes);
  }

  void Evidence(const Incident& incident) {
    const bool claims = absl::c_any_of(
        incident.hypotheses, [](const Hypothesis& one) { return !one.support.empty() || !one.against.empty(); });
    if (claims || !incident.sessions.empty() || report_.totals.denials > 0) out_.Heading(2, "Evidence");
    if (claims) {
      out_.Fold("For and against each cause");
      std::vector<std::string> excerpts;
      for (const Hypothesis& hypothesis : incident.hypotheses) {
        Claims("For " + hypothesis.label, hypothesis.support, excerpts);
        Claims("Against " + hypothesis.label, hypothesis.against, excerpts);
      }
      for (const Claim& symptom : incident.symptoms)
        std::erase(excerpts, Printable(Shorten(symptom.text, kLongExcerpt)));
      if (!excerpts.empty() && extent_.rows >= 20) out_.Quote(Join(excerpts, "\n"));
      out_.Unfold();
    }
    if (!incident.sessions.empty()) {
      out_.Fold(Plural(static_cast<int64_t>(incident.sessions.size()), "session"));
      out_.Table(Cut(SessionTable(incident, report_.zone, fleet_), "Sessions"));
      out_.Unfold();
    }
    if (report_.totals.denials > 0) {
      out_.Fold(DenialTotals(report_));
      out_.Denials(Cut(DenialTable(report_), "Denials"));
      out_.Unfold();
    }
  }

  void Claims(string_view label, const std::vector<Claim>& claims, std::vector<std::string>& excerpts) {
    const size_t shown = Shown(claims.size(), "points of evidence");
    for (size_t i = 0; i < shown; ++i) {
      out_.Item(label, claims[i].text, Cite(claims[i].origin));
      // A command is among the steps.
      if (!claims[i].excerpt.empty() && !absl::StartsWith(claims[i].excerpt, "$ "))
        AddOnce(excerpts, Printable(Shorten(claims[i].excerpt, kLongExcerpt)));
    }
  }

  // A line's number helps only in a file that the reader has. The JSON report has the others.
  std::string Cite(const Origin& origin) const {
    const auto source = absl::c_find_if(report_.sources, [&](const Source& one) { return one.name == origin.source; });
    if (source == report_.sources.end() || source->IsOwn()) return "";
    return origin.line > 0 ? absl::StrCat(origin.source, ":", origin.line) : origin.source;
  }

  void OtherIncidents() {
    const size_t shown = std::min(report_.incidents.size(), extent_.incidents);
    for (size_t i = 1; i < shown; ++i) {
      const Incident& incident = report_.incidents[i];
      out_.Heading(2, absl::StrCat("Incident ", i + 1, ": ", Title(incident), " ", GradePhrase(incident.verdict)));
      Answer(incident);
      Happening(incident);
      Facts({{"Command", incident.command.value_or("")}, {"Fingerprint", incident.fingerprint.value_or("")}});
      Advice(incident, 3);
    }
    if (shown < report_.incidents.size())
      left_out_.push_back(absl::StrCat(report_.incidents.size() - shown, " more incidents"));
  }

  void About(const Incident& incident) {
    constexpr size_t kMostBundles = 10;
    if (report_.bundles.size() > kMostBundles)
      left_out_.push_back(absl::StrCat("the digests of ", report_.bundles.size() - kMostBundles, " more bundles"));
    if (!left_out_.empty()) {
      out_.Heading(2, "Left out");
      out_.Paragraph(
          absl::StrCat("For length, this report leaves out ", Join(left_out_, ", "), ". The JSON report has them."));
    }
    out_.Heading(2, "About this report");
    out_.Item("", absl::StrCat("sbdiag ", report_.tool_version, ", rules ", report_.rules_version), "");
    for (size_t i = 0; i < std::min(report_.bundles.size(), kMostBundles); ++i)
      out_.Item("", absl::StrCat("SHA-256 of ", report_.bundles[i].name, " ", report_.bundles[i].sha256), "");
    if (incident.fingerprint)
      out_.Item("", absl::StrCat("Fingerprint ", *incident.fingerprint, " (the same on any machine: search for it)"),
                "");
  }

  size_t Shown(size_t count, string_view what) {
    if (count > extent_.rows) left_out_.push_back(absl::StrCat(count - extent_.rows, " ", what));
    return std::min(count, extent_.rows);
  }

  std::vector<Row> Cut(std::vector<Row> rows, string_view heading) {
    if (!rows.empty()) rows.resize(1 + Shown(rows.size() - 1, absl::StrCat("rows of ", heading)));
    return rows;
  }

  void Facts(const Findings& facts) {
    for (const auto& [label, text] : facts) {
      if (!text.empty()) out_.Item(label, text, "");
    }
  }

  void List(string_view heading, Findings items) {
    if (!items.empty()) out_.Heading(2, heading);
    items.resize(Shown(items.size(), absl::StrCat("lines of ", heading)));
    Facts(items);
  }

  void List(string_view heading, const std::vector<std::string>& items) {
    Findings unlabelled;
    for (const std::string& item : items) unlabelled.emplace_back("", item);
    List(heading, std::move(unlabelled));
  }

  const Report& report_;
  const Extent& extent_;
  DocumentWriter& out_;
  bool fleet_;
  std::vector<std::string> left_out_;
};

}  // namespace

void WriteDocument(const Report& report, const Extent& extent, DocumentWriter& out) {
  Outline(report, extent, out).Write();
}

}  // namespace sbdiag
