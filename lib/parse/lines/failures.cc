// Errors that programs report, by an errno or by one of the rules' symptoms, and the lines around them.

#include "absl/strings/str_cat.h"
#include "lib/parse/lines/formats.h"
#include "lib/parse/refusal/error_block.h"
#include "lib/parse/refusal/error_words.h"
#include "lib/parse/refusal/quotation.h"

namespace sbdiag {
namespace {

class FailureReader : public LineReader {
 public:
  explicit FailureReader(TextState& state) : state_(state) {}

  bool Read(const Message& message) override {
    Failure* last = Recent(message);
    if (last != nullptr && AmendFailure(message.text, *last)) return true;
    std::optional<Failure> failure;
    // The system's daemons meet errors all day; that is not the user's failure.
    if (message.signs != nullptr && !NamesPassingTest(message.text) &&
        !(message.daemon && message.signs->symptoms.empty())) {
      if (NoteServer(message)) return true;
      failure = ReadFailure(message.signs->spans, message.signs->symptoms, ScopeOf(message));
    }
    if (!failure) {
      Remember(message);
      NoteAdvice(message);
      return false;
    }
    if (failure->weak && state_.FollowsServersRefusal()) return true;
    if (!failure->weak) ++state_.refusals;
    if (last == nullptr || !GiveErrno(*failure, message, *last)) Add(*std::move(failure), message);
    NoteAdvice(message);
    return true;
  }

  void OnCommand() override {
    last_.reset();
    earlier_.clear();
  }

 private:
  Failure* Recent(const Message& message) {
    const bool near = last_ && state_.step - last_step_ <= kFollowUpLines && message.record.process == last_writer_;
    return near ? &state_.evidence().failures[*last_] : nullptr;
  }

  Scope ScopeOf(const Message& message) const {
    if (state_.mode == TextMode::kToolOutput) return Scope::kCalls;
    return state_.mode == TextMode::kTerminal && message.bare ? Scope::kOutput : Scope::kAnywhere;
  }

  // Only what a program printed itself: a log's records come from many.
  void Remember(const Message& message) {
    constexpr size_t kLinesBack = 6;
    if (!message.record.process.empty() || (message.record.stamp && message.signs == nullptr)) return;
    if (earlier_.size() >= kLinesBack) earlier_.pop_back();
    earlier_.emplace_front(message.text.substr(0, 1'000));
  }

  void NoteAdvice(const Message& message) {
    constexpr int64_t kLinesToAdvice = 30;
    if (!last_ || !message.bare || state_.step - last_step_ > kLinesToAdvice) return;
    Failure& failure = state_.evidence().failures[*last_];
    for (const Advice& advice : state_.builder.lexicon().vocabulary().advice) {
      if (failure.advice.empty() && advice.words.Matches(message.text)) failure.advice = advice.id;
    }
  }

  bool NoteServer(const Message& message) {
    for (const SymptomMatch& found : message.signs->symptoms) {
      if (found.symptom->refused_by.empty()) continue;
      std::optional<Claim>& first = state_.evidence().server_refusal;
      if (!first)
        first = Claim{found.symptom->refused_by, state_.Here(), Shorten(message.text, 300), found.symptom->sign.id};
      return true;
    }
    return false;
  }

  // Some programs say what failed, and only some lines later why.
  static bool GiveErrno(const Failure& cause, const Message& message, Failure& failure) {
    if (!cause.symptom.empty() || !cause.path.empty() || !IsFileAccess(cause.access) || !failure.weak ||
        failure.path.empty())
      return false;
    failure.symptom.clear();
    failure.other_symptoms.clear();
    failure.weak = false;
    failure.error = cause.error;
    failure.text = Shorten(absl::StrCat(failure.text, ": ", message.text), 600);
    return true;
  }

  void Add(Failure failure, const Message& message) {
    failure.text = Shorten(message.text, 600);
    failure.wording = Shorten(failure.wording, 600);
    if (message.record.process.empty()) LookBack(earlier_, failure);
    earlier_.clear();
    if (failure.process.empty()) failure.process = std::string(message.record.process);
    if (!failure.pid) failure.pid = message.record.pid;
    if (!message.daemon) std::tie(failure.command, failure.cwd) = std::tie(state_.context.command, state_.context.cwd);
    failure.session = state_.context.session;
    failure.time = state_.time;
    failure.origin = state_.Here();
    // After another error, nothing in the line before can have a bearing on it.
    const bool floods = state_.mode == TextMode::kTerminal || state_.mode == TextMode::kSessionLog;
    if (floods && (message.bare || message.record.stamp) && failure.symptom.empty() && message.signs->tools.empty() &&
        last_step_ == state_.step - 1 && message.line.size() < 300)
      state_.repeats.Learn(message.line, message.record, failure, state_.step);
    // A copy does not say which of its ends was refused. It is the one that it makes, unless TCC guards only its
    // source.
    const Vocabulary& vocabulary = state_.builder.lexicon().vocabulary();
    if (failure.error == "EPERM" && vocabulary.FindPlace(failure.detail) != nullptr &&
        vocabulary.FindPlace(failure.path) == nullptr)
      std::tie(failure.path, failure.access) = std::pair(failure.detail, Access::kRead);
    CompleteFailure(failure);
    const bool kept = state_.builder.AddFailure(std::move(failure)) != nullptr;
    last_ = kept ? std::optional(state_.evidence().failures.size() - 1) : std::nullopt;
    last_step_ = state_.step;
    last_writer_ = std::string(message.record.process);
  }

  TextState& state_;
  std::optional<size_t> last_;
  int64_t last_step_ = 0;
  std::string last_writer_;
  std::deque<std::string> earlier_;
};

}  // namespace

LineFormat FailureLines() {
  std::vector<string_view> literals = ErrnoLiterals();
  literals.emplace_back("system call was");
  return {literals, StartReader<FailureReader>};
}

}  // namespace sbdiag
