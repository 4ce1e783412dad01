#pragma once

// Returns against their movements.

#include <stop_token>

#include "domain/stock/stock_change.h"
#include "engine/check/report.h"
#include "store/store.h"

namespace holdfast {

// The totals are what the return says that it restocked, less what its movements did. They are
// empty if the two agree.
using UnmovedVisitor = std::function<bool(const Return&, const Totals&)>;
void list_returns_with_unmoved(View& view, const Query& query, const UnmovedVisitor& visit);
// What follows "the return" in a sentence about one of those.
std::string describe_unmoved(const LevelTotal& missing);

// Checks each return that was received, or that moved stock, from `since` on. It makes no plan.
// Throws StoreError if asked to stop.
CheckReport check_returns(View& view, Time since, const std::stop_token& stop = {});

// Reports a pending return or adjustment that no compensation would ever apply.
void check_is_awaited(View& view, const Return& received, CheckReport& report);
void check_is_awaited(View& view, const Adjustment& adjustment, CheckReport& report);

void stop_if_asked(const std::stop_token& stop);

}  // namespace holdfast
