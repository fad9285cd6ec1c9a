// All the text in a bundle, without its times, numbers and repeats, for a person to read before sharing it.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "lib/bundle/input.h"
#include "lib/bundle/writer.h"
#include "lib/text/json.h"

namespace sbdiag {

class BundleText {
 public:
  explicit BundleText(const Bundle& bundle);
  // kFailedPrecondition: the input is no bundle.
  static absl::StatusOr<BundleText> Read(const Input& input);

  // A line for each kind of text, with how much there is of it.
  std::string Summary() const;
  // The text itself, under a heading for each kind.
  std::string Listing() const;

 private:
  enum class Kind { kCommands, kOutput, kLog, kSystemLog, kSettings, kPaths, kOther };

  void AddFile(SourceKind source, const std::vector<string_view>& lines);
  void AddValue(JsonValue value, string_view key, SourceKind source);
  void Add(Kind kind, string_view text);
  std::string Heading(Kind kind) const;

  std::map<Kind, std::set<std::string>> texts_;
  bool whole_logs_ = false;
};

}  // namespace sbdiag
