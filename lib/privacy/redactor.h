#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "lib/facts/cuts.h"
#include "lib/facts/field_types.h"
#include "lib/privacy/addresses.h"
#include "lib/privacy/names.h"
#include "lib/text/pattern.h"

namespace sbdiag {

struct RedactionCounts {
  int64_t secrets = 0;
  int64_t own_words = 0;
  int64_t addresses = 0;
  int64_t users = 0;  // distinct names
  int64_t hosts = 0;
  int64_t accounts = 0;
  int64_t bundles = 0;
};

// Masks secrets and, if asked, gives users, hosts, accounts and addresses stable aliases.
// Learn every name first, then apply. Applying twice changes nothing more.
class Redactor {
 public:
  // `masks` are the user's own regular expressions.
  static absl::StatusOr<Redactor> Create(bool aliases, const std::vector<std::string>& masks);

  bool aliases() const { return aliases_; }
  const RedactionCounts& counts() const { return counts_; }
  // Counts the names that got no alias, because there were too many.
  const Cuts& cuts() const { return cuts_; }

  void AddUser(string_view name);
  void AddHost(string_view name);
  // A bundle is often named after its machine.
  void AddBundle(string_view file_name);
  // Adds all that FindNames finds.
  void Learn(string_view text);
  // For a redactor that gives aliases.
  void Learn(const FoundNames& found);

  // False of a text that would be left as it is. Several threads may ask it, until the redactor learns another name.
  using Test = std::function<bool(string_view)>;
  Test MayChange();

  std::string Apply(string_view text);
  // For a file of lines, any of which may be JSON; those stay valid JSON.
  std::string ApplyToLines(string_view text);

  // Every string in a struct that has a `Fields` list.
  template <class T>
  void LearnFields(T& value) {
    ForEachText(value, [&](const char* /*name*/, const std::string& text) { Learn(text); });
  }
  template <class T>
  void ApplyToFields(T& value) {
    ForEachText(value, [&](const char* name, std::string& text) { text = ApplyToField(name, text); });
  }
  std::string ApplyToField(string_view name, string_view text);

 private:
  void AddName(string_view name, const std::string& alias);
  void AddDomain(string_view name);
  bool IsOrdinary(const std::string& name) const;
  bool HasRoomFor();
  void Compile();

  // `words` are views into `text`, in order.
  std::string Masked(string_view text, const std::vector<string_view>& words);
  std::string ApplyOnce(string_view text);
  std::string Alias(string_view text);

  bool aliases_ = false;
  std::vector<Pattern> masks_;
  std::map<std::string, std::string> names_;   // lower case, to alias
  std::map<std::string, std::string> labels_;  // of private domains
  std::set<std::string> programs_;
  AddressBook addresses_;
  Pattern any_name_;
  bool compiled_ = true;
  RedactionCounts counts_;
  Cuts cuts_;
};

}  // namespace sbdiag
