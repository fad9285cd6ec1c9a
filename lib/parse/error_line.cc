#include "lib/parse/error_line.h"

#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "lib/parse/call_names.h"
#include "lib/parse/error_words.h"
#include "lib/text/paths.h"
#include "lib/text/pattern.h"

namespace sbdiag {

namespace {

// Where in the line the error is named.
struct Mention {
  std::string error;
  size_t start = 0;
  size_t end = 0;
};

std::optional<Mention> FindMention(string_view line) {
  // Logins and remote services refuse in the same words.
  static const Pattern kRemote(
      R"((?i)permission denied(?: \((?:publickey|password|keyboard|gssapi)|, please try again| for (?:table|schema|relation|database)))");
  // A bare errno name counts only where programs put one, not in a sentence.
  static const Pattern kCode(
      R"re((?:^|: |\[|\(|code:? ['"]?|errno[=: ]+['"]?|Errno::|Unix\.|-1 |^\w+(?: \S+)? |: \w+(?: \S+)? |[A-Z]{4,} |failed with |error=|\.\.\. )(EPERM|EACCES|EROFS|EDEADLK))re"
      R"re((?:$|[:,'")\]]| \(| /| --|  | \d| \w+=))re");
  const std::string lower = absl::AsciiStrToLower(line);
  for (const auto& [phrase, error] : ErrorWords()) {
    const size_t at = lower.find(phrase.data(), 0, phrase.size());
    if (at == kNowhere) continue;
    if (kRemote.Matches(line)) return std::nullopt;
    return Mention{error, at, at + phrase.size()};
  }
  // These three numbers are the same on macOS and Linux. Where text follows, it is in a language that is not listed.
  static const Pattern kNumber(R"((?:\[Errno |\(os error |(?i:errno)[ =:]+-?)(1|13|30)(?:\]|\)|$|[,;]| \())");
  const Match code = kCode.Find(line);
  if (const Match number = code ? Match() : kNumber.Find(line)) {
    const auto start = static_cast<size_t>(number[0].data() - line.data());
    return Mention{number[1] == "1"    ? "EPERM"
                   : number[1] == "13" ? "EACCES"
                                       : "EROFS",
                   start, start + number[0].size()};
  }
  if (!code) return std::nullopt;
  const auto start = static_cast<size_t>(code[1].data() - line.data());
  return Mention{code.Text(1), start, start + code[1].size()};
}

bool NamesFile(string_view text) {
  static const Pattern kNoFile(
      R"(^(?:[A-Z_]+|line \d+|\d+|.*[\s()\[\]=].*|\w*(?:Error|Exception)|error|fatal|warning|panic|failed)$)");
  return IsRooted(text) || absl::StartsWith(text, "./") ||
         (!text.empty() && !kNoFile.Matches(text) && !IsCallName(text));
}

// The program, if `text` is a program's path with arguments. Those must not be kept as if they were part of a path.
string_view ProgramWithArguments(string_view text) {
  static const Pattern kCommand(R"(^(\S*/s?bin/[^\s/]+) +[^\s(])");
  return kCommand.Find(text)[1];
}

// A closing quote is one that a space, punctuation or the end follows: paths hold apostrophes.
string_view QuotedPath(string_view text, bool rooted_only) {
  static const Pattern kQuoted(
      R"re((?:^|[\s(:=])(?:'(.+?)'|"(.+?)"|`(.+?)['`]|‘(.+?)’|“(.+?)”|« ?(.+?) ?»|„(.+?)[“”]|»(.+?)«)(?:$|[\s:,.;)\]]))re");
  string_view relative;
  for (const Match& match : kQuoted.FindAll(text)) {
    if (!ProgramWithArguments(match.Any()).empty()) continue;
    if (IsRooted(match.Any())) return match.Any();
    if (relative.empty() && !IsCallName(match.Any())) relative = match.Any();
  }
  return rooted_only ? string_view() : relative;
}

