#pragma once

#include <string>

#include "lib/facts/report.h"

namespace sbdiag {

// The incident as an HTML figure: a lane for each session, grouped by account, over the whole evidence and again close
// up around the onset. Empty when no session has times. Its classes are styled by the page.
std::string DrawLanes(const Incident& incident, absl::TimeZone zone, bool with_host);

}  // namespace sbdiag
