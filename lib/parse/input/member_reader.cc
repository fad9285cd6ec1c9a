#include "lib/parse/input/member_reader.h"

#include "lib/bundle/limits.h"
#include "lib/parse/documents/crash_report.h"
#include "lib/parse/framing/skim.h"
#include "lib/parse/input/encoding.h"
#include "lib/parse/input/state_reader.h"
#include "lib/parse/transcript/session_reader.h"
#include "lib/parse/transcript/transcript.h"
#include "lib/text/paths.h"

namespace sbdiag {

namespace {

absl::Status SkimToEnd(ByteStream& bytes, TextReader& reader, EvidenceBuilder& builder) {
  absl::Status status = Skim(bytes, reader, builder);
  status.Update(reader.Finish());
  return status;
}

absl::Status ReadText(ByteStream& bytes, TextMode mode, TextContext context, EvidenceBuilder& builder) {
  TextReader reader(builder, mode, std::move(context));
  return SkimToEnd(bytes, reader, builder);
}

SessionFile FileOf(const ManifestEntry& entry) {
  return {entry.name, entry.account, entry.session, entry.path, entry.modified};
}

// The `$ command` line that opens a command's output is followed by errors with no time of their own. In format 1, a
// last line may name the access that `run` suspected.
absl::Status ReadOutput(ByteStream& bytes, const ManifestEntry& entry, EvidenceBuilder& builder) {
  static const Pattern kSuspect(
      R"(\A\$ ([^\n]*)\n(?s:.*)(?m:^)(It was probably to (write|read|remove|run) (/.*?)(?:: (E[A-Z]+))?)\n\z)");
  const absl::StatusOr<std::string> text = bytes.ReadAll(kMaxDocumentBytes);
  if (!text.ok()) return text.status();
  const Match suspect = kSuspect.Find(*text);
  MemoryStream output(string_view(*text).substr(0, text->size() - (suspect ? suspect[2].size() + 1 : 0)));
  absl::Status status =
      ReadText(output, TextMode::kTerminal, {.source = entry.name, .cwd = entry.path, .time = entry.modified}, builder);
  if (suspect)
    builder.AddFailure({.error = suspect.Text(5),
                        .access = FromName<Access>(suspect[3]).value_or(Access::kExec),
                        .path = suspect.Text(4),
                        .command = suspect.Text(1),
                        .time = entry.modified,
                        .text = suspect.Text(2),
                        .origin = builder.At(entry.name),
                        .cwd = entry.path,
                        .weak = true});
  return status;
}

bool LooksLikeProfile(string_view head) {
  static const Pattern kStart(R"(\A(?:\s*;[^\n]*\n)*\s*\((?:version 1|(?:deny|allow) default|import "))");
  return kStart.Matches(head);
}

// All that `log show` or `log stream` printed: JSON, or text under its column titles. A line that repeats the predicate
// may come first.
bool OpensAsLogExport(string_view head) {
  static const Pattern kStart(R"re(\A(?:(?:Filtering the log data|Skipping info and debug)[^\n]*\s*)*)re"
                              R"re((?:Timestamp +(?:Thread +Type|Ty +Process|\(process\))|\s*\[?\s*\{)re"
                              R"re((?:[^\n]*\n[ \t])*[^\n]*"(?:eventMessage|machTimestamp)" ?:))re");
  return kStart.Matches(head);
}

}  // namespace

absl::Status ReadBundleMember(ByteStream& bytes, const ManifestEntry& entry, EvidenceBuilder& builder) {
  const SessionFile file = FileOf(entry);
  switch (entry.kind) {
    case SourceKind::kSystemLog:
      return ReadText(bytes, TextMode::kSystemLog, {.source = entry.name}, builder);
    case SourceKind::kTranscript:
      return ReadTranscript(bytes, file, builder);
    case SourceKind::kSessionLog:
      return ReadSessionLog(bytes, file, builder);
    case SourceKind::kOutput:
      return ReadOutput(bytes, entry, builder);
    case SourceKind::kText:
    case SourceKind::kProfile:
    case SourceKind::kArchive: {
      SourceKind kind = entry.kind;
      return ReadLooseText(bytes, entry.name, kind, builder);
    }
    default:
      return ReadFactLines(bytes, entry.name, builder);
  }
}

absl::Status ReadCollected(const CollectedSource& source, EvidenceBuilder& builder) {
  const ManifestEntry& entry = source.entry;
  if (MemoryStream bytes(source.content); !source.content.empty()) return ReadBundleMember(bytes, entry, builder);
  if (entry.kind == SourceKind::kTranscript) {
    ReadTurns(source.facts, source.turns, FileOf(entry), builder);
  } else {
    int64_t line = 0;
    for (const Fact& fact : source.facts) AddFact(fact, builder.At(entry.name, ++line), builder);
  }
  return absl::OkStatus();
}

absl::Status ReadLooseText(ByteStream& bytes, const std::string& source, SourceKind& kind, EvidenceBuilder& builder) {
  const std::unique_ptr<ByteStream> decoded = DecodeText(bytes);
  ByteStream& text = decoded ? *decoded : bytes;
  const string_view head = text.Peek(size_t{32} << 10);
  if (LooksBinary(head.substr(0, 4096)))
    return absl::InvalidArgumentError(
        "binary data that is not evidence: no text, archive, TCC.db or log store. If it is text, save it as UTF-8");
  static const Pattern kOwnReport(R"(\A\{\s*"schema": ?\d+,\s*"verdict"|<meta name="generator" content="sbdiag">)");
  if (kOwnReport.Matches(head.substr(0, 512)))
    return absl::InvalidArgumentError("it is a report of sbdiag's. Give the bundle or the text that it was made from");
  if (LooksLikeCrashReport(head)) {
    const absl::StatusOr<std::string> report = text.ReadAll(kMaxDocumentBytes);
    const absl::StatusOr<std::string> reason = report.ok() ? ReduceCrashReport(*report) : report.status();
    if (!reason.ok()) return absl::DataLossError(absl::StrCat("the crash report is ", reason.status().message()));
    MemoryStream line(*reason);
    builder.evidence().machine.os = Os::kMacos;
    return ReadText(line, TextMode::kTerminal, {.source = source}, builder);
  }
  if (absl::StartsWith(head, "{") && LooksLikeTranscript(head)) {
    kind = SourceKind::kTranscript;
    return ReadTranscript(text, {source}, builder);
  }
  if (absl::StartsWith(head, "{\"fact\":")) return ReadFactLines(text, source, builder);
  if (absl::EndsWith(source, ".txt") && LooksLikeAgentLog(source, head)) {
    kind = SourceKind::kSessionLog;
    return ReadSessionLog(text, {source}, builder);
  }
  if (absl::EndsWith(source, ".sb") || absl::EndsWith(source, ".sbpl") ||
      (absl::StrContains(head, "(") && LooksLikeProfile(head))) {
    kind = SourceKind::kProfile;
    absl::StatusOr<std::string> profile = text.ReadAll(kMaxLineBytes);
    if (!profile.ok()) return profile.status();
    builder.evidence().profiles.push_back({source, *std::move(profile)});
    return absl::OkStatus();
  }
  if (builder.provenance() == Provenance::kPasted && OpensAsLogExport(head))
    builder.SetProvenance(Provenance::kExported);
  TextReader reader(builder, TextMode::kTerminal, {.source = source});
  absl::Status status = SkimToEnd(text, reader, builder);
  if (reader.ShowsLog()) kind = SourceKind::kSystemLog;
  return status;
}

}  // namespace sbdiag
