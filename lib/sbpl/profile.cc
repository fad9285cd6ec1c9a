#include "lib/sbpl/profile.h"

#include <algorithm>
#include <functional>
#include <list>

#include "lib/sbpl/values.h"

namespace sbdiag {

namespace {

constexpr int kMaxCalls = 200;
constexpr int64_t kMostSteps = 2'000'000;
constexpr size_t kMostImports = 64;

absl::StatusOr<std::vector<Form>> ReadRules(string_view text) {
  absl::StatusOr<std::vector<Form>> forms = ReadForms(text);
  if (!forms.ok()) return forms;
  const auto stray =
      std::find_if(forms->begin(), forms->end(), [](const Form& form) { return form.type != Form::Type::kList; });
  if (stray != forms->end())
    return absl::InvalidArgumentError(
        absl::StrCat("line ", stray->line, ": not a Seatbelt profile: text outside any (form)"));
  if (forms->empty()) return absl::InvalidArgumentError("it holds no rules");
  return forms;
}

class Interpreter {
 public:
  Interpreter(const Parameters& parameters, const Importer& importer) : parameters_(parameters), importer_(importer) {}

  absl::StatusOr<Profile> Run(const std::vector<Form>& forms) {
    for (const Form& form : forms) {
      Statement(form);
      if (steps_ > kMostSteps)
        return absl::ResourceExhaustedError(absl::StrCat("line ", form.line, ": past the limit of ", kMostSteps,
                                                         " steps or ", kMaxCalls, " nested calls"));
    }
    return std::move(profile_);
  }

 private:
  struct Import {
    std::string name;
    std::string text;
    std::vector<Form> forms;  // views into `text`
  };

  // A statement that cannot be evaluated could have added any rule.
  void Statement(const Form& form) {
    const size_t rules = profile_.rules.size();
    const Value value = Evaluate(form);
    if (value.type == Value::Type::kUnknown && rules == profile_.rules.size()) AddOpaque(form, value.text);
  }

  void AddOpaque(const Form& form, std::string why) {
    profile_.rules.push_back(
        {.doubt = std::move(why), .opaque = true, .line = form.line, .text = OneLine(form), .import = FileOf(form)});
  }

  // A function may be defined in one file and called from another.
  std::string FileOf(const Form& form) const {
    for (const Import& file : imports_) {
      if (std::less_equal<>()(file.text.data(), form.source.data()) &&
          std::less<>()(form.source.data(), file.text.data() + file.text.size()))
        return file.name;
    }
    return "";
  }

  // Each file is read once, which also ends a circle of imports.
  absl::Status RunImport(const std::string& name) {
    if (std::any_of(imports_.begin(), imports_.end(), [&](const Import& file) { return file.name == name; }))
      return absl::OkStatus();
    if (imports_.size() >= kMostImports)
      return absl::ResourceExhaustedError(absl::StrCat("past the limit of ", kMostImports, " imports"));
    absl::StatusOr<std::string> text = importer_ ? importer_(name) : absl::NotFoundError("it was not given");
    if (!text.ok()) return text.status();
    Import& file = imports_.emplace_back(Import{name, *std::move(text)});
    absl::StatusOr<std::vector<Form>> forms = ReadRules(file.text);
    if (!forms.ok()) return forms.status();
    file.forms = *std::move(forms);
    for (const Form& form : file.forms) Statement(form);
    return absl::OkStatus();
  }

  static std::string OneLine(const Form& form) {
    static const Pattern kSpace(R"((?:\s+;[^\n]*\n)*\s+)");
    return Shorten(kSpace.Replace(form.source.substr(0, 1000), " "), 200);
  }

  Value Body(const Form& form, size_t from) {
    Value last;
    for (size_t i = from; i < form.items.size(); ++i) last = Evaluate(form.items[i]);
    return last;
  }

  Value Evaluate(const Form& form) {
    if (++steps_ > kMostSteps) return {};
    if (form.type == Form::Type::kString) return {Value::Type::kText, form.text};
    if (form.type == Form::Type::kSymbol) return Lookup(form.text);
    if (depth_ >= kMaxCalls) {
      steps_ = kMostSteps + 1;
      return {};
    }
    ++depth_;
    Value value = EvaluateList(form);
    --depth_;
    steps_ += static_cast<int64_t>(value.text.size() / 64);
    return value;
  }

  Value Lookup(const std::string& name) const {
    const auto found = bindings_.find(name);
    if (found != bindings_.end()) return found->second;
    return name == "#f" ? Boolean(false) : Value{Value::Type::kSymbol, name};
  }

