#include "lib/rules/tables.h"

namespace sbdiag {

namespace {

void ReadCause(const std::string& id, RuleFields& fields, Vocabulary& vocabulary) {
  Cause cause{.id = id,
              .label = fields.Text("label", true),
              .subject = fields.Text("subject"),
              .order = fields.Number("order", 100, 1, 1000),
              .systems = fields.Choices<Os>("os"),
              .usual_on = fields.Choices<Os>("usual_on"),
              .grants = fields.Choice<GrantStyle>("grants").value_or(GrantStyle::kNone),
              .blames_component = fields.Flag("blames_component"),
              .fix = fields.Text("fix")};
  cause.risk = fields.Text("risk", !cause.fix.empty());
  if (cause.subject.empty()) cause.subject = cause.label;
  if (cause.systems.empty()) fields.Fail("\"os\" is missing");
  if (OneOf(id, {kNoIncident, kUndetermined})) fields.Fail("that is a verdict, and cannot be a cause");
  vocabulary.causes.push_back(std::move(cause));
}

void ReadMechanism(const std::string& id, RuleFields& fields, Vocabulary& vocabulary) {
  Mechanism mechanism{.sign = fields.TakeSign(id, false),
                      .label = fields.Text("label", true),
                      .os = fields.Choice<Os>("os", true).value_or(Os::kUnknown),
                      .matter = fields.Text("matter"),
                      .operation = fields.Text("operation"),
                      .judges_places = fields.Flag("judges_places"),
                      .senders = fields.Texts("senders")};
  if (mechanism.matter.empty()) mechanism.matter = id;
  if (mechanism.sign.literals.empty() == mechanism.sign.pattern.IsSet())
    fields.Fail(R"("literals" and "regex" go together)");
  vocabulary.mechanisms.push_back(std::move(mechanism));
}

void ReadOperation(const std::string& id, RuleFields& fields, Vocabulary& vocabulary) {
  vocabulary.operations.push_back({id, fields.Choice<Access>("access").value_or(Access::kSystem),
                                   fields.Flag("incidental"), fields.Flag("forbidden"), fields.Flag("has_target"),
                                   fields.Text("filter"), fields.Texts("needed_by"), fields.Text("label")});
}

void ReadPane(const std::string& id, RuleFields& fields, Vocabulary& vocabulary) {
  vocabulary.panes.push_back({id, fields.Matcher("services")});
}

void ReadList(const std::string& /*id*/, RuleFields& fields, Vocabulary& vocabulary) {
  const ListName name = fields.Choice<ListName>("list", true).value_or(ListName::kRunners);
  vocabulary.lists.push_back(
      {name, fields.Paths("is"), fields.Take("is").IsArray() ? fields.Texts("is") : std::vector<std::string>()});
}

void ReadGuard(const std::string& id, RuleFields& fields, Vocabulary& vocabulary) {
  vocabulary.guards.push_back({id, fields.Choices<Act>("acts"), fields.Paths("is"), fields.Matcher("except"),
                               fields.Text("says", true), fields.Texts("parts"), fields.Texts("macos_parts")});
}

void ReadMark(const std::string& id, RuleFields& fields, Vocabulary& vocabulary) {
  vocabulary.marks.push_back({id, fields.Matcher("regex"), fields.Matcher("wording"), fields.Matcher("path"),
                              fields.Matcher("program"), fields.Choice<Os>("os").value_or(Os::kUnknown),
                              fields.Number("weight", 1, 0, 100)});
}

void ReadAdvice(const std::string& id, RuleFields& fields, Vocabulary& vocabulary) {
  vocabulary.advice.push_back({id, fields.Matcher("regex"), fields.Text("says", true), fields.Texts("futile")});
}

void ReadCache(const std::string& /*id*/, RuleFields& fields, Vocabulary& vocabulary) {
  vocabulary.caches.push_back({fields.Matcher("programs"), fields.Texts("folders"), fields.Texts("macos_folders")});
}

}  // namespace

RowReader ReaderOfTable(string_view name) {
  constexpr std::pair<string_view, RowReader> kTables[] = {
      {"causes", ReadCause}, {"mechanisms", ReadMechanism}, {"operations", ReadOperation},
      {"panes", ReadPane},   {"lists", ReadList},           {"guards", ReadGuard},
      {"marks", ReadMark},   {"caches", ReadCache},         {"advice", ReadAdvice}};
  for (const auto& [table, reader] : kTables) {
    if (table == name) return reader;
  }
  return nullptr;
}

}  // namespace sbdiag
