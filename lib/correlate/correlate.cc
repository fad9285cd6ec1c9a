#include "lib/correlate/correlate.h"

#include <algorithm>
#include <deque>

#include "absl/container/flat_hash_set.h"
#include "lib/correlate/changes.h"
#include "lib/correlate/context.h"
#include "lib/correlate/contrast.h"
#include "lib/correlate/onset.h"
#include "lib/correlate/sessions.h"
#include "lib/correlate/ties.h"
#include "lib/text/paths.h"

namespace sbdiag {

namespace {

constexpr size_t kMostFailureKinds = 100;
constexpr size_t kMostEpisodes = 40;
constexpr size_t kMostListedDenials = 500;

bool InFocus(const Failure& failure, const Focus& focus) {
  const auto holds = [&](const std::string& path) {
    return IsUnder(KernelPath(failure.path), KernelPath(path)) || SamePath(failure.path, path);
  };
  if (!focus.paths.empty() && IsRooted(failure.path) && std::none_of(focus.paths.begin(), focus.paths.end(), holds))
    return false;
  return focus.processes.empty() || failure.process.empty() || Has(focus.processes, failure.process);
}

// Denials of different mechanisms, and refusals that no grant lifts, each need their own fix.
int MatterOf(const Denial& denial) {
  if (IsForbidden(denial)) return denial.operation == "forbidden-exec-sugid" ? 10 : 11;
  const bool on_linux = denial.mechanism > Mechanism::kSystemPolicy && denial.mechanism != Mechanism::kQuarantine;
  return static_cast<int>(on_linux ? Mechanism::kAppArmor : denial.mechanism);
}

class Correlator {
 public:
  Correlator(const Evidence& evidence, const Vocabulary& vocabulary, const Focus& focus)
      : evidence_(evidence),
        vocabulary_(vocabulary),
        focus_(focus),
        paths_(evidence.paths),
        ties_(evidence, vocabulary, paths_, focus) {}

  Correlation Run() {
    result_.os = InferOs(evidence_);
    std::vector<const Failure*> loose;
    std::vector<const Failure*> in_sessions;
    for (const Failure& failure : evidence_.failures) {
      if (!InFocus(failure, focus_)) continue;
      if (failure.session.empty() || !failure.time) {
        loose.push_back(&failure);
      } else if (!IsWeak(failure) || HasDenial(failure)) {
        in_sessions.push_back(&failure);
      }
    }
    std::vector<OnsetWindow> windows = FindOnsetWindows(evidence_, in_sessions);
    const auto rank = [](const OnsetWindow& window) { return std::pair(window.size(), window.front().onset); };
    std::stable_sort(windows.begin(), windows.end(),
                     [&](const OnsetWindow& a, const OnsetWindow& b) { return rank(a) > rank(b); });
    result_.episodes_left_out = windows.size() - std::min(windows.size(), kMostEpisodes);
    windows.resize(windows.size() - result_.episodes_left_out);
    for (const OnsetWindow& window : windows) AddWindow(window);
    if (!loose.empty() || windows.empty()) AddLoose(loose);
    RankDenials();
    return std::move(result_);
  }

 private:
  bool IsWeak(const Failure& failure) const {
    const Symptom* symptom = vocabulary_.FindSymptom(failure.symptom);
    return symptom != nullptr && symptom->weak;
  }

  bool HasDenial(const Failure& failure) {
    // Weak symptoms can be countless; looking into the first few hundred finds a lasting fault.
    return ++weak_looked_into_ <= 5 * kMostFailureKinds &&
           std::any_of(evidence_.denials.begin(), evidence_.denials.end(),
                       [&](const Denial& denial) { return ties_.Between(denial, failure) >= Tie::kOperation; });
  }

  // The first and last failure of each kind, firm ones first.
  std::vector<const Failure*> Distinct(std::vector<const Failure*> failures) const {
    std::stable_partition(failures.begin(), failures.end(), [&](const Failure* failure) { return !IsWeak(*failure); });
    absl::flat_hash_map<std::string, const Failure*> last_of_kind;
    std::vector<std::string> kinds;
    std::vector<const Failure*> distinct;
    for (const Failure* failure : failures) {
      std::string kind = absl::StrCat(failure->session, "\n", failure->error, failure->call, failure->symptom, "\n",
                                      failure->path, "\n", failure->process, failure->ipc_key.value_or(0));
      if (const auto known = last_of_kind.find(kind); known != last_of_kind.end()) {
        known->second = failure;
      } else if (distinct.size() < kMostFailureKinds) {
        distinct.push_back(failure);
        last_of_kind[kinds.emplace_back(std::move(kind))] = nullptr;
      }
    }
    for (const std::string& kind : kinds) {
      if (const Failure* last = last_of_kind[kind]; last != nullptr && last->time) distinct.push_back(last);
    }
    return distinct;
  }

