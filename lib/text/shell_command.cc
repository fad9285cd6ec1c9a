#include "lib/text/shell_command.h"

#include <algorithm>
#include <utility>

#include "lib/text/paths.h"
#include "lib/text/pattern.h"

namespace sbdiag {

namespace {

bool IsAssignment(string_view word) {
  static const Pattern kAssignment(R"(^[A-Za-z_]\w*\+?=)");
  return absl::StrContains(word, '=') && kAssignment.Matches(word);
}

}  // namespace

bool IsShellName(string_view program) { return OneOf(program, {"sh", "bash", "zsh", "dash", "ksh", "fish", "eval"}); }

class ShellCommand::Splitter {
 public:
  explicit Splitter(string_view script) : rest_(script) {}

  std::vector<Stage> Split() {
    while (!rest_.empty()) {
      const char next = rest_.front();
      if (next == ' ' || next == '\t' || next == '\r') {
        Take(1);
      } else if (absl::StartsWith(rest_, "\\\n")) {
        Take(2);
      } else if (next == '#') {
        Take(rest_.find('\n'));
      } else if (const size_t whole = ExpressionSize(); whole > 0) {
        stage_.substitutes |= next == '<' || next == '>';
        stage_.words.push_back({std::string(Take(whole)), std::exchange(redirect_, "")});
      } else if (const size_t size = RedirectSize(); size > 0) {
        redirect_ = std::string(Take(size));
      } else if (OneOf(next, "\n;&|()")) {
        pattern_due_ |= absl::StartsWith(rest_, ";;");
        if (next == '(' && !pattern_due_) ++depth_;
        if (next == ')' && (pattern_due_ || --depth_ < 0)) DropCasePattern();
        EndStage(Take(absl::StartsWith(rest_, "&&") || absl::StartsWith(rest_, "||") ? 2 : 1));
      } else {
        ReadWord();
      }
    }
    EndStage("");
    return std::move(stages_);
  }

 private:
  string_view Take(size_t size) {
    const string_view taken = rest_.substr(0, size);
    rest_.remove_prefix(taken.size());
    return taken;
  }

  size_t RedirectSize() const {
    const size_t start = IsDigit(rest_[0]) || rest_[0] == '&' ? 1 : 0;
    if (start == rest_.size() || (rest_[start] != '<' && rest_[start] != '>')) return 0;
    for (const string_view arrow : {"<<<", "<<-", "<<", ">>", ">&", "<&", ">|", ">", "<"}) {
      if (absl::StartsWith(rest_.substr(start), arrow)) return start + arrow.size();
    }
    return 0;
  }

  // Of `<(...)`, `((...))` or `[[ ... ]]`, whose operators start no command; 0 if none comes next.
  size_t ExpressionSize() const {
    if (IsAlnum(rest_[0])) return 0;
    if (absl::StartsWith(rest_, "<(") || absl::StartsWith(rest_, ">(")) return BracketedSize(2);
    if (absl::StartsWith(rest_, "((")) return BracketedSize(1);
    const size_t end = absl::StartsWith(rest_, "[[ ") ? rest_.find(" ]]") : kNowhere;
    return end == kNowhere ? 0 : end + 3;
  }

  // What stands before this `)` is a pattern of `case`, and no command.
  void DropCasePattern() {
    depth_ = std::max(depth_, 0);
    pattern_due_ = false;
    while (stage_.joint == "|" && !stages_.empty()) {
      stage_ = std::move(stages_.back());
      stages_.pop_back();
    }
    stage_.words.clear();
  }

  // The size of the quotation, escape or here-document at `at`; 1 for any other byte.
  size_t QuotedSize(size_t at) const {
    static const Pattern kDocument(R"re(^<<-? *['"\\]?([A-Za-z_][\w-]*))re");
    const string_view text = rest_.substr(at);
    if (const Match document = text[0] == '<' && rest_[at - 1] != '<' ? kDocument.Find(text) : Match()) {
      size_t end = text.find('\n');
      while (end != kNowhere && Trim(text.substr(end + 1, text.find_first_of("\n)", end + 1) - end - 1)) != document[1])
        end = text.find('\n', end + 1);
      return std::min(end, text.size());
    }
    if (text[0] == '\\') return 2;
    if (text[0] != '\'' && text[0] != '"') return 1;
    size_t size = 1;
    while (size < text.size() && text[size] != text[0]) size += text[0] == '"' && text[size] == '\\' ? 2U : 1U;
    return size + 1;
  }

  // The size of all up to the `)` that closes the `(` before `size`.
  size_t BracketedSize(size_t size) const {
    for (int depth = 1; depth > 0 && size < rest_.size(); size += QuotedSize(size)) {
      if (rest_[size] == '(') ++depth;
      if (rest_[size] == ')') --depth;
    }
    return size;
  }

  void EndStage(string_view joint) {
    // A line that ends in an operator goes on in the next.
    if (!stage_.words.empty()) stages_.push_back(std::exchange(stage_, {.joint = std::string(joint)}));
    if (joint != "\n") return;
    for (const std::string& end : std::exchange(document_ends_, {})) {
      for (bool ended = false; !ended && !rest_.empty(); Take(1)) ended = Trim(Take(rest_.find('\n'))) == end;
    }
  }

  // Takes `$(...)` or backquotes whole, if one comes next.
  bool ReadSubstitution(std::string& text) {
    size_t size = 0;
    if (rest_.front() == '`') size = std::min(rest_.find('`', 1), rest_.size() - 1) + 1;
    if (absl::StartsWith(rest_, "$(")) size = BracketedSize(2);
    absl::StrAppend(&text, Take(size));
    stage_.substitutes |= size > 0;
    return size > 0;
  }

