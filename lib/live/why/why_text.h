// `sbdiag why -`: error text, checked against this machine.
#pragma once

#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "lib/analysis/analyze.h"
#include "lib/host/live_host.h"

namespace sbdiag {

// Relative paths in the text start from the working folder.
absl::StatusOr<Report> ExplainTextHere(const std::shared_ptr<const LiveHost>& host, const RuleSet& rules,
                                       const std::string& text, const AnalysisOptions& options);

// Whether what was given in place of a path names nothing here, and reads as an error.
bool IsErrorText(const std::shared_ptr<const LiveHost>& host, const Vocabulary& vocabulary, const std::string& given);

}  // namespace sbdiag
