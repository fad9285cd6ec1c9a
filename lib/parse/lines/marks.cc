// Hints of the system, and of what is in use on it. Their patterns are the rules'.

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "lib/parse/lines/formats.h"
#include "lib/text/shell_command.h"

namespace sbdiag {
namespace {

class MarkReader : public LineReader {
 public:
  explicit MarkReader(TextState& state) : state_(state) {}

  bool Read(const Message& message) override {
    static const Pattern kListingRow(R"(^[-dlcbsp][rwxsStT-]{9}\S* +(?:\S+ +){2,4})");
    // An idle record must change nothing.
    if (message.signs != nullptr ? message.record.unified
                                 : !message.bare || state_.mode != TextMode::kTerminal || message.record.stamp)
      return false;
    if (!IsSearching()) return false;
    const Match row = kListingRow.Find(message.text);
    const string_view writer = message.record.process;
    Note(absl::StrCat(state_.carrier, writer, writer.empty() ? "" : ": ", row ? row[0] : message.text),
         {std::string(writer), std::string(ProgramOfLine(message.text))});
    return false;
  }

  void OnCommand() override {
    if (!IsSearching()) return;
    std::vector<std::string> programs;
    for (Invocation& run : ShellCommand(state_.context.command).Invocations())
      programs.push_back(std::move(run.program));
    Note(absl::StrCat("'", state_.context.cwd, "/' $ ", state_.context.command), programs);
  }

 private:
  bool IsSearching() const { return state_.builder.options().context && lines_ <= kLinesSearchedForMarks; }

  // The first lines of a flood bear the marks of the rest. They are hints, so none that is missed hides a refusal.
  void Note(const std::string& line, const std::vector<std::string>& programs) {
    if (++lines_ > kLinesSearchedForMarks) return;
    const Spans spans = CutPaths(line);
    for (const Mark& mark : state_.builder.lexicon().vocabulary().marks) {
      if (!Has(state_.evidence().marks, mark.id) &&
          (mark.line.Matches(line) || mark.wording.Matches(spans.wording) ||
           absl::c_any_of(spans.paths, [&](const PathSpan& span) { return mark.path.Matches(span.path); }) ||
           absl::c_any_of(programs,
                          [&](const std::string& name) { return !name.empty() && mark.program.Matches(name); })))
        state_.evidence().marks.push_back(mark.id);
    }
  }

  TextState& state_;
  int lines_ = 0;
};

}  // namespace

LineFormat MarkLines() { return {{}, StartReader<MarkReader>}; }

}  // namespace sbdiag
