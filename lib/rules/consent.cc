#include "lib/rules/consent.h"

#include "absl/algorithm/container.h"
#include "absl/strings/strip.h"
#include "lib/text/paths.h"

namespace sbdiag {

Consent FindConsent(const Episode& episode, const Vocabulary& vocabulary) {
  Consent consent;
  std::string subject;
  const auto note = [&](string_view service, const std::string& who, const std::string& program, const Origin& origin) {
    if (subject.empty()) subject = who;
    if (consent.program.empty()) consent.program = program;
    // Full Disk Access is asked about first, but is the widest grant, so any other service is preferred.
    const bool narrower = absl::EndsWith(consent.service, "AllFiles") && !absl::EndsWith(service, "AllFiles");
    if (service.empty() || (!consent.service.empty() && !narrower)) return;
    consent.service = std::string(absl::StripSuffix(absl::StripPrefix(service, "kTCCService"), "Detailed"));
    consent.origin = origin;
  };
  const auto service_of = [&](const std::string& path) -> std::string {
    const Place* place = vocabulary.FindPlace(path);
    if (place == nullptr) return "";
    // Disks and shares lie side by side in /Volumes, and only the mount tells them apart.
    const bool share = place->guard == "volume" && absl::c_any_of(episode.mounts, [&](const Mount* mount) {
                         return IsUnder(path, mount->path) && OneOf(mount->type, {"smbfs", "nfs", "afpfs", "webdav"});
                       });
    return share ? "kTCCServiceSystemPolicyNetworkVolumes" : place->service;
  };
  for (const TccFault* fault : episode.tcc_faults) note(fault->service, fault->subject, "", fault->origin);
  for (const TccRequest* request : episode.tcc_requests)
    note(request->service, request->subject, request->responsible, request->origin);
  for (const Process* process : episode.processes) note("", "", process->responsible, {});
  for (const TiedDenial& tied : episode.denials) {
    if (tied.IsCausal()) note(service_of(tied.denial->target), "", tied.denial->responsible, tied.denial->origin);
  }
  // Where the failures alone speak, and one of them needs Full Disk Access, no narrower grant ends them all.
  const auto widest = absl::c_find_if(
      episode.failures, [&](const Failure* failure) { return service_of(failure->path) == kFullDiskAccess; });
  const bool needs_all = consent.service.empty() && widest != episode.failures.end();
  for (const Failure* failure : needs_all ? std::vector{*widest} : episode.failures)
    note(service_of(failure->path), "", "", failure->origin);

  static const Pattern kBundleId(R"(^[\w-]+(?:\.[\w-]+){2,}$)");
  if (kBundleId.Matches(subject)) consent.bundle_id = subject;
  if (const size_t app = consent.program.find(".app/"); app != kNowhere) consent.program.resize(app + 4);
  if (consent.program.empty())
    consent.program = subject.empty() ? "the app that started it (a terminal, editor or launchd job)" : subject;
  consent.pane = "the page that lists the app";
  for (const Pane& pane : vocabulary.panes) {
    if (!pane.services.Matches(consent.service)) continue;
    consent.pane = pane.name;
    break;
  }
  return consent;
}

}  // namespace sbdiag
