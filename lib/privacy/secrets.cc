#include "lib/privacy/secrets.h"

#include <algorithm>
#include <vector>

#include "lib/text/pattern.h"

namespace sbdiag {

namespace {

constexpr string_view kSecretName =
    R"((?:pass(?:word|wd|phrase)|secret|token|api[_-]?key|(?:access|account|private|secret|signing|auth)[_-]?key|credentials?|cookie))";
// These name a secret only as a whole word, or as the last of several.
constexpr string_view kShortName = R"((?:[_.-](?:key|pwd?|pass|auth|pat|dsn)|\b(?:pass|pwd?|sig)))";
// Followed by a key of the vendor's.
constexpr string_view kVendorPrefix =
    R"((?:sk-(?:ant|proj|svcacct|admin|or)-|[sr]k_(?:live|test)_|AIza|gh[pousr]_|github_pat_|gl(?:pat|rt|dt|ptt)-|xox[a-z]-|xapp-|)"
    R"(ya29\.|whsec_|SG\.|hv[sbr]\.|do[opr]_v1_|dckr_pat_|tskey-|GOCSPX-|ATATT|lin_api_|shp(?:at|ca|pa|ss)_|AGE-SECRET-KEY-))";
// Ordinary names start so too, so what follows must be long and of one piece.
constexpr string_view kShortPrefix = R"((?:sk-|npm_|hf_|pypi-|gsk_|xai-|ntn_|dapi|ops_|sbp_|AKIA|ASIA))";
constexpr string_view kPasswordTaker =
    R"((?:mysql\w*|mariadb|sshpass|docker|podman|redis-cli|mongo\w*|sqlcmd|security|unzip|zip|curl|sqlplus|gh|aws|npm) )";

// In each, group 1 is kept and the rest of the match is the secret.
const std::vector<Pattern>& SecretPatterns() {
  // Quotes may be escaped any number of times, since logs nest JSON in JSON.
  constexpr string_view kValue = R"re((?:\\*"[^"\n]*[^"\\\n]\\*"|'[^'\n]+'|[^\s"'\\]*[^\s"'\\,;:]))re";
  constexpr string_view kUrl = R"re([A-Za-z][\w+.-]*:\\?/\\?/)re";
  static const std::vector<Pattern> kPatterns = {
      Pattern(R"((?s)()-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----(?:.*?-----END [A-Z ]*-----|[\w+/=\s\\]*))"),
      Pattern(absl::StrCat(R"((?m)(^|[^\w-]|\\[nrt]|%[0-9A-F]{2})(?:)", kVendorPrefix, R"([\w.-]{5,}[\w-]|)",
                           kShortPrefix,
                           R"([A-Za-z0-9]{16,}[\w-]*|1\\?/\\?/0[\w-]{16,}|eyJ[\w-]{6,}\.[\w-]{6,}(?:\.[\w-]*)?))")),
      // An unknown scheme cannot be told from a key, so it goes too.
      Pattern(
          R"re((?i)(authorization\\*["']?\s*[:=]\s*\\*["']?(?:(?:bearer|basic|token|digest|negotiate) +)?))re"
          R"re((?:[a-z][\w-]* +)?(?:\w+=\\*"[^"\n]*"|[^\s"'\\]*[^\s"'\\,:])(?:, *\w+=(?:\\*"[^"\n]*"|[^\s"'\\,]+))*)re"),
      Pattern(R"re((?i)(\bbearer\s+)[\w.~+/=-]{8,})re"),
      Pattern(R"re((?i)(cookie: *)[^\s"'=]+=[^\s"';]*(?:; *[^\s"';]+)*)re"),
      // A URL's password, a token in the place of its user, its query, and the path of a web hook.
      Pattern(R"re(((?:^|[\s"'])//[^\s:/@"']+:)[^\s/"']+@)re"),
      Pattern(absl::StrCat("(", kUrl, R"re([^\s:/@"']*:)(?:\d*[^\s\d/"']|\d+[^\s\d/"'@])[^\s"']*@)re")),
      Pattern(absl::StrCat("(", kUrl, R"re([^\s:/@"']*:)\d+@)re")),
      Pattern(R"re((https?:\\?/\\?/)[^\s:/@"']+(?::\[masked\])?@)re"),
      Pattern(absl::StrCat("(", kUrl, R"re([^\s"'?#]*[?#])[\w.%-]+=[^\s"'<>]*[^\s"'<>\\,:)])re")),
      Pattern(R"re((hooks\.slack\.com\\?/\w+\\?/|/webhook\w*\\?/|api\.telegram\.org\\?/bot)[\w@:/\\-]{6,}\w)re"),
      Pattern(absl::StrCat("(?i)(<", kSecretName, R"re(>)[^\s<]+)re")),
      // Go's and Oracle's connection strings.
      Pattern(R"re((\w:)[^\s"':]+@(?:tcp|unix)\()re"),
      Pattern(R"re((\b(?:sqlplus|rman|expdp|impdp|sqlldr) +(?:-\w+ +)*\w+/|jdbc:oracle:\w+:\w+/)[^\s"'@]+)re"),
      Pattern(absl::StrCat("(?i)((?:", kSecretName, "|", kShortName, R"re()(?:_\w+)?\\*["']?\s?=\s?|)re", kSecretName,
                           R"re(\\*["']\s*:\s*|(?:^|\s)(?:--[\w-]*|-))re", kSecretName,
                           R"re( +|\s--?(?:\w*pass(?:in|out)?|auth) +|)re", R"re((?:^|[^\w/.-]|\\[nrt])(?:[\w-]*)re",
                           kSecretName, R"re(|[\w-]+[_-]key): *))re", kValue)),
      // Programs that take a secret behind a flag of one letter, or behind its name.
      Pattern(absl::StrCat(
          R"re((\b(?:(?:mysql|mariadb)\w* (?:[^\n|;]* )?-p|(?:sshpass|(?:docker|podman) login|mongo\w*) (?:[^\n|;]*? )??-p +|)re"
          R"re(redis-cli (?:[^\n|;]* )?-a +|(?:sqlcmd|unzip|zip) (?:[^\n|;]* )?-P +|gh secret (?:[^\n|;]* )?-b +|)re"
          R"re(security [a-z-]+ (?:[^\n|;]* )?-[pPw] +|security set-key-\S+ (?:[^\n|;]* )?-k +|)re"
          R"re(curl (?:[^\n|;]* )?(?:-u|--user|-b) +|(?:aws configure|npm config) set \S*(?i:key|token) +)))re",
          kValue)),
  };
  return kPatterns;
}

// "password: Permission denied" is an error about a file of that name, TOKEN_FILE=/run/token names a file, and
// tccd's desired_auth=2 is a code.
bool IsEvidence(string_view value) {
  static const Pattern kEvidence(
      R"(^(?:(?i:permission|operation|read-only|resource|cannot|denied|failed|unable|no|not)(?: |$)|E(?:PERM|ACCES|ROFS|NOENT)\b|)"
      R"(\d[,;]?$|…|~/|/(?:Users|home|private|tmp|var|etc|run|opt|usr|Library|Volumes)/))");
  return kEvidence.Matches(value);
}

// Words change case or meet a digit seldom, and keys all the time.
bool LooksRandom(string_view word) {
  static const Pattern kHex(R"(^(?:0x)?[0-9a-f]{32,}$)");
  // Agents' ids pair a call with its result, and a command's tag is decoded.
  static const Pattern kKnown(
      R"(^(?:toolu|srvtoolu|call|ses|msg|prt|req)_|CMD64_|^[/_]|^\w{8}-\w{4}-\w{4}-\w{4}-\w{12}$)");
  if (kKnown.Matches(word) || (absl::StrContains(word, '/') && word.size() != 40 && word.back() != '=')) return false;
  size_t changes = 0;
  bool upper = false;
  bool lower = false;
  bool digit = false;
  char before = '-';
  for (const char c : word) {
    const bool is_upper = c >= 'A' && c <= 'Z';
    const bool both = IsAlnum(c) && IsAlnum(before);
    changes += static_cast<size_t>(both && (IsDigit(c) != IsDigit(before) || (is_upper && before >= 'a')));
    upper |= is_upper;
    lower |= c >= 'a' && c <= 'z';
    digit |= IsDigit(c);
    before = c;
  }
  return kHex.Matches(word) || (upper && lower && digit && changes * 4 > word.size());
}

const Pattern& LongWord() {
  static const Pattern kLongWord(R"([\w+/-]{24,}={0,2})");
  return kLongWord;
}

// Folders and files are often named at random, and are evidence.
std::string MaskRandomWords(string_view text, int64_t& count) {
  static const Pattern kInPath(R"((?:^|[\s'"(=])~?/[^\s'"]*$|\.$)");
  static const Pattern kExtension(R"(^\.\w)");
  return LongWord().Replace(text, [&](const Match& word) {
    if (!LooksRandom(word[0])) return word.Text(0);
    const auto start = static_cast<size_t>(word[0].data() - text.data());
    const size_t reach = std::min<size_t>(start, 1'000);
    if (kInPath.Matches(text.substr(start - reach, reach)) ||
        kExtension.Matches(text.substr(start + word[0].size(), 2)))
      return word.Text(0);
    ++count;
    return std::string(kMasked);
  });
}

bool HintsAtSecret(string_view text) {
  static const Pattern kHint(absl::StrCat(
      R"(PRIVATE KEY|/0|eyJ|:\\?/\\?/|//\S+@|@tcp|@unix|jdbc:|/webhook|slack\.|telegram\.|rman |pdp |sqlldr |)",
      kVendorPrefix, "|", kShortPrefix, "|", kPasswordTaker, R"(|(?i:authorization|bearer|pass(?:in|out)? |)",
      kSecretName, "|", kShortName, ")"));
  return kHint.Matches(text);
}

}  // namespace

bool MayHoldSecret(string_view text) {
  if (HintsAtSecret(text)) return true;
  const std::vector<string_view> words = LongWord().Texts(text);
  return std::any_of(words.begin(), words.end(), LooksRandom);
}

bool NamesSecret(string_view key) {
  static const Pattern kKey(absl::StrCat("(?i)(?:", kSecretName, "|", kShortName, "|authorization)$"));
  return kKey.Matches(key);
}

std::string MaskSecrets(string_view text, int64_t& count) {
  std::string masked(text);
  if (!HintsAtSecret(text)) return MaskRandomWords(text, count);
  for (const Pattern& pattern : SecretPatterns()) {
    masked = pattern.Replace(masked, [&](const Match& match) {
      static const Pattern kJoint(R"(@(?:tcp\(|unix\()?$)");
      const string_view secret = match[0].substr(match[1].size());
      // The value's own quotes, and the @ after a password, stay.
      const size_t open = std::min(secret.find_first_not_of("\\\"'"), secret.size());
      const string_view before = secret.substr(0, open);
      const bool in_address = absl::EndsWith(match[1], ":") || absl::EndsWith(match[1], "/");
      const string_view after = in_address && open == 0 ? kJoint.Find(secret)[0] : before;
      if (absl::StartsWith(secret.substr(open), kMasked) || IsEvidence(secret.substr(open))) return match.Text(0);
      ++count;
      return absl::StrCat(match[1], before, kMasked, after);
    });
  }
  return MaskRandomWords(masked, count);
}

}  // namespace sbdiag
