#include "lib/parse/framing/lexicon.h"

#include <algorithm>

#include "absl/algorithm/container.h"
#include "absl/strings/str_replace.h"
#include "lib/parse/lines/line_reader.h"
#include "lib/text/shell_command.h"

namespace sbdiag {

Lexicon::Lexicon(const Vocabulary& vocabulary) : vocabulary_(vocabulary) {
  for (const LineFormat& format : LineFormats()) {
    for (const string_view literal : format.literals) Add(literal, -1, Weight::kFirm);
  }
  for (const Mechanism& mechanism : vocabulary.mechanisms) {
    for (const std::string& literal : mechanism.sign.literals) Add(literal, -1, Weight::kFirm);
  }
  int id = 0;
  const auto add = [&](const Sign& sign, Weight weight) {
    for (const std::string& literal : sign.literals) Add(literal, id, weight);
    ++id;
  };
  for (const Symptom& symptom : vocabulary.symptoms) add(symptom.sign, symptom.weak ? Weight::kWeak : Weight::kFirm);
  for (const Tool& tool : vocabulary.tools) add(tool.sign, Weight::kTool);
}

void Lexicon::Add(string_view literal, int id, Weight weight) {
  const auto add = [&](string_view text, int as) {
    search_.Add(text, as);
    if (weight >= Weight::kWeak) trouble_search_.Add(text, as);
    if (weight >= Weight::kFirm) firm_search_.Add(text, as);
  };
  add(literal, id);
  if (absl::c_any_of(literal, [](char c) { return c == '"' || c == '\\' || (c > 0 && c < ' '); }))
    add(absl::StrReplaceAll(literal, {{"\"", "\\\""}, {"\\", "\\\\"}, {"\t", "\\t"}, {"\r", "\\r"}, {"\n", "\\n"}}),
        -1);
}

Lexicon::Signs Lexicon::FindSigns(string_view line, bool by_daemon) const {
  Signs signs{CutPaths(line)};
  const std::vector<int> in_words = search_.Find(signs.spans.wording);
  for (const int id : signs.spans.paths.empty() ? in_words : search_.Find(line)) {
    if (id < 0) continue;
    const auto index = static_cast<size_t>(id);
    const bool worded = absl::c_binary_search(in_words, id);
    if (index >= vocabulary_.symptoms.size()) {
      const Tool& tool = vocabulary_.tools[index - vocabulary_.symptoms.size()];
      if ((worded && (!tool.sign.pattern.IsSet() || tool.sign.pattern.Matches(line))) ||
          absl::c_any_of(signs.spans.paths, [&](const PathSpan& span) { return tool.paths.Matches(span.path); }))
        signs.tools.push_back(&tool);
    } else if (const Symptom& symptom = vocabulary_.symptoms[index]; worded && (!by_daemon || symptom.daemons)) {
      Match match = symptom.sign.pattern.Find(line);
      if (!symptom.sign.pattern.IsSet() || match) signs.symptoms.push_back({&symptom, std::move(match)});
    }
  }
  if (!absl::StartsWith(line, "$ ")) return signs;
  for (const Invocation& run : ShellCommand(line.substr(2)).Invocations()) {
    for (const Tool& tool : vocabulary_.tools) {
      if (tool.program.Matches(run.program) && (!tool.arguments.IsSet() || tool.arguments.Matches(run.arguments)))
        signs.tools.push_back(&tool);
    }
  }
  return signs;
}

}  // namespace sbdiag
