#pragma once

#include <chrono>
#include <cstdint>

namespace holdfast {

// What a server's options decide about compensations.
struct Policy {
  std::chrono::seconds first_retry{60};  // Each later wait is twice the last.
  uint64_t retries = 5;
  uint64_t compensations_at_once = 1'000;  // In one batch.
  uint64_t archive_days = 30;
};

}  // namespace holdfast
