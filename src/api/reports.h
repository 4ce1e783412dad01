#pragma once

// Lists for finance. A page may pass its limit, so that the rows of one return or SKU stay
// together.

#include "api/lists.h"

namespace holdfast::api {

// For each SKU of each return: the units received, and those that its movements restocked.
FillPage report_returns(std::string&& id, Parameters& parameters);
// For each level: on_hand at both ends of a period, and what came in and went out.
FillPage report_stock(std::string&& id, Parameters& parameters);

}  // namespace holdfast::api
