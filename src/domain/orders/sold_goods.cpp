#include "domain/orders/sold_goods.h"

#include <fmt/core.h>

#include "domain/orders/line_shares.h"

namespace holdfast {
namespace {

// Apart from the units of a SKU that was ordered before it became a kit.
std::string kit_key(const std::string& sku) { return joined_id(sku, "kit"); }

Refusal more_than_is_out(const Order& order, const std::string& sku, Quantity out,
                         Quantity wanted) {
  return exceeds_order(order, sku,
                       fmt::format("{} paid for and not yet returned, not {}",
                                   to_string(std::max(out, Quantity())), to_string(wanted)));
}

}  // namespace

MaybeRefusal claim(SoldGoods& sold, const ReturnedPart& part) {
  Order& order = sold.order();
  if (part.whole_kits.positive()) {
    Quantity& returning = order.returning[kit_key(part.line_sku)];
    Quantity out = -returning;
    for (const OrderLine* kit : sold.kit_lines(part.line_sku)) out += kit->kept() - kit->returned();
    if (part.whole_kits > out) return more_than_is_out(order, part.line_sku, out, part.whole_kits);
    returning += part.whole_kits;
  }
  const Quantity out = sold.paid_and_out(part.sku) - order.returning[part.sku];
  if (part.quantity > out) return more_than_is_out(order, part.sku, out, part.quantity);
  order.returning[part.sku] += part.quantity;
  return std::nullopt;
}

void add_parts(SoldGoods& sold, const Line& line, std::vector<ReturnedPart>& parts) {
  const auto add = [&](const std::string& sku, Quantity quantity, Quantity whole_kits) {
    parts.push_back(
        {line.order, line.sku, sku, quantity, line.warehouse, line.condition, whole_kits});
  };
  const auto& kit_lines = sold.kit_lines(line.sku);
  if (kit_lines.empty()) return add(line.sku, line.quantity, {});
  for (Quantity whole_kits = line.quantity; const Part& part : kit_lines.front()->parts) {
    add(part.sku, line.quantity * part.per_unit, std::exchange(whole_kits, {}));
  }
}

void release_claim(Order& order, const ReturnedPart& part) {
  const auto release = [&](const std::string& key, Quantity quantity) {
    const Quantity left = order.returning[key] -= quantity;
    if (left.zero()) order.returning.erase(key);
  };
  release(part.sku, part.quantity);
  if (part.whole_kits.positive()) release(kit_key(part.line_sku), part.whole_kits);
}

}  // namespace holdfast