  Value EvaluateList(const Form& form) {
    const string_view head = form.Head();
    const std::vector<Form>& items = form.items;
    if (OneOf(head, {"version", "debug", "trace", "disable-full-symbolication"})) return {};
    if (head == "allow" || head == "deny") return AddRule(form);
    if (head == "begin") return Body(form, 1);
    if (head == "with") return {Value::Type::kModifier, items.size() > 1 ? items[1].text : ""};
    if (items.size() >= 2) {
      if (head == "import") {
        const Value name = Evaluate(items[1]);
        const absl::Status status =
            name.type == Value::Type::kText ? RunImport(name.text) : absl::NotFoundError("it has no name");
        if (!status.ok()) AddOpaque(form, absl::StrCat("the import cannot be read: ", status.message()));
        return {};
      }
      if (head == "lambda") return {Value::Type::kFunction, "", nullptr, &form};
      if (head == "define") return Define(form);
      if (OneOf(head, {"if", "when", "unless"})) return Branch(form);
      if (head == "let" || head == "let*") return Let(form);
      if (head == "and" || head == "or") return Connect(form);
    }
    std::vector<Value> arguments;
    for (size_t i = 1; i < items.size(); ++i) arguments.push_back(Evaluate(items[i]));
    if (const Value callee = Lookup(std::string(head)); callee.function != nullptr)
      return Call(*callee.function, arguments);
    if (head == "param" && arguments.size() == 1) {
      const auto given = parameters_.find(arguments[0].text);
      if (given != parameters_.end()) return {Value::Type::kText, given->second};
      return {Value::Type::kFalse, absl::StrCat("the parameter ", arguments[0].text, " is not set (give it with -D)")};
    }
    if (std::optional<Value> computed = Compute(head, arguments)) return *std::move(computed);
    return MakeFilter(head, arguments);
  }

  Value Define(const Form& form) {
    const Form& name = form.items[1];
    if (name.type == Form::Type::kList) {
      bindings_[std::string(name.Head())] = {Value::Type::kFunction, "", nullptr, &form};
    } else {
      Value value = Body(form, 2);
      bindings_[name.text] = doubt_.empty() ? std::move(value) : Unknown(doubt_);
    }
    return {};
  }

  Value Scoped(const std::vector<std::pair<std::string, Value>>& locals, const Form& form) {
    std::vector<std::pair<std::string, Value>> shadowed;
    for (const auto& [name, value] : locals) {
      shadowed.emplace_back(name, Lookup(name));
      bindings_[name] = value;
    }
    Value result = Body(form, 2);
    for (; !shadowed.empty(); shadowed.pop_back()) bindings_[shadowed.back().first] = shadowed.back().second;
    return result;
  }

  Value Call(const Form& function, const std::vector<Value>& arguments) {
    const std::vector<Form>& names = function.items[1].items;
    const auto first = static_cast<size_t>(function.Head() == "define");
    if (names.size() != first + arguments.size())
      return Unknown(
          absl::StrCat("the function at line ", function.line, " is called with the wrong number of arguments"));
    std::vector<std::pair<std::string, Value>> locals;
    locals.reserve(arguments.size());
    for (size_t i = 0; i < arguments.size(); ++i) locals.emplace_back(names[first + i].text, arguments[i]);
    return Scoped(locals, function);
  }

  Value Let(const Form& form) {
    const std::map<std::string, Value> outer = bindings_;
    steps_ += static_cast<int64_t>(outer.size());
    for (const Form& binding : form.items[1].items) {
      Value value = Body(binding, 1);
      bindings_[std::string(binding.Head())] = std::move(value);
    }
    Value result = Body(form, 2);
    bindings_ = outer;
    return result;
  }

  Value Connect(const Form& form) {
    Value value;
    for (size_t i = 1; i < form.items.size(); ++i) {
      value = Evaluate(form.items[i]);
      if (value.type == Value::Type::kUnknown || (value.type == Value::Type::kFalse) == (form.Head() == "and")) break;
    }
    return value;
  }

  Value Branch(const Form& form) {
    Value condition = Evaluate(form.items[1]);
    if (condition.type == Value::Type::kUnknown) {
      const std::string outer = std::exchange(doubt_, absl::StrCat("it stands under a condition: ", condition.text));
      Body(form, 2);
      doubt_ = outer;
      return condition;
    }
    const bool holds = (condition.type != Value::Type::kFalse) != (form.Head() == "unless");
    if (form.Head() != "if") return holds ? Body(form, 2) : Value();
    const size_t chosen = holds ? 2 : 3;
    return chosen < form.items.size() ? Evaluate(form.items[chosen]) : Value();
  }

  Value AddRule(const Form& form) {
    ProfileRule rule{.allow = form.Head() == "allow",
                     .doubt = doubt_,
                     .line = form.line,
                     .text = OneLine(form),
                     .import = FileOf(form)};
    for (size_t i = 1; i < form.items.size(); ++i) {
      const Value value = Evaluate(form.items[i]);
      if (value.type == Value::Type::kSymbol) {
        rule.operations.push_back(value.text);
      } else if (value.type == Value::Type::kModifier) {
        rule.silent |= value.text == "no-log" || value.text == "no-report";
      } else {
        steps_ += static_cast<int64_t>(rule.filters.emplace_back(AsFilter(value))->size);
      }
    }
    steps_ += 20;
    profile_.rules.push_back(std::move(rule));
    return {};
  }

  const Parameters& parameters_;
  const Importer& importer_;
  std::list<Import> imports_;
  std::map<std::string, Value> bindings_;
  Profile profile_;
  std::string doubt_;
  int depth_ = 0;
  int64_t steps_ = 0;
};

}  // namespace

absl::StatusOr<Profile> LoadProfile(string_view text, const Parameters& parameters, const Importer& importer) {
  const absl::StatusOr<std::vector<Form>> forms = ReadRules(text);
  if (!forms.ok()) return forms.status();
  return Interpreter(parameters, importer).Run(*forms);
}

}  // namespace sbdiag
