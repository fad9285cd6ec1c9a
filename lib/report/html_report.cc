#include "lib/report/document.h"
#include "lib/report/lanes.h"
#include "lib/report/phrases.h"
#include "lib/report/report_format.h"
#include "lib/text/quoting.h"

namespace sbdiag {

namespace {

// The policy is a second guard: even a slip in escaping could load or run nothing.
constexpr string_view kHead = R"html(<!doctype html>
<html lang="en"><head><meta charset="utf-8">
<meta name="generator" content="sbdiag">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; img-src data:">
<link rel="icon" href="data:,">
<style>
:root{color-scheme:light dark;--ink:#1c2128;--soft:#59636e;--paper:#fff;--panel:#f3f5f7;--rule:#d5dae0;--ok:#8db4d8;--bad:#b3261e;--good:#17692f;--onset:#f2b705;--fair:#8a5a00;--weak:#8039a8}
@media screen and (prefers-color-scheme:dark){:root{--ink:#e4e9ef;--soft:#9aa5b1;--paper:#12161b;--panel:#1d232b;--rule:#343d47;--ok:#3f6f9b;--bad:#ff8a80;--good:#6fdd8b;--onset:#d9a400;--fair:#f0c04a;--weak:#d5a6f5}}
body{font:15px/1.5 system-ui,sans-serif;color:var(--ink);background:var(--paper);max-width:1000px;margin:0 auto;padding:8px 16px 40px;overflow-wrap:anywhere}
h1{font-size:22px;line-height:1.3}h2{font-size:18px;margin:26px 0 8px;border-bottom:1px solid var(--rule)}h3{font-size:15px;margin:16px 0 4px}
h1 span{white-space:nowrap}.confirmed{color:var(--good)}.likely{color:var(--fair)}.possible{color:var(--weak)}
ul{padding-left:20px;margin:6px 0}p{margin:8px 0}
pre,cite{font:12.5px/1.45 ui-monospace,monospace}cite{color:var(--soft)}
pre{background:var(--panel);padding:8px 10px;margin:6px 0;white-space:pre-wrap}pre.code{user-select:all;-webkit-user-select:all;border-left:3px solid var(--ok)}
summary{color:var(--soft);cursor:pointer;padding:3px 0}
table{border-collapse:collapse;width:100%;font-size:13px;margin:8px 0}
th,td{text-align:left;vertical-align:top;padding:3px 10px 3px 0}tr{border-bottom:1px solid var(--rule)}
th,td.short{white-space:nowrap}tr.causal,tr.affected{font-weight:600}
label{margin:0 6px 0 2px;font-size:13px}
#causal:not(:checked)~table .causal,#unknown:not(:checked)~table .unknown,#noise:not(:checked)~table .noise,#unrelated:not(:checked)~table .unrelated{display:none}
figure{margin:16px 0;display:flex;flex-wrap:wrap;gap:4px 28px;font-size:12px}figure p{margin:0;font-weight:600}
.panel{flex:3 1 0;min-width:0}.panel+.panel{flex:1 1 40px}.plot{display:flex}.plot>svg{flex:1;width:0}.plot .names{flex:none;width:130px;position:relative}.panel+.panel .names{display:none}
svg{overflow:visible}svg text{fill:var(--ink)}.group{font-weight:600;paint-order:stroke;stroke:var(--paper);stroke-width:4px}svg .tick{text-anchor:middle;font-size:11px;fill:var(--soft)}svg .number{text-anchor:middle;font-weight:600}
figcaption{flex:100%}figcaption span{white-space:nowrap;margin-right:14px}figcaption svg{width:16px;height:12px;margin-right:4px;vertical-align:-1px}figcaption ol{margin:6px 0;padding-left:20px}
.grid{stroke:var(--rule)}.active{fill:var(--ok)}.stall{fill:url(#hatch);stroke:var(--bad);stroke-width:.7}.hatch{stroke:var(--bad);stroke-width:1;opacity:.55}
.failure{stroke:var(--bad);stroke-width:2.2;fill:none}.recovery{fill:var(--paper);stroke:var(--good);stroke-width:2.2}
.onset{fill:var(--onset);fill-opacity:.3;stroke:var(--ink);stroke-width:.6}.change{stroke:var(--ink);stroke-dasharray:2 3}
@media screen and (max-width:800px){h1{font-size:19px}.panel,.panel+.panel{flex:100%}.plot{padding-right:12px}.plot .names,.panel+.panel .names{display:block;width:84px}.minor{display:none}
tr{display:block;padding:5px 0}tr:first-child,td:empty{display:none}td{display:inline-block;padding:0 12px 0 0}td.long{display:block}td.long[data-name=What]::before{content:none}td::before{content:attr(data-name) " ";color:var(--soft);font-weight:400}}
@media print{input,label{display:none}figure,tr,pre{break-inside:avoid}h2,h3{break-after:avoid}}
</style>
)html";

std::string Safe(string_view text) { return EscapeMarkup(Printable(text)); }

class HtmlWriter : public DocumentWriter {
 public:
  explicit HtmlWriter(const Report& report) : report_(report) {}
  std::string Take() {
    Block("");
    return std::move(out_);
  }

  void Title(string_view text, const Verdict& verdict) override {
    const std::string grade =
        verdict.grade ? absl::StrCat(" <span class=\"", Name(*verdict.grade), "\">", GradePhrase(verdict), "</span>")
                      : "";
    Block(absl::StrCat("<title>", Safe(text), "</title></head><body>\n<h1>", Safe(text), grade, "</h1>"));
  }
  void Heading(int level, string_view text) override {
    Block(absl::StrCat("<h", level, ">", Safe(text), "</h", level, ">"));
  }
  void Paragraph(string_view text) override { Block(absl::StrCat("<p>", Safe(text), "</p>")); }

  void Item(string_view label, string_view text, string_view citation) override {
    absl::StrAppend(&out_, std::exchange(in_list_, true) ? "" : "<ul>\n", "<li>");
    if (!label.empty()) absl::StrAppend(&out_, "<strong>", Safe(label), ":</strong> ");
    absl::StrAppend(&out_, Safe(text), citation.empty() ? "" : absl::StrCat(" <cite>", Safe(citation), "</cite>"),
                    "</li>\n");
  }

  // One click selects all of it.
  void Code(string_view text) override { Preformatted("<pre class=\"code\">", text); }
  void Quote(string_view text) override { Preformatted("<pre>", text); }
  void Fold(string_view summary) override { Block(absl::StrCat("<details><summary>", Safe(summary), "</summary>")); }
  void Unfold() override { Block("</details>"); }

  // On a narrow screen each row is a block, and each cell has its column's name before it.
  void Table(const std::vector<Row>& rows) override {
    std::string html = "<table>\n";
    for (const Row& row : rows) {
      std::string cells;
      std::string style;
      for (size_t i = 0; i < row.size(); ++i) {
        if (OneOf(rows[0][i], {"Role", "State"}) && &row != rows.data())
          style = absl::StrCat(" class=\"", Safe(row[i]), "\"");
        cells += &row == rows.data() ? absl::StrCat("<th>", Safe(row[i]), "</th>")
                                     : absl::StrCat("<td class=\"", row[i].size() <= 20 ? "short" : "long",
                                                    "\" data-name=\"", Safe(rows[0][i]), "\">", Safe(row[i]), "</td>");
      }
      absl::StrAppend(&html, "<tr", style, ">", cells, "</tr>\n");
    }
    Block(html + "</table>");
  }

  // Checkboxes and a style sheet filter the rows, so it works with scripts off.
  void Denials(const std::vector<Row>& rows) override {
    for (const char* role : Spellings(Role{}))
      Block(absl::StrCat(R"(<input type="checkbox" id=")", role, R"(" checked><label for=")", role, "\">", role,
                         "</label>"));
    Table(rows);
  }

  void Picture(const Incident& incident) override {
    Block(DrawLanes(incident, report_.zone, report_.totals.hosts > 1));
  }

 private:
  void Preformatted(string_view tag, string_view text) {
    std::vector<std::string> lines;
    for (const string_view line : Lines(text)) lines.push_back(Safe(line));
    Block(absl::StrCat(tag, Join(lines, "\n"), "</pre>"));
  }

  void Block(const std::string& html) {
    absl::StrAppend(&out_, std::exchange(in_list_, false) ? "</ul>\n" : "", html, "\n");
  }

  const Report& report_;
  std::string out_;
  bool in_list_ = false;
};

}  // namespace

std::string RenderHtml(const Report& report) {
  HtmlWriter writer(report);
  WriteDocument(report, {.incidents = 50, .rows = 1'000}, writer);
  return absl::StrCat(kHead, writer.Take(), "</body></html>\n");
}

}  // namespace sbdiag
