#include <random>

#include "lib/facts/to_json.h"
#include "tests/support.h"

namespace sbdiag {

namespace {

using testing::ElementsAre;
using testing::HasSubstr;

constexpr const char* kColumnTitles = "Timestamp                       Thread     Type        Activity   PID    TTL\n";

std::string LoggedBy(const std::string& process, const std::string& message) {
  return absl::StrCat("2026-01-05 10:00:00.000000+0000 0x1a Default 0x0 77 0 ", process, ": ", message, "\n");
}

std::string JsonBy(const std::string& image, const std::string& message) {
  return absl::StrCat(R"({"timestamp":"2026-01-05 10:00:00.000000+0000","processImagePath":")", image,
                      R"(","eventMessage":")", message, "\"}\n");
}

std::string Repeated(const std::string& text, int times) {
  std::string all;
  for (int i = 0; i < times; ++i) all += text;
  return all;
}

Evidence ReadFiles(const std::vector<std::string>& texts) {
  std::vector<Input> inputs;
  HostInputs host;
  inputs.reserve(texts.size());
  for (const std::string& text : texts)
    host.inputs.push_back(&inputs.emplace_back(Input::FromBytes(absl::StrCat("file", inputs.size()), text)));
  return ReadHost(host, Lexicon(BuiltInRules().vocabulary), {}, false).value();
}

// All but their line numbers.
std::string FactsOf(const Evidence& evidence) {
  std::string facts = absl::StrCat(evidence.complaint ? evidence.complaint->text : "", "|", evidence.machine.user, "|",
                                   Name(evidence.machine.os), "|", Name(evidence.sources.at(0).kind), "\n");
  const auto add = [&](const auto& list) {
    for (const auto& fact : list) absl::StrAppend(&facts, DumpJson(ToJson(fact)), Name(fact.origin.provenance), "\n");
  };
  add(evidence.denials);
  add(evidence.failures);
  add(evidence.paths);
  add(evidence.processes);
  add(evidence.tools);
  for (const Failure& failure : evidence.failures) absl::StrAppend(&facts, failure.time ? "timed" : "timeless");
  return facts;
}

TEST(Provenance, GoesByWhatTheSourceIsAndNotByItsSize) {
  const std::string denial = "Sandbox: pack(4) deny(1) lsopen";
  for (const int idle : {0, 3'000}) {
    const std::pair<std::string, Provenance> cases[] = {
        {Repeated(JsonBy("/kernel", "calm"), idle) + JsonBy("/kernel", denial), Provenance::kExported},
        {"Filtering the log data using \"a\"\n[{\n  \"eventMessage\" : \"" + denial + "\"\n}]\n",
         Provenance::kExported},
        {Repeated(LoggedBy("powerd", "calm"), idle) + LoggedBy("kernel", denial), Provenance::kPasted},
        {"$ log show\n" + Repeated(JsonBy("/kernel", "calm"), idle) + JsonBy("/kernel", denial), Provenance::kPasted}};
    for (const auto& [text, expected] : cases) {
      const Evidence evidence = ReadText(text);
      EXPECT_EQ(evidence.denials.at(0).origin.provenance, expected) << text.substr(0, 100);
      EXPECT_EQ(evidence.sources.at(0).provenance, expected);
    }
  }
}

TEST(Provenance, TheMostHandPickedSourceStandsForAMergedDenial) {
  const std::string denial = "Sandbox: pack(4) deny(1) lsopen";
  for (const Evidence& evidence :
       {ReadFiles({denial, JsonBy("/kernel", denial)}), ReadFiles({JsonBy("/kernel", denial), denial})}) {
    ASSERT_EQ(evidence.denials.size(), 1U);
    EXPECT_EQ(evidence.denials[0].count, 2);
    EXPECT_EQ(evidence.denials[0].origin.provenance, Provenance::kPasted);
  }
}

TEST(IdleRecords, BetweenThePastesLinesChangeNoFact) {
  const char* pastes[] = {
      "ren@mini:~/src$ npm ci\nnpm error code EACCES\nnpm error syscall mkdir\nnpm error path /a/b",
      "    $ codex --full-auto\n    Error: EPERM: operation not permitted\n      syscall: 'open',\n      path: '/a'",
      "Bash(touch /a)\n  ⎿  touch: /a: Operation not permitted",
      "Traceback:\n    os.mkdir(name)\nPermissionError: [Errno 1] Operation not permitted: '/a'",
      "Sandbox: pack(9) deny(1) file-read-data\n    /wrapped/path\nResponsible: /opt/term [3]",
      "cat: /a: Operation not\npermitted",
      "$ ls -le ~/a\n-rw-r--r--+ 1 ren  staff  12 Mar  3 10:00 b\n 0: group:everyone deny write",
      "  PID PPID COMMAND\n  12 1 /bin/zsh\n  13 12 /opt/pack",
      "  building\n  the build failed"};
  const std::string idle[] = {LoggedBy("powerd", "calm"),
                              LoggedBy("powerd", "options {\n    error = 3;\n}"),
                              JsonBy("/usr/libexec/trustd", "calm"),
                              "2026-01-05 10:00:00.000 Df trustd[9:1a] calm\n",
                              "2026-01-05T10:00:00Z [DEBUG] calm\n",
                              "Jan  5 10:00:00 mini cron[9]: calm\n",
                              "{\"time\":\"2026-01-05T10:00:00Z\",\"msg\":\"calm\"}\n"};
  std::mt19937 random(5);
  for (const char* paste : pastes) {
    const std::string expected = FactsOf(ReadText(paste));
    for (const std::string& record : idle) {
      std::string mixed;
      for (const string_view line : Lines(paste)) absl::StrAppend(&mixed, line, "\n", Repeated(record, 30));
      for (const size_t chunk : {size_t{1} << 20, 1 + size_t{random() % 400}}) {
        EXPECT_EQ(FactsOf(ReadText(mixed, {.reading = {.threads = 3, .chunk_bytes = chunk}})), expected)
            << paste << "\namid " << record;
      }
    }
  }
}

TEST(IdleRecords, AreNotThoseWhoseSpacesAWebPageChanged) {
  const std::string error = "open /a: Operation\u00a0not\u00a0permitted";
  for (const std::string& line : {"2026-01-05T10:00:00Z " + error + "\n", JsonBy("/opt/pack", error),
                                  LoggedBy("pack", "open /a: Operation&nbsp;not&nbsp;permitted")})
    EXPECT_EQ(ReadText(Repeated(line, 3)).failure_total, 3) << line;
}

TEST(IdleRecords, InAnotherFileHideNoIndentedLine) {
  const Evidence evidence = ReadFiles({Repeated(LoggedBy("powerd", "calm"), 500), "\tError: EPERM: open '/a'\n"});
  EXPECT_EQ(evidence.failures.at(0).path, "/a");
}

TEST(RecordTails, BelongToTheirWriterWhateverTheLogsSize) {
  const std::string tail = "    error: Operation not permitted\n    lookup failed\n";
  for (const int idle : {0, 2'000}) {
    const std::string before = Repeated(LoggedBy("powerd", "calm"), idle);
    const Evidence daemon = ReadText(before + LoggedBy("trustd", "the outcome") + tail);
    EXPECT_EQ(daemon.failure_total, 0);
    EXPECT_FALSE(daemon.complaint);
    EXPECT_EQ(ReadText(before + LoggedBy("pack", "the outcome") + tail).failures.at(0).process, "pack");
    EXPECT_EQ(ReadText(before + "\n" + tail).failure_total, 1);
  }
  EXPECT_EQ(ReadText(LoggedBy("trustd", "calm") + "    cat: /a: Operation not permitted\n").failure_total, 1);
}

TEST(RecordTails, InAnExportNeedNoIndent) {
  const std::string log = kColumnTitles + LoggedBy("trustd", "the outcome\nlookup failed\n\nerror 3") +
                          LoggedBy("trustd", "calm") + "Log      - Default: 2, Error: 0\n";
  EXPECT_FALSE(ReadText(log).complaint);
  EXPECT_TRUE(ReadText(log + "the build failed\n").complaint);
}

TEST(Complaints, AreWordsAndNotNames) {
  for (const char* line : {"[12/40] Building CXX object src/error.cc.o", "cc -Werror -fno-exceptions -c panic.c",
                           "Compiling thiserror v1.0.3", "Compiling error-chain v0.12.4", "Linking error_line_test",
                           "12 passed, 0 failed", "Found no errors.", "✓ shows an error page", "\"error\": null,"})
    EXPECT_FALSE(ReadText(line).complaint) << line;
  for (const char* line : {"src/error.cc:3: error: expected ';'", "TypeError: x is undefined", "11 passed, 10 failed",
                           "java.lang.IllegalStateException", "make: *** [all] Error 2", "Build FAILED."})
    EXPECT_TRUE(ReadText(line).complaint) << line;
}

TEST(Daemons, ShowSymptomsButNotTheirOwnTrouble) {
  const auto symptoms = [](const std::string& text) {
    std::vector<std::string> ids;
    for (const Failure& failure : ReadText(text).failures) ids.push_back(failure.symptom);
    return ids;
  };
  const std::string blocked = "/opt/a.dylib: library load disallowed by system policy";
  EXPECT_THAT(symptoms(JsonBy("/usr/libexec/amfid", blocked)), ElementsAre("gatekeeper"));
  EXPECT_THAT(symptoms(LoggedBy("tccd", blocked)), ElementsAre("gatekeeper"));
  for (const char* own : {"open /a: Operation not permitted", "Error Domain=NSCocoaErrorDomain Code=513"}) {
    EXPECT_THAT(symptoms(JsonBy("/usr/libexec/amfid", own)), ElementsAre()) << own;
    EXPECT_EQ(symptoms(JsonBy("/opt/pack", own)).size(), 1U) << own;
  }
}

TEST(LongLines, AnErrorIsFoundOnceWhereverItStands) {
  const std::string error = " Error: EPERM: operation not permitted, open '/a/b c.txt' ";
  for (const char* filler : {"x", "word "}) {
    for (int before = 16'000; before < 18'500; before += 37) {
      const std::string line = Repeated(filler, before).substr(0, static_cast<size_t>(before)) + error;
      const Evidence evidence = ReadText(line + Repeated(filler, 20'000) + error);
      ASSERT_EQ(evidence.failures.size(), 2U) << before;
      EXPECT_EQ(evidence.failures[0].path, "/a/b c.txt");
      EXPECT_THAT(evidence.failures[0].text, HasSubstr("EPERM"));
    }
  }
  const std::string late = Repeated("x", 40'000) + error;
  EXPECT_EQ(ReadText(JsonBy("/opt/pack", late)).failure_total, 1);
  EXPECT_EQ(ReadText("{\"stderr\":\"" + late + "\"}").failure_total, 1);
}

TEST(ForeignJson, IsConversationOnlyInASpeakersRole) {
  const auto failures = [](const std::string& members) {
    return ReadText("{" + members + R"(,"text":"cat: /a: Operation not permitted"})").failure_total;
  };
  for (const char* log : {R"("role":"replica")", R"("role":3)", R"("role":"user","level":"error")"})
    EXPECT_EQ(failures(log), 1) << log;
  for (const char* speech : {R"("role":"user")", R"("role":"Assistant")", R"("type":"summary")"})
    EXPECT_EQ(failures(speech), 0) << speech;
  EXPECT_EQ(ReadText("{\n  \"reason\" : \"cat: /a: Operation not permitted\"\n}\n").failure_total, 1);
}

TEST(Caps, AreCountedInTheSourcesRow) {
  const std::tuple<std::string, int, const char*, const char*> cases[] = {
      {"lost 3 unreliable messages\n", 10'002, "loss", "2 loss events left out"},
      {"TCC denied kTCCServiceCamera\n", 5'003, "tcc-fault", "3 TCC faults left out"},
      {"m 5 0x10\n", 20'001, "segment", "1 segment row left out"},
      {"# file: /a\n" + Repeated("user:ren:rw-\n", 130), 1, "path", "2 ACL lines left out"}};
  for (const auto& [text, times, fact, detail] : cases) {
    const Evidence evidence = ReadText(Repeated(text, times));
    EXPECT_TRUE(evidence.cuts.Touch(fact)) << fact;
    EXPECT_EQ(evidence.sources.at(0).status, SourceStatus::kTruncated);
    EXPECT_EQ(evidence.sources.at(0).detail, detail);
  }
}

}  // namespace

}  // namespace sbdiag
