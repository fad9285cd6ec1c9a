#include <unistd.h>

#include <map>

#include "absl/strings/str_format.h"
#include "absl/strings/strip.h"
#include "lib/bundle/bundle_text.h"
#include "lib/host/users.h"
#include "lib/io/output_file.h"
#include "lib/report/phrases.h"
#include "lib/text/quoting.h"
#include "tools/sbdiag/shared_flags.h"
#include "tools/sbdiag/terminal.h"

namespace sbdiag {

namespace {

struct CollectFlags {
  SelectorFlags selectors;
  RedactionFlags redaction;
  std::string output = "bundle.tar";
  bool force = false;
  bool verbose = false;
};

std::string DescribeMasking(const Redactor& redactor) {
  const RedactionCounts& counts = redactor.counts();
  std::string masked = Plural(counts.secrets, "secret");
  if (counts.own_words > 0) absl::StrAppend(&masked, ", ", counts.own_words, " matching --mask");
  if (!redactor.aliases()) return masked + "; names are kept (--no-redact)";
  return absl::StrCat(masked, "; aliases for ", Plural(counts.users, "user"), ", ", Plural(counts.hosts, "host"),
                      " and ", counts.addresses, counts.addresses == 1 ? " address" : " addresses");
}

// What a machine simply lacks is only named. What the user can do something about gets its reason.
void DescribeGaps(const Manifest& manifest, bool verbose, TextWriter& out) {
  std::vector<std::string> absent;
  std::vector<Source> gaps;
  for (const ManifestEntry& entry : manifest.sources) {
    Source source = entry.AsSource();
    if (entry.status == SourceStatus::kEmpty && !entry.reason.empty()) source.status = SourceStatus::kMissing;
    const bool lacks =
        entry.status == SourceStatus::kUnsupported || (entry.status == SourceStatus::kMissing && entry.advice.empty());
    if (lacks && !verbose) {
      AddOnce(absent, source.InWords());
    } else {
      gaps.push_back(std::move(source));
    }
  }
  out.Entry("Not available:", Join(absent, ", "), 2, 4, Ink::kPlain);
  const std::vector<std::string> lines = Gaps(gaps);
  for (size_t i = 0; i < std::min(lines.size(), out.MostRows()); ++i) out.Wrap({{Ink::kPlain, lines[i]}}, 2, 4);
  if (lines.size() > out.MostRows()) out.Paragraph("--verbose lists more.", 2);
}

std::string DescribeBundle(const Bundle& bundle, const Redactor& redactor, const std::string& path,
                           const TextStyle& style) {
  const Manifest& manifest = bundle.manifest;
  const absl::TimeZone zone =
      ParseZone(manifest.time_zone).value_or(absl::FixedTimeZone(static_cast<int>(manifest.utc_offset_s.value_or(0))));
  std::map<SourceKind, int64_t> files;
  int64_t bytes = 0;
  for (const ManifestEntry& entry : manifest.sources) {
    bytes += entry.size;
    if (entry.size > 0 && entry.kind != SourceKind::kMachine && entry.kind != SourceKind::kSession) ++files[entry.kind];
  }
  std::vector<std::string> gathered;
  for (const auto& [kind, count] : files) {
    string_view words = SourceInWords(kind);
    gathered.push_back(absl::ConsumePrefix(&words, "a ") ? absl::StrCat(words, " (", count, ")") : std::string(words));
  }
  if (manifest.keep_text) gathered.emplace_back("whole lines of session logs (--keep-text)");
  TextWriter out(style);
  out.Heading(absl::StrFormat("Wrote %s (%.0f kB): %s to %s", path, static_cast<double>(bytes) / 1000,
                              absl::FormatTime("%Y-%m-%d %H:%M", *manifest.window.since, zone),
                              FormatLocal(*manifest.window.until, zone)));
  out.Entry("Gathered:", Join(gathered, ", "), 2, 4, Ink::kPlain);
  DescribeGaps(manifest, style.verbose, out);
  out.Entry("Masked:", DescribeMasking(redactor), 2, 4, Ink::kPlain);
  const std::string texts = style.verbose ? BundleText(bundle).Summary() : "";
  for (const string_view line : Lines(texts)) out.Paragraph(line, 4);
  if (IsStreamName(path)) return out.Take();
  out.Code("sbdiag events --text " + QuoteShell(path), 0, "Masking is best effort. Before you share it:");
  out.Code("sbdiag analyze " + QuoteShell(path), 0, "Next:");
  return out.Take();
}

int RunCollect(const CollectFlags& flags, const std::vector<std::string>& arguments) {
  absl::StatusOr<Redactor> redactor = flags.redaction.Make(true);
  absl::StatusOr<CollectRequest> request = flags.selectors.MakeRequest(arguments);
  const absl::StatusOr<std::shared_ptr<Host>> host = flags.selectors.MakeHost();
  const absl::StatusOr<RuleSet> rules = OpenRules(flags.selectors.rules);
  for (const absl::Status& status :
       {redactor.status(), request.status(), host.status(), rules.status(),
        CheckOutputName(flags.output, flags.force ? Existing::kReplace : Existing::kKeep)}) {
    if (!status.ok()) return UsageOrFailure(status);
  }
  Progress progress;
  request->on_progress = [&](string_view collector) { progress.Show(absl::StrCat("collecting: ", collector)); };
  absl::StatusOr<Collection> collection = Collect(*host, rules->vocabulary, *request);
  progress.Clear();
  if (!collection.ok()) return UsageOrFailure(collection.status());
  Bundle bundle = RedactedBundle(*std::move(collection), *redactor);
  if (const absl::Status saved = SaveBundle(bundle, flags.output, flags.force); !saved.ok()) return Fail(saved);
  const bool piped = flags.output == "/dev/stdout";
  const std::string summary =
      DescribeBundle(bundle, *redactor, flags.output, StyleFor(piped ? STDERR_FILENO : STDOUT_FILENO, flags.verbose));
  if (piped) {
    WriteAll(STDERR_FILENO, summary);
  } else {
    Print(summary);
  }
  return kExitDone;
}

}  // namespace

Subcommand CollectCommand() {
  const auto flags = std::make_shared<CollectFlags>();
  Subcommand command{
      "collect",
      "Gather the evidence on this machine into a bundle",
      {"sbdiag collect", "sbdiag collect --since 2h --path ~/Documents/data",
       "sbdiag collect --account work=$HOME/.claude-work --log work/bot=bot.log",
       "sbdiag collect --root /Volumes/Image"},
      {{"-o,--output", "FILE", "The bundle to write; .gz or .zst compresses it (default: bundle.tar)", &flags->output},
       {"--force", "", "Replace the file if it exists", &flags->force},
       {"--verbose", "", "Say why each thing was not gathered, and how much text there is", &flags->verbose}}};
  flags->selectors.AddTo(command);
  flags->redaction.AddTo(command);
  command.run = [flags](const std::vector<std::string>& arguments) { return RunCollect(*flags, arguments); };
  return command;
}

}  // namespace sbdiag
