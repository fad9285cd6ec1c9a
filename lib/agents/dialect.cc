#include "lib/agents/dialect.h"

namespace sbdiag {

Turn& SessionEvents::Note(absl::Time time) {
  Turn& turn = turns.emplace_back();
  turn.time = time;
  return turn;
}

Turn& SessionEvents::Call(absl::Time time, string_view id, string_view tool, string_view subject) {
  Turn& turn = Note(time);
  turn.type = TurnType::kCall;
  turn.id.append(id.data(), id.size());
  turn.tool.append(tool.data(), tool.size());
  turn.command.append(subject.data(), subject.size());
  return turn;
}

Turn& SessionEvents::Result(absl::Time time, string_view id, std::string output, std::optional<bool> failed) {
  Turn& turn = Note(time);
  turn.type = TurnType::kResult;
  turn.id.append(id.data(), id.size());
  turn.failed = failed.value_or(false);
  turn.outcome_unknown = !failed;
  turn.output = std::move(output);
  return turn;
}

bool SessionEvents::HasRoom(size_t calls) {
  if (calls >= kMostOpenCalls) ++forgotten;
  return calls < kMostOpenCalls;
}

std::string TextOfBlocks(JsonValue content) {
  std::string text = content.String();
  for (const JsonValue block : content.Items()) absl::StrAppend(&text, block["text"].Text(), "\n");
  return text;
}

When TimeOfValue(JsonValue value) {
  return value.IsString() ? ParseTime(value.Text()) : FromEpoch(value.Integer().value_or(0));
}

std::vector<std::string> StringsOf(JsonValue value) {
  const std::vector<string_view> strings = value.Strings();
  return {strings.begin(), strings.end()};
}

}  // namespace sbdiag
