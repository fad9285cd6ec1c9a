#include "lib/collect/abridge.h"

#include <algorithm>

#include "absl/container/flat_hash_set.h"
#include "lib/parse/framing/log_excerpt.h"
#include "lib/parse/refusal/quotation.h"
#include "lib/privacy/log_filter.h"
#include "lib/privacy/refusal_lines.h"

namespace sbdiag {

namespace {

constexpr size_t kLongestLine = 2'000;
// The first and the last are kept, as far as the file's share of the bundle goes.
constexpr Cap kErrorsInBudget{0, "failure", "error"};
// A run of left-out lines never spans a gap that could matter to a stall.
constexpr absl::Duration kLongestHiddenGap = absl::Seconds(30);

class RunWriter {
 public:
  void Keep(string_view line) {
    Flush();
    absl::StrAppend(&text_, Shorten(line, kLongestLine), "\n");
  }

  void LeaveOut(absl::Time time) {
    if (count_ > 0 && absl::AbsDuration(time - last_) > kLongestHiddenGap) Flush();
    if (count_++ == 0) first_ = time;
    last_ = time;
  }

  std::string Take() {
    Flush();
    return std::move(text_);
  }

 private:
  void Flush() {
    if (count_ > 0) text_ += FormatElidedRun(first_, last_, std::exchange(count_, 0));
  }

  std::string text_;
  absl::Time first_;
  absl::Time last_;
  int64_t count_ = 0;
};

}  // namespace

LogText AbridgeLog(string_view text, const Plan& plan, size_t budget) {
  RunWriter writer;
  LogFilter filter(*plan.lexicon, plan.zone);
  Cuts cuts;
  When time;
  bool conversation = false;
  size_t spent = 0;
  int following = 0;
  const auto keep = [&](string_view line, When own_time) {
    const std::string kept = plan.request.keep_text ? std::string(line) : filter.Reduce(line, own_time);
    if (!kept.empty()) writer.Keep(kept);
  };
  for (const string_view line : Lines(text)) {
    const When own_time = TimeOfLine(line, plan.zone);
    if (own_time) time = own_time;
    if (!plan.window.Holds(time)) continue;
    const size_t left = text.size() - static_cast<size_t>(line.data() - text.data());
    const bool relevant = plan.lexicon->Mentions(line);
    const bool in_tail = text.size() <= budget || left <= budget / 2;
    const bool wanted = in_tail || ((relevant || following > 0) && spent < budget / 2);
    // A line with no time of its own continues the one before, conversation included.
    if (own_time || !time)
      conversation =
          (wanted || relevant) && QuotesConversation(Trim(line.substr(ParseStamp(line).value_or(Stamp()).size)));
    following = relevant ? 3 : std::max(following - 1, 0);
    if (wanted && !conversation) {
      std::string errors;
      // Its start has the time, and its error lies past the cut.
      if (relevant && line.size() > kLongestLine && !plan.lexicon->Mentions(Shorten(line, kLongestLine)))
        errors = RefusalLines({.text = line, .failed = true}, *plan.lexicon, cuts, "");
      const std::string start = own_time ? FormatUtc(*own_time) + " … " : "";
      for (const string_view error : Lines(errors)) keep(absl::StrCat(start, error), own_time);
      if (errors.empty()) keep(absl::StartsWith(line, "{") ? std::string(line) : Shorten(line, kLongestLine), own_time);
      spent += errors.empty() ? std::min(line.size(), kLongestLine) : errors.size();
    } else if (relevant && !conversation) {
      cuts.Count(kErrorsInBudget, "", 1);
    } else if (own_time) {
      writer.LeaveOut(*own_time);
    }
  }
  return {writer.Take(), cuts.StatusOf("")};
}

KeptTurns AbridgeTurns(std::vector<Turn> turns, size_t budget) {
  constexpr size_t kBytesEach = 160;
  absl::flat_hash_set<string_view> refused;

  const bool sandboxed =
      std::any_of(turns.begin(), turns.end(), [](const Turn& turn) { return turn.sandboxed == true; });
  for (const Turn& turn : turns) {
    const bool let_out = turn.sandboxed == false && (sandboxed || turn.type == TurnType::kCall);
    if (turn.Refused() || turn.unread || !turn.mends.empty() || let_out) refused.insert(turn.id);
  }
  // Past the budget, one call in so many stands for the rest.
  const size_t stride = 1 + (turns.size() * kBytesEach / budget);
  absl::flat_hash_set<string_view> sampled;
  sampled.reserve(turns.size() / stride);
  std::vector<size_t> places;
  size_t spent = 0;
  Cuts cuts;
  Turn unstated;  // the changes in turns that were left out
  size_t calls = 0;
  size_t notes = 0;
  for (size_t i = 0; i < turns.size(); ++i) {
    Turn& turn = turns[i];
    if (turn.type == TurnType::kCall && calls++ % stride == 0) sampled.insert(turn.id);
    const bool near_end = turns.size() - i <= 10;
    for (const auto member : {&Turn::version, &Turn::cwd}) {
      if (!(turn.*member).empty()) unstated.*member = std::exchange(turn.*member, {});
    }
    const bool news = !unstated.version.empty();
    const bool relevant = !refused.empty() && refused.contains(turn.id);
    const bool wanted =
        turn.type == TurnType::kNote ? notes++ % stride == 0 : stride == 1 || relevant || sampled.contains(turn.id);
    if (!wanted && !near_end && !news) continue;
    if (spent > 2 * budget && !near_end) {
      if (turn.Refused()) cuts.Count(kErrorsInBudget, "", 1);
      continue;
    }
    turn.version.swap(unstated.version);
    turn.cwd.swap(unstated.cwd);
    spent += kBytesEach + turn.output.size() + turn.command.size();
    places.push_back(i);
  }
  KeptTurns kept{.status = cuts.StatusOf("")};
  kept.turns.reserve(places.size());
  for (const size_t place : places) kept.turns.push_back(std::move(turns[place]));
  return kept;
}

}  // namespace sbdiag
