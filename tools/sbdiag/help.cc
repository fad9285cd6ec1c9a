#include "tools/sbdiag/help.h"

#include <unistd.h>

#include <algorithm>
#include <numeric>

#include "absl/strings/str_replace.h"
#include "tools/sbdiag/shared_flags.h"
#include "tools/sbdiag/terminal.h"

namespace sbdiag {

namespace {

size_t EditDistance(string_view a, string_view b) {
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (size_t i = 0; i < a.size(); ++i) {
    size_t diagonal = std::exchange(row[0], i + 1);
    for (size_t j = 0; j < b.size(); ++j)
      diagonal = std::exchange(row[j + 1],
                               std::min({row[j] + 1, row[j + 1] + 1, diagonal + static_cast<size_t>(a[i] != b[j])}));
  }
  return row.back();
}

// Lines are hard to read beyond 80 columns, however wide the terminal.
TextWriter HelpWriter() {
  TextStyle style = StyleFor(STDOUT_FILENO);
  style.width = std::min<size_t>(style.width, 80);
  return TextWriter(style);
}

void WriteExamples(const std::vector<std::string>& examples, TextWriter& out) {
  out.Heading("Examples:");
  out.Code(Join(examples, "\n"), 0);
}

}  // namespace

std::string HelpPage(const std::vector<Subcommand>& commands) {
  TextWriter out = HelpWriter();
  out.Paragraph(
      "sbdiag finds out what is behind \"Operation not permitted\": a sandbox, the Mac's privacy controls, "
      "file permissions or something else. It names the cause, says how sure it is, and offers a narrow fix.");
  out.Gap();
  out.Entry("Usage:", "sbdiag COMMAND [FLAGS]", 0, 2);
  WriteExamples({PasteExample("why"), "sbdiag doctor", "sbdiag run -- npm install", "sbdiag why ~/Documents/data"},
                out);
  out.Heading("Commands:");
  for (const Subcommand& command : commands) out.Entry(command.name, command.summary, 2, 15, Ink::kPlain);
  out.Gap();
  out.Paragraph("See also: sbdiag COMMAND --help, sbdiag --version, man sbdiag");
  return out.Take();
}

std::string HelpPage(const Subcommand& command) {
  constexpr size_t kMargin = 24;
  TextWriter out = HelpWriter();
  out.Paragraph(command.summary + ".");
  out.Gap();
  out.Entry("Usage:", Usage(command), 0, 2);
  for (const Flag& flag : command.flags) {
    if (flag.IsOperand() && !flag.help.empty()) out.Entry(flag.names, Explanation(flag), 2, 13, Ink::kPlain);
  }
  WriteExamples(command.examples, out);
  out.Heading("Flags:");
  for (const Flag& flag : VisibleOptions(command))
    out.Entry(Spelling(flag), Explanation(flag), 2, kMargin, Ink::kPlain);
  return out.Take();
}

std::string Spelling(const Flag& flag) {
  return absl::StrCat(absl::StrReplaceAll(flag.names, {{",", ", "}}), flag.value.empty() ? "" : " ", flag.value);
}

std::string Explanation(const Flag& flag) {
  return flag.choices.empty() ? flag.help : absl::StrCat(flag.help, ": ", Join(flag.choices, ", "));
}

std::vector<Flag> VisibleOptions(const Subcommand& command) {
  std::vector<Flag> options = command.flags;
  std::erase_if(options, [](const Flag& flag) { return flag.IsOperand() || flag.help.empty(); });
  options.push_back({"-h,--help", "", "Show examples and flags"});
  return options;
}

std::string Usage(const Subcommand& command) {
  std::string usage = absl::StrCat("sbdiag ", command.name, " [FLAGS]");
  for (const Flag& flag : command.flags) {
    if (!flag.IsOperand() || flag.help.empty()) continue;
    const std::string name = absl::StrCat(flag.names == "COMMAND" ? "-- " : "", flag.names,
                                          std::holds_alternative<std::vector<std::string>*>(flag.target) ? "..." : "");
    absl::StrAppend(&usage, " ", flag.required ? name : "[" + name + "]");
  }
  return usage;
}

std::string Suggestion(string_view typed, const std::vector<std::string>& known) {
  const auto distance = [&](const std::string& name) {
    return typed.size() > 3 && absl::StartsWith(name, typed) ? 1 : EditDistance(typed.substr(0, 64), name);
  };
  const auto best = std::min_element(known.begin(), known.end(), [&](const std::string& a, const std::string& b) {
    return distance(a) < distance(b);
  });
  return best != known.end() && distance(*best) <= std::min<size_t>(typed.size() - 1, 2)
             ? absl::StrCat(" Did you mean ", *best, "?")
             : "";
}

}  // namespace sbdiag
