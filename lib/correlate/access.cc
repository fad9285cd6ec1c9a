#include "lib/correlate/access.h"

#include <algorithm>

#include "absl/algorithm/container.h"
#include "absl/strings/str_format.h"
#include "absl/strings/strip.h"
#include "lib/text/paths.h"
#include "lib/text/pattern.h"

namespace sbdiag {

namespace {

enum class Answer { kAllowed, kRefused, kSilent };

bool IsRoot(const Actor& actor) { return actor.uid == 0 || (!actor.uid && actor.name == "root"); }
bool RootOwns(const PathState& path) { return path.uid == 0 || path.owner == "root"; }

bool Owns(const Actor& actor, const PathState& path) {
  if (actor.uid && path.uid) return actor.uid == path.uid;
  if (!actor.name.empty() && !path.owner.empty()) return actor.name == path.owner;
  return !RootOwns(path);
}

std::string OwnerOf(const PathState& path) {
  return path.owner.empty() && path.uid ? absl::StrCat("uid ", *path.uid) : path.owner;
}

std::optional<bool> InGroup(const Actor& actor, std::optional<int64_t> gid, string_view name) {
  if (gid && std::find(actor.gids.begin(), actor.gids.end(), *gid) != actor.gids.end()) return true;
  if ((gid && actor.all_gids) || gid == 0 || OneOf(name, {"root", "wheel"})) return false;
  return std::nullopt;
}

Blocker Block(const PathState& path, BlockerType type, const char* error, std::string detail, const Actor& actor) {
  return {.path = path.path,
          .type = type,
          .error = error,
          .detail = std::move(detail),
          .owned = Owns(actor, path),
          .text = path.text,
          .origin = path.origin,
          .tree = RootOwns(path) && !Owns(actor, path) ? path.path : ""};
}

// "group:everyone deny delete,write"
struct MacEntry {
  string_view who;
  bool deny = false;
  std::vector<string_view> rights;
};

std::optional<MacEntry> ParseMacEntry(string_view entry) {
  const bool deny = absl::StrContains(entry, " deny ");
  const size_t split = entry.rfind(deny ? " deny " : " allow ");
  if (split == kNowhere) return std::nullopt;
  return MacEntry{absl::StripSuffix(entry.substr(0, split), " inherited"), deny,
                  Split(entry.substr(entry.rfind(' ') + 1), ',')};
}

// Unset when the record cannot tell. Entries name their groups, and an actor's groups are numbers.
std::optional<bool> Concerns(const MacEntry& entry, const PathState& path, const Actor& actor) {
  string_view name = entry.who;
  if (absl::ConsumePrefix(&name, "user:")) {
    if (!actor.name.empty()) return name == actor.name;
    if (!actor.uid) return true;
    return name == path.owner && path.uid ? std::optional(path.uid == actor.uid) : std::nullopt;
  }
  if (!absl::ConsumePrefix(&name, "group:")) return std::nullopt;
  if (name == "everyone") return true;
  if (name == "staff") return InGroup(actor, 20, name).value_or(true);
  if (name == "admin") return InGroup(actor, 80, name);
  return InGroup(actor, name == path.group ? path.gid : std::nullopt, name);
}

// `right` is r, w, x, d(elete) or c (delete a child). Live ACLs use a file's words for a folder too.
bool Names(const MacEntry& entry, char right, const PathState& path) {
  return absl::c_any_of(entry.rights, [&](string_view word) {
    if (right == 'w' && word == "append") return path.type == FileType::kFolder;
    return (right == 'r' && OneOf(word, {"read", "list"})) ||
           (right == 'w' && OneOf(word, {"write", "add_file", "add_subdirectory"})) ||
           (right == 'x' && OneOf(word, {"execute", "search"})) || (right == 'd' && word == "delete") ||
           (right == 'c' && word == "delete_child");
  });
}

// A macOS ACL is read in order, and the first entry that names the right decides.
Answer AskMacAcl(const PathState& path, char right, const Actor& actor, std::string& deciding) {
  for (const std::string& text : path.acl) {
    const std::optional<MacEntry> entry = ParseMacEntry(text);
    if (!entry || Concerns(*entry, path, actor) != true || !Names(*entry, right, path)) continue;
    deciding = text;
    return entry->deny ? Answer::kRefused : Answer::kAllowed;
  }
  return Answer::kSilent;
}

// Whether an entry that AskMacAcl passes over might deny, or else allow: it is for someone who may be the actor, or
// about a right that only some calls ask for, as O_APPEND does.
bool HasUnjudgedEntry(const PathState& path, bool deny, const Actor& actor) {
  return absl::c_any_of(path.acl, [&](const std::string& text) {
    const std::optional<MacEntry> entry = ParseMacEntry(text);
    if (!entry || entry->deny != deny) return false;
    const std::optional<bool> concerns = Concerns(*entry, path, actor);
    return !concerns || (*concerns && deny && absl::c_any_of(entry->rights, [](string_view word) {
      return word == "append" || absl::EndsWith(word, "attr") || absl::EndsWith(word, "security");
    }));
  });
}

// POSIX: a named user's entry decides; otherwise any matching group may grant. The mask limits both.
Answer AskPosixAcl(const PathState& path, char right, const Actor& actor, std::string& deciding) {
  const auto grants = [&](const std::string& entry) {
    return absl::StrContains(entry.substr(entry.rfind(':')), right);
  };
  const bool unmasked = absl::c_none_of(
      path.acl, [&](const std::string& entry) { return absl::StartsWith(entry, "mask::") && !grants(entry); });
  Answer by_group = Answer::kSilent;
  for (const std::string& entry : path.acl) {
    const size_t first = entry.find(':');
    const size_t last = entry.rfind(':');
    if (first == last || absl::StrContains(entry, ' ')) continue;
    const std::string who = entry.substr(first + 1, last - first - 1);
    const Answer answer = grants(entry) && unmasked ? Answer::kAllowed : Answer::kRefused;
    const bool anyone = !actor.uid && actor.name.empty();
    if (absl::StartsWith(entry, "user:") && !who.empty() &&
        (anyone || who == actor.name || (actor.uid && ToInteger(who) == actor.uid))) {
      deciding = entry;
      return answer;
    }
    if (absl::StartsWith(entry, "group:") && InGroup(actor, who.empty() ? path.gid : ToInteger(who), "") == true &&
        by_group != Answer::kAllowed) {
      deciding = entry;
      by_group = answer;
    }
  }
  return by_group;
}

// setfacl replaces an entry whole, so it must be given the rights that the entry has too. The mask limits every entry
// but the owner's and the others'.
void PlanPosixRights(const PathState& path, const std::string& entry, char right, Blocker& blocker) {
  const auto has = [](const std::string& text, char one) {
    return absl::StrContains(text.substr(text.rfind(':') + 1), one);
  };
  const auto mask = absl::c_find_if(path.acl, [](const std::string& text) { return absl::StartsWith(text, "mask::"); });
  std::string widened;
  bool masked = false;
  for (const char one : string_view("rwx")) {
    const bool needed = one == right || (one == 'x' && path.type == FileType::kFolder);
    if (needed || has(entry, one)) blocker.rights += one;
    if (mask == path.acl.end() || (!needed && !has(*mask, one))) continue;
    widened += one;
    if (has(*mask, one)) continue;
    masked = true;
    for (const std::string& other : path.acl) {
      const bool limited =
          absl::StartsWith(other, "group:") || (absl::StartsWith(other, "user:") && !absl::StartsWith(other, "user::"));
      if (limited && other != entry && has(other, one)) AddOnce(blocker.gainers, other);
    }
  }
  if (!masked) return;
  blocker.mask = widened;
  absl::StrAppend(&blocker.detail, " under ", *mask);
}

// The entry is the one that decides for whoever was refused, and a POSIX one knows them only by a number.
std::string DescribeEntry(const std::string& entry) {
  static const Pattern kNumbered(R"(^user:\d+:([rwx-]+)$)");
  const Match own = kNumbered.Find(entry);
  return own ? absl::StrCat("has an ACL entry that gives you only ", own[1]) : "has the ACL entry " + entry;
}

std::optional<Blocker> CheckRight(const PathState& path, char right, const Actor& actor) {
  const bool runs_file = right == 'x' && path.type == FileType::kFile;
  if (path.type == FileType::kLink || (IsRoot(actor) && (!runs_file || (path.mode.value_or(0111) & 0111) != 0)))
    return std::nullopt;
  std::string entry;
  Answer answer = AskMacAcl(path, right, actor, entry);
  if (right == 'c') right = 'w';  // to all but a Mac's ACL, removing an entry is a write to its folder
  if (answer == Answer::kSilent && right != 'd' && (!Owns(actor, path) || OwnerOf(path).empty()))
    answer = AskPosixAcl(path, right, actor, entry);
  std::optional<Blocker> blocker;
  if (answer == Answer::kRefused) {
    blocker = Block(path, BlockerType::kAcl, "EACCES", DescribeEntry(entry), actor);
    blocker->entry = absl::StrContains(entry, ' ') ? entry : entry.substr(0, entry.rfind(':'));
    if (blocker->entry != entry) PlanPosixRights(path, entry, right, *blocker);
  } else if (answer == Answer::kSilent && path.mode && right != 'd') {
    const auto allows = [&](int shift) { return ((*path.mode >> shift) & (4 >> string_view("rwx").find(right))) != 0; };
    const std::optional<bool> member = InGroup(actor, path.gid, path.group);
    const bool allowed =
        Owns(actor, path) ? allows(6) : (member != false && allows(3)) || (member != true && allows(0));
    if (!allowed)
      blocker = Block(path, BlockerType::kMode, "EACCES",
                      absl::StrFormat("belongs to %s and has mode %04o", OwnerOf(path), *path.mode & 07777), actor);
  }
  if (blocker) blocker->lacks = std::string(1, right == 'd' ? 'w' : right);
  return blocker;
}

std::optional<Blocker> CheckFlags(const PathState& path, bool adds_entry, const Actor& actor) {
  for (const std::string& flag : path.flags) {
    if (!IsImmutableFlag(flag) && (adds_entry || !IsAppendOnlyFlag(flag))) continue;
    Blocker blocker = Block(path, BlockerType::kFlag, "EPERM", absl::StrCat("has the ", flag, " flag"), actor);
    blocker.entry = flag;
    return blocker;
  }
  return std::nullopt;
}

std::optional<Blocker> CheckChange(const PathState& path, bool adds_entry, const Actor& actor) {
  if (path.read_only && path.type != FileType::kSpecial) {
    Blocker blocker = Block(path, BlockerType::kReadOnly, "EROFS", "is mounted read-only", actor);
    if (!path.mount.empty()) blocker.path = path.mount;
    return blocker;
  }
  return CheckFlags(path, adds_entry, actor);
}

std::optional<Blocker> CheckWrite(const PathState& path, bool adds_entry, const Actor& actor) {
  std::optional<Blocker> blocker = CheckChange(path, adds_entry || path.type == FileType::kFolder, actor);
  if (!blocker && path.type == FileType::kFolder) blocker = CheckRight(path, 'x', actor);
  return blocker ? blocker : CheckRight(path, 'w', actor);
}

std::optional<Blocker> CheckRemove(const PathState* leaf, const PathState* folder, const Actor& actor) {
  std::optional<Blocker> blocker = folder != nullptr ? CheckChange(*folder, false, actor) : std::nullopt;
  if (!blocker && leaf != nullptr) blocker = CheckFlags(*leaf, false, actor);
  if (!blocker && leaf != nullptr) blocker = CheckRight(*leaf, 'd', actor);
  // A Mac asks the folder only when the file's own ACL says nothing.
  if (std::string entry;
      blocker || folder == nullptr || (leaf != nullptr && AskMacAcl(*leaf, 'd', actor, entry) == Answer::kAllowed))
    return blocker;
  blocker = CheckRight(*folder, 'c', actor);
  if (blocker || leaf == nullptr) return blocker;
  if ((folder->mode.value_or(0) & 01000) == 0 || IsRoot(actor) || Owns(actor, *leaf) || Owns(actor, *folder))
    return std::nullopt;
  return Block(*leaf, BlockerType::kOwner, "EPERM",
               absl::StrCat("belongs to ", OwnerOf(*leaf), " and lies in a sticky folder"), actor);
}

// `folder` is the deepest ancestor known to exist.
std::optional<Blocker> CheckLeaf(const PathState* leaf, const PathState* folder, Access access, const Actor& actor) {
  if (access == Access::kRemove) return CheckRemove(leaf, folder, actor);
  if (leaf == nullptr)
    return folder != nullptr && (Modifies(access) || access == Access::kUnknown || access == Access::kBind)
               ? CheckWrite(*folder, true, actor)
               : std::nullopt;
  switch (access) {
    case Access::kStat:
      return std::nullopt;
    case Access::kRead:
    case Access::kList:
      return CheckRight(*leaf, 'r', actor);
    case Access::kExec:
      return CheckRight(*leaf, 'x', actor);
    case Access::kOwn:
      if (IsRoot(actor) || Owns(actor, *leaf)) return CheckChange(*leaf, false, actor);
      return Block(*leaf, BlockerType::kOwner, "EPERM",
                   absl::StrCat("belongs to ", OwnerOf(*leaf), ", and only its owner may change its attributes"),
                   actor);
    case Access::kUnknown:
      if (std::optional<Blocker> blocker = CheckRight(*leaf, 'r', actor)) return blocker;
      // A program is more often run than written.
      if (std::optional<Blocker> blocker = leaf->type == FileType::kFile && (leaf->mode.value_or(0) & 0111) != 0
                                               ? CheckRight(*leaf, 'x', actor)
                                               : std::nullopt)
        return blocker;
      [[fallthrough]];
    default:
      return CheckWrite(*leaf, false, actor);
  }
}

}  // namespace

PathIndex::PathIndex(const std::vector<PathState>& paths) {
  for (const PathState& path : paths) by_name_[absl::AsciiStrToLower(BaseName(path.path))].push_back(&path);
}

const PathState* PathIndex::Find(string_view path) const {
  const PathState* best = nullptr;
  // A name may have been listed several times; the listing that shows most wins.
  const auto rank = [&](const PathState& state) {
    return std::tuple(state.path == path, state.acl.size() + state.flags.size(), state.mode.has_value());
  };
  for (const std::string& name :
       {absl::AsciiStrToLower(BaseName(path)), std::string(path == HomeOf(path) ? "~" : "")}) {
    const auto named = by_name_.find(name);
    if (named == by_name_.end()) continue;
    for (const PathState* state : named->second) {
      // Collected paths are exact; only pasted ones need their spelling forgiven.
      const bool same = state->path == path || (!state->text.empty() && SamePath(state->path, path));
      if (same && (best == nullptr || rank(*state) > rank(*best))) best = state;
    }
  }
  return best;
}

std::string PathIndex::Resolve(string_view path) const {
  for (string_view known = path; known.size() > 1; known = Parent(known)) {
    const PathState* state = Find(known);
    if (state != nullptr && !state->realpath.empty())
      return CleanPath(absl::StrCat(state->realpath, path.substr(known.size())));
  }
  return std::string(path);
}

AccessCheck PathIndex::Check(string_view path, Access access, const Actor& actor) const {
  const std::string resolved =
      access == Access::kRemove ? JoinPath(Resolve(Parent(path)), BaseName(path)) : Resolve(path);
  std::vector<std::string> chain = PathAndAncestors(resolved == path ? "" : Parent(path));
  for (std::string& component : PathAndAncestors(resolved)) chain.push_back(std::move(component));

  AccessCheck check;
  bool complete = IsAbsolute(resolved);
  bool partial = false;
  const PathState* folder = nullptr;
  const PathState* leaf = nullptr;
  for (size_t i = 0; i < chain.size(); ++i) {
    const PathState* state = Find(chain[i]);
    if (state != nullptr && state->error == "ENOENT") break;
    if (state == nullptr || !state->error.empty()) {
      complete = false;
      if (i + 1 < chain.size()) folder = nullptr;
      continue;
    }
    check.components.push_back(state);
    partial |= state->partial;
    if (i + 1 == chain.size()) {
      leaf = state;
    } else {
      folder = state;
      if (!check.blocker) check.blocker = CheckRight(*state, 'x', actor);
    }
  }
  // A missing ancestor is made by the same call only when that call makes folders.
  const bool reached =
      leaf != nullptr || (folder != nullptr && (SamePath(folder->path, Parent(resolved)) || access == Access::kCreate));
  if (!check.blocker && reached) check.blocker = CheckLeaf(leaf, folder, access, actor);
  if (check.blocker && !check.blocker->tree.empty()) {
    for (const PathState* state = Find(check.blocker->path);
         state != nullptr && RootOwns(*state) && state->path.size() > 1; state = Find(Parent(state->path)))
      check.blocker->tree = state->path;
  }
  check.unjudged = absl::c_any_of(check.components, [&](const PathState* state) {
    return check.blocker ? state->path == check.blocker->path && HasUnjudgedEntry(*state, false, actor)
                         : HasUnjudgedEntry(*state, true, actor);
  });
  if (!check.blocker && complete && reached)
    check.clear = ClearPath{std::string(path), partial || check.unjudged, check.components.back()->origin};
  return check;
}

std::optional<Blocker> FindOddity(const PathState& path, const Actor& actor) {
  if (std::optional<Blocker> flag = CheckFlags(path, false, actor)) return flag;
  if (std::optional<Blocker> unreadable = CheckRight(path, 'r', actor)) return unreadable;
  std::optional<Blocker> unwritable = CheckRight(path, 'w', actor);
  // That the system's files, or one's own read-only ones, cannot be written is no oddity.
  const bool users_place = !HomeOf(path.path).empty() || absl::StartsWith(BaseName(path.path), ".");
  return unwritable && (unwritable->type == BlockerType::kAcl || (users_place && !unwritable->owned)) ? unwritable
                                                                                                      : std::nullopt;
}

}  // namespace sbdiag
