// Lays out text for a terminal. All that it is given is plain text, which it makes printable.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "lib/text/strings.h"

namespace sbdiag {

struct TextStyle {
  size_t width = 80;
  bool colour = false;
  bool verbose = false;
};

using Row = std::vector<std::string>;

enum class Ink { kPlain, kBold, kFaint, kCode, kGreen, kYellow, kMagenta };

class TextWriter {
 public:
  using Spans = std::vector<std::pair<Ink, std::string>>;

  explicit TextWriter(const TextStyle& style) : style_(style) {}

  std::string Take() { return std::exchange(out_, {}); }
  // How many rows a list or a table shows.
  size_t MostRows() const;

  // A blank line, unless there is one already or nothing yet.
  void Gap();
  void Heading(string_view text);
  // The first line starts at `indent`, and the rest at `hang`.
  void Wrap(const Spans& spans, size_t indent, size_t hang);
  void Paragraph(string_view text, size_t indent = 0) { Wrap({{Ink::kPlain, std::string(text)}}, indent, indent); }
  // A label, and text that wraps beside it at `margin`. Nothing, if there is no text.
  void Entry(string_view label, string_view text, size_t indent, size_t margin, Ink ink = Ink::kBold);
  // Never wrapped, so that it can be pasted. A label shares the line of a snippet that has only one.
  void Code(string_view snippet, size_t indent, string_view label = "");
  void Bullets(string_view heading, const std::vector<std::string>& items);
  // The first row names the columns. Those that there is no room for go below their row.
  void Table(std::vector<Row> rows);

 private:
  void Flow(std::string line, size_t column, const Spans& spans, size_t hang);
  void More(size_t count);
  std::string Paint(Ink ink, string_view text) const;

  TextStyle style_;
  std::string out_;
};

}  // namespace sbdiag
