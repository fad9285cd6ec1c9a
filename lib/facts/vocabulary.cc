#include "lib/facts/vocabulary.h"

#include <algorithm>

#include "lib/text/paths.h"

namespace sbdiag {

bool Noise::CoversProcess(string_view name) const {
  if (processes.empty() && !process.IsSet()) return true;
  // Kernel logs cut a process's name at 16 characters.
  constexpr size_t kCut = 16;
  return std::any_of(processes.begin(), processes.end(),
                     [&](const std::string& known) {
                       return name.size() == kCut ? absl::StartsWith(known, name) : known == name;
                     }) ||
         (process.Matches(name) && !except.Matches(name));
}

bool Noise::Covers(string_view process_name, string_view operation_name, string_view target_name) const {
  return (!operation.IsSet() || operation.Matches(operation_name)) &&
         (!target.IsSet() || target.Matches(target_name)) && CoversProcess(process_name);
}

const Cause& Vocabulary::CauseNamed(string_view id) const {
  static const Cause kUnlisted;
  for (const Cause& cause : causes) {
    if (cause.id == id) return cause;
  }
  return kUnlisted;
}

const Mechanism& Vocabulary::MechanismNamed(string_view id) const {
  static const Mechanism kUnlisted;
  for (const Mechanism& mechanism : mechanisms) {
    if (mechanism.sign.id == id) return mechanism;
  }
  return kUnlisted;
}

const Operation& Vocabulary::OperationNamed(string_view name) const {
  static const Operation kUnlisted;
  const Operation* best = &kUnlisted;
  for (const Operation& operation : operations) {
    if (operation.prefix.size() > best->prefix.size() && absl::StartsWith(name, operation.prefix)) best = &operation;
  }
  return *best;
}

std::string Vocabulary::OperationFor(string_view call, Access access) const {
  for (const std::string& need : {std::string(call), Name(access)}) {
    for (const Operation& operation : operations) {
      if (Has(operation.needed, need)) return operation.prefix;
    }
  }
  return "";
}

const Symptom* Vocabulary::FindSymptom(string_view id) const {
  if (id.empty()) return nullptr;
  for (const Symptom& symptom : symptoms) {
    if (symptom.sign.id == id) return &symptom;
  }
  return nullptr;
}

const Tool* Vocabulary::FindLabelled(string_view tool) const {
  for (const Tool& known : tools) {
    if (known.name == tool && !known.label.empty()) return &known;
  }
  return nullptr;
}

const Place* Vocabulary::FindPlace(string_view path) const {
  if (!IsRooted(path)) return nullptr;
  const std::string spelled = WithTilde(KernelPath(path));
  for (const Place& place : places) {
    if (place.path.Matches(spelled)) return &place;
  }
  return nullptr;
}

const Guard* Vocabulary::FindGuard(string_view path, Act act) const {
  // A relative path is matched as if it were in some project.
  const std::string spelled = IsRooted(path) ? WithTilde(KernelPath(path)) : JoinPath("~/project", CleanPath(path));
  for (const Guard& guard : guards) {
    if (std::count(guard.acts.begin(), guard.acts.end(), act) > 0 && guard.paths.Matches(spelled) &&
        !guard.except.Matches(spelled))
      return &guard;
  }
  return nullptr;
}

bool Vocabulary::MayOffer(string_view path, Act act) const {
  // A git folder is judged by its guard.
  static const Pattern kHidden(R"(/\.(?:[^g]|g[^i]|gi[^t]|git[^/]|gi?$))");
  if (IsListed(ListName::kWork, path)) return true;
  if (IsListed(ListName::kReserved, path)) {
    return act == Act::kChange ? !HomeOf(path).empty() || IsListed(ListName::kChangeable, path)
                               : act == Act::kRead && IsListed(ListName::kPublic, path);
  }
  return act != Act::kWrite || !kHidden.Matches(path);
}

bool Vocabulary::IsSystemProcess(string_view name) const {
  return std::any_of(noise.begin(), noise.end(),
                     [&](const Noise& rule) { return rule.ListsSystemProcesses() && rule.CoversProcess(name); });
}

std::vector<std::string> Vocabulary::Senders() const {
  std::vector<std::string> senders;
  for (const Mechanism& mechanism : mechanisms) {
    for (const std::string& sender : mechanism.senders) AddOnce(senders, sender);
  }
  return senders;
}

bool Vocabulary::IsListed(ListName list, string_view name_or_path) const {
  const std::string spelled = IsRooted(name_or_path) ? WithTilde(KernelPath(name_or_path)) : std::string(name_or_path);
  return std::any_of(lists.begin(), lists.end(),
                     [&](const NamedList& known) { return known.name == list && known.items.Matches(spelled); });
}

}  // namespace sbdiag
