// The outline of the whole report, which Markdown, HTML and verbose text share.
#pragma once

#include <string>
#include <vector>

#include "lib/facts/report.h"
#include "lib/report/text_writer.h"

namespace sbdiag {

// Every argument is untrusted plain text, which an implementation must keep from becoming markup.
class DocumentWriter {
 public:
  DocumentWriter() = default;
  virtual ~DocumentWriter() = default;
  DocumentWriter(const DocumentWriter&) = delete;
  DocumentWriter& operator=(const DocumentWriter&) = delete;

  virtual void Title(string_view text, const Verdict& verdict) = 0;
  virtual void Heading(int level, string_view text) = 0;
  virtual void Paragraph(string_view text) = 0;
  // A list item. The label and the citation may be empty.
  virtual void Item(string_view label, string_view text, string_view citation) = 0;
  virtual void Code(string_view text) = 0;
  // A line of evidence, which may be wrapped.
  virtual void Quote(string_view text) { Code(text); }
  // What lies between these two is folded away, where the format can do that. The summary is our own text.
  virtual void Fold(string_view summary) = 0;
  virtual void Unfold() {}
  // The first row is the heading.
  virtual void Table(const std::vector<Row>& rows) = 0;
  virtual void Denials(const std::vector<Row>& rows) { Table(rows); }
  virtual void Picture(const Incident& /*incident*/) {}
};

// How much of each long list a document shows. It says what it leaves out.
struct Extent {
  size_t incidents = 0;
  size_t rows = 0;
};

void WriteDocument(const Report& report, const Extent& extent, DocumentWriter& out);

}  // namespace sbdiag