string_view FindPath(string_view line, const Mention& mention) {
  const string_view before = line.substr(0, mention.start);
  const string_view after = line.substr(mention.end);
  static const Pattern kWindowsPath(R"re((?:^|[\s'"`(=?\\])([A-Za-z]:\\[^'"`*?|:]*[^'"`*?|:\s.,)]|[A-Za-z]:\\))re");
  if (const Match windows = absl::StrContains(line, ":\\") ? kWindowsPath.Find(line) : Match()) return windows[1];
  // A traceback's own file, and LibreSSL's source file, stand before the error; the real path is after.
  static const Pattern kAfter(
      R"(^(?: @ \w+)?(?::| -|,)?(?: \w+){0,3} +((?:~|\.{1,2})?/.*?)(?: \((?:Errno::|os error|errno).*)?$|^: ([^\s:'"]+)$)");
  static const Pattern kArgument(
      R"re(\b(?:f?open|mkdir|unlink|chmod|chown|stat|dlopen)\((~?/[^,()]+)[,)]|(?:[Pp]ath|file)=(~?/[^\s,]+))re");
  for (const string_view path :
       {QuotedPath(after, true), QuotedPath(before, true), kAfter.Find(after).Any(), kArgument.Find(line).Any()}) {
    if (!path.empty()) return path;
  }
  // "program: what PATH: error": the path may hold spaces, so it runs to the next colon.
  static const Pattern kBefore(
      R"((?:^|[\s(=])(~?/[^:]*?)(?: failed)?(?::\s|, \w+=| to /| -> |\s+\(|\s+-\s|\):?\s|\s*$))");
  const std::vector<Match> rooted = kBefore.FindAll(before);
  static const Pattern kSegment(R"(^[^:]+:(?:.*:)? (?:[a-z ]+ ([^:\s]*[./][^:\s]*)|([^:\s][^:]*)): *$)");
  const string_view segment = kSegment.Find(before).Any();
  for (const Match& match : rooted) {
    const bool is_program = match[1].data() == before.data() && (rooted.size() > 1 || !segment.empty());
    if (!is_program) return match[1];
  }
  for (const string_view path : {QuotedPath(after, false), QuotedPath(before, false)}) {
    if (!path.empty()) return path;
  }
  return NamesFile(segment) ? segment : string_view();
}

void FindProgram(string_view line, Failure& failure) {
  static const Pattern kProgram(R"(^-?(?:/\S*/)?([\w.+-]+|\(eval\))(?:\[(\d+)\])?(?::\d+)?: )");
  static const Pattern kLevel(
      R"((?i)^(?:[\w.]*(?:error|exception)|fatal|warn(?:ing)?|panic|failed|detail|reason|cause|stderr|err|e[a-z]{3,6}|shell-init)$)");
  static const Pattern kTracedPid(R"(^(?:\[pid +(\d+)\]|(\d+) +\w+\())");
  if (const Match program = kProgram.Find(line); program && !kLevel.Matches(program[1])) {
    failure.process = program.Text(1);
    failure.pid = ToInteger(program[2]);
  } else {
    failure.pid = ToInteger(kTracedPid.Find(line).Any());
  }
}

void FindIpcKey(string_view line, Failure& failure) {
  static const Pattern kKey(R"((?:shm|sem)get\((?:key=)?(?:0x([0-9a-f]+)|(\d+)))");
  if (const Match key = kKey.Find(line)) failure.ipc_key = key[1].empty() ? ToInteger(key[2]) : ToInteger(key[1], 16);
}

bool IsShell(string_view process) {
  return OneOf(process, {"sh", "bash", "zsh", "dash", "fish", "ksh", "(eval)", "env"});
}

