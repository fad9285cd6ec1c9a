#include "lib/bundle/fact_lines.h"

#include "lib/facts/from_json.h"
#include "lib/facts/to_json.h"

namespace sbdiag {
namespace {

template <class Kind>
std::string LineOf(const Kind& fact) {
  static const Json kDefaults = ToJson(Kind{});
  Json line = {{"fact", Kind::kKind}};
  auto usual = kDefaults.begin();
  Kind::Fields(fact, [&]<class T>(const char* name, const T& member) {
    if (Json value = ToJson(member); value != *usual++ || Spelled<T>) line[name] = std::move(value);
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
