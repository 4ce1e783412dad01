#pragma once

#include "base/time.h"

namespace holdfast {

// What a server's options decide about compensations. Sinks retry in the same way.
struct Policy {
  std::chrono::seconds first_retry{60};  // Each later wait is twice the last.
  uint64_t retries = 5;
  uint64_t compensations_at_once = 1'000;  // In one batch.
  uint64_t archive_days = 30;

  // Up to a tenth longer by `chance`, so that what failed together is not retried together.
  [[nodiscard]] Time::duration retry_delay(uint64_t retries_used, uint64_t chance) const {
    const Time::duration delay = first_retry * (int64_t{1} << retries_used);
    return delay + Time::duration(chance % (delay.count() / 10 + 1));
  }
};

}  // namespace holdfast
