#include <fmt/core.h>

#include "domain/fingerprint.h"
#include "domain/orders/line_shares.h"
#include "domain/orders/order_changes.h"
#include "domain/rules.h"
#include "domain/stock/allocation.h"
#include "domain/stock/flow.h"
#include "domain/stock/levels.h"

namespace holdfast {
namespace {

// Ships `units` of a part from its allocations, or all from `warehouse` if that is not empty.
// Returns how many of them had been promised somewhere else.
Quantity ship_part(Part& part, Quantity units, const std::string& warehouse) {
  const auto draw = [&](Allocation& allocation) {
    const Quantity drawn = std::min(units, allocation.open);
    allocation.open -= drawn;
    units -= drawn;
    return drawn;
  };
  if (warehouse.empty()) {
    for (Allocation& allocation : part.allocations) allocation.shipped += draw(allocation);
    return {};
  }
  Allocation& here = allocation_in(part, warehouse);
  here.shipped += units;
  draw(here);
  const Quantity promised_elsewhere = units;
  for (Allocation& allocation : part.allocations) draw(allocation);
  return promised_elsewhere;
}

MaybeRefusal check_available(Overlay& rows, const std::map<std::string, Quantity>& wanted_by_sku,
                             const std::string& warehouse, const Moment& occurred) {
  if (!wanted_by_sku.empty() && is_frozen(rows, warehouse)) return inventory_locked(warehouse);
  std::vector<Shortfall> shortfalls;
  for (const auto& [sku, wanted] : wanted_by_sku) {
    const Item& item = *rows.find<Item>(sku);
    const Level* level = find_level(item, warehouse);
    if (level != nullptr && count_came_after(*level, occurred)) continue;
    const Quantity available =
        level != nullptr ? available_in(shop_of(rows), item, *level) : Quantity();
    if (wanted > available) shortfalls.push_back({sku, wanted, available, warehouse});
  }
  if (!shortfalls.empty()) return out_of_stock(std::move(shortfalls));
  return std::nullopt;
}

}  // namespace

Outcome execute(Overlay& rows, const ShipOrder& command) {
  const Ref<Order> before = current_order(rows, command.order);
  if (!before) return not_found(table_of<Order>, command.order);
  const Action action{ActionKind::ship, command.id, fingerprint_of(command)};
  if (auto repeat = answer_repeat(before, action)) return *repeat;
  if (auto refusal = check_not_ahead(rows, command.occurred_at, "occurred_at")) return *refusal;
  if (before->state == OrderState::shipped) {
    return Refusal{Code::exceeds_order,
                   fmt::format("The order {} has nothing left to ship.", before->id)};
  }
  if (before->state != OrderState::confirmed) return wrong_state(*before, "confirmed");
  if (!command.warehouse.empty()) {
    if (auto refusal = check_declared(rows, command.warehouse)) return *refusal;
  }
  std::vector<Quantity> shares;
  if (auto refusal = share_out(rows, *before, command.lines, Draw::first_lines_first, shares)) {
    return *refusal;
  }

  Order order = *before;
  if (auto refusal = remember(order, action)) return *refusal;
  const Cause cause{MovementKind::ship, command.order, rows.moment(command.occurred_at)};
  std::map<std::string, Quantity> promised_elsewhere;
  for (size_t position = 0; position < shares.size(); ++position) {
    OrderLine& line = order.lines[position];
    line.shipped += shares[position];
    for (Part& part : line.parts) {
      if (part.untracked || shares[position].zero()) continue;
      if (order.returning.contains(part.sku)) part.shipped_after_return = cause.occurred;
      const Quantity moved = ship_part(part, shares[position] * part.per_unit, command.warehouse);
      if (moved.positive()) promised_elsewhere[part.sku] += moved;
    }
  }

  if (auto refusal = check_available(rows, promised_elsewhere, command.warehouse, cause.occurred)) {
    return *refusal;
  }
  if (auto refusal = move_order_stock(rows, *before, order, cause)) return *refusal;
  const bool finished = finish_if_empty(order);
  return save_order(rows, std::move(order),
                    finished ? EventType::order_shipped : EventType::order_partly_shipped);
}

}  // namespace holdfast