  // Of the characters that come next and mean nothing to a shell.
  size_t PlainSize() const {
    const auto* special =
        std::find_if(rest_.begin(), rest_.end(), [](char c) { return !IsAlnum(c) && (c < '+' || c > '/'); });
    return static_cast<size_t>(special - rest_.begin());
  }

  void ReadWord() {
    Word word{.redirect = std::exchange(redirect_, "")};
    bool quoted = false;
    while (!rest_.empty() && (quoted || !OneOf(rest_.front(), " \t\r\n;&|()<>"))) {
      if (const size_t plain = PlainSize(); plain > 0) {
        word.text.append(Take(plain).data(), plain);
        continue;
      }
      if (ReadSubstitution(word.text)) continue;
      const char next = Take(1).front();
      if (next == '"') {
        quoted = !quoted;
      } else if (!quoted && next == '=' && absl::StartsWith(rest_, "(")) {  // an array
        absl::StrAppend(&word.text, "=", Take(BracketedSize(1)));
      } else if (next == '$' && absl::StartsWith(rest_, "{")) {
        absl::StrAppend(&word.text, "$", Take(std::min(rest_.find('}'), rest_.size()) + 1));
      } else if (!quoted && next == '$' && absl::StartsWith(rest_, "'")) {  // here a backslash escapes the quote
        for (Take(1); !rest_.empty() && rest_.front() != '\'';)
          absl::StrAppend(&word.text, Take(rest_.front() == '\\' ? 2 : 1));
        Take(1);
      } else if (next == '\'' && !quoted) {
        absl::StrAppend(&word.text, Take(rest_.find('\'')));
        Take(1);
      } else if (next == '\\') {
        absl::StrAppend(&word.text, Take(1));
      } else {
        word.text += next;
      }
    }
    if (OneOf(word.redirect, {"<<", "<<-"})) document_ends_.push_back(word.text);
    if (OneOf(word.text, {"esac"})) pattern_due_ = false;
    pattern_due_ |=
        OneOf(word.text, {"in"}) && stage_.words.size() >= 2 && stage_.words[stage_.words.size() - 2].text == "case";
    if (stage_.words.empty()) stage_.words.reserve(8);
    stage_.words.push_back(std::move(word));
  }

  string_view rest_;
  std::vector<Stage> stages_;
  Stage stage_{.joint = "\n"};
  std::string redirect_;
  bool pattern_due_ = false;
  int depth_ = 0;  // of open brackets
  std::vector<std::string> document_ends_;
};

size_t ShellCommand::Stage::Start() const {
  size_t index = 0;
  while (index < words.size() && (!words[index].redirect.empty() || IsAssignment(words[index].text) ||
                                  OneOf(words[index].text, {"if", "then", "elif", "else", "fi", "while", "until", "do",
                                                            "done", "{", "}", "!"})))
    ++index;
  return index;
}

size_t ShellCommand::Stage::Wrapped(size_t index) const {
  if (!OneOf(BaseName(words[index].text), {"sudo", "env", "time", "timeout", "nice", "nohup", "xargs", "exec",
                                           "command", "npx", "uvx", "srt", "sandbox-exec", "bwrap"}))
    return words.size();
  for (size_t next = index + 1; next < words.size(); ++next) {
    const string_view word = words[next].text;
    if (word == "--") return next + 1;
    if (word.empty() || word[0] == '-' || IsDigit(word[0]) || IsAssignment(word) || !words[next].redirect.empty())
      continue;
    // After a flag, it may be that flag's value.
    return absl::StartsWith(words[next - 1].text, "-") ? words.size() : next;
  }
  return words.size();
}

ShellCommand::ShellCommand(string_view script) {
  for (Stage& stage : Splitter(script).Split()) {
    const std::vector<Word>& words = stage.words;
    const string_view program = BaseName(words[0].text);
    if (words.size() != 3 || !OneOf(words[1].text, {"-c", "-lc"}) || !(IsShellName(program) || program == "srt")) {
      stages_.push_back(std::move(stage));
      continue;
    }
    std::vector<Stage> inner = Splitter(words[2].text).Split();
    if (!inner.empty()) inner[0].joint = stage.joint;
    if (!inner.empty() && program == "srt") inner[0].words.insert(inner[0].words.begin(), words[0]);
    std::move(inner.begin(), inner.end(), std::back_inserter(stages_));
  }
}

std::vector<Invocation> ShellCommand::Invocations() const {
  std::vector<Invocation> runs;
  for (const Stage& stage : stages_) {
    for (size_t index = stage.Start(); index < stage.words.size();) {
      const std::string& word = stage.words[index].text;
      // A wrapper may be given its whole command as one word.
      Invocation& run = runs.emplace_back(
          Invocation{std::string(BaseName(word.substr(0, index == stage.Start() ? kNowhere : word.find(' '))))});
      size_t next = stage.Wrapped(index);
      while (++index < stage.words.size()) {
        absl::StrAppend(&run.arguments, run.arguments.empty() ? "" : " ", stage.words[index].text);
        if (stage.words[index].text == "--") next = std::min(next, index + 1);
      }
      index = next;
    }
  }
  return runs;
}

std::vector<ShellCommand::Word> ShellCommand::AllWords() const {
  std::vector<Word> all;
  for (const Stage& stage : stages_) {
    const size_t first = all.size();
    all.insert(all.end(), stage.words.begin(), stage.words.end());
    for (size_t index = stage.Start(); index < stage.words.size(); index = stage.Wrapped(index))
      all[first + index].program = true;
  }
  return all;
}

bool ShellCommand::HidesStatus() const {
  return !stages_.empty() &&
         std::any_of(stages_.begin() + 1, stages_.end(), [](const Stage& stage) { return stage.joint != "&&"; });
}

}  // namespace sbdiag
