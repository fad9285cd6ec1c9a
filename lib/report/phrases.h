// Wording that the text, Markdown and HTML reports share. All of it is plain text, still to be escaped.
#pragma once

#include <string>
#include <vector>

#include "lib/facts/report.h"
#include "lib/report/text_writer.h"

namespace sbdiag {

// "(possible)"; empty without a grade.
std::string GradePhrase(const Verdict& verdict);
// The same, in its colour.
std::pair<Ink, std::string> GradeSpan(const Verdict& verdict);
// One line fit to be an issue's title, less the grade.
std::string Title(const Incident& incident);
std::string SessionName(const SessionOutcome& session, bool with_host);

// The claim that weighs most for the incident's cause; null if it has none.
const Claim* MainReason(const Incident& incident);
// "npm could not create /a. Sandboxed commands may write only to /b."
std::string WhatAndWhy(const Incident& incident);
// The other causes that something speaks for, where the verdict leaves room for them.
std::vector<const Hypothesis*> Rivals(const Incident& incident);
// Whether what to do next is more than to apply a fix.
bool NeedsCheck(const Incident& incident);

// Each is empty when the evidence does not tell.
std::string OnsetPhrase(const Incident& incident, absl::TimeZone zone);
std::string RecoveryPhrase(const Incident& incident, absl::TimeZone zone);
std::string WhoPhrase(const Incident& incident, int64_t hosts);
std::string ContrastPhrase(const Incident& incident);
std::string ReachPhrase(const Incident& incident);
// What an axis of contrast is called.
std::string AxisPhrase(const std::string& axis);

// "Fix", with how sure one can be of it.
std::string FixLabel(const Incident& incident, const Fix& fix);
// Where a snippet goes; empty when the fix's own text has said all.
std::string PlacePhrase(const Incident& incident, const Fix& fix);
// Its risk, and the restart if PlacePhrase has not named it.
std::string CautionPhrase(const Fix& fix);

// The sources that were not read in full. Those that are alike share a line.
std::vector<std::string> Gaps(const std::vector<Source>& sources);

}  // namespace sbdiag
