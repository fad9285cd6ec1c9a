#include "lib/privacy/needed_words.h"

#include "absl/container/flat_hash_set.h"
#include "absl/strings/strip.h"
#include "lib/facts/field_types.h"
#include "lib/parse/framing/text_reader.h"
#include "lib/parse/refusal/error_words.h"
#include "lib/privacy/plain_words.h"
#include "lib/text/paths.h"

namespace sbdiag {
namespace {

using WordSet = absl::flat_hash_set<string_view>;

// What the readers make of `text`, less its wording, in a form that is only good for comparing.
std::string FactsOfText(string_view text, TextMode mode, const Lexicon& lexicon) {
  const ReadOptions options{.context = false};
  EvidenceBuilder builder(lexicon, options);
  TextReader reader(builder, mode, {});
  reader.ReadText(text);
  reader.Finish().IgnoreError();  // what is broken makes no fact
  Evidence& evidence = builder.evidence();
  std::string facts;
  for (Failure& failure : evidence.failures) {
    // In a log, several words in quotes are more often someone's words than a file's name.
    const bool phrase = absl::StrContains(failure.path, ' ') || absl::StrContains(failure.path, kLeftOut);
    if (mode == TextMode::kSessionLog && phrase && !IsRooted(failure.path)) failure.path.clear();
    absl::StrAppend(&facts, Name(failure.access), " ", failure.pid.value_or(0), " ", failure.ipc_key.value_or(0), " ",
                    failure.port.value_or(0), " ", failure.time ? FormatUtc(*failure.time) : "", "\n");
  }
  for (const Denial& denial : evidence.denials)
    absl::StrAppend(&facts, denial.count, " ", denial.pids.empty() ? 0 : denial.pids.back(), "\n");
  const auto add = [&](const char* name, const std::string& value) {
    if (string_view(name) != "text") absl::StrAppend(&facts, value, "\n");
  };
  ForEachText(evidence.failures, add);
  ForEachText(evidence.denials, add);
  ForEachText(evidence.tcc_requests, add);
  ForEachText(evidence.tcc_faults, add);
  ForEachText(evidence.tools, add);
  return facts;
}

std::vector<string_view> UnstatedWords(string_view text, string_view facts, const Vocabulary& vocabulary) {
  const std::vector<string_view> listed = WordsOfMessage(facts);
  const WordSet stated(listed.begin(), listed.end());
  std::vector<string_view> words = PrivateWords(text, vocabulary);
  std::erase_if(words, [&](string_view word) { return stated.contains(word); });
  return words;
}

std::string Reduced(const std::string& line, string_view values, const Vocabulary& vocabulary) {
  const std::optional<ErrnoSpan> error = FindErrno(line);
  const std::string stated =
      absl::StrCat(values, "\n", error ? line.substr(error->start, error->end - error->start) : "");
  std::vector<string_view> words = UnstatedWords(line, stated, vocabulary);
  // A value may have been completed by the working folder, or lost the full stop after it.
  std::erase_if(words, [&](string_view word) {
    const string_view bare = absl::StripPrefix(absl::StripSuffix(word, "."), "./");
    return absl::StrContains(stated, absl::StrCat("/", bare, "\n")) ||
           absl::StrContains(stated, absl::StrCat("\n", bare, "\n"));
  });
  return LeaveOutWords(line, words);
}

}  // namespace

bool StatesFacts(string_view text, TextMode mode, const Lexicon& lexicon) {
  return !FactsOfText(text, mode, lexicon).empty();
}

std::string NeededWords(string_view text, TextMode mode, const Lexicon& lexicon) {
  const std::string facts = FactsOfText(text, mode, lexicon);
  const std::vector<string_view> words = UnstatedWords(text, facts, lexicon.vocabulary());
  std::vector<string_view> distinct;
  WordSet gone;
  for (const string_view word : words) {
    if (gone.insert(word).second) distinct.push_back(word);
  }
  gone.clear();
  const auto without_gone = [&] {
    std::vector<string_view> chosen = words;
    std::erase_if(chosen, [&](string_view word) { return !gone.contains(word); });
    return LeaveOutWords(text, chosen);
  };
  // Few words matter, so a whole stretch is tried at once, and halved only if a fact changes.
  std::vector<std::pair<size_t, size_t>> stretches = {{0, distinct.size()}};
  while (!stretches.empty()) {
    const auto [from, to] = stretches.back();
    stretches.pop_back();
    for (size_t i = from; i < to; ++i) gone.insert(distinct[i]);
    if (from == to || FactsOfText(without_gone(), mode, lexicon) == facts) continue;
    for (size_t i = from; i < to; ++i) gone.erase(distinct[i]);
    if (to - from == 1) continue;
    const size_t middle = from + ((to - from) / 2);
    stretches.emplace_back(middle, to);
    stretches.emplace_back(from, middle);
  }
  return without_gone();
}

void ReduceQuotes(const Vocabulary& vocabulary, Evidence& evidence) {
  for (Failure& failure : evidence.failures) {
    const std::string values = absl::StrCat(
        "\n", Join({failure.error, failure.call, failure.path, failure.process, failure.detail, failure.remote}, "\n"),
        "\n", failure.port.value_or(0));
    failure.text = Reduced(failure.text, values, vocabulary);
  }
  for (ToolSighting& tool : evidence.tools) {
    if (!absl::StartsWith(tool.text, "$ ")) tool.text = Reduced(tool.text, tool.id, vocabulary);
  }
  if (evidence.complaint) evidence.complaint->text = Reduced(evidence.complaint->text, "", vocabulary);
}

}  // namespace sbdiag
