#include "feeds/sinks/signatures.h"

#include <absl/strings/escaping.h>
#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>
#include <fmt/core.h>
#include <openssl/hmac.h>
#include <openssl/sha.h>

#include "base/check.h"
#include "wire/input.h"

namespace holdfast::feeds {

Signer::Signer(const std::string& secrets) {
  for (absl::string_view secret : absl::StrSplit(secrets, ' ')) {
    std::string& key = keys_.emplace_back();
    if (!absl::ConsumePrefix(&secret, "whsec_") || !absl::Base64Unescape(secret, &key) ||
        key.size() < 24 || key.size() > 64)
      throw wire::BadInput{"secret", "must be whsec_ and then 24 to 64 random bytes in base64"};
  }
}

std::string Signer::sign(std::string_view id, int64_t timestamp, std::string_view body) const {
  const std::string content = fmt::format("{}.{}.{}", id, timestamp, body);
  std::string header;
  for (const std::string& key : keys_) {
    std::string digest(SHA256_DIGEST_LENGTH, '\0');
    HOLDFAST_CHECK(HMAC(EVP_sha256(), key.data(), static_cast<int>(key.size()),
                        reinterpret_cast<const unsigned char*>(content.data()), content.size(),
                        reinterpret_cast<unsigned char*>(digest.data()), nullptr) != nullptr);
    header += (header.empty() ? "v1," : " v1,") + absl::Base64Escape(digest);
  }
  return header;
}

}  // namespace holdfast::feeds
