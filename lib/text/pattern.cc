#include "lib/text/pattern.h"

#include <mutex>
#include <optional>
#include <stdexcept>

#include "absl/container/inlined_vector.h"
#include "re2/re2.h"

namespace sbdiag {

class Pattern::Compiled {
 public:
  Compiled(string_view source, Unit unit) : source_(source), unit_(unit) {}

  const RE2& Get() {
    // Whoever takes a pattern from outside asks for its Error first, so this is a mistake in sbdiag.
    if (!Compile().ok()) throw std::logic_error(absl::StrCat("bad pattern: ", expression_->error()));
    return *expression_;
  }

  bool IsAnchored() const { return source_[0] == '^' || absl::StrContains(string_view(source_).substr(0, 6), "\\A"); }

  const RE2& Compile() {
    std::call_once(once_, [this] {
      RE2::Options options;
      options.set_log_errors(false);
      if (unit_ == Unit::kBytes) options.set_encoding(RE2::Options::EncodingLatin1);
      expression_ = std::make_unique<RE2>(source_, options);
    });
    return *expression_;
  }

 private:
  std::string source_;
  Unit unit_;

  std::once_flag once_;
  std::unique_ptr<RE2> expression_;
};

string_view Match::Any() const {
  for (size_t i = 1; i < groups_.size(); ++i) {
    if (!groups_[i].empty()) return groups_[i];
  }
  return {};
}

Pattern::Pattern(string_view source, Unit unit)
    : compiled_(source.empty() ? nullptr : std::make_shared<Compiled>(source, unit)) {}

std::string Pattern::Error() const { return IsSet() ? compiled_->Compile().error() : ""; }

bool Pattern::Matches(string_view text) const {
  return IsSet() && compiled_->Get().Match({text.data(), text.size()}, 0, text.size(), RE2::UNANCHORED, nullptr, 0);
}

Match Pattern::Find(string_view text, size_t from) const {
  if (!IsSet()) return {};
  const RE2& expression = compiled_->Get();
  // Asked for the groups of an anchored pattern, RE2 starts with its slow engine, though most texts do not match.
  if (compiled_->IsAnchored() && from == 0 && !Matches(text)) return {};
  absl::InlinedVector<re2::StringPiece, 8> pieces(static_cast<size_t>(expression.NumberOfCapturingGroups()) + 1);
  if (!expression.Match({text.data(), text.size()}, from, text.size(), RE2::UNANCHORED, pieces.data(),
                        static_cast<int>(pieces.size())))
    return {};
  std::vector<string_view> groups;
  groups.reserve(pieces.size());
  for (const re2::StringPiece& piece : pieces) groups.emplace_back(piece.data(), piece.size());
  return Match(std::move(groups));
}

std::vector<Match> Pattern::FindAll(string_view text) const {
  std::vector<Match> matches;
  for (size_t from = 0; from < text.size();) {
    Match match = Find(text, from);
    if (!match) break;
    from = static_cast<size_t>(match[0].data() - text.data()) + std::max<size_t>(match[0].size(), 1);
    if (!match[0].empty()) matches.push_back(std::move(match));
  }
  return matches;
}

std::vector<string_view> Pattern::Texts(string_view text) const {
  std::vector<string_view> texts;
  re2::StringPiece found;
  for (size_t from = 0;
       IsSet() && from < text.size() &&
       compiled_->Get().Match({text.data(), text.size()}, from, text.size(), RE2::UNANCHORED, &found, 1);) {
    from = static_cast<size_t>(found.data() - text.data()) + std::max<size_t>(found.size(), 1);
    if (!found.empty()) texts.emplace_back(found.data(), found.size());
  }
  return texts;
}

string_view Pattern::Named(const Match& match, const std::string& name) const {
  if (!match) return {};
  const auto& names = compiled_->Get().NamedCapturingGroups();
  const auto found = names.find(name);
  return found == names.end() ? string_view() : match[static_cast<size_t>(found->second)];
}

std::string Pattern::Replace(string_view text, const std::function<std::string(const Match&)>& replacement) const {
  std::string out;
  size_t done = 0;
  for (const Match& match : FindAll(text)) {
    const auto start = static_cast<size_t>(match[0].data() - text.data());
    absl::StrAppend(&out, text.substr(done, start - done), replacement(match));
    done = start + match[0].size();
  }
  absl::StrAppend(&out, text.substr(done));
  return out;
}

std::string Pattern::Replace(string_view text, string_view replacement) const {
  return Replace(text, [&](const Match&) { return std::string(replacement); });
}

std::string AnyGlob(const std::vector<std::string>& globs, bool paths) {
  std::string source;
  for (const std::string& glob : globs) {
    source += source.empty() ? "(?:" : "|";
    for (size_t i = 0; i < glob.size(); ++i) {
      if (glob[i] != '*') {
        if (absl::ascii_ispunct(static_cast<unsigned char>(glob[i]))) source += '\\';
        source += glob[i];
      } else if (glob[i + 1] == '*') {
        source += ".*";
        ++i;
      } else {
        source += paths ? "[^/]*" : ".*";
      }
    }
  }
  return source.empty() ? source : source + ")";
}

std::string EscapeForPattern(string_view literal) { return RE2::QuoteMeta({literal.data(), literal.size()}); }

}  // namespace sbdiag
