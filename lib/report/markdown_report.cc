#include <algorithm>

#include "absl/strings/str_replace.h"
#include "lib/report/document.h"
#include "lib/report/phrases.h"
#include "lib/report/report_format.h"

namespace sbdiag {

namespace {

// GitHub's limit is in characters; bytes are never fewer.
constexpr size_t kMostBytes = 65'536;

std::string FenceFor(string_view text, size_t least) {
  size_t longest = 0;
  size_t run = 0;
  for (const char c : text) longest = std::max(longest, run = c == '`' ? run + 1 : 0);
  std::string fence(std::max(longest + 1, least), '`');
  return fence;
}

std::string CodeSpan(string_view text) {
  const std::string fence = FenceFor(text, 1);
  const char* pad = fence.size() > 1 ? " " : "";
  return absl::StrCat(fence, pad, text, pad, fence);
}

// A code span, with the sentence's own punctuation and brackets left outside.
std::string CodeWord(string_view word) {
  string_view code = word.substr(0, word.find_last_not_of(".,;:") + 1);
  const auto opened = std::count(code.begin(), code.end(), '(') - std::count(code.begin(), code.end(), ')');
  const bool enclosed = absl::StartsWith(code, "(") && code.find(')') == code.size() - 1;
  const size_t start = absl::StartsWith(code, "(") && (opened > 0 || enclosed) ? 1 : 0;
  if (absl::EndsWith(code, ")") && (opened < 0 || enclosed)) code.remove_suffix(1);
  if (code.size() <= start) return CodeSpan(word);
  return absl::StrCat(word.substr(0, start), CodeSpan(code.substr(start)), word.substr(code.size()));
}

// Backslashes do not stop GitHub from making links, mentions and emoji, so every word that is not plainly
// prose goes into a code span, where nothing is markup.
std::string Prose(string_view text) {
  static const Pattern kPlain(
      R"re(^["(]{0,2}(?:[A-Za-z0-9]+(?:['-][A-Za-z0-9]+)*'?|\d+(?:[.:]\d+)+|UTC[+-][\d:]+|-|&)?[").,;:]{0,3}$)re");
  static const Pattern kAutolink(R"((?i)\bgh-\d|\b[0-9a-f]{7,}\b)");
  const std::string printable = Printable(text);
  std::vector<std::string> parts;
  size_t code_part = printable.size();  // the last code span, if any: which part, and where its text starts
  const char* code_start = nullptr;
  for (string_view word : Words(printable)) {
    static const Pattern kListMarker(R"(^(?:\d+[.)]|-)$)");
    if (kPlain.Matches(word) && !kAutolink.Matches(word) &&
        !(parts.empty() && printable.size() > 1 && kListMarker.Matches(word))) {
      parts.emplace_back(word);
      continue;
    }
    // Punctuation that ends a sentence reads better outside, and a path with spaces as one span.
    if (parts.size() == code_part + 1 && absl::EndsWith(parts.back(), "`") && absl::StrContains(parts.back(), '/') &&
        absl::StrContains(word, '/')) {
      parts.pop_back();
      word = {code_start, static_cast<size_t>(word.data() + word.size() - code_start)};
    }
    code_start = word.data();
    code_part = parts.size();
    parts.push_back(CodeWord(word));
  }
  return Join(parts, " ");
}

class MarkdownWriter : public DocumentWriter {
 public:
  explicit MarkdownWriter(size_t longest) : longest_(longest) {}
  std::string Take() { return std::move(out_); }

  void Title(string_view text, const Verdict& verdict) override {
    Heading(1, absl::StrCat(text, " ", GradePhrase(verdict)));
  }
  void Heading(int level, string_view text) override {
    Block(absl::StrCat(std::string(static_cast<size_t>(level), '#'), " ", Prose(Shorten(text, 300))));
  }
  void Paragraph(string_view text) override { Block(Prose(Shorten(text, 2 * longest_))); }

  void Item(string_view label, string_view text, string_view citation) override {
    std::vector<std::string> parts = {"-"};
    if (!label.empty()) parts.push_back(absl::StrCat("**", Prose(label), ":**"));
    if (!text.empty()) parts.push_back(Prose(Shorten(text, longest_)));
    const std::string cited = CodeSpan(Printable(Shorten(citation, 200)));
    if (!citation.empty()) parts.push_back(text.empty() ? cited : "(" + cited + ")");
    if (in_list_) {
      absl::StrAppend(&out_, Join(parts, " "), "\n");
    } else {
      Block(Join(parts, " "));
    }
    in_list_ = true;
  }

  void Code(string_view text) override {
    // Half a command is worse than none.
    if (text.size() > 8 * longest_) return Paragraph("(Too long for this report; the JSON report has it.)");
    std::string lines;
    for (const string_view line : Lines(text)) absl::StrAppend(&lines, Printable(line), "\n");
    Block(absl::StrCat(FenceFor(lines, 3), "text\n", lines, FenceFor(lines, 3)));
  }

  void Quote(string_view text) override { Code(Shorten(text, 7 * longest_)); }
  void Fold(string_view summary) override { Block(absl::StrCat("<details><summary>", summary, "</summary>")); }
  void Unfold() override { Block("</details>"); }

  void Table(const std::vector<Row>& rows) override {
    std::vector<std::string> lines;
    for (const Row& row : rows) {
      std::vector<std::string> cells;
      // A bar ends a cell even inside a code span, and its escape does not survive a backslash before it.
      for (const std::string& cell : row)
        cells.push_back(Prose(absl::StrReplaceAll(Shorten(cell, longest_), {{"|", "¦"}})));
      lines.push_back(absl::StrCat("| ", Join(cells, " | "), " |"));
      if (lines.size() == 1)
        lines.push_back(absl::StrCat("|", Join(std::vector<std::string>(row.size(), "---"), "|"), "|"));
    }
    if (!lines.empty()) Block(Join(lines, "\n"));
  }

 private:
  void Block(const std::string& text) {
    absl::StrAppend(&out_, out_.empty() ? "" : "\n", text, "\n");
    in_list_ = false;
  }

  size_t longest_;
  std::string out_;
  bool in_list_ = false;
};

}  // namespace

std::string RenderMarkdown(const Report& report) {
  std::string markdown;
  for (size_t rows = 64; rows > 0; rows /= 2) {
    MarkdownWriter writer(std::clamp<size_t>(rows * 50, 100, 1'000));
    WriteDocument(report, {.incidents = 1 + (rows / 8), .rows = rows}, writer);
    markdown = writer.Take();
    if (markdown.size() <= kMostBytes) break;
  }
  return markdown;
}

}  // namespace sbdiag
