#include "lib/report/report_format.h"

#include "lib/facts/to_json.h"
#include "lib/report/commands.h"
#include "lib/text/paths.h"

namespace sbdiag {

namespace {

// `~` stands for the user's own home. Any other name in a snippet has to be put back by hand.
void WarnOfAliases(Fix& fix) {
  static const Pattern kAlias(R"(\b(?:(?:user|host|email|account)\d+|(?:10\.255|198\.18)\.\d+\.\d+)\b|\[masked\])");
  const std::string code = absl::StrCat(fix.snippet, " ", fix.prepare.value_or(""));
  if (const Match alias = kAlias.Find(code))
    absl::StrAppend(&fix.text, " If ", alias[0], " stands for a redacted name, put that back first.");
}

// In a bundle the reader's home has an alias, and `~` is the name that they know it by. Code stays as it was quoted.
void ShowOwnHome(Report& report) {
  const auto shorten = [](const std::string& home, auto& part) {
    if (!IsAbsolute(home) || home == "/") return;
    const Pattern whole(
        absl::StrCat(R"re((^|[\s'"`‘(\[=:]))re", EscapeForPattern(home), R"re((/|[.,:;]?(?:$|[\s'"`’)\]])))re"));
    ForEachText(part, [&](const char* name, std::string& text) {
      if (!OneOf(name, {"snippet", "prepare", "next_command"}) && absl::StrContains(text, home))
        text = whole.Replace(text, [](const Match& match) { return absl::StrCat(match[1], "~", match[2]); });
    });
  };
  for (Incident& incident : report.incidents) shorten(incident.home, incident);
  if (!report.incidents.empty() && report.totals.hosts == 1) shorten(report.incidents.front().home, report);
}

}  // namespace

bool LooksLikeReport(string_view text) {
  static const Pattern kJson(R"(\A\{\n  "schema": \d+,\n  "verdict": \{)");
  static const Pattern kText(
      R"(\A[A-Z\d][^\n]*\n(?s:.*)(?:[Mm]ore:\s--verbose\n|\n  - sbdiag [^\n]*, rules [^\n]*\n(?:  [^\n]*\n)*)\z)");
  static const Pattern kMarkdown(R"(\A# [^\n]*\n\n(?s:.*)\n- sbdiag [^\n]*, rules [^\n]*\n(?:- [^\n]*\n)*\z)");
  static const Pattern kHtml(R"(\A<!doctype html>\n(?s:.*)<li>sbdiag [^\n]*, rules )");
  return kJson.Matches(text) || kText.Matches(text) || kMarkdown.Matches(text) || kHtml.Matches(text);
}

std::optional<Format> FormatOfFile(string_view path) {
  const std::string extension = absl::AsciiStrToLower(path.substr(std::min(path.rfind('.'), path.size())));
  if (extension == ".md" || extension == ".markdown") return Format::kMarkdown;
  if (extension == ".html" || extension == ".htm") return Format::kHtml;
  if (extension == ".json") return Format::kJson;
  return extension == ".txt" ? std::optional(Format::kText) : std::nullopt;
}

std::string RenderReport(Report report, Format format, Redactor& redactor, const TextStyle& style) {
  if (redactor.aliases()) OutlineCommands(report);
  for (const std::string& user : report.names.users) redactor.AddUser(user);
  for (const std::string& host : report.names.hosts) redactor.AddHost(host);
  for (const BundleDigest& bundle : report.bundles) redactor.AddBundle(bundle.name);
  for (const Incident& incident : report.incidents) {
    for (const std::string& host : incident.hosts) redactor.AddBundle(host);
  }
  redactor.LearnFields(report);
  if (format == Format::kText) ShowOwnHome(report);
  redactor.cuts().Mark(report.sources);
  redactor.ApplyToFields(report);
  for (Incident& incident : report.incidents) {
    for (Fix& fix : incident.fixes) WarnOfAliases(fix);
  }
  switch (format) {
    case Format::kMarkdown:
      return RenderMarkdown(report);
    case Format::kHtml:
      return RenderHtml(report);
    case Format::kJson:
      return DumpJson(ToJson(report), 2);
    default:
      return style.verbose ? RenderText(report, style) : RenderBrief(report, style);
  }
}

}  // namespace sbdiag
