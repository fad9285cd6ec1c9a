#include "lib/text/digest.h"

#if __has_include(<CommonCrypto/CommonDigest.h>)
#define COMMON_DIGEST_FOR_OPENSSL  // gives its calls OpenSSL's names
#include <CommonCrypto/CommonDigest.h>
#else
// OpenSSL would have us use EVP, which takes 2 ms to load its providers and its configuration.
#define OPENSSL_SUPPRESS_DEPRECATED
#include <openssl/sha.h>
#endif

#include <algorithm>
#include <array>

#include "absl/strings/escaping.h"

namespace sbdiag {

struct Sha256::Context : SHA256_CTX {};

Sha256::Sha256() : context_(std::make_shared<Context>()) { SHA256_Init(context_.get()); }

void Sha256::Add(string_view bytes) {
  // CommonCrypto counts in 32 bits.
  constexpr size_t kMostAtOnce = size_t{1} << 30;
  for (size_t at = 0; at < bytes.size(); at += kMostAtOnce)
    SHA256_Update(context_.get(), bytes.data() + at, static_cast<uint32_t>(std::min(bytes.size() - at, kMostAtOnce)));
}

std::string Sha256::Finish() {
  std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
  SHA256_Final(digest.data(), context_.get());
  return absl::BytesToHexString(std::string(digest.begin(), digest.end()));
}

std::string Sha256Of(string_view bytes) {
  Sha256 digest;
  digest.Add(bytes);
  return digest.Finish();
}

}  // namespace sbdiag
