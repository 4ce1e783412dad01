#include "api/keys.h"

#include <absl/strings/ascii.h>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <openssl/crypto.h>
#include <openssl/evp.h>
#include <openssl/rand.h>
#include <openssl/sha.h>

#include <array>

#include "base/check.h"

namespace holdfast::api {
bool same_secret(std::string_view left, std::string_view right) {
  return left.size() == right.size() && CRYPTO_memcmp(left.data(), right.data(), left.size()) == 0;
}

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

bool is_md5_of(const std::string& hex, std::string_view text) {
  std::array<unsigned char, 16> digest{};
  return EVP_Digest(text.data(), text.size(), digest.data(), nullptr, EVP_md5(), nullptr) == 1 &&
         same_secret(absl::AsciiStrToLower(hex), fmt::format("{:02x}", fmt::join(digest, "")));
}

}  // namespace holdfast::api
