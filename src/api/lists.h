#pragma once

// Each list reads its filters at once, throwing BadInput, and leaves the reading of rows for later.

#include <functional>

#include "api/page.h"
#include "store/store.h"

namespace holdfast::api {

using FillPage = std::function<void(View& view, Page& page)>;
using ParseList = FillPage (*)(std::string&& id, Parameters& parameters);

FillPage list_orders(std::string&& id, Parameters& parameters);
FillPage list_holds(std::string&& sku, Parameters& parameters);
FillPage list_refunds(std::string&& id, Parameters& parameters);
FillPage list_returns(std::string&& id, Parameters& parameters);
FillPage list_adjustments(std::string&& id, Parameters& parameters);
FillPage list_counts(std::string&& id, Parameters& parameters);
FillPage list_transfers(std::string&& id, Parameters& parameters);
FillPage list_freezes(std::string&& id, Parameters& parameters);
FillPage list_compensations(std::string&& id, Parameters& parameters);
FillPage list_audit(std::string&& id, Parameters& parameters);
FillPage list_alerts(std::string&& id, Parameters& parameters);
FillPage list_keys(std::string&& id, Parameters& parameters);
FillPage list_sinks(std::string&& id, Parameters& parameters);
FillPage list_parked(std::string&& id, Parameters& parameters);
FillPage list_movements(std::string&& id, Parameters& parameters);
FillPage list_stock(std::string&& id, Parameters& parameters);
FillPage list_items(std::string&& id, Parameters& parameters);
FillPage list_sales(std::string&& id, Parameters& parameters);
FillPage list_warehouses(std::string&& id, Parameters& parameters);

}  // namespace holdfast::api
