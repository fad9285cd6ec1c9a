#include "lib/privacy/plain_words.h"

#include <algorithm>

#include "absl/algorithm/container.h"
#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_split.h"
#include "lib/text/paths.h"
#include "lib/text/pattern.h"

namespace sbdiag {

namespace {

constexpr const char* kPlainWords =
    "a abort aborted about above accepting access accessing account acquire action active add adding address "
    "administrator after again agent all allocate allow allowed already an and another answer any api app append "
    "application apply archive are argument arguments argv as assertion at attach attempt attempts attribute "
    "attributes auth authentication available backoff bad bash be because been before binary bind binding blocked "
    "body broken buffer build bundle busy but by bytes cache call called can canceled cancelled cannot caught cause "
    "caused cert certificate change changing chdir check checking checkout child chmod chown chroot class cleanup "
    "client clone close closed code command commit compact compile completed component config configuration "
    "configure connect connected connecting connection container content context continue control copy copying "
    "corrupt could couldn crash crashed create created creating critical current daemon data database deadline "
    "deadlock debug default delete deleting denied deny dependency deprecated descriptor dest destination detail "
    "details device did dir directories directory disabled disconnected disk dispatch dns does doesn domain don down "
    "download due during eacces eaddrinuse eagain ebadf ebusy econnaborted econnrefused econnreset edeadlk edquot "
    "eexist ehostunreach eintr einval eio eisdir either eloop emfile empty enametoolong encountered end ended "
    "enetdown enetunreach enfile engine enoent enomem enospc enosys enotdir enotempty enotfound enotsup entry "
    "environment eof eperm epipe er erofs err errno error errors esrch etc etimedout event exceeded exception exdev "
    "exec executable execute executing execution existing exists exit exited expected expired extract fail failed "
    "failing failure fallback false fatal fetch file filename files filesystem find flush folder following for "
    "forbidden fork found from full function gateway get getting git group handle handler has have hint hook hooks "
    "host http https id ignored image import in inappropriate index info init initialize input install installing "
    "instead insufficient internal interpreter interrupted into invalid io is isn issue it item its job json keep "
    "key keychain kill killed large last later launch launching level library limit line link list listen listening "
    "listing load loading local lock locked locking log login long lookup lost lstat main make making malformed many "
    "max may mcp memory message method might missing mkdir mode model modify module most mount move moving ms msg "
    "must name need needs network new next no node none not note notice npm null oauth object occurred of offline on "
    "one only open opened opening operation option or os other out outcome output outside overloaded owner ownership "
    "package panic parent parse path paths perform perhaps permission permissions permitted pid pipe please plugin "
    "policy port preserve preserving privileges probably problem process program prompt protected provided proxy "
    "query queue quota raised rate re reached read reading readonly real reason recent reconnect refresh refused "
    "regular rejected remote remove removed removing rename renaming reply repository request requested require "
    "required requires reset resolve resource response restart result retries retrieve retry retrying returned rmdir "
    "root rule run running s sandbox save saving scandir script security seems send server service session set "
    "setting settings shell should shutdown shutil sigabrt sigbus sighup sigint sigkill signal sigpipe sigsegv "
    "sigsys sigterm size skipped skipping slow socket some source space spawn specified ssl stack stall start "
    "started starting startup stat state status stderr stdin stdout step still stop stopped storage store stream "
    "such sudo supported sure switch symlink sync syntax syscall system t table target task temp temporary "
    "terminated than that the then there this thread throw thrown time timed timeout timestamp tls to token too tool "
    "touch trace traceback tried true try trying ts type unable unauthorized unavailable uncaught undefined under "
    "unexpected unhandled unknown unlink unlinking unreachable unsupported up update updating upload usage use user "
    "using utime valid value verbose version via wait waiting warn warning was watch were when which while why will "
    "with without won worker working would writable write writing written you your ";

bool IsListedWord(string_view word) {
  static const auto& kWords = *[] {
    const std::vector<string_view> words = Words(kPlainWords);
    return new absl::flat_hash_set<string_view>(words.begin(), words.end());
  }();
  return kWords.contains(absl::AsciiStrToLower(word));
}

}  // namespace

std::vector<string_view> WordsOfMessage(string_view text) {
  static const Pattern kWord(R"re(\\u[0-9A-Fa-f]{4}|\\.|\x1b\[[0-9;]*m|)re"
                             R"re((?:\d{4}-\d\d-\d\d[T ])?\d\d:\d\d:\d\d[\d.:+Z-]*|[^\s'"`,:;=()\[\]{}<>\\]+)re");
  std::vector<string_view> words;
  for (const string_view word : kWord.Texts(text)) {
    if (word[0] == '\\' || absl::StartsWith(word, "\x1b[")) continue;
    if (absl::StartsWith(word, "//") || (absl::StrContains(word, '@') && !IsRooted(word))) {
      // An address's user, its host and each part of its path stand by themselves.
      for (const string_view part : absl::StrSplit(word, absl::ByAnyChar("/@?&#"), absl::SkipEmpty()))
        words.push_back(part);
    } else {
      words.push_back(word);
    }
  }
  return words;
}

bool IsPlainWord(string_view word) {
  static const Pattern kShape(
      R"(^(?:-?\d{1,3}(?:/\d{1,2})?|\d{1,6}(?:\.\d+)?m?s|[-|…]+|[A-Z][A-Za-z]{1,24}(?:Error|Exception)|com\.apple\.[\w.-]+|)"
      R"((?:\d{4}-\d\d-\d\d[T ])?\d\d:\d\d:\d\d[\d.:+Z-]*)\.?$)");
  if (IsListedWord(word) || kShape.Matches(word)) return true;
  std::string parts(word);
  std::replace_if(parts.begin(), parts.end(), [](char c) { return OneOf(c, "_.-!?"); }, ' ');
  const std::vector<string_view> each = Words(parts);
  return std::all_of(each.begin(), each.end(), IsListedWord);
}

std::vector<string_view> PrivateWords(string_view text, const Vocabulary& vocabulary) {
  std::vector<string_view> words = WordsOfMessage(text);
  std::erase_if(words, [&](string_view word) {
    const std::string lower = absl::AsciiStrToLower(word);
    const std::vector<string_view> parts = absl::StrSplit(lower, absl::ByAnyChar("_.-!?"), absl::SkipEmpty());
    return IsPlainWord(word) || absl::c_all_of(parts, [&](string_view part) {
             return IsListedWord(part) || vocabulary.words.contains(part);
           });
  });
  return words;
}

bool NamesPlace(string_view text, string_view word) {
  static const Pattern kBeforeHost(R"re((?:\bhost:?|ENOTFOUND|EAI_AGAIN|ECONNREFUSED|[Cc]onnect to|lookup) ['"]?$)re");
  static const Pattern kHost(R"(^[a-z0-9-]+(?:\.[a-z0-9-]+)+$)");
  if (IsRooted(word)) return !absl::StartsWith(word, "//") && word.find('/', 1) != kNowhere;
  const auto start = static_cast<size_t>(word.data() - text.data());
  const size_t reach = std::min<size_t>(start, 16);
  return kHost.Matches(word) && kBeforeHost.Matches(text.substr(start - reach, reach));
}

std::string LeaveOutWords(string_view text, const std::vector<string_view>& words) {
  static const Pattern kNumber(R"(^-?\d[\d.eE+-]*$)");
  static const Pattern kBeforeValue(R"((?:":|[\[,]) ?$)");
  static const Pattern kAfterValue(R"(^ ?[,\]}])");
  std::string kept;
  size_t done = 0;
  for (const string_view word : words) {
    const auto start = static_cast<size_t>(word.data() - text.data());
    const string_view between = text.substr(done, start - done);
    const bool first = done == 0;
    done = start + word.size();
    // JSON must stay JSON, or the number would seem to be needed.
    const bool number =
        kNumber.Matches(word) && kBeforeValue.Matches(between) && kAfterValue.Matches(text.substr(done, 2));
    if (first || between.find_first_not_of(' ') != kNowhere) absl::StrAppend(&kept, between, number ? "0" : kLeftOut);
  }
  return absl::StrCat(kept, text.substr(done));
}

}  // namespace sbdiag
