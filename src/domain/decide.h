#pragma once

#include "domain/commands.h"
#include "domain/outcome.h"
#include "domain/overlay.h"

namespace holdfast {

// Asks for the rows that the command will read, as far as the rows loaded so far name them.
// Calling it after each load, until it wants no more, leaves `decide` few loads or none.
void prefetch(Overlay& rows, const Command& command);

// Loads what trying these compensations will read.
void prefetch_compensations(Overlay& rows, std::span<const std::string> ids);

// Loads these orders, and what holding stock for them will read.
void prefetch_orders(Overlay& rows, std::span<const std::string> ids);

// Runs the command, and all that follows from it, on `rows`. The outcome depends only on the
// command, the rows and their time. A refusal changes nothing, but for `refund_due`.
Outcome decide(Overlay& rows, const Command& command);

}  // namespace holdfast
