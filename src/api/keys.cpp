#include "api/keys.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <openssl/crypto.h>
#include <openssl/evp.h>
#include <openssl/rand.h>
#include <openssl/sha.h>

#include <array>

#include "base/check.h"

namespace holdfast::api {
namespace {

bool same_secret(std::string_view left, std::string_view right) {
  return left.size() == right.size() && CRYPTO_memcmp(left.data(), right.data(), left.size()) == 0;
}

}  // namespace

std::string digest_of_key(std::string_view key) {
  std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
  SHA256(reinterpret_cast<const unsigned char*>(key.data()), key.size(), digest.data());
  return fmt::format("{:02x}", fmt::join(digest, ""));
}

std::string make_key() {
  std::array<unsigned char, 20> bytes{};
  HOLDFAST_CHECK(RAND_bytes(bytes.data(), bytes.size()) == 1);
  return fmt::format("hf_{:02x}", fmt::join(bytes, ""));
}

bool carries_key(std::string_view authorization, const std::string& digest) {
  // Hashing costs a fifth of an order, and nearly every request has the header of the one before.
  thread_local std::string last_header;
  thread_local std::string last_digest;
  if (!same_secret(authorization, last_header)) {
    constexpr std::string_view scheme = "bearer ";
    if (!absl::StartsWithIgnoreCase({authorization.data(), authorization.size()},
                                    {scheme.data(), scheme.size()}))
      return false;
    std::string_view key = authorization.substr(scheme.size());
    key.remove_prefix(std::min(key.size(), key.find_first_not_of(' ')));
    last_digest = digest_of_key(key);
    last_header = authorization;
  }
  // The time that this takes tells of a digest, which gives away nothing of the key.
  return !last_digest.empty() && last_digest == digest;
}

bool is_md5_of(const std::string& hex, std::string_view text) {
  std::array<unsigned char, 16> digest{};
  return EVP_Digest(text.data(), text.size(), digest.data(), nullptr, EVP_md5(), nullptr) == 1 &&
         same_secret(absl::AsciiStrToLower(hex), fmt::format("{:02x}", fmt::join(digest, "")));
}

}  // namespace holdfast::api
