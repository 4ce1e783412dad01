#pragma once

#include <stop_token>

#include "store/store.h"

namespace holdfast {

BOOST_DEFINE_ENUM_CLASS(FindingKind, level, sale_counter, return_, adjustment)

struct Finding {
  FindingKind kind{};
  std::string subject;  // The SKU, sale, return or adjustment.
  std::string detail;
};

struct CheckReport {
  static constexpr size_t findings_max = 1'000;

  Time as_of;
  uint64_t levels = 0, movements = 0, orders = 0, returns = 0;
  uint64_t finding_count = 0;
  std::vector<Finding> findings;  // The first `findings_max`.
};

// Recounts every level and sale counter from the movements and from the orders, returns,
// adjustments and transfers. It keeps about `tallies_max` of them in memory, and reads the history
// once for each such share. Throws StoreError if asked to stop.
CheckReport check(View& view, const std::stop_token& stop = {}, size_t tallies_max = 200'000);

}  // namespace holdfast
