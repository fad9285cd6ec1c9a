#pragma once

// Gives aliases to the folders, and hides the programs, that have no part in any failure.

#include <map>
#include <set>
#include <string>

#include "lib/facts/evidence.h"
#include "lib/facts/fact.h"

namespace sbdiag {

class UnrelatedNames {
 public:
  // What the failures, the examined paths and the failing sessions' policies name is kept.
  explicit UnrelatedNames(const Evidence& evidence);

  bool HadTrouble(const std::string& session_key) const { return troubled_.contains(session_key); }
  void Hide(Fact& fact);
  // For a turn of a session that had no failure.
  void HideIn(Turn& turn);
  std::string AliasPath(string_view path);

 private:
  void Keep(string_view path);
  bool IsKept(string_view name) const;
  void HideIn(Policy& policy);
  void HideIn(Setting& setting);

  std::set<std::string> troubled_;
  std::set<std::string> kept_;  // names, in lower case
  std::map<std::string, size_t> aliases_;
  std::map<std::string, std::string> commands_;  // each as it has been hidden
};

}  // namespace sbdiag
