#include "lib/redact/secrets.h"

#include <vector>

#include "lib/text/pattern.h"

namespace sbdiag {

namespace {

constexpr string_view kSecretName =
    R"((?:pass(?:word|wd|phrase)|secret|token|api[_-]?key|(?:access|private|secret|signing|auth)[_-]?key|credentials?|cookie))";

// In each, group 1 is kept and the rest of the match is the secret.
const std::vector<Pattern>& SecretPatterns() {
  // Quotes may be escaped any number of times, since logs nest JSON in JSON.
  constexpr string_view kValue = R"re((?:\\*"[^"\n]*[^"\\\n]\\*"|'[^'\n]+'|[^\s"'\\,;&]+))re";
  static const std::vector<Pattern> kPatterns = {
      Pattern(R"((?s)()-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----(?:.*?-----END [A-Z ]*-----|[\w+/=\s\\]*))"),
      Pattern(
          R"((?m)(^|[^\w-]|\\[nrt]|%[0-9A-F]{2})(?:sk-(?:ant|proj|svcacct|admin|or)-[\w-]{4,}|sk-[A-Za-z0-9]{20,}|[sr]k_(?:live|test)_\w{10,}|AIza[\w-]{10,}|gh[pousr]_\w{8,}|github_pat_\w{8,}|)"
          R"(glpat-[\w-]{8,}|(?:AKIA|ASIA)[A-Z0-9]{12,}|xox[abeprs]-[\w-]{8,}|npm_[A-Za-z0-9]{20,}|hf_[A-Za-z0-9]{20,}|ya29\.[\w.-]{8,}|1\\?/\\?/0[\w-]{16,}|eyJ[\w-]{6,}\.[\w-]{6,}(?:\.[\w-]*)?))"),
      Pattern(
          R"re((?i)(authorization\\*["']?\s*[:=]\s*\\*["']?(?:(?:bearer|basic|token|digest|negotiate)\s+)?|\bbearer\s+)(?:[\w.~+/=-]{8,}|\[masked\]))re"),
      Pattern(R"re(([A-Za-z][\w+.-]*:\\?/\\?/[^\s:/@"']*:)[^\s/"']+@)re"),
      Pattern(absl::StrCat("(?i)((?:", kSecretName, R"re(|[_.-](?:key|pwd|pass|auth))(?:_\w+)?\\*["']?\s?=\s?|)re",
                           kSecretName, R"re(\\*["']\s*:\s*|--[\w-]*)re", kSecretName,
                           R"( +|\b(?:x-[\w-]*(?:key|token)|password|cookie): *))", kValue)),
      Pattern(R"re((\bcurl\b[^\n|;]* (?:-u|--user) *['"]?[^\s:'"]+:)[^\s'"]+)re"),
  };
  return kPatterns;
}

// "password: Permission denied" is an error about a file of that name.
bool IsErrorText(string_view value) {
  return OneOf(value, {"Permission", "Operation", "permission", "operation", "No", "Read-only", "Resource"});
}

}  // namespace

bool MayHoldSecret(string_view text) {
  static const Pattern kHint(absl::StrCat(
      R"(PRIVATE KEY|sk-|k_live|k_test|AIza|gh[pousr]_|github_pat_|glpat-|AKIA|ASIA|xox.-|npm_|hf_|ya29\.|/0|eyJ|:\\?/\\?/|curl|(?i:authorization|bearer|)",
      kSecretName, R"(|[_.-](?:key|pwd|pass|auth)))"));
  return kHint.Matches(text);
}

bool NamesSecret(string_view key) {
  static const Pattern kKey(absl::StrCat("(?i)(?:", kSecretName, "|authorization)$"));
  return kKey.Matches(key);
}

std::string MaskSecrets(string_view text, int64_t& count) {
  std::string masked(text);
  if (!MayHoldSecret(text)) return masked;
  for (const Pattern& pattern : SecretPatterns()) {
    masked = pattern.Replace(masked, [&](const Match& match) {
      string_view secret = match[0].substr(match[1].size());
      // The value's own quotes, and the @ after a URL's password, stay.
      const size_t open = std::min(secret.find_first_not_of("\\\"'"), secret.size());
      const string_view before = secret.substr(0, open);
      const string_view after = absl::EndsWith(secret, "@") && absl::EndsWith(match[1], ":") ? "@" : before;
      if (absl::StartsWith(secret.substr(open), kMasked) || IsErrorText(secret)) return match.Text(0);
      ++count;
      return absl::StrCat(match[1], before, kMasked, after);
    });
  }
  return masked;
}

}  // namespace sbdiag
