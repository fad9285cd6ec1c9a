#include "lib/bundle/fact_lines.h"

#include "lib/facts/from_json.h"
#include "lib/facts/to_json.h"

namespace sbdiag {
namespace {

// Whether `member` would be written as `usual`. For most members that shows without writing them.
template <class T>
bool IsWrittenAs(const T& member, const Json& usual) {
  if constexpr (std::is_same_v<T, std::string>) {
    return member == usual.get_ref<const std::string&>();
  } else if constexpr (std::is_same_v<T, absl::Time>) {
    return member == absl::Time() && ToJson(member) == usual;
  } else if constexpr (kIsVector<T>) {
    return member.size() == usual.size() && (member.empty() || ToJson(member) == usual);
  } else {
    return ToJson(member) == usual;
  }
}

template <class Kind>
std::string LineOf(const Kind& fact) {
  static const Json kDefaults = ToJson(Kind{});
  Json line = Json::object();
  auto& members = line.get_ref<Json::object_t&>();
  members.reserve(kDefaults.size() + 1);
  members.emplace_back("fact", Kind::kKind);
  auto usual = kDefaults.get_ref<const Json::object_t&>().begin();
  Kind::Fields(fact, [&]<class T>(const char* name, const T& member) {
    if (Spelled<T> || !IsWrittenAs(member, usual->second)) members.emplace_back(name, ToJson(member));
    ++usual;
  });
  return DumpJson(line);
}

template <size_t Index = 0>
std::optional<Fact> ReadKind(string_view kind, JsonValue line) {
  if constexpr (Index == std::variant_size_v<Fact>) {
    return std::nullopt;
  } else {
    using Kind = std::variant_alternative_t<Index, Fact>;
    if (kind != Kind::kKind) return ReadKind<Index + 1>(kind, line);
    Kind fact;
    FromJson(line, fact);
    return Fact(std::move(fact));
  }
}

}  // namespace

std::string FactLines(const Facts& facts) {
  std::string lines;
  for (const Fact& fact : facts) lines += std::visit([](const auto& one) { return LineOf(one); }, fact);
  return lines;
}

std::string FactLines(const std::vector<Turn>& turns) {
  std::string lines;
  for (const Turn& turn : turns) lines += LineOf(turn);
  return lines;
}

std::optional<Fact> ReadFact(JsonValue line) { return ReadKind(line["fact"].Text(), line); }

}  // namespace sbdiag
