// The whole report on a terminal.

#include "lib/report/document.h"
#include "lib/report/phrases.h"
#include "lib/report/report_format.h"

namespace sbdiag {

namespace {

class TerminalWriter : public DocumentWriter {
 public:
  explicit TerminalWriter(const TextStyle& style) : out_(style) {}
  std::string Take() { return out_.Take(); }

  void Title(string_view text, const Verdict& verdict) override {
    out_.Wrap({{Ink::kBold, std::string(text)}, GradeSpan(verdict)}, 0, 2);
  }
  void Heading(int /*level*/, string_view text) override { out_.Heading(text); }
  void Paragraph(string_view text) override { out_.Paragraph(text, 2); }
  void Item(string_view label, string_view text, string_view citation) override {
    out_.Entry(label.empty() ? "-" : absl::StrCat(label, ":"),
               absl::StrCat(text, citation.empty() ? "" : absl::StrCat(" [", citation, "]")), 2, 4);
  }
  void Code(string_view text) override { out_.Code(text, 2); }
  void Quote(string_view text) override {
    for (const string_view line : Lines(text)) out_.Wrap({{Ink::kFaint, absl::StrCat("> ", line)}}, 2, 4);
  }
  void Fold(string_view summary) override { out_.Wrap({{Ink::kFaint, absl::StrCat(summary, ":")}}, 1, 1); }
  void Table(const std::vector<Row>& rows) override { out_.Table(rows); }

 private:
  TextWriter out_;
};

}  // namespace

std::string RenderText(const Report& report, const TextStyle& style) {
  TerminalWriter writer(style);
  WriteDocument(report, {.incidents = 50, .rows = 100}, writer);
  return writer.Take();
}

}  // namespace sbdiag
