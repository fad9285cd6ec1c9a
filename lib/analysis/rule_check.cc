#include "lib/analysis/rule_check.h"

#include <fcntl.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>

#include "lib/analysis/analyze.h"
#include "lib/bundle/limits.h"
#include "lib/parse/denial_line.h"
#include "lib/rules/match.h"
#include "lib/text/errors.h"

namespace sbdiag {

namespace {

bool Fires(const Rule& rule, const Example& example, const RuleSet& rules) {
  if (!example.records.empty()) {
    RecordTable table;
    table.Add(example.records);
    return !table.Match(rule, 1).empty();
  }
  const Vocabulary& vocabulary = rules.vocabulary;
  if (rule.type == RuleType::kPlace) {
    const Place* place = vocabulary.FindPlace(example.text);
    return place != nullptr && place->id == rule.id;
  }
  if (rule.type == RuleType::kNoise) {
    const std::optional<DenialLine> denial = ParseDenial(example.text);
    return denial && std::any_of(vocabulary.noise.begin(), vocabulary.noise.end(), [&](const Noise& noise) {
             return noise.id == rule.id && noise.Covers(denial->process, denial->operation, denial->target);
           });
  }
  if (rule.type == RuleType::kTool || (rule.type == RuleType::kSymptom && rule.says.pieces.empty())) {
    const Lexicon lexicon(vocabulary);
    const Lexicon::Signs signs = lexicon.FindSigns(example.text);
    return (signs.symptom != nullptr && signs.symptom->sign.id == rule.id) ||
           std::any_of(signs.tools.begin(), signs.tools.end(),
                       [&](const Tool* tool) { return tool->sign.id == rule.id; });
  }
  std::set<std::string> fired;
  return Analyze({Input::FromBytes("example", example.text)}, rules, {.fired = &fired}).ok() && fired.contains(rule.id);
}

}  // namespace

absl::StatusOr<RuleSet> LoadRulesWith(const std::string& folder) {
  if (folder.empty()) return LoadRules();
  std::vector<RuleFile> files;
  std::error_code error;
  for (std::filesystem::directory_iterator entry(folder, error), end; !error && entry != end; entry.increment(error)) {
    if (entry->path().extension() == ".json") files.push_back({entry->path().string()});
  }
  if (error) return SystemError(folder, error.value());
  if (files.empty()) return absl::NotFoundError(folder + ": it holds no .json rule files");
  std::sort(files.begin(), files.end(), [](const RuleFile& a, const RuleFile& b) { return a.name < b.name; });
  for (RuleFile& file : files) {
    const Descriptor descriptor(open(file.name.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
    if (!descriptor.IsOpen()) return SystemError(file.name, errno);
    absl::StatusOr<std::string> text = FileStream(descriptor).ReadAll(kMaxLineBytes);
    if (!text.ok()) return About(file.name, text.status());
    file.text = *std::move(text);
  }
  return LoadRules(files);
}

std::vector<std::string> CheckRule(const Rule& rule, const RuleSet& rules) {
  std::vector<std::string> faults;
  if (!Fires(rule, rule.fires, rules)) faults.emplace_back("it does not fire on its \"fires\" example");
  if (Fires(rule, rule.misses, rules)) faults.emplace_back("it fires on its \"misses\" example");
  return faults;
}

}  // namespace sbdiag
