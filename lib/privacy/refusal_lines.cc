#include "lib/privacy/refusal_lines.h"

#include <algorithm>

#include "absl/algorithm/container.h"
#include "lib/parse/framing/paste.h"
#include "lib/parse/lines/denial_line.h"
#include "lib/parse/refusal/error_block.h"
#include "lib/parse/refusal/error_line.h"
#include "lib/parse/refusal/error_words.h"
#include "lib/parse/refusal/quotation.h"
#include "lib/parse/refusal/test_run.h"
#include "lib/text/paths.h"
#include "lib/text/pattern.h"
#include "lib/text/shell_command.h"

namespace sbdiag {

namespace {

constexpr Cap kOutputBytes{8'192, "failure", "error line"};
constexpr Cap kOutputLineBytes{1'000, "failure", "overlong error line"};

class RefusalFilter {
 public:
  RefusalFilter(const CallOutput& output, const Lexicon& lexicon, Cuts& cuts, string_view source)
      : output_(output),
        command_(output.command),
        failed_(output.failed),
        may_have_failed_(output.failed || output.outcome_unknown),
        tests_(command_.RunsTests()),
        lexicon_(lexicon),
        cuts_(cuts),
        source_(source) {
    for (const string_view line : tests_ ? MockedLines(output.text) : std::vector<string_view>()) {
      if (const std::optional<Failure> failure = FailureIn(line)) AddOnce(mocked_, KindOf(*failure));
    }
  }

  // What tests meet and pass with, they were meant to meet.
  bool IsOfPassingTests() const {
    return tests_ && !failed_ && (!output_.outcome_unknown || SaysThatTestsPassed(output_.text));
  }

  void Read(string_view line) {
    if (absl::StrContains(line, "<sandbox_violations>"))
      in_violations_ = Trim(line) == "<sandbox_violations>" || command_.OwnsError(line, failed_);

    if (in_violations_ && line.size() <= kOutputLineBytes.most) {
      Keep(line);
    } else if (const Weight weight = Weigh(line); weight != Weight::kNothing) {
      weak_ = weight == Weight::kWeak;
      if (following_ == 0 && absl::StrContains(line, "[Errno ")) KeepSourceLine();
      following_ = kFollowUpLines;
      line.size() <= kOutputLineBytes.most ? Keep(line) : KeepExcerpts(line);
    } else if (following_ > 0) {
      --following_;
      if (MayFollowUp(Trim(line))) Keep(Shorten(line, kOutputLineBytes.most));
    }
    if (absl::StrContains(line, "</sandbox_violations>")) in_violations_ = false;
    previous_ = line;
  }

  bool IsIdle() const { return following_ == 0 && !in_violations_; }
  std::string Take() {
    for (const Advice& advice : lexicon_.vocabulary().advice) {
      if (const Match words = firm_bytes_ > 0 ? advice.words.Find(output_.text) : Match())
        return absl::StrCat(kept_, words[0], "\n");
    }
    return std::move(kept_);
  }

 private:
  enum class Weight { kNothing, kWeak, kFirm };

  Weight Weigh(string_view line) const {
    // A shell says this of an empty word that it was told to run.
    static const Pattern kEmptyProgram(R"(^\S+:\d+: permission denied:\s*$)");
    if (lexicon_.FirstTrouble(line) == kNowhere || NamesPassingTest(CleanLine(line)) ||
        (tests_ && IsTestSource(line)) || kEmptyProgram.Matches(line) ||
        !(in_violations_ || command_.OwnsError(line, failed_) || IsAgentsAnswer(line)))
      return Weight::kNothing;
    return WeighWords(line);
  }

  Weight WeighWords(string_view line) const {
    if (ParseDenial(line)) return Weight::kFirm;
    const std::optional<Failure> failure = FailureIn(line);
    if (!failure || (failure->weak && !may_have_failed_) || Has(mocked_, KindOf(*failure)) ||
        IsPassedBy(line, *failure))
      return Weight::kNothing;
    return failure->weak ? Weight::kWeak : Weight::kFirm;
  }

  static std::string KindOf(const Failure& failure) { return failure.error.empty() ? failure.symptom : failure.error; }

  static bool IsOfAgent(const SymptomMatch& match) {
    return match.symptom->cause == kAgentPolicy && match.symptom->access != Access::kConnect;
  }

  // An agent's own refusal of a call stands in place of the output, and so comes first.
  bool IsAgentsAnswer(string_view line) const {
    return may_have_failed_ && absl::StartsWith(Trim(output_.text), Trim(line).substr(0, 80)) &&
           absl::c_any_of(lexicon_.FindSigns(line).symptoms, IsOfAgent);
  }

  std::optional<Failure> FailureIn(string_view line) const {
    Lexicon::Signs signs = lexicon_.FindSigns(line);
    if (!output_.command.empty() && absl::c_any_of(signs.symptoms, IsOfAgent) && !IsAgentsAnswer(line))
      std::erase_if(signs.symptoms, IsOfAgent);
    return ReadFailure(signs.spans, signs.symptoms, Scope::kCalls);
  }

  // A search of the disk meets the system's folders and other people's on its way.
  bool IsPassedBy(string_view line, const Failure& failure) const {
    static const Pattern kWalker(R"(^(?:\S*/)?(?:find|bfs|du|rg|u?grep|\[fd error\]): )");
    if (failure.weak || failure.path.empty() || !kWalker.Matches(line)) return false;
    std::string folder = JoinPath(output_.cwd, output_.workdir);
    for (const Invocation& run : command_.Invocations()) {
      if (run.program == "cd") folder = JoinPath(folder, run.arguments);
    }
    const std::string path = CleanPath(JoinPath(folder, failure.path));
    const string_view home = HomeOf(output_.cwd);
    const bool own = (output_.cwd != "/" && IsUnder(path, output_.cwd)) ||
                     (home.empty() ? !HomeOf(path).empty() && failure.error == "EPERM" : IsUnder(path, home));
    const bool asked_for =
        path == CleanPath(folder) || absl::c_any_of(command_.AllWords(), [&](const ShellCommand::Word& word) {
          return absl::StrContains(word.text, '$') || NameMatches(CleanPath(JoinPath(folder, word.text)), path);
        });
    // Root's daemons keep folders in a Mac user's Library.
    const bool daemons = failure.error == "EACCES" && IsUnder(path, JoinPath(HomeOf(path), "Library"));
    return IsAbsolute(path) && (!own || daemons) && !asked_for;
  }

  // Weak lines have room of their own, so that they cannot crowd out a refusal.
  void Keep(string_view line) {
    size_t& spent = weak_ && !in_violations_ ? weak_bytes_ : firm_bytes_;
    if (!cuts_.Admit(spent, kOutputBytes, source_)) return;
    spent += line.size() + 1;
    absl::StrAppend(&kept_, line, "\n");
  }

  // In a traceback, the line before the error names the call. Of its strings only a mode, such as "w", matters.
  void KeepSourceLine() {
    static const Pattern kCall(R"(^\s.*\w\()");
    static const Pattern kString(R"re('[^']*'?|"[^"]*"?|#.*)re");
    const std::string source = kString.Replace(
        previous_.substr(0, 200), [](const Match& text) { return text[0].size() <= 5 ? text.Text(0) : "'…'"; });
    if (kCall.Matches(source)) Keep(source);
  }

  // The words around each mention of an error.
  void KeepExcerpts(string_view line) {
    const size_t reach = kOutputLineBytes.most / 2;
    const string_view whole = line;
    bool found = false;
    for (int tries = 0; tries < 8 && lexicon_.Mentions(line); ++tries) {
      size_t before = 0;
      size_t end = line.size();
      while (end - before > 1) {
        const size_t middle = before + ((end - before) / 2);
        (lexicon_.Mentions(line.substr(0, middle)) ? end : before) = middle;
      }
      const size_t start = end <= reach ? 0 : std::min(line.find(' ', end - reach), end - 40);
      const std::string excerpt = Shorten(Trim(line.substr(start)), kOutputLineBytes.most);
      const bool relevant = WeighWords(excerpt) != Weight::kNothing;
      if (relevant) Keep(excerpt);
      found |= relevant;
      line.remove_prefix(std::min(line.size(), std::max(end, relevant ? start + excerpt.size() : 0)));
    }
    if (lexicon_.MayTellOfRefusal(found ? line : whole, false)) cuts_.Count(kOutputLineBytes, source_, 1);
  }

  const CallOutput& output_;
  const ShellCommand command_;
  const bool failed_;
  const bool may_have_failed_;
  const bool tests_;
  std::vector<std::string> mocked_;  // errors and symptoms
  const Lexicon& lexicon_;
  Cuts& cuts_;
  string_view source_;
  std::string kept_;
  string_view previous_;
  int64_t following_ = 0;
  size_t firm_bytes_ = 0;
  size_t weak_bytes_ = 0;
  bool weak_ = false;
  bool in_violations_ = false;
};

}  // namespace

std::string RefusalLines(const CallOutput& output, const Lexicon& lexicon, Cuts& cuts, string_view source) {
  size_t mention = lexicon.FirstTrouble(output.text);
  if (mention == kNowhere) return "";
  RefusalFilter filter(output, lexicon, cuts, source);
  if (filter.IsOfPassingTests()) return "";
  const string_view text = output.text;
  const size_t violations = text.find("<sandbox_violations>");
  for (size_t at = 0; at < text.size();) {
    if (mention < at) mention = at + std::min(lexicon.FirstTrouble(text.substr(at)), text.size() - at);
    // Lines that follow no refusal and mention nothing matter only as the line before one that does.
    if (const size_t next = violations >= at ? std::min(mention, violations) : at; filter.IsIdle() && next > at) {
      if (next == text.size()) break;
      const size_t before = text.rfind('\n', next);
      if (before != kNowhere && before > at) at = std::max(at, text.rfind('\n', before - 1) + 1);
    }
    const size_t end = std::min(text.find('\n', at), text.size());
    filter.Read(text.substr(at, end - at));
    at = end + 1;
  }
  return filter.Take();
}

bool SoundsRefused(string_view output, const Lexicon& lexicon) {
  static const Pattern kRefusing(
      R"((?i)\b(?:denied|denies|not permitted|not allowed to|disallowed by|prohibited|(?:blocked|forbidden|restricted|prevented|vetoed) by|)"
      R"(refused by|(?:no|lacks?|missing|insufficient|without) (?:\w+ )?(?:permissions?|privileges?|entitlements?)|requires approval|(?:sandbox|policy|security) violation)\b)");
  constexpr size_t kEnding = 1 << 14;
  const string_view text = output.substr(output.size() - std::min(output.size(), kEnding));
  if (!kRefusing.Matches(text)) return false;
  return absl::c_any_of(Lines(text), [&](string_view line) {
    if (!kRefusing.Matches(line) || NamesPassingTest(CleanLine(line))) return false;
    const Lexicon::Signs signs = lexicon.FindSigns(line);
    const auto by_server = [](const SymptomMatch& match) { return !match.symptom->refused_by.empty(); };
    // A line with an errno was understood, and is only shown.
    return absl::c_none_of(signs.symptoms, by_server) && !FindErrno(signs.spans.wording) &&
           kRefusing.Matches(signs.spans.wording);
  });
}

}  // namespace sbdiag