// The argument of `command` that `name` abbreviates; with no name, its only path.
std::string PathInCommand(string_view command, string_view name) {
  static const Pattern kArgument(R"re([\s(](?:'(~?/[^']+)'|"(~?/[^"]+)"|(~?/(?:\\ |[^\s;|&)'"])+)))re");
  std::vector<std::string> found;
  for (const Match& match : kArgument.FindAll(command)) {
    static const Pattern kEscapedSpace(R"(\\ )");
    const std::string path = kEscapedSpace.Replace(match.Any(), " ");
    static const Pattern kProgram(R"(/s?bin/[^/]+$|^/dev/null$)");
    if (name.empty() ? !kProgram.Matches(path) : SamePath(name, path)) AddOnce(found, path);
  }
  return found.size() == 1 ? found.front() : "";
}

// "failed to load user settings: EPERM" has a speaker's word in its label, but the label tells of a file or a failure,
// and a system's error comes right after it.
bool ReportsOwnFailure(string_view line) {
  static const Pattern kLabel(R"re(^(?:\[\w+\]:? *)*((?:[\w-]+ )*[\w-]+)(?:[:=] ?| ["'`])(.*))re");
  static const Pattern kSaying(R"((?i)\b(?:said|says|wrote|asked|typed|quot\w+|echo\w*)\b)");
  static const Pattern kTrouble(
      R"((?i)\b(?:fail\w*|error|cannot|not|unable|settings|config\w*|files?|folders?|dir\w*|cache|(?:load|read|sav|writ|open)ing)\b)");
  static const Pattern kSystemError(
      R"re(^(?:\w*Error: )?(?:E[A-Z]{3,}\b|\[Errno |(?i:operation not permitted|permission denied|read-only file)|(?:\w+ )?['"]?~?/))re");
  const Match label = kLabel.Find(line);
  return label && !kSaying.Matches(label[1]) && kTrouble.Matches(label[1]) && kSystemError.Matches(label[2]);
}

Failure ParseAround(string_view line, const Mention& mention) {
  Failure failure;
  failure.error = mention.error;
  FindProgram(line, failure);
  string_view path = FindPath(line, mention);
  if (const string_view program = ProgramWithArguments(path); !program.empty()) path = program;
  // Words inside the path are no clue to the call.
  const auto path_at = path.empty() ? line.size() : static_cast<size_t>(path.data() - line.data());
  NameCall(absl::StrCat(line.substr(0, path_at), " ", line.substr(path_at + path.size())), failure);
  const bool has_file = IsFileAccess(failure.access) || IsRooted(path);
  if (has_file && path.size() <= 4096) failure.path = absl::StrReplaceAll(Trim(path), {{"\\\\", "\\"}});
  FindIpcKey(line, failure);
  return failure;
}

}  // namespace

std::optional<Failure> ParseErrorLine(string_view line) {
  const std::optional<Mention> mention = FindMention(line);
  if (!mention) return std::nullopt;
  return ParseAround(line, *mention);
}

Failure ParseSymptomLine(string_view line, string_view words) {
  if (!words.empty()) {
    const auto start = static_cast<size_t>(words.data() - line.data());
    return ParseAround(line, {"", start, start + words.size()});
  }
  Failure failure;
  FindProgram(line, failure);
  NameCall(line, failure);
  return failure;
}

bool AmendFailure(string_view line, Failure& failure) {
  static const Pattern kField(R"re(^(?:npm (?:error|ERR!) +)?(code|errno|syscall|path|dest):? +['"]?(.*?)['"]?,?$)re");
  if (const Match field = kField.Find(line)) {
    if (field[1] == "syscall") NameCall(field[2], failure);
    if (field[1] == "path" && failure.path.empty()) {
      failure.path = field.Text(2);
      failure.text = Shorten(absl::StrCat(failure.text, ", path ", failure.path), 600);
    }
    return field[1] != "code" || field[2] == failure.error;
  }
  if (!absl::StrContains(line, "system call was")) return false;
  NameCall(line, failure);
  FindIpcKey(line, failure);
  if (!IsFileAccess(failure.access)) failure.path.clear();
  return true;
}

void CompleteFailure(Failure& failure, string_view cwd, string_view previous_line) {
  static const Pattern kSourceCall(R"(\w\.\w+\(|\b(?:open|child_exception_type)\()");
  if (failure.call.empty() && absl::StrContains(failure.text, "[Errno ") && kSourceCall.Matches(previous_line))
    NameCall(previous_line, failure);
  if (failure.call == "getcwd" && failure.path.empty()) failure.path = std::string(cwd);
  if (!IsFileAccess(failure.access) || (failure.error.empty() && !Modifies(failure.access) && failure.path.empty()))
    return;
  if (failure.access == Access::kUnknown && IsShell(failure.process) && !failure.path.empty()) {
    static const Pattern kProgram(R"(/s?bin/[^/]+$|\.sh$|^\./)");
    const size_t redirect = failure.command.rfind('>');
    if (redirect != kNowhere && absl::StrContains(failure.command.substr(redirect), BaseName(failure.path))) {
      failure.access = Access::kWrite;
    } else if (kProgram.Matches(failure.path) || absl::StartsWith(failure.command, failure.path)) {
      failure.access = Access::kExec;
    }
  }
  // make itself opens only makefiles. Any other file that it names is a recipe's program.
  static const Pattern kMakefile(R"((?i)makefile|\.(?:mk|make?|d)$)");
  if (failure.access == Access::kUnknown && OneOf(failure.process, {"make", "gmake"}) && failure.error == "EACCES" &&
      !failure.path.empty() && !kMakefile.Matches(failure.path))
    failure.access = Access::kExec;
  if (IsRooted(failure.path) || absl::StrContains(failure.path, ":\\")) return;
  if (std::string full = PathInCommand(failure.command, failure.path); !full.empty() && failure.path != ".") {
    failure.path = std::move(full);
  } else if (!failure.path.empty() && IsRooted(cwd)) {
    failure.path = CleanPath(JoinPath(cwd, failure.path));
  }
}

bool NamesPassingTest(string_view line) {
  static const Pattern kPassed(
      R"(^\s*(?:✓|✔|√|✅|ok \d+ |# Subtest: |(?:--- )?PASS(?:ED)?[: \t]|\(pass\) |\[ *(?:OK|PASS|PASSED) *\])|)"
      R"((?:\.\.\. ?ok| PASSED(?: +\[ *\d+%\])?)\s*$)");
  return kPassed.Matches(line);
}

bool QuotesConversation(string_view line) {
  static const Pattern kSpeech(
      R"re((?i)^(?:\[\w+\]:? *)*(?:[\w-]+ ){0,4}(?:user|assistant|human|prompt|conversation|context|notes?|memory|summary|said|says|wrote|quot\w+|echo\w*))re"
      R"re((?: [\w-]+){0,3}(?:[:=] ?| ["'`])|"(?:role|prompt)" ?:)re");
  static const Pattern kErrorLevel(R"((?i)^\[?(?:error|fatal)\b)");
  static const Pattern kQuotedError(
      R"re((?i)^\[(?:debug|info|verbose|trace)\][^"`]*["`][^"`]*(?:EPERM|EACCES|not permitted|permission denied))re");
  static const Pattern kToolError(R"((?i)^\[\w+\][^"`]*\b(?:error|failed|stderr)\b)");
  return !kErrorLevel.Matches(line) && !ReportsOwnFailure(line) &&
         (kSpeech.Matches(line) || (kQuotedError.Matches(line) && !kToolError.Matches(line)));
}

std::vector<string_view> ErrorLiterals() {
  std::vector<string_view> literals = {"not permitted",   "EPERM",     "EACCES",     "EROFS",      "EDEADLK",
                                       "system call was", "Errno 1",   "Errno 30",   "errno=1",    "errno = 1",
                                       "errno: 1",        "errno: -1", "os error 1", "os error 30"};
  for (const auto& words : ErrorWords()) literals.push_back(words.first);
  return literals;
}

}  // namespace sbdiag
