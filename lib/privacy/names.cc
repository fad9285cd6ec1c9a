#include "lib/privacy/names.h"

#include <algorithm>

#include "absl/strings/escaping.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "lib/agents/agent.h"
#include "lib/privacy/plain_words.h"
#include "lib/text/pattern.h"

namespace sbdiag {

namespace {

// Programs, services and folders, after which accounts are often named, and the usual labels of an agent's account.
constexpr const char* kOrdinaryWords =
    "admin administrator alt android ansible apache app apple applications apps aws backup bazel bin bot brew "
    "buildkite bun cargo cdrom chrome ci circleci cloud codespace com conda container containerd core debian demo "
    "deno deploy desktop dev developer docker documents downloads ec2-user elasticsearch etc fedora firefox four "
    "github gitlab gitlab-runner go gradle grant group guest home homebrew java jenkins kernel lib library linux "
    "mac macos mail main me media mongodb mysql new nginx nix old opt oracle org other personal podman postgres "
    "private project projects public python rabbitmq redis root ruby runner rust sbdiag seatbelt second share src "
    "ssh sudo support swift team test three tmp tomcat travis two ubuntu usb users usr vagrant var vault volumes "
    "vscode web work workspace www www-data xcode ";

void FindUsers(string_view text, FoundNames& found) {
  static const Pattern kHome(
      // What a name follows.
      R"re((?:(?:/Users|%2[Ff](?:Users|home)|(?:^|[^\w.-]|/var|/export|/usr|/mnt/\w|/net/[\w.-]+|/nfs)/(?:home\d?|users))(?:\\*/|%2[Ff])|)re"
      R"re((?:^|[^\w.-]|/run)/media\\*/|/var/mail/|(?:\b[A-Za-z]:\\+(?i:users)|\\home)\\+|\bpytest-of-))re"
      // It goes on past a space if it has capitals and its end is plain to see, or if a home's own folder follows.
      R"re((?:([A-Z\xc3-\xd0][\w.\x80-\xff'-]*(?:(?:\\? |%20)(?:[a-z]{2,3}(?:\\? |%20)){0,2}[A-Z\xc3-\xd0][\w.\x80-\xff'-]*){1,3}))re"
      R"re((?:[/\\":]|%2[Ff]|$)|([a-z]+(?:\\? |%20)[a-z]+)[/\\]+(?:Documents|Desktop|Downloads|Library|AppData|\.\w)|)re"
      // It goes on past an apostrophe.
      R"re(([\w\x80-\xff](?:[\w.\x80-\xff-]|(?:'|%27|'\\'')[A-Za-z]{2}|%[C-F89AB][0-9A-F])*)))re");
  static const Pattern kEnd(R"((?:[.'-]|…|”|’)+$)");
  for (const Match& home : kHome.FindAll(text)) {
    found.users.push_back(
        absl::StrReplaceAll(kEnd.Replace(home.Any(), ""), {{"%20", " "}, {"\\ ", " "}, {"%27", "'"}, {"'\\''", "'"}}));
  }
  // Below a directory service's domain, behind a tilde, and as a disk's owner.
  static const Pattern kElsewhere(
      R"(/home\\*/(?:[A-Z][A-Z0-9-]+|[\w-]+(?:\.[\w-]+)*\.(?:com|org|net|edu|local))[/\\]+([a-z][\w.-]*)|)"
      R"((?:^|[\s'"])~([a-z][\w.-]*)/|/Volumes/([A-Z][a-z]+)(?:'|’)s |/gvfs/[^/\s]*\buser=([\w.-]+))");
  for (const Match& home : kElsewhere.FindAll(text)) found.users.emplace_back(home.Any());
  static const Pattern kSlug(R"((?:^|[/"\s])(?:[A-Z]-|-var)?-(?:Users|home)-([A-Za-z0-9]+(?:-[A-Z][a-z]+)?))");
  for (const Match& slug : kSlug.FindAll(text)) {
    // After the name comes a folder or a surname.
    for (const string_view part : Split(slug[1], '-')) {
      if (part.data() == slug[1].data() || (!IsDigit(slug[1][0]) && slug[1][0] <= 'Z')) found.slugs.emplace_back(part);
    }
  }
}

