#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "lib/text/strings.h"

namespace sbdiag {

// The groups of one match. Index 0 is the whole match; a group that took no part is empty.
class Match {
 public:
  Match() = default;
  explicit Match(std::vector<string_view> groups) : groups_(std::move(groups)) {}

  explicit operator bool() const { return !groups_.empty(); }
  string_view operator[](size_t index) const { return index < groups_.size() ? groups_[index] : string_view(); }
  std::string Text(size_t index) const { return std::string((*this)[index]); }
  // The first group that is not empty, for patterns made of alternatives.
  string_view Any() const;

 private:
  std::vector<string_view> groups_;
};

// An RE2 expression, compiled on first use so that start-up pays only for those that an input needs.
// Copies share the compiled form. Safe to use from several threads.
class Pattern {
 public:
  // Evidence is not always valid UTF-8, so patterns match bytes unless told otherwise.
  enum class Unit { kBytes, kCharacters };

  Pattern() = default;
  explicit Pattern(string_view source, Unit unit = Unit::kBytes);

  // A default-made pattern, or one from empty text, is unset and matches nothing.
  bool IsSet() const { return compiled_ != nullptr; }
  // Why it does not compile; empty when it does. Using one that does not throws std::logic_error.
  std::string Error() const;

  bool Matches(string_view text) const;
  Match Find(string_view text, size_t from = 0) const;
  std::vector<Match> FindAll(string_view text) const;
  // The text of each match. Without the groups that takes a fraction of the time.
  std::vector<string_view> Texts(string_view text) const;
  // The text of `(?P<name>...)` in a match of this pattern.
  string_view Named(const Match& match, const std::string& name) const;
  std::string Replace(string_view text, const std::function<std::string(const Match&)>& replacement) const;
  std::string Replace(string_view text, string_view replacement) const;

 private:
  class Compiled;
  std::shared_ptr<Compiled> compiled_;
};

// An unanchored pattern for any of the globs. `*` is any text, but in `paths` only `**` goes past a slash.
std::string AnyGlob(const std::vector<std::string>& globs, bool paths);
std::string EscapeForPattern(string_view literal);

}  // namespace sbdiag
