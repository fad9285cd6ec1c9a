#include <random>

#include "absl/strings/escaping.h"
#include "lib/redact/redactor.h"
#include "tests/support.h"

namespace sbdiag {

namespace {

Redactor ForRen() {
  Redactor redactor = Redactor::Create(true, {"Project[XY]"}).value();
  redactor.AddUser("ren.oda");
  redactor.AddUser("node");
  redactor.AddHost("tern.local");
  return redactor;
}

const std::vector<std::pair<std::string, std::string>>& Cases() {
  static const std::vector<std::pair<std::string, std::string>> kCases = {
      {"key sk-ant-" + std::string(20, 'a'), "key [masked]"},
      {"Authorization: Bearer abc.def-123", "Authorization: Bearer [masked]"},
      {"DB_PASSWORD='a b' make", "DB_PASSWORD='[masked]' make"},
      {R"(sent {\"api_key\": \"abc\"})", R"(sent {\"api_key\": \"[masked]\"})"},
      {"postgres://app:p@ss@db/x", "postgres://app:[masked]@db/x"},
      {"/Users/ren.oda/a -Users-ren-oda-app", "/Users/user1/a -Users-user1-app"},
      {R"(\/Users\/Ren.Oda\nren.oda)", R"(\/Users\/user1\nuser1)"},
      {"node(5) in /home/node on tern", "node(5) in /home/user2 on host1"},
      {"mail a.b@example.org about ProjectX", "mail email1@example.invalid about [masked]"},
      {"CMD64_" + absl::Base64Escape("ls /Users/ren.oda") + "_END__k3_SBX",
       "CMD64_" + absl::Base64Escape("ls /Users/user1") + "_END__k3_SBX"},
      {"cat: /run/secret: Permission denied", "cat: /run/secret: Permission denied"},
  };
  return kCases;
}

TEST(Redactor, MasksEachKindAndNothingElse) {
  for (const auto& [text, expected] : Cases()) EXPECT_EQ(ForRen().Apply(text), expected);
}

TEST(Redactor, SecretsAreMaskedEvenWithoutAliases) {
  EXPECT_EQ(Redactor::Create(false, {}).value().Apply("TOKEN=abc /Users/ren"), "TOKEN=[masked] /Users/ren");
}

TEST(Redactor, JsonStaysJsonAndKeysSpanLines) {
  EXPECT_EQ(ForRen().ApplyToLines(R"({"a":"x\nSECRET=\"q\"","password":"p"})"),
            R"({"a":"x\nSECRET=\"[masked]\"","password":"[masked]"})"
            "\n");
  EXPECT_EQ(ForRen().ApplyToLines(
                "-----BEGIN RSA PRIVATE KEY-----\nAAAABBBBCCCCDDDDEEEE\n-----END RSA PRIVATE KEY-----\nnext line\n"),
            "[masked]\n[masked]\n[masked]\nnext line\n");
}

TEST(Redactor, IsIdempotent) {
  std::mt19937 random(5);
  for (int round = 0; round < 200; ++round) {
    std::string text;
    for (int piece = 0; piece < 4; ++piece)
      absl::StrAppend(&text, Cases()[random() % Cases().size()].first, std::string(1, " \t;,"[random() % 4]));
    Redactor redactor = ForRen();
    const std::string once = redactor.Apply(text);
    redactor.Learn(once);
    ASSERT_EQ(redactor.Apply(once), once) << text;
  }
}

}  // namespace

}  // namespace sbdiag
