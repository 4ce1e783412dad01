#pragma once

#include "engine/check/report.h"
#include "store/store.h"

namespace holdfast {

// Three accounts of one level, which must agree.
struct LevelTally {
  Counters stored;
  Counters by_movements;
  // Without counts, which no document can account for.
  Counters by_movements_of_documents, by_documents;
  std::optional<uint64_t> first_gap;  // Since the last repair.
  Quantity mended_by_counts;          // Drift in on_hand that a count has since written over.

  void add(const Recorded<Movement>& recorded);
  [[nodiscard]] bool agrees() const {
    return stored == by_movements && by_movements_of_documents == by_documents && !first_gap;
  }
};

// Adds to the report what is wrong with a level that does not agree, and how to mend it.
void diagnose(View& view, const std::string& sku, const std::string& warehouse,
              const LevelTally& tally, CheckReport& report);

}  // namespace holdfast
