#pragma once

#include <optional>
#include <string>

#include "lib/facts/report.h"
#include "lib/privacy/redactor.h"
#include "lib/report/text_writer.h"

namespace sbdiag {

enum class Format { kText, kMarkdown, kHtml, kJson };
constexpr auto Spellings(Format /*tag*/) { return std::array{"text", "markdown", "html", "json"}; }

// By the file's extension; unset when that says nothing.
std::optional<Format> FormatOfFile(string_view path);
// Markdown and HTML are for sharing, so they get aliases unless the user says otherwise.
inline bool IsForSharing(Format format) { return format == Format::kMarkdown || format == Format::kHtml; }

// Whether this is the whole of a report that sbdiag wrote, in any format.
bool LooksLikeReport(string_view text);

// Redacts the report and renders it.
std::string RenderReport(Report report, Format format, Redactor& redactor, const TextStyle& style = {});

std::string RenderBrief(const Report& report, const TextStyle& style);
std::string RenderText(const Report& report, const TextStyle& style);
std::string RenderMarkdown(const Report& report);
std::string RenderHtml(const Report& report);

}  // namespace sbdiag
