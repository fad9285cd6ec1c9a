#include "lib/rules/rule_set.h"

#include <algorithm>
#include <cmath>

#include "absl/algorithm/container.h"
#include "absl/container/flat_hash_map.h"
#include "absl/strings/match.h"
#include "lib/rules/tables.h"
#include "lib/text/digest.h"
#include "lib/text/errors.h"
#include "lib/text/sorting.h"

namespace sbdiag {

namespace {

constexpr std::pair<string_view, RuleType> kSections[] = {
    {"diagnoses", RuleType::kDiagnosis}, {"fixes", RuleType::kFix},        {"checks", RuleType::kCheck},
    {"symptoms", RuleType::kSymptom},    {"noise", RuleType::kNoise},      {"tools", RuleType::kTool},
    {"places", RuleType::kPlace},        {"suspects", RuleType::kSuspects}};
constexpr size_t kMostRules = 2'000;

void ReadEffect(RuleFields& fields, Rule& rule) {
  rule.causes = fields.Texts("cause");
  rule.effect = fields.Choice<Effect>("effect").value_or(Effect::kNote);
  rule.weight = fields.Number("weight", 1, 0, 100);
  if (rule.causes.empty() != (rule.effect == Effect::kNote))
    fields.Fail("\"cause\" and \"effect\" go together, except that a note has no cause");
}

// The remedy that goes with a finding, if its cause leads.
void ReadRemedy(RuleFields& fields, Rule& rule) {
  rule.remedy = fields.TakeTemplate("fix", rule.when, false);
  rule.risk = fields.Text("risk");
  rule.capability = fields.Text("capability");
}

// A list gives `weight` to its first cause.
void ReadWeights(RuleFields& fields, Rule& rule) {
  const JsonValue causes = fields.Take("causes");
  const int64_t first = fields.Number("weight", 0, 0, 100);
  for (const std::string& cause : causes.IsObject() ? std::vector<std::string>() : fields.Texts("causes"))
    rule.weights.emplace_back(cause, rule.weights.empty() ? first : 0);
  for (const auto& [cause, weight] : causes.Members()) {
    if (std::abs(weight.Number().value_or(101)) > 100)
      fields.Fail("each weight in \"causes\" must be from -100 to 100");
    rule.weights.emplace_back(cause, weight.Integer().value_or(0));
  }
  RankBy(rule.weights, [](const auto& entry) { return entry.second; });
  for (const auto& entry : rule.weights) rule.causes.push_back(entry.first);
  if (rule.causes.empty()) fields.Fail("\"causes\" is missing");
}

void ReadLogic(RuleFields& fields, Rule& rule) {
  const bool of_failure = rule.type == RuleType::kSuspects && fields.Take("where").Exists();
  if (of_failure) rule.when.push_back(fields.SelectorOf(Failure::kKind));
  absl::c_move(fields.Selectors("when", rule.when), std::back_inserter(rule.when));
  if (rule.when.empty()) fields.Fail("\"when\" is missing");
  rule.unless = fields.Selectors("unless", rule.when);
  rule.needs = fields.Choices<SourceKind>("needs");
  rule.says = fields.TakeTemplate("says", rule.when, false);
  if (rule.says.parts.empty()) fields.Fail("\"says\" is missing");
  if (rule.type == RuleType::kSuspects) {
    ReadWeights(fields, rule);
    return ReadRemedy(fields, rule);
  }
  if (rule.type == RuleType::kDiagnosis) {
    ReadEffect(fields, rule);
    return ReadRemedy(fields, rule);
  }
  rule.snippet = fields.TakeTemplate("snippet", rule.when, true);
  if (rule.type == RuleType::kCheck) return;
  rule.kind = fields.Choice<FixKind>("kind");
  rule.settings_file = fields.TakeTemplate("file", rule.when, false);
  rule.prepare = fields.TakeTemplate("prepare", rule.when, true);
  rule.risk = fields.Text("risk", true);
  rule.linux_risk = fields.Text("linux_risk");
  rule.setting = fields.Text("setting");
  rule.restart = fields.Flag("restart");
  rule.combine = fields.Flag("combine");
}

Symptom ReadSymptom(RuleFields& fields, Rule& rule) {
  Symptom symptom{.sign = fields.TakeSign(rule.id, true),
                  .access = fields.Choice<Access>("access"),
                  .operation = fields.Text("operation"),
                  .target = fields.Matcher("target"),
                  .grant = fields.Text("grant"),
                  .weak = fields.Flag("weak"),
                  .scope = fields.Choice<Scope>("in").value_or(Scope::kAnywhere),
                  .call = fields.Text("call"),
                  .refused_by = fields.Text("refused_by")};
  if (fields.Take("error").Exists()) symptom.error = fields.Text("error");
  symptom.daemons = fields.Take("daemons").Exists()
                        ? fields.Flag("daemons")
                        : !symptom.weak && symptom.operation.empty() && !symptom.error && symptom.refused_by.empty();
  // What a symptom says is a diagnosis that selects its own failures.
  rule.when = {{.fact = "failure", .name = "failure", .where = {{.field = "symptom", .values = {rule.id}}}}};
  if (!symptom.refused_by.empty()) rule.when.clear();
  rule.says = fields.TakeTemplate("says", rule.when, false);
  ReadEffect(fields, rule);
  ReadRemedy(fields, rule);
  if (rule.causes.size() == 1 && (rule.effect == Effect::kLikely || rule.effect == Effect::kConfirmed))
    symptom.cause = rule.causes[0];
  if (!rule.causes.empty() && rule.says.parts.empty()) fields.Fail("\"says\" is missing");
  return symptom;
}

void ReadBody(RuleFields& fields, Rule& rule, Vocabulary& vocabulary) {
  switch (rule.type) {
    case RuleType::kSymptom:
      vocabulary.symptoms.push_back(ReadSymptom(fields, rule));
      break;
    case RuleType::kTool: {
      const Pattern program = fields.Matcher("program");
      vocabulary.tools.push_back({fields.TakeSign(rule.id, !program.IsSet()), fields.Text("tool", true),
                                  fields.Flag("confines"), program, fields.Matcher("arguments"),
                                  fields.Text("settings"), fields.Paths("path"), fields.Texts("keeps"),
                                  fields.Text("label"), fields.Text("sandbox")});
      break;
    }
    case RuleType::kNoise:
      vocabulary.noise.push_back({rule.id, fields.Choice<Demotion>("kind", true).value_or(Demotion::kNoise),
                                  fields.Texts("processes"), fields.Matcher("process"), fields.Matcher("except"),
                                  fields.Matcher("operation"), fields.Matcher("target"), rule.title});
      break;
    case RuleType::kPlace:
      vocabulary.places.push_back(
          {rule.id, fields.Paths("path"), fields.Text("guard", true), fields.Text("service"), rule.title});
      break;
    default:
      ReadLogic(fields, rule);
  }
}

// What is kept of an error must still hold the words that the rule looks for.
void AddWords(JsonValue rule, Vocabulary& vocabulary) {
  for (const char* key : {"literals", "regex", "wording", "where", "when", "unless"}) {
    for (const string_view text : rule[key].Strings()) {
      std::string word;
      for (size_t i = 0; i <= text.size(); ++i) {
        if (i < text.size() && IsAlnum(text[i]) && (i == 0 || text[i - 1] != '\\')) {
          word += absl::ascii_tolower(static_cast<unsigned char>(text[i]));
        } else if (!word.empty()) {
          vocabulary.words.insert(std::exchange(word, {}));
        }
      }
    }
  }
}

class Loader {
 public:
  explicit Loader(size_t files) { set_.rules.reserve(files * 10); }

