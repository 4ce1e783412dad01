#pragma once

#include <string>
#include <vector>

namespace holdfast::feeds {

// Signs as Standard Webhooks says.
class Signer {
 public:
  // Several, with spaces between, while one replaces another. Throws BadInput.
  explicit Signer(const std::string& secrets);

  // The value of the header webhook-signature.
  [[nodiscard]] std::string sign(std::string_view id, int64_t timestamp,
                                 std::string_view body) const;

 private:
  std::vector<std::string> keys_;
};

}  // namespace holdfast::feeds