void FindHosts(string_view text, FoundNames& found) {
  static const Pattern kDevice(
      R"re((?:[A-Z\xc3][\w\x80-\xff-]+ ){0,2}[A-Z\xc3][\w\x80-\xff-]+(?:'|’)s (?:MacBook(?: Pro| Air)?|Mac (?:mini|Studio|Pro)|iMac|iPhone|iPad|PC)\b|)re"
      R"re(\b[A-Za-z][A-Za-z0-9-]*(?:-(?i:macbook(?:-pro|-air)?|mbp|imac|mac-(?:mini|studio|pro))|s-(?:iPhone|iPad|PC|[Ll]aptop))(?:-\d+)?\b|)re"
      R"re(\b(?:MacBook-(?:Pro|Air)|MBP|iMac|Mac-mini)-(?:de|von|van|di)-\w+|\b(?:DESKTOP|LAPTOP)-[A-Z0-9]{7}\b)re");
  static const Pattern kBonjour(
      R"((?:(?:^|[\s"'=(/])([A-Za-z][A-Za-z0-9]*(?:-[A-Za-z0-9]+)+\.local)|(?:@|://)([A-Za-z][\w-]*\.local))(?:$|[\s:"'),/]))");
  static const Pattern kLogin(R"((?:^|[\s'"])([a-z][\w.-]*)@([A-Za-z][\w-]*):[/~])");
  static const Pattern kPrivate(
      R"((?:^|[\s"'=(@,]|://|\*\.)((?:[A-Za-z0-9-]+\.)+(?:internal|corp|lan|intranet|localdomain|home\.arpa|ts\.net)|)"
      R"((?:[A-Za-z0-9-]+\.)+(?:corp|internal|intra|intranet)\.[a-z0-9-]+\.(?:com|net|org|io|dev|[a-z]{2}))(?:$|[\s:"'),/\\]|\.\s))");
  static const Pattern kPublic(R"(^(?:com|org|net|io|jdk|java|sun)\.|(?:docker|containers|google)\.internal$)");
  // OneDrive and Dropbox name a work folder after the employer, and GNOME a share after its server.
  static const Pattern kProvider(
      R"((?:/CloudStorage/(?:OneDrive-(?:SharedLibraries-)?|Dropbox-)|[/\\]OneDrive - )([\w\x80-\xff][\w\x80-\xff &-]*)[/\\]|)"
      R"(/gvfs/[\w-]+:(?:[^/\s]*,)?(?:server|host)=([A-Za-z][\w.-]*))");
  // A Windows share, also inside JSON, and an automounted one.
  static const Pattern kServer(
      R"((?:^|[\s'"])(?:\\{2}([A-Za-z][\w.-]*)\\\w|\\{4}([A-Za-z][\w.-]*)\\{2}\w|/net/([A-Za-z][\w.-]*)/))");
  for (const Pattern* pattern : {&kProvider, &kServer}) {
    for (const Match& host : pattern->FindAll(text)) {
      const std::string name = absl::AsciiStrToLower(host.Any());
      if (!IsOrdinaryWord(name) && name != "wsl.localhost") found.hosts.push_back(name);
    }
  }
  for (const Match& device : kDevice.FindAll(text)) found.hosts.push_back(device.Text(0));
  for (const Match& host : kBonjour.FindAll(text)) found.hosts.emplace_back(host.Any());
  for (const Match& login : kLogin.FindAll(text)) {
    if (IsOrdinaryWord(absl::AsciiStrToLower(login[2]))) continue;
    if (login[1] != "git") found.users.push_back(login.Text(1));
    found.hosts.push_back(login.Text(2));
  }
  for (const Match& domain : kPrivate.FindAll(text)) {
    if (!kPublic.Matches(domain[1])) found.domains.push_back(domain.Text(1));
  }
}

}  // namespace

const Pattern& CommandTag() {
  static const Pattern kTag(R"(CMD64_([A-Za-z0-9+/=\\]+))");
  return kTag;
}

std::string DecodeTag(const Match& tag) {
  std::string command;
  return absl::Base64Unescape(absl::StrReplaceAll(tag[1], {{"\\", ""}}), &command) ? command : "";
}

FoundNames FindNames(string_view text) {
  static const Pattern kAccount(R"(/\.(([a-z]+)[-_](\w[\w.-]*?))(?:\.json|\.lock)?(?:$|[^\w.-]))");
  static const Pattern kProgram(R"((?:/s?bin/([a-z][\w-]*)|\b([a-z][a-z0-9]*)\.sock)(?:$|[^\w./-]))");
  FoundNames found;
  FindUsers(text, found);
  FindHosts(text, found);
  for (const Match& account : kAccount.FindAll(text)) {
    if (IsAgentsWord(account[2]) && !IsOrdinaryWord(absl::AsciiStrToLower(account[3])))
      found.accounts.push_back(account.Text(1));
  }
  for (const Match& program : kProgram.FindAll(text)) found.programs.emplace_back(program.Any());
  for (const Match& tag : CommandTag().FindAll(text)) found.tagged.push_back(DecodeTag(tag));
  return found;
}

bool IsOrdinaryWord(string_view word) {
  static const std::vector<string_view> kWords = Words(kOrdinaryWords);
  return word.size() <= 2 || std::find(kWords.begin(), kWords.end(), word) != kWords.end() || IsAgentsWord(word) ||
         IsPlainWord(word);
}

bool StandsWhereNamesDo(string_view before, string_view after) {
  static const Pattern kBefore(
      R"((?:(?:[/\\-]|%2[Ff])(?:[Uu]sers|home|media)(?:\\*[/\\-]|%2[Ff])|pytest-of-|~|\buser:|\b(?:USER|LOGNAME)=|[-r][-w][-xt][@+.]? +\d+ +|belongs to )$)");
  // Homebrew's node@22 is no login.
  return (after.size() > 1 && after[0] == '@' && !IsDigit(after[1])) ||
         kBefore.Matches(before.substr(before.size() - std::min<size_t>(before.size(), 24)));
}

std::vector<std::string> SpellingsOfName(string_view name) {
  std::string slug;
  std::string encoded;
  for (const char c : name) {
    const auto byte = static_cast<unsigned char>(c);
    // Agents name a project's folder after its path, with a dash for each other character.
    if ((byte & 0xC0) != 0x80) slug += IsAlnum(c) ? c : '-';
    encoded += IsAlnum(c) || OneOf(c, "._-") ? std::string(1, c) : absl::StrFormat("%%%02x", byte);
  }
  std::vector<std::string> spellings = {std::string(name), encoded,
                                        absl::StrReplaceAll(name, {{" ", "\\ "}, {"'", "\\'"}}),
                                        absl::StrReplaceAll(name, {{"'", "'\\''"}})};
  if (std::any_of(slug.begin(), slug.end(), IsAlnum)) spellings.push_back(slug);
  return spellings;
}

}  // namespace sbdiag