  absl::Status Add(const std::string& name, string_view text, bool built_in, bool only_signs = false) {
    const absl::StatusOr<JsonValue> root = reader_.Parse(text);
    if (!root.ok()) return root.status();
    if (!root->IsObject())
      return absl::InvalidArgumentError("a rule file is an object with lists such as \"diagnoses\"");
    for (const auto& [key, list] : root->Members()) {
      if (key == "$schema" || (only_signs && !OneOf(key, {"symptoms", "mechanisms"}))) continue;
      const auto* section =
          absl::c_find_if(kSections, [wanted = key](const auto& known) { return known.first == wanted; });
      const RowReader table = ReaderOfTable(key);
      if (section == std::end(kSections) && table == nullptr)
        return absl::InvalidArgumentError(
            absl::StrCat("unknown key \"", key, "\"; docs/rules.md lists the kinds of rule and the tables"));
      if (!list.IsArray()) return absl::InvalidArgumentError(absl::StrCat("\"", key, "\" must be a list"));
      for (const JsonValue json : list.Items()) {
        // Built-in patterns are checked by `rules check` and the tests, and compiled only when an input needs them.
        RuleFields fields(json, !built_in);
        const std::string id = fields.Text("id", true);
        const auto [earlier, first] =
            built_in_by_id_.emplace(absl::StrCat(table == nullptr ? "" : key, "/", id), built_in);
        if ((!first && earlier->second != built_in) || (first && fields.Flag("disabled"))) continue;
        if (!only_signs && OneOf(key, {"symptoms", "suspects", "diagnoses", "tools", "marks", "advice"}))
          AddWords(json, set_.vocabulary);
        if (table == nullptr) {
          AddRule({.id = id,
                   .type = section->second,
                   .file = name,
                   .json = built_in ? "" : json.Dump(),
                   .built_in = built_in},
                  fields);
        } else {
          fields.Text("source");
          table(id, fields, set_.vocabulary);
        }
        if (const std::string fault = first ? fields.Fault() : "its id is used twice"; !fault.empty())
          return absl::InvalidArgumentError(absl::StrCat("rule ", id.empty() ? "without an id" : id, ": ", fault));
      }
    }
    return absl::OkStatus();
  }

