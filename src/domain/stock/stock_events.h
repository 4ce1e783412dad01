#pragma once

#include "domain/overlay.h"

namespace holdfast {

// Emits low, sold-out and back-in-stock events for SKUs whose availability crossed a line.
void report_stock_levels(Overlay& rows, const Overlay::Savepoint& since);

}  // namespace holdfast
