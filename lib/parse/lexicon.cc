#include "lib/parse/lexicon.h"

#include <algorithm>

#include "absl/strings/str_replace.h"
#include "lib/parse/line_reader.h"
#include "lib/text/shell_command.h"

namespace sbdiag {

Lexicon::Lexicon(const Vocabulary& vocabulary) : vocabulary_(vocabulary) {
  for (const LineFormat& format : LineFormats()) {
    for (const string_view literal : format.literals) Add(literal, -1, true);
  }
  for (const Mechanism& mechanism : vocabulary.mechanisms) {
    for (const std::string& literal : mechanism.sign.literals) Add(literal, -1, true);
  }
  int id = 0;
  const auto add = [&](const Sign& sign, bool firm) {
    for (const std::string& literal : sign.literals) Add(literal, id, firm);
    ++id;
  };
  for (const Symptom& symptom : vocabulary.symptoms) add(symptom.sign, !symptom.weak);
  for (const Tool& tool : vocabulary.tools) add(tool.sign, false);
}

void Lexicon::Add(string_view literal, int id, bool firm) {
  search_.Add(literal, id);
  if (firm) firm_search_.Add(literal, id);
  if (std::none_of(literal.begin(), literal.end(), [](char c) { return c == '"' || c == '\\' || (c > 0 && c < ' '); }))
    return;
  const std::string escaped =
      absl::StrReplaceAll(literal, {{"\"", "\\\""}, {"\\", "\\\\"}, {"\t", "\\t"}, {"\r", "\\r"}, {"\n", "\\n"}});
  search_.Add(escaped, -1);
  if (firm) firm_search_.Add(escaped, -1);
}

Lexicon::Signs Lexicon::FindSigns(string_view line, bool by_daemon) const {
  Signs signs;
  for (const int id : search_.Find(line)) {
    if (id < 0) continue;
    const auto index = static_cast<size_t>(id);
    if (index >= vocabulary_.symptoms.size()) {
      const Tool& tool = vocabulary_.tools[index - vocabulary_.symptoms.size()];
      if (!tool.sign.pattern.IsSet() || tool.sign.pattern.Matches(line)) signs.tools.push_back(&tool);
    } else if (signs.symptom == nullptr && (!by_daemon || vocabulary_.symptoms[index].daemons)) {
      const Symptom& symptom = vocabulary_.symptoms[index];
      signs.symptom_match = symptom.sign.pattern.Find(line);
      if (!symptom.sign.pattern.IsSet() || signs.symptom_match) signs.symptom = &symptom;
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
