#include "lib/rules/headline.h"

#include "absl/algorithm/container.h"
#include "lib/rules/episode_records.h"
#include "lib/text/shell_command.h"

namespace sbdiag {

namespace {

struct AccessWords {
  Access access;
  const char* verb;  // before its path or host
  const char* noun;
};

constexpr AccessWords kAccessWords[] = {{Access::kUnknown, "use", "access to a file"},
                                        {Access::kStat, "look at", "access to a file"},
                                        {Access::kRead, "read", "a read"},
                                        {Access::kList, "list", "access to a folder"},
                                        {Access::kWrite, "write to", "a write"},
                                        {Access::kCreate, "create", "a write"},
                                        {Access::kRemove, "remove", "a removal"},
                                        {Access::kExec, "run", "a program's start"},
                                        {Access::kOwn, "change the attributes of", "a change of attributes"},
                                        {Access::kBind, "listen on", "a server's start"},
                                        {Access::kConnect, "reach", "a connection"}};

const AccessWords* WordsOfAccess(Access access) {
  const auto* found = absl::c_find_if(kAccessWords, [&](const AccessWords& words) { return words.access == access; });
  return found == std::end(kAccessWords) ? nullptr : found;
}

std::string Blocked(Access access, const Failure& failure, const Vocabulary& vocabulary, const Incident& incident) {
  std::string operation = incident.operation.value_or("");
  if (const std::string& label = vocabulary.OperationNamed(operation).label; !label.empty()) return label;
  const AccessWords* words = WordsOfAccess(access);
  if (words != nullptr && (access != Access::kUnknown || incident.target)) return words->noun;
  if (absl::StrContains(operation, '-')) return operation;
  // A call stands for its whole family, so it is named only if the evidence itself names it.
  if (!operation.empty() && (failure.call != operation || FindFolded(failure.text, operation) != kNowhere))
    return operation + "()";
  return incident.verdict.cause == kAgentPolicy ? "a call" : "the program";
}

// A prompt in a paste may be far from the error, and a wrapper or a pipeline has several programs.
std::string ProgramThatFailed(const Failure& failure, const Vocabulary& vocabulary) {
  static const Pattern kSigned(R"(^(p?npm|yarn|gyp) (?:error|ERR!) )");
  if (const Match name = kSigned.Find(failure.text); name && failure.process.empty()) return name.Text(1);
  const std::vector<Invocation> runs = ShellCommand(failure.command).Invocations();
  if (!failure.process.empty() || runs.size() != 1 || failure.origin.provenance != Provenance::kCollected ||
      failure.elsewhere ||
      absl::c_any_of(vocabulary.tools, [&](const Tool& tool) { return tool.program.Matches(runs[0].program); }))
    return failure.process;
  return runs[0].program;
}

// Of the failure itself, since the target may be a folder above its path that blocks.
std::optional<std::string> AttemptOf(const Failure& failure, const Incident& incident) {
  std::string object = failure.remote.empty() ? failure.path : failure.remote;
  if (incident.Count(State::kAffected) > 1 && incident.target && IsUnder(object, *incident.target) &&
      object != *incident.target)
    object = "files in " + *incident.target;
  if (object.empty() && failure.access == Access::kBind && failure.port > 0)
    object = absl::StrCat("port ", *failure.port);
  const AccessWords* words = WordsOfAccess(failure.access);
  if (words == nullptr || object.empty() || IsElided(object)) return std::nullopt;
  std::string verb = words->verb;
  // The same call reads and writes, and an error does not always tell which.
  if (failure.call == "rename" || (failure.call == "open" && !Modifies(failure.access))) verb = failure.call;
  if (OneOf(failure.call, {"chown", "chmod"}))
    verb = failure.call == "chown" ? "change the owner of" : "change the mode of";
  return absl::StrCat(verb, " ", Shorten(object, 400));
}

std::optional<std::string> WrongAdvice(const Episode& episode, const Vocabulary& vocabulary, const Incident& incident) {
  for (const Advice& advice : vocabulary.advice) {
    const auto gave = [&](const Failure* failure) { return failure->advice == advice.id; };
    if (Has(advice.futile, incident.verdict.cause) && absl::c_any_of(episode.failures, gave))
      return absl::StrCat(incident.program.value_or("The program"), " suggests ", advice.says, ". ",
                          incident.verdict.grade == Grade::kPossible ? "If so, that" : "That", " will not help.");
  }
  return std::nullopt;
}

}  // namespace

void WordHeadline(const Episode& episode, const Vocabulary& vocabulary, Access access, Incident& incident) {
  const Cause& cause = vocabulary.CauseNamed(incident.verdict.cause);
  const Failure none;
  const Failure& failure = episode.failures.empty() ? none : *episode.failures[0];
  const std::string program = ProgramThatFailed(failure, vocabulary);
  if (!program.empty() && !IsElided(program)) incident.program = program;
  incident.attempt = AttemptOf(failure, incident);
  incident.wrong_advice = WrongAdvice(episode, vocabulary, incident);

  std::string subject = cause.subject;
  for (const ToolSighting& seen : episode.tools) {
    const Tool* tool = vocabulary.FindLabelled(seen.id);
    if (tool == nullptr || incident.tool || !TakesFixes(seen, episode)) continue;
    incident.tool = tool->label;
    if (cause.id == kAgentPolicy) {
      subject = tool->label + (access == Access::kConnect ? "'s proxy" : "'s own rules");
    } else if (cause.grants != GrantStyle::kNone && seen.confines && !tool->sandbox.empty()) {
      subject = tool->sandbox;
    }
  }
  const std::string blocked = Blocked(access, failure, vocabulary, incident);
  if (!incident.verdict.grade) {
    const bool refused = !episode.doubt && (incident.operation || incident.target) && blocked != "the program";
    incident.headline = refused ? absl::StrCat("Undetermined: ", blocked, " failed") : "Undetermined";
  } else if (failure.foreseen) {
    incident.headline = absl::StrCat(subject, " would block ", blocked);
  } else {
    incident.headline =
        absl::StrCat(subject, incident.verdict.grade == Grade::kPossible ? " may have blocked " : " blocked ", blocked,
                     Has(incident.separated_by, "overlap") ? " while commands overlapped" : "");
  }
}

}  // namespace sbdiag
