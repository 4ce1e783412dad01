#pragma once

// Orders that wait for stock. Each sits in the queue of one SKU or sale that it lacks, so freed
// units wake only the orders that they might complete. After every command no waiting order can be
// covered, which is why a newcomer may take whatever is available.

#include "domain/outcome.h"
#include "domain/overlay.h"

namespace holdfast {

// `lack` is the refusal that the order would otherwise get.
MaybeRefusal join_waitlist(Overlay& rows, Order& order, const Refusal& lack);
// Does nothing to an order that is not on it.
void leave_waitlist(Overlay& rows, Order& order);

// Gives holds, oldest order first, out of whatever was freed since the savepoint.
void serve_waitlist(Overlay& rows, const Overlay::Savepoint& since);

}  // namespace holdfast
