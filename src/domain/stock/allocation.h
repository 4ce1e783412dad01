#pragma once

#include "domain/outcome.h"
#include "domain/overlay.h"

namespace holdfast {

// Finds warehouses for every open unit of `order` that has none, and adds them to its allocations.
// This is the check that prevents an oversell. It moves no stock, and names every short SKU.
MaybeRefusal allocate(Overlay& rows, Order& order);

Allocation& allocation_in(Part& part, std::string_view warehouse);

}  // namespace holdfast
