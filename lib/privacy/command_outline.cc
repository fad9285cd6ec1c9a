// The allow-list for command lines. No list of patterns finds every secret, so a word is kept only for what it is.
#include <algorithm>

#include "lib/privacy/plain_words.h"
#include "lib/text/paths.h"
#include "lib/text/pattern.h"
#include "lib/text/quoting.h"
#include "lib/text/shell_command.h"

namespace sbdiag {

namespace {

constexpr size_t kLongestOutline = 600;

const Pattern& UrlPattern() {
  static const Pattern kUrl(
      R"(([a-z][a-z0-9+]*://)(?:[^\s/]*@|[^\s/:\[]+:\d*[^\s\d/]\S*@)?(\[[\w:.]+\]|[\w.-]+)(:\d+)?)");
  return kUrl;
}

bool HasSubcommands(string_view program) {
  return OneOf(program, {"apt",       "apt-get",   "bazel",     "brew",   "bun",    "bundle",  "cargo",    "codex",
                         "composer",  "conda",     "defaults",  "deno",   "docker", "dotnet",  "flatpak",  "flutter",
                         "gem",       "gh",        "git",       "go",     "gradle", "gradlew", "helm",     "kubectl",
                         "launchctl", "make",      "mvn",       "nix",    "nono",   "airlock", "npm",      "pip",
                         "pip3",      "pnpm",      "pod",       "podman", "poetry", "rustup",  "security", "snap",
                         "swift",     "systemctl", "terraform", "uv",     "xcrun",  "yarn"});
}

// The value as it may be kept.
std::string KeptValue(string_view word, bool names_file, string_view errors) {
  static const Pattern kPath(R"(^(?:~|\.\.?|\$\{?(?:HOME|TMPDIR|PWD)\}?)?(?:/[\w .,+@%*~()\x80-\xff-]*)*$)");
  static const Pattern kName(R"(^[\w.][\w./+@-]*$)");
  if (const Match url = UrlPattern().Find(word); url && url[0].data() == word.data())
    return absl::StrCat(url[1], url[2], url[3], url[0].size() < word.size() ? "/…" : "");
  // A refusal names its file in quotes or before a colon.
  const bool mentioned = absl::StrContains(errors, word) && (word.find_first_of("./") != kNowhere ||
                                                             absl::StrContains(errors, absl::StrCat("'", word, "'")) ||
                                                             absl::StrContains(errors, absl::StrCat(" ", word, ": ")));
  // A message can start with a slash too. A path with spaces in its first or last name needs more to speak for it.
  const bool prose =
      (absl::StrContains(BaseName(word), ' ') || absl::StrContains(word.substr(0, word.find('/', 1)), ' ')) &&
      !names_file && !absl::StrContains(errors, word);
  if (word.empty() || prose || !(kPath.Matches(word) || ((names_file || mentioned) && kName.Matches(word))))
    return kLeftOut;
  return absl::StartsWith(word, "$") ? absl::StrCat("\"", word, "\"") : QuoteShell(word);
}

std::string KeptArgument(string_view word, string_view errors) {
  static const Pattern kNamed(R"((?s)^(--[A-Za-z][\w-]{0,40}=|[A-Z_][A-Z0-9_]{0,40}=|([a-z_]{1,40})=)([^=].*))");
  static const Pattern kFlag(R"(^(?:--[a-z][a-z0-9-]{0,40}|-[A-Za-z]{0,3}|--)$)");
  if (kFlag.Matches(word)) return std::string(word);
  // A short flag's value may follow it directly, as a password does mysql's -p.
  if (word.size() > 2 && word[0] == '-' && word[1] != '-')
    return absl::StrCat(word.substr(0, IsAlnum(word[1]) ? 2 : 1), KeptValue(word.substr(2), false, ""));
  const Match named = kNamed.Find(word);
  if (named) {
    // A name in lower case may be half of a password, unless it is given a path, as dd's `of` is.
    const std::string value = KeptValue(named[3], false, errors);
    return named[2].empty() || value != kLeftOut ? absl::StrCat(named[1], value) : value;
  }
  // A script given as one word may name its file nowhere else.
  static const Pattern kQuotedPath(R"re(\w\(\s*['"](~?(?:/[\w.+-]+){2,})['"])re");
  const std::string kept = KeptValue(word, false, errors);
  const string_view inner = kept == kLeftOut ? kQuotedPath.Find(word)[1] : "";
  return inner.empty() ? kept : absl::StrCat(kept, " ", inner);
}

}  // namespace

string_view HostOfUrl(string_view text) { return UrlPattern().Find(text)[2]; }

std::vector<std::string> ShellCommand::Stage::Kept(bool in_outline, string_view errors) const {
  static const Pattern kProgram(R"(^[\w.+\[:-]{1,40}$)");
  static const Pattern kSubcommand("^[a-z][a-z-]{1,20}$");
  std::vector<std::string> kept(words.size());
  const size_t start = Start();
  size_t next_program = start;
  bool subcommand_due = false;
  for (size_t i = 0; i < words.size(); ++i) {
    const std::string& text = words[i].text;
    const std::string& redirect = words[i].redirect;
    if (i == next_program) {
      const string_view program = BaseName(text);
      const std::string path = in_outline ? KeptValue(text, false, "") : kLeftOut;
      kept[i] = path != kLeftOut || !kProgram.Matches(program) ? path : std::string(program);
      subcommand_due = in_outline && HasSubcommands(program);
      next_program = Wrapped(i);
    } else if (!in_outline) {
      continue;
    } else if (!redirect.empty()) {
      kept[i] = redirect + KeptValue(text, !absl::StrContains(redirect, "<<"), errors);
    } else if (i < start && !absl::StrContains(text, '=')) {  // a keyword
      kept[i] = text;
    } else if (i < start) {
      kept[i] = text.substr(0, text.find('=') + 1) + KeptValue(text.substr(text.find('=') + 1), false, errors);
    } else if (subcommand_due && kSubcommand.Matches(text) && !absl::StartsWith(words[i - 1].text, "-")) {
      kept[i] = text;
      subcommand_due = false;
    } else {
      kept[i] = KeptArgument(text, errors);
      if (text == "--" && next_program == words.size() &&
          OneOf(BaseName(words[0].text), {"nono", "airlock", "codex", "safehouse", "landrun", "sbdiag"}))
        next_program = i + 1;
    }
  }
  return kept;
}

std::string ShellCommand::Rebuilt(bool in_outline, string_view errors) const {
  std::string text;
  for (const Stage& stage : stages_) {
    std::vector<std::string> words = stage.Kept(in_outline, errors);
    std::erase(words, "");
    words.erase(std::unique(words.begin(), words.end()), words.end());
    if (words.empty()) continue;
    if (!text.empty()) text += OneOf(stage.joint, {"&&", "||", "|", "&"}) ? absl::StrCat(" ", stage.joint, " ") : "; ";
    text += Join(words, " ");
    if (text.size() > kLongestOutline) break;
  }
  return Shorten(text, kLongestOutline);
}

std::string ShellCommand::Programs() const { return Rebuilt(false, ""); }

std::string ShellCommand::Outline(string_view errors) const { return Rebuilt(true, errors); }

std::string ShellCommand::OutlineAround(string_view path) const {
  return Outline(absl::StrCat(path, " '", BaseName(path), "'"));
}

std::vector<std::string> ShellCommand::Actions(string_view errors) const {
  std::vector<std::string> all;
  std::vector<std::string> blamed;
  for (const Stage& stage : stages_) {
    const std::vector<std::string> kept = stage.Kept(true, "");
    std::string action;
    bool named = false;
    for (size_t i = 0; i < kept.size(); ++i) {
      const std::string& word = stage.words[i].text;
      const string_view host = HostOfUrl(word);
      const bool path = host.empty() && absl::StrContains(word, '/') && !absl::StrContains(word, ' ');
      if (!path && (absl::StartsWith(word, "-") || (host.empty() && absl::EndsWith(kept[i], kLeftOut)))) continue;
      absl::StrAppend(&action, stage.words[i].redirect, path ? Parent(word) : host.empty() ? word : host, " ");
      const string_view name = host.empty() ? BaseName(word) : host;
      named |= (name.size() > 2 || path) && absl::StrContains(errors, path ? word : name);
    }
    if (!action.empty()) AddOnce(all, action);
    if (named) AddOnce(blamed, action);
  }
  return blamed.empty() ? all : blamed;
}

std::vector<std::string> ShellCommand::Hosts() const {
  std::vector<std::string> hosts;
  for (const Stage& stage : stages_) {
    for (const Word& word : stage.words) {
      if (const string_view host = HostOfUrl(word.text); !host.empty()) AddOnce(hosts, host);
    }
  }
  return hosts;
}

std::vector<std::string> ShellCommand::RootedPaths() const {
  std::vector<std::string> paths;
  for (const Stage& stage : stages_) {
    for (size_t i = 0; i < stage.words.size(); ++i) {
      const string_view word = stage.words[i].text;
      const string_view value = IsRooted(word) ? word : word.substr(word.find('=') + 1);
      if (IsRooted(value) && i != stage.Start()) AddOnce(paths, CleanPath(value));
    }
  }
  return paths;
}

}  // namespace sbdiag
