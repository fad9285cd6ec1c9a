#include "lib/privacy/redactor.h"

#include <algorithm>

#include "absl/strings/escaping.h"
#include "absl/strings/str_replace.h"
#include "lib/facts/to_json.h"
#include "lib/privacy/secrets.h"
#include "lib/text/digest.h"
#include "lib/text/json.h"
#include "lib/text/paths.h"
#include "lib/text/shell_command.h"
#include "lib/text/spellings.h"

namespace sbdiag {

namespace {

constexpr const char* kRedactionSource = "redaction";
constexpr Cap kNames{2'000, "", "user or host name"};

bool IsAlias(string_view name) {
  static const Pattern kAlias(R"(^(?:user|host|email|account|machine)\d+$)");
  return kAlias.Matches(name);
}

bool IdentifiesNobody(string_view name) {
  return name.empty() || name[0] == '_' || IsAlias(name) || ToInteger(name) ||
         OneOf(name, {"root", "nobody", "daemon", "shared", "linuxbrew", "localhost", "wheel", "staff", "everyone"});
}

bool IsLetterOrDigit(char c) { return IsAlnum(c) || static_cast<unsigned char>(c) >= 0xC0; }

bool StartsWord(string_view before) {
  static const Pattern kEscape(R"((?:\\[nrt]|%[0-9A-Fa-f]{2}|\\u00[0-7][0-9A-Fa-f]|\[[0-9;]*m)$)");
  return before.empty() || !IsAlnum(before.back()) ||
         kEscape.Matches(before.substr(before.size() - std::min<size_t>(before.size(), 12)));
}

// These hold sbdiag's own vocabulary and times, which a user's --mask must not break.
bool IsStructural(string_view key) {
  return OneOf(key, {"fact",
                     "type",
                     "time",
                     "timestamp",
                     "after",
                     "started",
                     "process_started",
                     "modified",
                     "flag_writes",
                     "flags_refreshed",
                     "os",
                     "by",
                     "network",
                     "sandbox_mode",
                     "kind",
                     "agent",
                     "answer",
                     "access",
                     "error",
                     "sha256",
                     "tool",
                     "tool_version",
                     "rules_version",
                     "time_zone",
                     "fingerprint",
                     "rule",
                     "axis",
                     "separated_by",
                     "not_separated_by"});
}

void RedactJson(Json& json, const std::string& key, Redactor& redactor) {
  if (json.is_string()) {
    json = redactor.ApplyToField(key, json.get_ref<const std::string&>());
  } else if (json.is_array()) {
    for (Json& item : json) RedactJson(item, key, redactor);
  } else if (json.is_object()) {
    Json redacted = Json::object();
    for (auto member = json.begin(); member != json.end(); ++member) {
      RedactJson(member.value(), member.key(), redactor);
      const bool own_key =
          std::all_of(member.key().begin(), member.key().end(), [](char c) { return IsAlnum(c) || c == '_'; });
      redacted[own_key ? member.key() : redactor.Apply(member.key())] = std::move(member.value());
    }
    json = std::move(redacted);
  }
}

}  // namespace

absl::StatusOr<Redactor> Redactor::Create(bool aliases, const std::vector<std::string>& masks) {
  Redactor redactor;
  redactor.aliases_ = aliases;
  for (const std::string& mask : masks) {
    const std::string error = redactor.masks_.emplace_back(mask, Pattern::Unit::kCharacters).Error();
    if (!error.empty()) return absl::InvalidArgumentError(absl::StrCat("--mask: not a regular expression: ", error));
    // The user may have pasted it decomposed.
    if (const Pattern composed(UnicodeSpellings(mask).front(), Pattern::Unit::kCharacters);
        UnicodeSpellings(mask).front() != mask && composed.Error().empty())
      redactor.masks_.push_back(composed);
  }
  return redactor;
}

void Redactor::AddName(string_view name, const std::string& alias) {
  for (const std::string& form : UnicodeSpellings(name)) {
    for (const std::string& spelling : SpellingsOfName(absl::AsciiStrToLower(form))) names_.emplace(spelling, alias);
  }
  compiled_ = false;
}

// A user of such a name is replaced only where a name stands.
bool Redactor::IsOrdinary(const std::string& name) const { return IsOrdinaryWord(name) || programs_.contains(name); }

bool Redactor::HasRoomFor() { return cuts_.Admit(names_.size(), kNames, kRedactionSource); }

void Redactor::AddUser(string_view name) {
  const std::string lower = absl::AsciiStrToLower(PlainSpelling(name));
  if (!aliases_ || IdentifiesNobody(lower) || names_.contains(lower) || !HasRoomFor()) return;
  AddName(lower, absl::StrCat("user", ++counts_.users));
  // Each part may stand alone. It may be another user's whole name, so it has an alias of its own.
  static const Pattern kPart(R"([^ .']{4,})");
  for (const Match& part : kPart.FindAll(lower)) {
    if (!IsOrdinaryWord(part[0])) AddUser(part[0]);
  }
}

void Redactor::AddHost(string_view name) {
  const std::string lower = absl::AsciiStrToLower(name);
  const std::string first = lower.substr(0, lower.find('.'));
  if (!aliases_ || IdentifiesNobody(first) || names_.contains(lower) || !HasRoomFor()) return;
  const std::string alias = names_.contains(first) ? names_[first] : absl::StrCat("host", ++counts_.hosts);
  AddName(lower, alias);
  AddName(first, alias);
}

// Label by label, so that a policy's `*.b.internal` still covers `a.b.internal`.
void Redactor::AddDomain(string_view name) {
  static const Pattern kSuffix(
      R"((?:\.(?:corp|internal|intra|intranet)\.[^.]+\.[a-z]+|\.home\.arpa|\.ts\.net|\.[a-z]+)$)");
  const std::string lower = absl::AsciiStrToLower(name);
  if (names_.contains(lower) || !HasRoomFor()) return;
  const string_view suffix = kSuffix.Find(lower)[0];
  std::vector<std::string> labels;
  for (const string_view label : Split(string_view(lower).substr(0, lower.size() - suffix.size()), '.')) {
    const auto [known, added] = labels_.emplace(label, label);
    if (added && !IsAlias(label)) known->second = absl::StrCat("host", ++counts_.hosts);
    labels.push_back(known->second);
  }
  if (const std::string alias = absl::StrCat(Join(labels, "."), suffix); alias != lower) AddName(lower, alias);
}

void Redactor::AddBundle(string_view file_name) {
  static const Pattern kExtension(R"((?:\.tar)?(?:\.(?:tar|t?gz|t?zst|zip))?$)");
  // Those that sbdiag chooses, and a number.
  static const Pattern kNeutral(R"(^(?:bundle|sbdiag|format|machine|)[\d_TZ.-]*$)");
  const std::string name = absl::AsciiStrToLower(BaseName(file_name));
  const string_view extension = kExtension.Find(name)[0];
  if (!aliases_ || kNeutral.Matches(name.substr(0, name.size() - extension.size())) || names_.contains(name) ||
      !HasRoomFor())
    return;
  AddName(name, absl::StrCat("machine", ++counts_.bundles, extension));
}

void Redactor::Learn(string_view text) {
  if (aliases_ && !text.empty()) Learn(FindNames(text));
}

void Redactor::Learn(const FoundNames& found) {
  programs_.insert(found.programs.begin(), found.programs.end());
  for (const std::string& user : found.users) AddUser(user);
  for (const std::string& slug : found.slugs) {
    // A slug cannot show where a name with a dot or dash ends, so a known name that starts this way wins.
    const std::string start = absl::AsciiStrToLower(slug) + "-";
    const auto known = names_.lower_bound(start);
    if (known == names_.end() || !absl::StartsWith(known->first, start)) AddUser(slug);
  }
  for (const std::string& host : found.hosts) AddHost(host);
  for (const std::string& domain : found.domains) AddDomain(domain);
  for (const std::string& account : found.accounts) {
    const size_t label = account.find_first_of("-_") + 1;
    if (!IsAlias(account.substr(label)) && !names_.contains(absl::AsciiStrToLower(account)) && HasRoomFor())
      AddName(account, absl::StrCat(account.substr(0, label), "account", ++counts_.accounts));
  }
  for (const std::string& command : found.tagged) Learn(command);
}

void Redactor::Compile() {
  if (std::exchange(compiled_, true)) return;
  std::vector<std::string> names;
  names.reserve(names_.size());
  for (const auto& entry : names_) names.push_back(EscapeForPattern(entry.first));
  // In reverse, a name stands before any that it starts with.
  std::reverse(names.begin(), names.end());
  any_name_ = Pattern(absl::StrCat("(?i)", Join(names, "|")));
}

std::string Redactor::Alias(string_view text) {
  const std::string without_addresses = addresses_.Alias(text);
  counts_.addresses = addresses_.size();
  Compile();
  const string_view whole = without_addresses;
  // Someone may be called "example", or "masked".
  static const Pattern kOwnWords(
      R"(email\d+(?:@|%40|-)example[.-]invalid|\[masked\]|\b(?:10\.255|198\.18)\.\d+\.\d+|\b(?:2001:db8|fd00|fe80)::[0-9a-f]{1,4}\b)");
  const std::vector<Match> own_words = any_name_.Matches(whole) ? kOwnWords.FindAll(whole) : std::vector<Match>();
  auto own = own_words.begin();
  return any_name_.Replace(whole, [&](const Match& name) {
    while (own != own_words.end() && (*own)[0].end() <= name[0].begin()) ++own;
    if (own != own_words.end() && (*own)[0].begin() < name[0].end()) return name.Text(0);
    const auto start = static_cast<size_t>(name[0].data() - whole.data());
    const string_view before = whole.substr(0, start);
    const string_view after = whole.substr(start + name[0].size());
    const auto known = names_.find(absl::AsciiStrToLower(name[0]));
    if (known == names_.end()) return name.Text(0);
    const bool word =
        StartsWord(before) && (after.empty() || !IsLetterOrDigit(after.front()) || absl::StartsWith(after, "\xe2"));
    const bool replace =
        IsOrdinary(known->first) ? word && StandsWhereNamesDo(before, after) : word || known->first.size() >= 8;
    return replace ? known->second : name.Text(0);
  });
}

std::string Redactor::Apply(string_view text) {
  // One replacement can complete another's shape, as when an alias makes an email address of odd bytes.
  constexpr int kMostRounds = 8;
  std::string result(text);
  for (int round = 0; round < kMostRounds; ++round) {
    if (const std::string before = std::exchange(result, ApplyOnce(result)); before == result) break;
  }
  return result;
}

std::string Redactor::Masked(string_view text, const std::vector<string_view>& words) {
  std::string result;
  size_t done = 0;
  for (const string_view word : words) {
    if (word.empty()) continue;
    const auto start = std::max(done, static_cast<size_t>(word.data() - text.data()));
    const size_t earlier = text.rfind(kMasked, start);
    if (earlier != kNowhere && start < earlier + kMasked.size()) continue;
    ++counts_.own_words;
    absl::StrAppend(&result, text.substr(done, start - done), kMasked);
    done = static_cast<size_t>(word.data() - text.data()) + word.size();
  }
  return absl::StrCat(result, text.substr(done));
}

std::string Redactor::ApplyOnce(string_view text) {
  std::string result = CommandTag().Replace(text, [&](const Match& tag) {
    return "CMD64_" + absl::Base64Escape(ApplyOnce(ShellCommand(DecodeTag(tag)).Outline(text)));
  });
  result = MaskSecrets(result, counts_.secrets);
  for (const Pattern& mask : masks_) {
    const std::vector<Match> written = mask.FindAll(result);
    std::vector<string_view> words;
    words.reserve(written.size());
    for (const Match& word : written) words.push_back(word[0]);
    result = Masked(result, words);
    words.clear();
    const RespelledText plain(result);
    for (const Match& word : mask.FindAll(plain.text())) words.push_back(plain.OriginalOf(word[0]));
    result = Masked(result, words);
  }
  return aliases_ ? Alias(result) : result;
}

std::string Redactor::ApplyToField(string_view name, string_view text) {
  if (text.empty()) return "";
  if (NamesSecret(name) && text != kMasked) {
    ++counts_.secrets;
    return std::string(kMasked);
  }
  // A hash looks like a key, and a version like an address.
  static const Pattern kDigits(R"(^[0-9a-f.]+$)");
  if (OneOf(name, {"sha256", "version"}) && kDigits.Matches(text)) return std::string(text);
  // An id may look like a key too, and must stay distinct from others.
  if (int64_t found = 0;
      OneOf(name, {"id", "mends", "session"}) && MaskSecrets(text, found) == kMasked && text != kMasked)
    return "id-" + Sha256Of(text).substr(0, 12);
  if (IsStructural(name) && text.size() <= 64 &&
      std::all_of(text.begin(), text.end(), [](char c) { return IsAlnum(c) || OneOf(c, "-+:. /_"); }) &&
      !MayHoldSecret(text) && !absl::StartsWith(text, "/") &&
      (name != "error" || absl::AsciiStrToUpper(text) == text)) {
    return std::string(text);
  }
  const bool own_group = name == "group" && !OneOf(text, {"admin", "docker", "sudo", "users"});
  const auto known =
      own_group || OneOf(name, {"user", "owner", "hostname"}) ? names_.find(absl::AsciiStrToLower(text)) : names_.end();
  return known != names_.end() ? known->second : Apply(text);
}

Redactor::Test Redactor::MayChange() {
  Compile();
  return [this](string_view text) {
    return !masks_.empty() || MayHoldSecret(text) || absl::StrContains(text, "CMD64_") ||
           absl::StrContains(text, "\\u") ||
           (aliases_ && (AddressBook::MayHoldAddress(text) || any_name_.Matches(text)));
  };
}

std::string Redactor::ApplyToLines(string_view text) {
  std::string result;
  JsonReader reader;
  const auto add_json = [&](string_view line) {
    const absl::StatusOr<JsonValue> value = absl::StartsWith(line, "{") ? reader.Parse(line) : absl::UnknownError("");
    if (!value.ok()) return false;
    Json json = Json::parse(value->Dump(), nullptr, false);  // simdjson has bounded its depth and mended its text
    RedactJson(json, "", *this);
    result += DumpJson(json);
    return true;
  };
  const Test may_change = MayChange();
  bool in_key = false;
  for (const string_view line : Lines(text)) {
    static const Pattern kKeyBody(R"((?:^|\s)[A-Za-z0-9+/=]{16,}\r?$|^[A-Za-z0-9+/=]+\r?$|-----END )");
    in_key = in_key && kKeyBody.Matches(line);
    if (in_key) {
      absl::StrAppend(&result, kMasked, "\n");
    } else if (!may_change(line)) {
      result.append(line.data(), line.size()).push_back('\n');
    } else if (!add_json(line)) {
      in_key = absl::StrContains(line, "PRIVATE KEY") && absl::StrContains(line, "-----BEGIN") &&
               !absl::StrContains(line, "-----END");
      // A log line's own time is left alone.
      const size_t stamp = ParseStamp(line).value_or(Stamp()).size;
      const std::string masked = absl::StrCat(line.substr(0, stamp), Apply(line.substr(stamp)));
      // A mask may cover the very part that kept it from being JSON.
      if (!add_json(masked)) absl::StrAppend(&result, masked, "\n");
    }
  }
  return result;
}

}  // namespace sbdiag