  Vocabulary TakeVocabulary() { return std::move(set_.vocabulary); }

  // A rule may name a cause that a later file brings.
  absl::StatusOr<RuleSet> Finish(const std::string& digest) {
    std::vector<std::string> causes;
    for (const Cause& cause : set_.vocabulary.causes) causes.push_back(cause.id);
    for (const Rule& rule : set_.rules) {
      for (const std::string& cause : rule.causes) {
        if (!Has(causes, cause))
          return absl::InvalidArgumentError(absl::StrCat(rule.file, ": rule ", rule.id, ": \"cause\" is \"", cause,
                                                         "\"; it can be ", Join(causes, ", ")));
      }
    }
    set_.version = set_.vocabulary.version = digest.substr(0, 12);
    return std::move(set_);
  }

 private:
  void AddRule(Rule rule, RuleFields& fields) {
    if (set_.rules.size() >= kMostRules) fields.Fail(absl::StrCat("more than the limit of ", kMostRules, " rules"));
    // A property test tries every symptom's literals where they must not count, and a clue's reason is its title.
    const bool clue = rule.type == RuleType::kSuspects || rule.type == RuleType::kSymptom;
    rule.title = fields.Text("title", rule.type != RuleType::kSuspects);
    if (rule.title.empty()) rule.title = fields.Text("says");
    rule.source = fields.Text("source", true);
    fields.TakeExample("fires");
    if (!clue || fields.Take("misses").Exists()) fields.TakeExample("misses");
    ReadBody(fields, rule, set_.vocabulary);
    set_.rules.push_back(std::move(rule));
  }

  RuleSet set_;
  JsonReader reader_;
  absl::flat_hash_map<std::string, bool> built_in_by_id_;
};

}  // namespace

const Rule* RuleSet::Find(string_view id) const {
  const auto found = absl::c_find_if(rules, [&](const Rule& rule) { return rule.id == id; });
  return found == rules.end() ? nullptr : &*found;
}

std::string JsonOf(const Rule& rule) {
  JsonReader json;
  for (const BuiltInFile& file : BuiltInFiles()) {
    if (!rule.built_in || rule.file != file.name) continue;
    const JsonValue root = json.Parse({file.bytes.data(), file.bytes.size()}).value_or(JsonValue());
    for (const auto& [section, type] : kSections) {
      for (const JsonValue item : root[section].Items()) {
        if (type == rule.type && item["id"].Text() == rule.id) return item.Dump();
      }
    }
  }
  return rule.json;
}

absl::StatusOr<RuleSet> LoadRules(const std::vector<RuleFile>& added, std::span<const BuiltInFile> built_in) {
  Loader loader(added.size() + built_in.size());
  std::string digest = BuiltInDigest();
  for (const RuleFile& file : added) {
    if (absl::Status status = loader.Add(file.name, file.text, false); !status.ok()) return About(file.name, status);
    digest = Sha256Of(digest + file.text);
  }
  for (const BuiltInFile& file : built_in) {
    if (absl::Status status = loader.Add(file.name, {file.bytes.data(), file.bytes.size()}, true); !status.ok())
      return About(file.name, status);
  }
  return loader.Finish(digest);
}

Vocabulary LoadSigns() {
  Loader loader(BuiltInFiles().size());
  for (const BuiltInFile& file : BuiltInFiles()) {
    const string_view text(file.bytes.data(), file.bytes.size());
    if (absl::StrContains(text, "\"literals\""))
      loader.Add(file.name, text, true, true).IgnoreError();  // LoadRules reports it
  }
  return loader.TakeVocabulary();
}

}  // namespace sbdiag
