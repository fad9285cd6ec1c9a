// The tables of a report. The first row of each names its columns, and one with nothing to show has no rows.
#pragma once

#include <vector>

#include "lib/facts/report.h"
#include "lib/report/text_writer.h"

namespace sbdiag {

// Of the affected sessions and of the changes, at most `most` each.
std::vector<Row> TimelineTable(const Incident& incident, absl::TimeZone zone, bool with_host, size_t most);
std::vector<Row> SessionTable(const Incident& incident, absl::TimeZone zone, bool with_host);
std::vector<Row> ProbeTable(const Report& report);
std::vector<Row> DenialTable(const Report& report);

}  // namespace sbdiag