  void AddWindow(const OnsetWindow& window) {
    Episode episode;
    std::vector<const Failure*> failures;
    for (const Spell& spell : window) failures.insert(failures.end(), spell.failures.begin(), spell.failures.end());
    episode.failures = Distinct(failures);
    DescribeSessions(evidence_, window, episode.incident);
    episode.incident.contrasts = {ContrastOverlap(evidence_, episode.failures)};
    ContrastSessions(episode.incident);
    // A log that stalls without a word failed on its own file.
    std::deque<Failure> implied;
    std::vector<const Failure*> tieable = episode.failures;
    for (const Spell& spell : window) {
      if (spell.stall)
        tieable.push_back(&implied.emplace_back(Failure{.access = Access::kWrite,
                                                        .path = spell.stall->log->path,
                                                        .session = spell.session->Key(),
                                                        .time = spell.onset,
                                                        .last = spell.stall->end}));
    }
    episode.denials = ties_.Find(tieable, episode.incident.onset.first);
    Complete(std::move(episode));
  }

  void AddLoose(const std::vector<const Failure*>& all) {
    std::vector<const Failure*> failures = Distinct(all);
    std::vector<TiedDenial> denials = ties_.Find(failures, std::nullopt);
    std::vector<int> matters;
    for (const TiedDenial& tied : denials) {
      const bool stands_alone = tied.IsCausal() || (IsForbidden(*tied.denial) && tied.tie == Tie::kUnmatched);
      if (stands_alone && std::find(matters.begin(), matters.end(), MatterOf(*tied.denial)) == matters.end())
        matters.push_back(MatterOf(*tied.denial));
    }
    // The main matter is one that a grant can mend, if a real deed was refused there.
    const auto main = std::find_if(denials.begin(), denials.end(), [](const TiedDenial& tied) {
      return tied.IsCausal() && !IsForbidden(*tied.denial) && !IsIncidental(*tied.denial);
    });
    const bool only_forbidden_failed =
        main != denials.end() && main->tie < Tie::kOperation && denials.front().tie >= Tie::kOperation;
    int main_matter = !denials.empty() && denials.front().IsCausal() ? MatterOf(*denials.front().denial) : -1;
    if (main != denials.end() && !only_forbidden_failed) main_matter = MatterOf(*main->denial);
    std::vector<Episode> others;
    for (const int matter : matters) {
      if (matter != main_matter) others.push_back(SplitOff(matter, failures, denials));
    }
    Episode episode;
    episode.failures = std::move(failures);
    episode.denials = std::move(denials);
    for (const Failure* failure : all) KeepLatest(episode.incident.last_seen, failure->last);
    Complete(std::move(episode));
    for (Episode& other : others) {
      if (!other.failures.empty() || !std::all_of(other.denials.begin(), other.denials.end(),
                                                  [](const TiedDenial& tied) { return IsIncidental(*tied.denial); }))
        Complete(std::move(other));
    }
  }

  Episode SplitOff(int matter, std::vector<const Failure*>& failures, std::vector<TiedDenial>& denials) const {
    Episode episode;
    for (const TiedDenial& tied : denials) {
      if (MatterOf(*tied.denial) == matter)
        episode.denials.push_back(
            {tied.denial, IsForbidden(*tied.denial) ? std::max(tied.tie, Tie::kPicked) : tied.tie});
    }
    std::erase_if(denials, [&](const TiedDenial& tied) { return MatterOf(*tied.denial) == matter; });
    std::erase_if(failures, [&](const Failure* failure) {
      const auto best = [&](const std::vector<TiedDenial>& among) {
        Tie tie = Tie::kNone;
        for (size_t i = 0; i < std::min(among.size(), kMostListedDenials); ++i)
          tie = std::max(tie, ties_.Between(*among[i].denial, *failure));
        return tie;
      };
      const bool moves = best(episode.denials) > best(denials);
      if (moves) episode.failures.push_back(failure);
      return moves;
    });
    episode.incident.secondary = true;
    return episode;
  }

