#include "lib/collect/fact_line.h"

#include "lib/facts/evidence.h"
#include "lib/facts/to_json.h"

namespace sbdiag {

namespace {

// Most values are short plain words, and a large collection writes a million of them.
template <class T>
void AppendJson(const T& value, std::string& line) {
  if constexpr (std::is_same_v<T, std::string>) {
    bool plain = true;
    for (const char c : value) plain &= c >= ' ' && c <= '~' && c != '"' && c != '\\';
    if (plain) return (line += '"').append(value).push_back('"');
  } else if constexpr (Spelled<T>) {
    return (line += '"').append(Name(value)).push_back('"');
  } else if constexpr (std::is_same_v<T, absl::Time>) {
    return (line += '"').append(FormatUtc(value)).push_back('"');
  } else if constexpr (std::is_same_v<T, bool>) {
    return void(line += value ? "true" : "false");
  } else if constexpr (std::is_integral_v<T>) {
    return absl::StrAppend(&line, value);
  }
  line += DumpJson(ToJson(value));
  line.pop_back();
}

template <class T>
bool IsDefault(const T& value, const T& usual) {
  if constexpr (kIsVector<T>) {
    return value.empty() && usual.empty();
  } else if constexpr (kIsOptional<T>) {
    return !value && !usual;
  } else if constexpr (HasFields<T>) {
    return ToJson(value) == ToJson(usual);
  } else {
    return !Spelled<T> && value == usual;
  }
}

}  // namespace

template <class Fact>
void AppendFactLine(const Fact& fact, std::string& lines) {
  static const Fact kDefault{};
  static const std::vector<const void*> kDefaults = [] {
    std::vector<const void*> members;
    Fact::Fields(kDefault, [&](const char* /*name*/, const auto& member) { members.push_back(&member); });
    return members;
  }();
  const void* const* usual = kDefaults.data();
  lines.append(R"({"fact":")").append(Fact::kKind) += '"';
  Fact::Fields(fact, [&]<class T>(const char* name, const T& member) {
    if (!IsDefault(member, *static_cast<const T*>(*usual++)))
      AppendJson(member, lines.append(",\"").append(name) += "\":");
  });
  lines += "}\n";
}

template void AppendFactLine(const Account&, std::string&);
template void AppendFactLine(const Change&, std::string&);
template void AppendFactLine(const IpcLimit&, std::string&);
template void AppendFactLine(const Machine&, std::string&);
template void AppendFactLine(const Mount&, std::string&);
template void AppendFactLine(const PathState&, std::string&);
template void AppendFactLine(const Policy&, std::string&);
template void AppendFactLine(const Probe&, std::string&);
template void AppendFactLine(const Process&, std::string&);
template void AppendFactLine(const Segment&, std::string&);
template void AppendFactLine(const Session&, std::string&);
template void AppendFactLine(const Setting&, std::string&);
template void AppendFactLine(const TccGrant&, std::string&);
template void AppendFactLine(const Turn&, std::string&);

}  // namespace sbdiag
