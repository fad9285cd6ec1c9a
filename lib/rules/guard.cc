#include "lib/rules/guard.h"

#include "absl/algorithm/container.h"
#include "lib/rules/closed_parts.h"
#include "lib/rules/needs.h"
#include "lib/text/paths.h"
#include "lib/text/pattern.h"

namespace sbdiag {

namespace {

// One spelling for each way to a home: Silverblue's /var/home, the firmlink, another Mac's disk, and a Mac's
// indifference to case.
std::string UsualSpelling(const std::string& path) {
  static const Pattern kLongWay(R"(^(?:/private)?/var(/home/)|^(?:/System/Volumes/Data|/Volumes/[^/]+)?/(?i:users)/)");
  return kLongWay.Replace(path, [](const Match& way) { return way[1].empty() ? std::string("/Users/") : way.Text(1); });
}

// A relative path could lie anywhere, /etc and /usr/bin included. These names are found only in homes and projects.
bool MayBeTheSystems(const std::string& path) {
  static const Pattern kOwn(R"(^(?:\.\w[^/]*|node_modules|target|build|dist|vendor|venv)(?:/|$))");
  return !IsRooted(path) && !kOwn.Matches(CleanPath(path));
}

std::string OfUnknownPlace(const std::string& path) {
  return absl::StrCat("It is not known where ", path,
                      " lies, so no command is offered. Run sbdiag why on it, from the folder where it failed.");
}

bool IsGrant(const Record& record) { return OneOf(record.kind, {Grant::kKind, "safe-grant"}); }

bool FieldIs(const Record& record, const char* field, std::initializer_list<string_view> wanted) {
  return absl::c_any_of(record.Get(field), [&](const std::string& value) { return OneOf(value, wanted); });
}

std::string LeftToUser(string_view what, string_view setting) {
  return absl::StrCat(what, ", so no line is offered to paste. If you know it to be safe, add it to ",
                      setting.empty() ? "the sandbox's settings" : setting,
                      " yourself. Otherwise run that one command outside the sandbox.");
}

const char* WordsFor(Outlet outlet) {
  switch (outlet) {
    case Outlet::kSearchPath:
      return " is on your PATH, or holds a folder that is";
    case Outlet::kLink:
      return " is where a link from your settings or your PATH leads";
    default:
      return " holds git repositories, whose hooks run outside the sandbox";
  }
}

std::vector<std::string> HomesIn(const Episode& episode) {
  std::vector<std::string> homes;
  const auto add = [&](const std::string& path) {
    if (IsAbsolute(HomeOf(path))) AddOnce(homes, HomeOf(path));
  };
  for (const Failure* failure : episode.failures) add(failure->path);
  for (const TiedDenial& tied : episode.denials) add(tied.denial->target);
  for (const Blocker& blocker : episode.blockers) add(blocker.path);
  return homes;
}

}  // namespace

FixGuard::FixGuard(const Episode& episode, const DiagnosisContext& context, const Verdict& verdict)
    : episode_(episode), context_(context), verdict_(verdict), home_(context.evidence.machine.home) {
  for (const Failure* failure : episode.failures) {
    // In an image, or for an account that was named, whoever ran the command is not who collected.
    if (IsAbsolute(HomeOf(failure->cwd)) && HomeOf(failure->cwd) != HomeOf(home_) &&
        (home_.empty() || !failure->session.empty()))
      home_ = std::string(HomeOf(failure->cwd));
  }
  spelled_home_ = home_;
  if (!home_.empty()) return;
  // A paste may show only a prompt's user, or nothing. `~` must not come to mean another's home.
  const std::string& user = context.evidence.machine.user;
  const std::vector<std::string> homes = HomesIn(episode);
  if (!user.empty() || homes.size() > 1) spelled_home_ = "~";
  for (const std::string& home : homes) {
    if (BaseName(home) == user) spelled_home_ = home;
  }
}

bool FixGuard::IsAnothers(const std::string& resolved) const {
  const string_view home = HomeOf(resolved);
  const std::string& user = context_.evidence.machine.user;
  return IsAbsolute(home) &&
         (home_.empty() ? !user.empty() && user != "root" && BaseName(home) != user
                        : home != HomeOf(home_) && home != HomeOf(UsualSpelling(ResolveIn(episode_, home_))));
}

std::optional<std::string> FixGuard::ObjectionToPower(string_view kind, string_view value) const {
  const std::string power = value.empty() ? std::string(kind) : absl::StrCat(kind, " ", value);
  for (const Guard& guard : context_.rules.vocabulary.guards) {
    if (!absl::StrContains(value, '/') && guard.paths.Matches(power) && !guard.except.Matches(power))
      return absl::StrCat("The ", power, " ", guard.says);
  }
  return std::nullopt;
}

std::optional<std::string> FixGuard::ObjectionTo(const std::string& path, Act act) const {
  if (absl::StartsWith(CleanPath(path), "..")) return OfUnknownPlace(path);
  const std::string resolved = UsualSpelling(ResolveIn(episode_, CleanPath(path)));
  if (IsAnothers(resolved))
    return absl::StrCat(path,
                        " is in another person's home, so no command is offered. Ask its owner to share what you need, "
                        "in a folder that you may both use.");
  for (const std::string& spelling : {path, resolved, episode_.FromHome(path), episode_.FromHome(resolved)}) {
    const Guard* guard = context_.rules.vocabulary.FindGuard(spelling, act);
    if (guard != nullptr && guard->parts.empty()) return absl::StrCat(path, " ", guard->says);
  }
  if (act != Act::kChange || !IsRooted(path)) return std::nullopt;
  const Vocabulary& vocabulary = context_.rules.vocabulary;
  // Another system's disk has that system's folders.
  const PathState* state = ExaminedState(context_.evidence, resolved);
  const bool on_disk = state != nullptr && state->mount.size() > 1 && IsUnder(resolved, state->mount) &&
                       resolved != state->mount && !IsUnder(home_, state->mount);
  if (vocabulary.MayOffer(Spelled(path), act) &&
      (!on_disk || vocabulary.MayOffer(resolved.substr(state->mount.size()), act)))
    return std::nullopt;
  return absl::StrCat(
      path, " is among a system's own files, so no command is offered that changes it. Use a folder of your own.");
}

std::string FixGuard::Spelled(const std::string& path) const {
  const std::string resolved = ResolveIn(episode_, CleanPath(path));
  return UsualSpelling(WithTilde(KernelPath(resolved), KernelPath(ResolveIn(episode_, episode_.home))));
}

std::optional<std::string> FixGuard::ObjectionToOpening(const std::string& path, Act act, string_view setting,
                                                        bool in_profile) const {
  // Some settings take patterns, variables, or a list in one string.
  if (path.find_first_of(in_profile ? "*?[" : "*?[]{}:$\\") != kNowhere)
    return absl::StrCat(path, " could be read as a pattern for other paths, so no line is offered that opens it.");
  const std::string resolved = ResolveIn(episode_, CleanPath(path));
  for (const Account& account : context_.evidence.accounts) {
    if (IsAbsolute(account.path) &&
        (IsUnder(resolved, account.path) || (act == Act::kWrite && IsUnder(account.path, resolved))))
      return absl::StrCat(path,
                          " has an agent's own settings and login, so nothing is offered that opens it. Run that one "
                          "command yourself.");
  }
  const PathState* state = ExaminedState(context_.evidence, resolved);
  if (act == Act::kWrite && state != nullptr && state->outlet != Outlet::kNone)
    return absl::StrCat(
        path, WordsFor(state->outlet),
        ", so to let the sandbox write there is to let it out. Run that one command outside the sandbox.");
  if (context_.rules.vocabulary.MayOffer(Spelled(path), act)) return std::nullopt;
  return LeftToUser(absl::StrCat(path, " is neither a tool's cache nor an ordinary folder. It may hold ",
                                 act == Act::kRead ? "credentials" : "credentials, or what runs outside the sandbox"),
                    setting);
}

std::optional<std::string> FixGuard::ObjectionToGrant(const Rule& rule, const Record& grant, const Uses& uses) const {
  if (FieldIs(grant, "type", {"connect"}) && verdict_.grade < Grade::kLikely)
    return "A sandbox may have closed the network, but that is too unsure to open all of it. Try the same address from "
           "outside the sandbox first.";
  const std::string target = Join(grant.Get("target"), "");
  if (std::optional<std::string> objection = ObjectionToPower(Join(grant.Get("operation"), ""), target))
    return objection;
  const Act act = FieldIs(grant, "type", {"read", "exec"}) ? Act::kRead : Act::kWrite;
  std::vector<std::string> opened = uses.values;
  if (Has(uses.fields, "sbpl")) opened.push_back(target);
  std::erase_if(opened, [](const std::string& value) { return !IsRooted(value); });
  // A folder is asked for on behalf of what was refused in it, so both are judged. But `mkdir -p` is refused an
  // ancestor of the folder that it needs, and the ancestor is not opened.
  const bool ancestor = !opened.empty() && absl::c_all_of(opened, [&](const std::string& path) {
    return path != target && IsUnder(path, target);
  });
  std::optional<std::string> objection = IsRooted(target) && !ancestor ? ObjectionTo(target, act) : std::nullopt;
  for (const std::string& path : opened) {
    if (!objection) objection = ObjectionTo(path, act);
    if (!objection) objection = ObjectionToOpening(path, act, rule.setting, Has(uses.fields, "sbpl"));
  }
  const std::vector<std::string>& closed = grant.Get("closed");
  if (objection || closed.empty() || opened.empty()) return objection;
  if (absl::c_any_of(closed, [&](const std::string& part) { return IsUnder(KernelPath(target), KernelPath(part)); }))
    return absl::StrCat(target,
                        " is among what must stay closed, since it decides what runs outside the sandbox. Run that one "
                        "command yourself.");
  const auto closes = [](const Template::Part& part) {
    return part.reference && OneOf(part.reference->field, {"closed", "sbpl"});
  };
  if (absl::c_any_of((rule.snippet.parts.empty() ? rule.says : rule.snippet).parts, closes)) return std::nullopt;
  std::vector<std::string> names;
  for (const std::string& part : closed) AddOnce(names, BaseName(part));
  return LeftToUser(absl::StrCat(opened[0], " holds ", Listing(names, 2), ", which can run code outside the sandbox"),
                    rule.setting);
}

std::optional<std::string> FixGuard::ObjectionToChange(const Record& record, const Uses& uses) const {
  const Machine& machine = context_.evidence.machine;
  const auto of_another = [&](const Segment& segment) { return !FieldIs(record, "owner", {segment.owner}); };
  if (record.kind == Segment::kKind && !record.Get("owner").empty() &&
      (machine.user.empty() ? absl::c_any_of(episode_.segments, of_another)
                            : !FieldIs(record, "owner", {machine.user, absl::StrCat(machine.uid.value_or(-1))})))
    return "Some segments are, or may be, another user's, so their removal is not offered. Remove those of your own "
           "that have nothing attached with ipcrm -m, and ask the owners of the rest.";
  for (const std::vector<std::string>* paths : {&record.Get("path"), &uses.values}) {
    for (const std::string& path : *paths) {
      const bool is_path = IsRooted(path) || !absl::StrContains(path, ':');
      if (std::optional<std::string> objection = is_path ? ObjectionTo(path, Act::kChange) : std::nullopt)
        return objection;
    }
  }
  return std::nullopt;
}

std::optional<std::string> FixGuard::ObjectionToValue(const Rule& rule, string_view kind, const Template::Part& part,
                                                      const std::string& value) const {
  const std::string& field = part.reference->field;
  if (field == "program" && kind == Failure::kKind && !rule.snippet.parts.empty() &&
      !context_.rules.vocabulary.IsListed(ListName::kExemptable, value))
    return LeftToUser(absl::StrCat("The program ", value, " may run whatever it is given, with no sandbox at all"),
                      rule.setting);
  if (part.quoting == "json" && field != "sbpl" && !IsRooted(value) && value.find_first_of("*?") != kNowhere)
    return absl::StrCat(value, " could be read as a pattern for other names, so no line is offered that allows it.");
  return ObjectionToPower(field, value);
}

std::optional<std::string> FixGuard::Objection(const Rule& rule, const Binding& binding) const {
  if (absl::StartsWith(rule.risk, "None")) return std::nullopt;
  const bool in_words = rule.snippet.parts.empty();
  const bool as_root = !in_words && absl::StartsWith(rule.snippet.parts[0].text, "sudo ");
  for (size_t i = 0; i < binding.size(); ++i) {
    const Record& record = *binding[i];
    // To be told to grant something is as harmful as to be shown how.
    if (in_words && !IsGrant(record)) continue;
    Uses uses;
    for (const Template* code : {in_words ? &rule.says : &rule.snippet, &rule.prepare}) {
      for (const Template::Part& part : code->parts) {
        // The last two are closed, or open already.
        if (!part.reference || part.reference->selector != i || OneOf(part.reference->field, {"closed", "roots"}))
          continue;
        uses.fields.push_back(part.reference->field);
        for (const std::string& value : record.Get(part.reference->field)) {
          if (std::optional<std::string> objection = ObjectionToValue(rule, record.kind, part, value)) return objection;
          if (in_words || !OneOf(part.quoting, {"", "word"})) uses.values.push_back(value);
        }
      }
    }
    if (uses.fields.empty() && !IsGrant(record)) continue;
    if (std::optional<std::string> objection =
            IsGrant(record) ? ObjectionToGrant(rule, record, uses) : ObjectionToChange(record, uses))
      return objection;
    for (const std::string& path : record.Get("path")) {
      if (as_root && MayBeTheSystems(path)) return OfUnknownPlace(path);
    }
  }
  return std::nullopt;
}

std::optional<std::string> FixGuard::ObjectionToRule(const Grant& grant) const {
  Rule rule;
  rule.setting = "the profile";
  return ObjectionToGrant(rule, ToRecord(grant), {.fields = {"sbpl"}});
}

std::optional<std::string> FixGuard::Vet(std::string& advice, const std::string& path) const {
  static const Pattern kTaking(R"((?:[^.]|\.\S)*\bchown (?:[^.]|\.\S)*\.)");
  // A container's system folders are its maker's to arrange, and one's own keys are one's own to mend.
  const bool in_container = absl::c_any_of(
      context_.evidence.marks, [](const std::string& mark) { return OneOf(mark, {"docker", "podman", "kubernetes"}); });
  const std::string resolved = UsualSpelling(ResolveIn(episode_, CleanPath(path)));
  if (!IsAbsolute(path) || in_container || (!HomeOf(resolved).empty() && !IsAnothers(resolved)) ||
      !kTaking.Matches(advice))
    return std::nullopt;
  std::optional<std::string> objection = ObjectionTo(path, Act::kChange);
  if (objection) advice = std::string(Trim(kTaking.Replace(advice, "")));
  return objection;
}

}  // namespace sbdiag
