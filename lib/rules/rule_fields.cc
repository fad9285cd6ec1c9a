#include "lib/rules/rule_fields.h"

#include <algorithm>
#include <limits>

#include "absl/algorithm/container.h"
#include "lib/rules/episode_records.h"
#include "lib/text/literal_search.h"
#include "lib/text/paths.h"

namespace sbdiag {

std::string RuleFields::Fault() const {
  if (!compile_) return fault_;
  for (const auto& member : json_.Members()) {
    if (!absl::c_linear_search(taken_, member.first)) return absl::StrCat("unknown key \"", member.first, "\"");
  }
  return json_.IsObject() ? fault_ : "it is not an object";
}

void RuleFields::Fail(std::string why) {
  if (fault_.empty()) fault_ = std::move(why);
}

JsonValue RuleFields::Take(const char* key) {
  taken_.emplace_back(key);
  return json_[key];
}

std::string RuleFields::Text(const char* key, bool required) {
  const JsonValue value = Take(key);
  if (value.Exists() && !value.IsString()) Fail(absl::StrCat("\"", key, "\" must be a string"));
  if (required && value.Text().empty()) Fail(absl::StrCat("\"", key, "\" is missing"));
  return value.String();
}

std::vector<std::string> RuleFields::ToTexts(JsonValue value, string_view key) {
  std::vector<std::string> texts;
  if (!value.Exists()) return texts;
  for (const JsonValue item : value.IsArray() ? value.Items() : std::vector{value}) {
    if (!item.IsString()) Fail(absl::StrCat("\"", key, "\" must be a string or a list of strings"));
    texts.push_back(item.String());
  }
  return texts;
}

std::vector<std::string> RuleFields::Texts(const char* key) { return ToTexts(Take(key), key); }

bool RuleFields::Flag(const char* key) {
  const JsonValue value = Take(key);
  if (value.Exists() && !value.Bool()) Fail(absl::StrCat("\"", key, "\" must be true or false"));
  return value.Bool().value_or(false);
}

Pattern RuleFields::Compile(const std::string& source) {
  Pattern pattern(source);
  if (compile_ && !pattern.Error().empty()) Fail(absl::StrCat("bad regex: ", pattern.Error()));
  return pattern;
}

int64_t RuleFields::Number(const char* key, int64_t usual, int64_t least, int64_t most) {
  const JsonValue value = Take(key);
  const int64_t number = value.Exists() ? value.Integer().value_or(least - 1) : usual;
  if (number < least || number > most) Fail(absl::StrCat("\"", key, "\" must be from ", least, " to ", most));
  return number;
}

std::string RuleFields::ToRegex(const char* key) {
  const JsonValue value = Take(key);
  const std::vector<std::string> texts = ToTexts(value, key);
  return value.IsArray() ? absl::StrCat("(?s:^", AnyGlob(texts, false), "$)") : value.String();
}

Pattern RuleFields::Paths(const char* key) {
  std::vector<std::string> choices;
  if (std::string regex = ToRegex(key); !regex.empty()) choices.push_back(std::move(regex));
  // A Mac's file systems ignore case.
  for (const auto& [list, end] : {std::pair("paths", "$"), std::pair("under", "(?:/|$)")}) {
    if (const std::string globs = AnyGlob(Texts(list), true); !globs.empty())
      choices.push_back(absl::StrCat("(?is:^", globs, end, ")"));
  }
  return Compile(Join(choices, "|"));
}

Sign RuleFields::TakeSign(const std::string& id, bool required) {
  constexpr size_t kMostLiterals = 12;
  Sign sign{id, Texts("literals"), Compile(Text("regex"))};
  if ((required && sign.literals.empty()) || sign.literals.size() > kMostLiterals)
    Fail(absl::StrCat("\"literals\" needs 1 to ", kMostLiterals, " strings"));
  for (const std::string& literal : sign.literals) {
    // Literals are searched for in raw JSON too, where these characters are escaped.
    const bool plain = absl::c_all_of(literal, [](char c) { return c >= ' ' && c <= '~' && !OneOf(c, "/\\\""); });
    if (!plain || literal.size() < LiteralSearch::kShortestLiteral)
      Fail(absl::StrCat("the literal \"", literal, "\" must be 5 or more ASCII characters without /, \\ or \""));
  }
  return sign;
}

bool RuleFields::CheckField(const std::string& fact, string_view field) {
  if (!compile_) return true;
  const Record* blank = BlankRecord(fact);
  if (blank == nullptr) {
    Fail(absl::StrCat("unknown fact \"", fact, "\""));
  } else if (!field.empty() && !blank->fields.contains(std::string(field))) {
    std::vector<std::string> names;
    for (const auto& known : blank->fields) names.push_back(known.first);
    Fail(absl::StrCat("unknown field \"", field, "\"; a ", fact, " has ", Join(names, ", ")));
  }
  return fault_.empty();
}

Example RuleFields::TakeExample(const char* key) {
  const JsonValue value = Take(key);
  if (!compile_) return {};
  Example example{value.String()};
  for (const JsonValue item : value.Items()) {
    Record& record = example.records.emplace_back(Record{.kind = item["fact"].String()});
    for (const auto& [field, content] : item.Members()) {
      if (CheckField(record.kind, field == "fact" ? "" : field))
        record.Set(std::string(field), ToTexts(content, field));
    }
  }
  if (RuleFields parts(value, true); value.IsObject()) {
    example = {.text = parts.Text("text"), .verdict = parts.Text("verdict", true)};
    // Each key is a kind of source, and then " ACCOUNT/SESSION" for a session's file, or perhaps " NAME".
    for (const auto& [name, lines] : parts.Take("bundle").Members()) {
      const string_view owner = name.substr(std::min(name.find(' '), name.size() - 1) + 1);
      Example::Member& member = example.members.emplace_back(Example::Member{
          parts.ToChoice<SourceKind>("bundle", std::string(name.substr(0, name.find(' ')))).value_or(SourceKind::kText),
          std::string(Parent(owner)), std::string(BaseName(owner))});
      for (const JsonValue line : lines.Items())
        absl::StrAppend(&member.text, line.IsString() ? line.String() : line.Dump(), "\n");
    }
    if (const std::string fault = parts.Fault(); !fault.empty()) Fail(absl::StrCat("in \"", key, "\": ", fault));
  }
  if (example.text.empty() && example.records.empty() && example.members.empty())
    Fail(absl::StrCat("\"", key, "\" is missing: give an example as text or as a bundle"));
  return example;
}

std::optional<Reference> RuleFields::ToReference(string_view text, const std::vector<Selector>& selectors) {
  const size_t dot = std::min(text.find('.'), text.size());
  const auto named =
      absl::c_find_if(selectors, [&](const Selector& selector) { return selector.name == text.substr(0, dot); });
  if (named == selectors.end() || dot + 1 >= text.size()) {
    Fail(absl::StrCat("unknown placeholder \"", text,
                      "\": write NAME.FIELD, where NAME is an earlier fact of \"when\""));
    return std::nullopt;
  }
  CheckField(named->fact, text.substr(dot + 1));
  return Reference{static_cast<size_t>(named - selectors.begin()), std::string(text.substr(dot + 1))};
}

void RuleFields::ReadCondition(string_view field, JsonValue test, Selector& selector) {
  using Operator = Condition::Operator;
  CheckField(selector.fact, field);
  // A bare value is short for "is".
  for (const auto& [name, operand] :
       test.IsObject() ? test.Members() : std::vector{std::pair(string_view("is"), test)}) {
    Condition& condition = selector.where.emplace_back(Condition{std::string(field)});
    if (name == "range") {
      const std::vector<JsonValue> ends = operand.Items();
      if (ends.size() != 2) return Fail("\"range\" takes [least, most], with null for no limit");
      condition.op = Operator::kRange;
      condition.least = ends[0].Number().value_or(std::numeric_limits<double>::lowest());
      condition.most = ends[1].Number().value_or(std::numeric_limits<double>::max());
    } else if (name == "regex") {
      if (operand.Text().empty()) return Fail("\"regex\" takes a string");
      condition.op = Operator::kRegex;
      condition.pattern = Compile(operand.String());
    } else if (OneOf(name, {"glob", "program"})) {
      condition.op = name == "glob" ? Operator::kRegex : Operator::kProgram;
      condition.pattern = Compile(absl::StrCat("(?s)^", AnyGlob(ToTexts(operand, field), false), "$"));
    } else if (OneOf(name, {"is", "is-not", "under"})) {
      if (name != "is") condition.op = name == "under" ? Operator::kUnder : Operator::kIsNot;
      condition.values = ToTexts(operand, field);
    } else {
      return Fail(
          absl::StrCat("unknown operator \"", name, "\"; there are is, is-not, under, glob, program, regex and range"));
    }
  }
}

Selector RuleFields::SelectorOf(const std::string& fact) {
  Selector selector{fact, fact};
  CheckField(fact, "");
  const JsonValue where = Take("where");
  if (where.Exists() && !where.IsObject()) Fail("\"where\" must be an object");
  for (const auto& [field, test] : where.Members()) ReadCondition(field, test, selector);
  return selector;
}

std::vector<Selector> RuleFields::Selectors(const char* key, const std::vector<Selector>& earlier) {
  const JsonValue list = Take(key);
  if (list.Exists() && !list.IsArray()) Fail(absl::StrCat("\"", key, "\" must be a list"));
  std::vector<Selector> selectors;
  for (const JsonValue item : list.Items()) {
    RuleFields fields(item, compile_);
    Selector selector = fields.SelectorOf(fields.Text("fact", true));
    if (std::string name = fields.Text("as"); !name.empty()) selector.name = std::move(name);
    for (const auto& [field, other] : fields.Take("same").Members()) {
      fields.CheckField(selector.fact, field);
      if (const std::optional<Reference> reference =
              fields.ToReference(other.Text(), earlier.empty() ? selectors : earlier))
        selector.same.emplace_back(field, *reference);
    }
    selector.within_s = fields.Take("within_s").Number();
    if (std::string fault = fields.Fault(); !fault.empty()) Fail(absl::StrCat("in \"", key, "\": ", fault));
    selectors.push_back(std::move(selector));
  }
  return selectors;
}

Template RuleFields::TakeTemplate(const char* key, const std::vector<Selector>& selectors, bool code) {
  const std::string source = Text(key);
  Template result;
  for (string_view rest = source; !rest.empty();) {
    const size_t open = std::min(rest.find("${"), rest.size());
    Template::Part& part = result.parts.emplace_back(Template::Part{std::string(rest.substr(0, open))});
    if (open == rest.size()) break;
    const size_t close = rest.find('}', open);
    if (close == string_view::npos) {
      Fail(absl::StrCat("a placeholder in \"", key, "\" is never closed"));
      break;
    }
    const string_view inside = rest.substr(open + 2, close - open - 2);
    const size_t bar = std::min(inside.find('|'), inside.size());
    part.reference = ToReference(inside.substr(0, bar), selectors);
    part.quoting = std::string(inside.substr(std::min(bar + 1, inside.size())));
    // These two fields are code already.
    const bool is_rule = part.reference && OneOf(part.reference->field, {"sbpl", "rerun"});
    if (!OneOf(part.quoting, {"sh", "json", "json-home", "sbpl", "xml", "word"}) &&
        (!part.quoting.empty() || (code && !is_rule))) {
      Fail(absl::StrCat("the placeholder \"", inside, "\" needs one of |sh, |json, |sbpl, |xml or |word"));
    }
    rest.remove_prefix(close + 1);
  }
  return result;
}

}  // namespace sbdiag
