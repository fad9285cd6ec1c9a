#include "lib/rules/match.h"

#include <algorithm>
#include <functional>

#include "absl/algorithm/container.h"
#include "lib/text/paths.h"
#include "lib/text/quoting.h"
#include "lib/text/shell_command.h"

namespace sbdiag {

namespace {

// That many matches of one rule show all that more would.
constexpr size_t kEnoughBindings = 256;
constexpr Cap kJoinSteps{200'000, "", "combination of facts"};

bool Holds(const Condition& condition, const Record& record) {
  using Operator = Condition::Operator;
  const std::vector<std::string>& values = record.Get(condition.field);
  const auto any = [&](const auto& test) { return absl::c_any_of(values, test); };
  switch (condition.op) {
    case Operator::kRegex:
      return any([&](const std::string& value) { return condition.pattern.Matches(value); });
    case Operator::kProgram:
      return any([&](const std::string& value) {
        return absl::c_any_of(ShellCommand(value).Invocations(),
                              [&](const Invocation& run) { return condition.pattern.Matches(run.program); });
      });
    case Operator::kRange:
      return any([&](const std::string& value) {
        const std::optional<int64_t> number = ToInteger(value);
        return number && static_cast<double>(*number) >= condition.least &&
               static_cast<double>(*number) <= condition.most;
      });
    case Operator::kUnder:
      return any([&](const std::string& value) {
        return absl::c_any_of(condition.values, [&](const std::string& folder) {
          return IsUnder(KernelPath(value), KernelPath(folder)) || IsUnder(WithTilde(value), folder);
        });
      });
    default: {
      // "" stands for an unknown value.
      const bool is = values.empty() ? Has(condition.values, "")
                                     : any([&](const std::string& value) { return Has(condition.values, value); });
      return is == (condition.op == Operator::kIs);
    }
  }
}

bool Joins(const Selector& selector, const Record& record, const Binding& binding) {
  for (const auto& [field, reference] : selector.same) {
    if (record.Get(field).empty() || record.Get(field) != binding[reference.selector]->Get(reference.field))
      return false;
  }
  if (!selector.within_s || binding.empty() || !record.time || !binding[0]->time) return true;
  return absl::AbsDuration(*record.time - *binding[0]->time) <= absl::Seconds(*selector.within_s);
}

std::optional<std::string> Quote(const std::string& value, const std::string& quoting) {
  if (quoting.empty()) return value;
  if (Printable(value) != value || absl::EndsWith(value, "…") || absl::StrContains(value, "...") ||
      absl::StrContains(value, "\ufffd"))
    return std::nullopt;
  if (quoting == "sh") return QuoteShell(value);
  if (quoting == "json") return QuoteJson(value);
  if (quoting == "json-home") return QuoteJson(IsUnder(value, "~") ? "$HOME" + value.substr(1) : value);
  if (quoting == "sbpl") return QuoteSbpl(value);
  if (quoting == "xml") return EscapeMarkup(value);
  const bool word = value[0] != '-' && absl::c_all_of(value, [](char c) { return IsAlnum(c) || OneOf(c, "._-:"); });
  return word ? std::optional(value) : std::nullopt;
}

}  // namespace

void RecordTable::Add(std::vector<Record> records) {
  for (Record& record : records) by_kind_[record.kind].push_back(std::move(record));
}

std::vector<const Record*> RecordTable::Select(const Selector& selector) const {
  std::vector<const Record*> selected;
  const auto kind = by_kind_.find(selector.fact);
  if (kind == by_kind_.end()) return selected;
  for (const Record& record : kind->second) {
    if (absl::c_all_of(selector.where, [&](const Condition& condition) { return Holds(condition, record); }))
      selected.push_back(&record);
  }
  return selected;
}

bool RecordTable::Concerns(const Rule& rule) const { return !rule.when.empty() && !Select(rule.when.front()).empty(); }

std::vector<Binding> RecordTable::Match(const Rule& rule, Cuts& cuts) const {
  std::vector<std::vector<const Record*>> candidates;
  for (const Selector& selector : rule.when) {
    if (candidates.emplace_back(Select(selector)).empty()) return {};
  }
  std::vector<std::pair<const Selector*, const Record*>> exceptions;
  for (const Selector& selector : rule.unless) {
    for (const Record* record : Select(selector)) exceptions.emplace_back(&selector, record);
  }
  std::vector<Binding> bindings;
  Binding binding;
  size_t steps = 0;
  const std::function<void()> extend = [&] {
    if (binding.size() == candidates.size()) {
      if (absl::c_none_of(exceptions, [&](const auto& pair) { return Joins(*pair.first, *pair.second, binding); }))
        bindings.push_back(binding);
      return;
    }
    for (const Record* record : candidates[binding.size()]) {
      if (bindings.size() >= kEnoughBindings || !cuts.Admit(steps++, kJoinSteps, kAnalysisSource)) return;
      if (!Joins(rule.when[binding.size()], *record, binding)) continue;
      binding.push_back(record);
      extend();
      binding.pop_back();
    }
  };
  if (!candidates.empty()) extend();
  return bindings;
}

std::string HomeSpelling::Of(const std::string& path) const {
  if (!tilde) return path;
  if (home.empty()) return WithTilde(path);
  return IsUnder(path, home) ? "~" + path.substr(home.size()) : path;
}

std::optional<std::string> Render(const Template& text, const std::vector<Binding>& bindings,
                                  const HomeSpelling& spelling) {
  std::string rendered;
  size_t taken = 0;  // of the next part's text
  for (size_t i = 0; i < text.parts.size(); ++i) {
    const Template::Part& part = text.parts[i];
    rendered += part.text.substr(std::exchange(taken, 0));
    if (!part.reference) continue;
    std::vector<std::string> values;
    for (const Binding& binding : bindings) {
      for (const std::string& value : binding[part.reference->selector]->Get(part.reference->field)) {
        const std::optional<std::string> quoted = Quote(spelling.Of(value), part.quoting);
        if (!quoted) return std::nullopt;
        AddOnce(values, *quoted);
      }
    }
    // As the key of a TOML table, each value has a line of its own.
    if (i + 1 < text.parts.size() && absl::EndsWith(rendered, "\n") &&
        absl::StartsWith(text.parts[i + 1].text, " = ") && part.quoting == "json") {
      const string_view rest = text.parts[i + 1].text;
      taken = std::min(rest.find('\n'), rest.size() - 1) + 1;
      for (const std::string& value : values) absl::StrAppend(&rendered, value, " ", Trim(rest.substr(0, taken)), "\n");
      if (taken == rest.size() && i + 2 == text.parts.size() && !text.parts[i + 1].reference) rendered.pop_back();
      continue;
    }
    if (values.empty() && !part.quoting.empty()) return std::nullopt;
    rendered += values.empty() ? "(unknown)" : Join(values, part.quoting == "sh" ? " " : ", ");
  }
  return rendered;
}

}  // namespace sbdiag
