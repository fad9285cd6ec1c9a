#include "lib/sbpl/values.h"

namespace sbdiag {

namespace {

constexpr size_t kLongestString = 1 << 16;
constexpr size_t kLargestFilter = 10'000;

Value Wrap(Filter filter) { return {Value::Type::kFilter, "", std::make_shared<const Filter>(std::move(filter))}; }

Value Combine(Filter::Type type, string_view name, const std::vector<Value>& arguments) {
  Filter filter{.type = type, .name = std::string(name)};
  for (const Value& argument : arguments) filter.size += filter.parts.emplace_back(AsFilter(argument))->size;
  return filter.size > kLargestFilter ? Unknown("a filter is too large to evaluate") : Wrap(std::move(filter));
}

// (target self) and (vnode-type DIRECTORY) take words, not strings.
Value MakeWordFilter(string_view name, const std::vector<Value>& arguments) {
  std::vector<Value> each;
  each.reserve(arguments.size());
  for (const Value& argument : arguments) {
    each.push_back(argument.type != Value::Type::kSymbol
                       ? Unknown(argument.text)
                       : Wrap({.type = name == "target" ? Filter::Type::kProcess : Filter::Type::kFileType,
                               .name = std::string(name),
                               .text = argument.text}));
  }
  return Combine(Filter::Type::kAny, name, each);
}

// (socket-domain AF_UNIX) becomes "domain:1", as the log words it. The numbers are those of XNU's sys/socket.h.
Value MakeSocketFilter(string_view name, const std::vector<Value>& arguments) {
  static constexpr std::pair<string_view, int64_t> kNumbers[] = {
      {"AF_UNIX", 1},    {"AF_LOCAL", 1},  {"AF_INET", 2},        {"AF_ROUTE", 17},
      {"AF_NDRV", 27},   {"AF_INET6", 30}, {"AF_SYSTEM", 32},     {"SOCK_STREAM", 1},
      {"SOCK_DGRAM", 2}, {"SOCK_RAW", 3},  {"SYSPROTO_EVENT", 1}, {"SYSPROTO_CONTROL", 2}};
  std::vector<Value> each;
  each.reserve(arguments.size());
  for (const Value& argument : arguments) {
    std::optional<int64_t> number = ToInteger(argument.text);
    for (const auto& [word, value] : kNumbers) {
      if (word == argument.text) number = value;
    }
    each.push_back(number ? Wrap({.type = Filter::Type::kSocket,
                                  .name = std::string(name),
                                  .text = absl::StrCat(name.substr(name.find('-') + 1), ":", *number)})
                          : Unknown(absl::StrCat("the number of ", argument.text, " is not known")));
  }
  return Combine(Filter::Type::kAny, name, each);
}

}  // namespace

Value Unknown(std::string why) { return {Value::Type::kUnknown, std::move(why)}; }
Value Boolean(bool holds) { return holds ? Value{Value::Type::kSymbol, "#t"} : Value{Value::Type::kFalse}; }

std::shared_ptr<const Filter> AsFilter(const Value& value) {
  if (value.filter) return value.filter;
  return Wrap({.text = value.type == Value::Type::kUnknown ? value.text
                                                           : absl::StrCat("'", value.text, "' is not a filter")})
      .filter;
}

Value MakeFilter(string_view name, const std::vector<Value>& arguments) {
  if (OneOf(name, {"socket-domain", "socket-type", "socket-protocol"})) return MakeSocketFilter(name, arguments);
  if (name == "target" || name == "vnode-type") return MakeWordFilter(name, arguments);
  if (name == "require-all") return Combine(Filter::Type::kAll, name, arguments);
  if (name == "require-any") return Combine(Filter::Type::kAny, name, arguments);
  if (name == "require-not") return Combine(Filter::Type::kNot, name, arguments);
  if (OneOf(name, {"local", "remote"}) && !arguments.empty()) {
    if (!OneOf(arguments[0].text, {"unix-socket", "unix"})) {
      if (arguments.size() > 1 && arguments[1].type != Value::Type::kText) return Unknown(arguments[1].text);
      return Wrap({.type = Filter::Type::kAddress,
                   .name = std::string(name),
                   .text = arguments.size() > 1 ? arguments[1].text : "*:*",
                   .protocol = arguments[0].text.substr(0, 3)});
    }
    return arguments.size() > 1
               ? arguments[1]
               : Wrap({.type = Filter::Type::kPrefix, .name = "unix-socket", .text = "/", .path = true});
  }
  const bool path = OneOf(name, {"literal", "path", "path-literal", "subpath", "path-subpath", "prefix", "path-prefix",
                                 "regex", "path-regex"});
  static const Pattern kNameFilter(
      R"(^(?:[a-z-]+-name|iokit-[a-z-]*(?:class|property)|preference-domain|appleevent-destination|nvram-variable)(?:-prefix|-regex)?$)");
  if (!path && !kNameFilter.Matches(name))
    return Unknown(absl::StrCat("(", name, " …) cannot be told from the profile alone"));
  std::vector<Value> each;
  for (const Value& argument : arguments) {
    Filter filter{.type = Filter::Type::kExact, .name = std::string(name), .text = argument.text, .path = path};
    if (absl::EndsWith(name, "subpath")) filter.type = Filter::Type::kSubpath;
    if (absl::EndsWith(name, "prefix")) filter.type = Filter::Type::kPrefix;
    // On a volume that ignores case, as a Mac's own does, so do regexes of paths.
    if (absl::EndsWith(name, "regex"))
      filter = {Filter::Type::kRegex, filter.name, filter.text, path, Pattern((path ? "(?i)" : "") + filter.text)};
    each.push_back(argument.type == Value::Type::kText ? Wrap(std::move(filter)) : Unknown(argument.text));
  }
  return each.size() == 1 ? each[0] : Combine(Filter::Type::kAny, name, each);
}

std::optional<Value> Compute(string_view name, const std::vector<Value>& arguments) {
  if (!OneOf(name, {"string-append", "regex-quote", "string=?", "equal?", "not", "string?", "defined?"}))
    return std::nullopt;
  std::string joined;
  for (const Value& argument : arguments) {
    const bool needs_text = OneOf(name, {"string-append", "regex-quote", "string=?"});
    if (argument.type == Value::Type::kUnknown || (needs_text && argument.type != Value::Type::kText))
      return Unknown(argument.text);
    joined += argument.text;
    if (joined.size() > kLongestString) return Unknown("a string is too long to evaluate");
  }
  if (name == "string-append") return Value{Value::Type::kText, joined};
  if (name == "regex-quote") return Value{Value::Type::kText, EscapeForPattern(joined)};
  if (arguments.empty() || name == "defined?") return Unknown(absl::StrCat("(", name, " …) is not evaluated"));
  if (name == "not") return Boolean(arguments[0].type == Value::Type::kFalse);
  if (name == "string?") return Boolean(arguments[0].type == Value::Type::kText);
  return Boolean(arguments[0].type == arguments.back().type &&
                 (arguments[0].type == Value::Type::kFalse || arguments[0].text == arguments.back().text));
}

}  // namespace sbdiag
