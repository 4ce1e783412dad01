#pragma once

#include <stop_token>

#include "engine/check/report.h"
#include "store/store.h"

namespace holdfast {

// Recounts every level and sale counter from the movements and from the orders, returns,
// adjustments and transfers. It keeps about `tallies_max` of them in memory, and reads the history
// once for each such share. Throws StoreError if asked to stop.
CheckReport check(View& view, const std::stop_token& stop = {}, size_t tallies_max = 200'000);

}  // namespace holdfast
