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
         process.Matches(name);
}

bool Noise::Covers(string_view process_name, string_view operation_name, string_view target_name) const {
  return (!operation.IsSet() || operation.Matches(operation_name)) &&
         (!target.IsSet() || target.Matches(target_name)) && CoversProcess(process_name);
}

const Symptom* Vocabulary::FindSymptom(string_view id) const {
  for (const Symptom& symptom : symptoms) {
    if (symptom.sign.id == id) return &symptom;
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

bool Vocabulary::IsSystemProcess(string_view name) const {
  return std::any_of(noise.begin(), noise.end(), [&](const Noise& rule) {
    return rule.demotion == Demotion::kSystem && !rule.operation.IsSet() && !rule.target.IsSet() &&
           rule.CoversProcess(name);
  });
}

Access AccessOf(string_view operation) {
  static constexpr std::pair<string_view, Access> kPrefixes[] = {{"file-read-metadata", Access::kStat},
                                                                 {"file-test", Access::kStat},
                                                                 {"file-read", Access::kRead},
                                                                 {"file-map", Access::kRead},
                                                                 {"file-write-create", Access::kCreate},
                                                                 {"file-write-unlink", Access::kRemove},
                                                                 {"file-write", Access::kWrite},
                                                                 {"file-link", Access::kCreate},
                                                                 {"file-clone", Access::kCreate},
                                                                 {"file-ioctl", Access::kIoctl},
                                                                 {"pseudo-tty", Access::kIoctl},
                                                                 {"process-exec", Access::kExec},
                                                                 {"forbidden-exec", Access::kExec},
                                                                 {"exec", Access::kExec},
                                                                 {"fs.execute", Access::kExec},
                                                                 {"network-outbound", Access::kConnect},
                                                                 {"connect", Access::kConnect},
                                                                 {"name_connect", Access::kConnect},
                                                                 {"net.connect", Access::kConnect},
                                                                 {"network", Access::kBind},
                                                                 {"bind", Access::kBind},
                                                                 {"name_bind", Access::kBind},
                                                                 {"net.bind", Access::kBind},
                                                                 {"ipc-", Access::kIpc},
                                                                 {"sysctl", Access::kSysctl},
                                                                 {"signal", Access::kSignal},
                                                                 {"read", Access::kRead},
                                                                 {"fs.read", Access::kRead},
                                                                 {"write", Access::kWrite},
                                                                 {"fs.write", Access::kWrite},
                                                                 {"mk", Access::kCreate},
                                                                 {"fs.make", Access::kCreate},
                                                                 {"unlink", Access::kRemove},
                                                                 {"fs.remove", Access::kRemove},
                                                                 {"open", Access::kUnknown}};
  for (const auto& [prefix, access] : kPrefixes) {
    if (absl::StartsWith(operation, prefix)) return access;
  }
  return Access::kSystem;
}

}  // namespace sbdiag
