#pragma once

// Deadlines of unpaid and waiting orders.

#include "domain/overlay.h"

namespace holdfast {

void start_deadline(Overlay& rows, Order& order, int64_t seconds);

bool is_overdue(Overlay& rows, std::string_view order_id);

// Expires the order if it is overdue. If its deadline has moved, sets a timer for that.
void review_deadline(Overlay& rows, std::string_view order_id);

}  // namespace holdfast
