#pragma once

// Promotions: what orders take from a sale's quota and from a customer's limit.

#include "domain/outcome.h"
#include "domain/overlay.h"

namespace holdfast {

// Held and paid units count towards both. Units that an order waits for count towards the limit
// alone, so that one customer cannot fill the waitlist.
struct SaleUse {
  std::string_view sale;
  Quantity of_quota, of_limit;
};

// By how much each sale's counters differ between two versions of one order.
std::vector<SaleUse> sale_use_between(const Order& before, const Order& after);

MaybeRefusal check_sale_open(Overlay& rows, const OrderLine& line);
MaybeRefusal check_sale_room(Overlay& rows, const Order& before, const Order& after);
void apply_sale_use(Overlay& rows, const Order& before, const Order& after);

SaleFigures figures_of(Overlay& rows, Ref<Sale> sale);
// Empty if the sale has no quota.
std::optional<Quantity> left_in_sale(Overlay& rows, const Sale& sale);

void want_sale(Overlay& rows, std::string_view sale, std::string_view customer);

}  // namespace holdfast
