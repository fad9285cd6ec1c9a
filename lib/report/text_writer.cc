#include "lib/report/text_writer.h"

#include <algorithm>
#include <numeric>

namespace sbdiag {

namespace {

std::string Spaces(size_t count) {
  std::string spaces(count, ' ');
  return spaces;
}

// Of a word that no line can hold. A path is parted after a slash.
string_view FirstPart(string_view word, size_t columns) {
  const string_view part = FirstColumns(word, columns);
  const size_t slash = part.rfind('/');
  return part.size() < word.size() && slash != kNowhere && slash > part.size() / 2 ? part.substr(0, slash + 1) : part;
}

}  // namespace

size_t TextWriter::MostRows() const { return style_.verbose ? 1'000 : 12; }

void TextWriter::Gap() {
  if (!out_.empty() && !absl::EndsWith(out_, "\n\n")) out_ += '\n';
}

void TextWriter::Heading(string_view text) {
  Gap();
  Wrap({{Ink::kBold, std::string(text)}}, 0, 2);
}

void TextWriter::Wrap(const Spans& spans, size_t indent, size_t hang) { Flow(Spaces(indent), indent, spans, hang); }

void TextWriter::Entry(string_view label, string_view text, size_t indent, size_t margin, Ink ink) {
  const std::string printable = Printable(label);
  const size_t end = indent + Columns(printable);
  if (text.empty()) return;
  if (end >= margin || margin > style_.width / 2)
    return Wrap({{ink, printable}, {Ink::kPlain, std::string(text)}}, indent, std::min(margin, style_.width / 2));
  Flow(Spaces(indent) + Paint(ink, printable) + Spaces(margin - end), margin, {{Ink::kPlain, std::string(text)}},
       margin);
}

void TextWriter::Flow(std::string line, size_t column, const Spans& spans, size_t hang) {
  bool fresh = true;
  const auto end_line = [&] {
    absl::StrAppend(&out_, std::exchange(line, Spaces(hang)), "\n");
    column = hang;
    fresh = true;
  };
  for (const auto& [ink, text] : spans) {
    const std::string printable = Printable(text);
    std::string run;
    for (string_view word : Words(printable)) {
      while (!word.empty()) {
        if (!fresh && column + 1 + Columns(word) > style_.width) {
          line += Paint(ink, std::exchange(run, {}));
          end_line();
        }
        const string_view part = fresh ? FirstPart(word, std::max<size_t>(style_.width, column + 2) - column) : word;
        if (!fresh) (run.empty() ? line : run) += ' ';
        absl::StrAppend(&run, part);
        word.remove_prefix(part.size());
        column = word.empty() ? column + Columns(part) + static_cast<size_t>(!fresh) : style_.width;
        fresh = false;
      }
    }
    line += Paint(ink, run);
  }
  if (!fresh) end_line();
}

void TextWriter::Code(string_view snippet, size_t indent, string_view label) {
  const std::vector<string_view> lines = Lines(snippet);
  if (!label.empty() && lines.size() == 1 && indent + label.size() + 1 + Columns(Printable(lines[0])) <= style_.width)
    return absl::StrAppend(&out_, Spaces(indent), label, " ", Paint(Ink::kCode, Printable(lines[0])), "\n");
  if (!lines.empty()) Paragraph(label, indent);
  for (const string_view line : lines)
    absl::StrAppend(&out_, Spaces(line.empty() ? 0 : indent + 2), Paint(Ink::kCode, Printable(line)), "\n");
}

void TextWriter::Bullets(string_view heading, const std::vector<std::string>& items) {
  if (!items.empty()) Heading(heading);
  for (size_t i = 0; i < std::min(items.size(), MostRows()); ++i) Entry("-", items[i], 2, 4, Ink::kPlain);
  if (items.size() > MostRows()) More(items.size() - MostRows());
}

void TextWriter::Table(std::vector<Row> rows) {
  if (rows.empty()) return;
  const size_t all = rows.size();
  rows.resize(std::min(all, MostRows() + 1));
  std::vector<size_t> widths(rows[0].size());  // with the gap before each; 0 for those that go below
  for (Row& row : rows) {
    for (size_t i = 0; i < widths.size(); ++i) widths[i] = std::max(widths[i], 2 + Columns(row[i] = Printable(row[i])));
  }
  while (std::accumulate(widths.begin(), widths.end(), size_t{0}) > style_.width)
    *std::max_element(widths.begin(), widths.end()) = 0;
  for (const Row& row : rows) {
    const bool names = &row == rows.data();
    std::string line;
    for (size_t i = 0; i < widths.size(); ++i) {
      if (widths[i] > 0) absl::StrAppend(&line, "  ", row[i], Spaces(widths[i] - 2 - Columns(row[i])));
    }
    absl::StrAppend(&out_, Paint(names ? Ink::kFaint : Ink::kPlain, absl::StripTrailingAsciiWhitespace(line)), "\n");
    for (size_t i = 0; i < widths.size() && !names; ++i) {
      if (widths[i] == 0) Entry(rows[0][i] + ":", row[i], 4, 6, Ink::kFaint);
    }
  }
  if (all > rows.size()) More(all - rows.size());
}

void TextWriter::More(size_t count) {
  Paragraph(absl::StrCat("and ", count, " more, with ", style_.verbose ? "--format json" : "--verbose"), 2);
}

std::string TextWriter::Paint(Ink ink, string_view text) const {
  constexpr const char* kCodes[] = {"", "1", "2", "36", "1;32", "1;33", "1;35"};
  return style_.colour && ink != Ink::kPlain && !text.empty()
             ? absl::StrCat("\x1b[", kCodes[static_cast<size_t>(ink)], "m", text, "\x1b[0m")
             : std::string(text);
}

}  // namespace sbdiag