  void Complete(Episode episode) {
    Incident& incident = episode.incident;
    if (!incident.onset.first) {
      When first;
      for (const Failure* failure : episode.failures) KeepEarliest(first, failure->time);
      for (const TiedDenial& tied : episode.denials) {
        if (tied.IsCausal()) KeepEarliest(first, tied.denial->first);
        if (tied.IsCausal()) KeepLatest(incident.last_seen, tied.denial->last);
      }
      incident.onset.Widen(first);
    }
    JoinPaths(evidence_, paths_, episode);
    JoinProcesses(evidence_, episode);
    JoinSegments(evidence_, episode);
    if (!incident.secondary ||
        (!episode.denials.empty() && episode.denials.front().denial->mechanism == Mechanism::kSystemPolicy))
      JoinTcc(evidence_, ties_, vocabulary_, episode);
    incident.changes = FindNearbyChanges(evidence_, incident);
    if (ShowsSomething(episode)) result_.episodes.push_back(std::move(episode));
  }

  bool ShowsSomething(const Episode& episode) const {
    if (!episode.failures.empty() || !episode.incident.sessions.empty() || !episode.blockers.empty()) return true;
    if (std::any_of(evidence_.probes.begin(), evidence_.probes.end(),
                    [](const Probe& probe) { return !probe.answered; }))
      return true;
    if (std::any_of(episode.denials.begin(), episode.denials.end(),
                    [&](const TiedDenial& tied) { return tied.tie != Tie::kNoise || ties_.picked(); }))
      return true;
    if (episode.segment_use && episode.segment_use->percent >= 100) return true;
    if (std::any_of(episode.tcc_faults.begin(), episode.tcc_faults.end(), [&](const TccFault* fault) {
          return fault->type != TccFaultType::kNoPrompt || evidence_.log_records < 20;
        }))
      return true;
    if (std::any_of(episode.tcc_requests.begin(), episode.tcc_requests.end(),
                    [](const TccRequest* request) { return request->answer == TccAnswer::kDenied; }))
      return true;
    // Pasted state with no log beside it was pasted because something is wrong.
    const bool only_state =
        !evidence_.collected && evidence_.log_records == 0 && evidence_.denial_total == 0 && evidence_.sessions.empty();
    return only_state && (!evidence_.paths.empty() || !evidence_.mounts.empty() || !evidence_.segments.empty() ||
                          (!evidence_.tcc_grants.empty() && !evidence_.Covers(SourceKind::kTcc)));
  }

  void RankDenials() {
    absl::flat_hash_set<const Denial*> listed;
    for (const Episode& episode : result_.episodes) {
      for (const TiedDenial& tied : episode.denials) {
        if (!tied.IsCausal() || !listed.insert(tied.denial).second || result_.denials.size() >= kMostListedDenials)
          continue;
        result_.denials.push_back(
            {.denial = *tied.denial, .role = Role::kCausal, .reason = TieInWords(tied.tie), .host = evidence_.host});
      }
    }
    for (const Denial& denial : evidence_.denials) {
      if (!listed.contains(&denial)) result_.denials.push_back(ties_.Rank(denial));
      if (result_.denials.size() >= 4 * kMostListedDenials) KeepTopDenials(result_.denials);
    }
    KeepTopDenials(result_.denials);
  }

  static std::string TieInWords(Tie tie) {
    switch (tie) {
      case Tie::kPath:
        return "same path as the failure";
      case Tie::kSymptom:
        return "what the symptom points to";
      case Tie::kOperation:
        return "same operation as the failure";
      case Tie::kProcess:
        return "same program or folder as the failure";
      default:
        return "the program's own, and not known to be harmless";
    }
  }

  const Evidence& evidence_;
  const Vocabulary& vocabulary_;
  const Focus& focus_;
  PathIndex paths_;
  DenialTies ties_;
  Correlation result_;
  size_t weak_looked_into_ = 0;
};

}  // namespace

Correlation Correlate(const Evidence& evidence, const Vocabulary& vocabulary, const Focus& focus) {
  return Correlator(evidence, vocabulary, focus).Run();
}

void KeepTopDenials(std::vector<RankedDenial>& denials) {
  const auto rank = [](const RankedDenial& ranked) {
    return std::pair(ranked.role, ranked.role == Role::kCausal ? 0 : -ranked.denial.count);
  };
  std::stable_sort(denials.begin(), denials.end(),
                   [&](const RankedDenial& a, const RankedDenial& b) { return rank(a) < rank(b); });
  // Each role keeps a share, so that a flood of one does not hide the others.
  std::array<size_t, 4> kept{};
  const size_t share = denials.size() <= kMostListedDenials ? kMostListedDenials : kMostListedDenials / 2;
  std::erase_if(denials, [&](const RankedDenial& ranked) { return ++kept[static_cast<size_t>(ranked.role)] > share; });
}

}  // namespace sbdiag
