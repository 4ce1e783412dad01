#include <algorithm>

#include "domain/limits.h"
#include "domain/orders/holds.h"
#include "domain/orders/order_changes.h"
#include "domain/rules.h"
#include "domain/stock/allocation.h"
#include "domain/stock/levels.h"

namespace holdfast {
namespace {

// Holdfast's order may have moved on since the other system's was read, but must not be behind it.
Outcome answer_known(Ref<Order> known, const LoadOrder& command) {
  using enum OrderState;
  const bool was_cancelled_first = known->fingerprint == 0;
  if (!was_cancelled_first && !could_be(*known, command.lines)) return id_reused(command.id);
  const bool is_paid_there = command.state == confirmed || command.state == shipped;
  const bool has_ended_there = command.state == shipped || command.state == cancelled;
  if ((is_paid_there && !known->paid && known->state != cancelled) ||
      (has_ended_there && known->holds_stock())) {
    Refusal refusal = wrong_state(*known, name_of(command.state));
    refusal.detail += " Send its payment, shipment or cancel in the usual way.";
    return refusal;
  }
  return known;
}

MaybeRefusal add_loaded_line(Overlay& rows, Order& order, Line line) {
  const Quantity shipped = *line.shipped;
  const auto decimals =
      std::max({line.quantity.decimals(), shipped.decimals(), line.cancelled.decimals()});
  // What is no longer sold can still come back.
  const bool is_open = order.holds_stock() && shipped + line.cancelled < line.quantity;
  const auto* item = rows.find<Item>(line.sku);
  const bool is_only_past = item != nullptr && item->levels.empty() && !item->is_kit();
  if (!is_open && (item == nullptr || (is_only_past && item->decimals < decimals)))
    rows.edit<Item>(line.sku).decimals = decimals;
  if (auto refusal = add_line(rows, order, line)) return refusal;
  for (const auto& [field, quantity] :
       {std::pair("shipped", shipped), {"cancelled", line.cancelled}}) {
    if (auto refusal = check_decimals(
            rows.find<Item>(line.sku),
            {.sku = line.sku, .quantity = quantity, .position = line.position}, field))
      return refusal;
  }
  OrderLine& added = order.lines.back();
  added.shipped = shipped;
  added.cancelled = line.cancelled;
  for (Part& part : added.parts) {
    if (part.untracked || shipped.zero()) continue;
    if (auto refusal = resolve_warehouse(rows, line.warehouse)) return refusal;
    Allocation& allocation = allocation_in(part, line.warehouse);
    allocation.shipped = allocation.shipped_before_loading = shipped * part.per_unit;
  }
  return std::nullopt;
}

}  // namespace

Outcome execute(Overlay& rows, const LoadOrder& command) {
  using enum OrderState;
  if (Ref<Order> earlier = current_order(rows, command.id))
    return answer_known(std::move(earlier), command);
  const bool is_unpaid = command.state == reserved || command.state == expired;

  auto order = rows.make<Order>(command.id);
  order.fingerprint = loaded_fingerprint;
  order.version = 1;
  order.state = command.state;
  order.customer = command.customer;
  order.metadata = command.metadata;
  order.paid = command.state == cancelled ? !command.payment.empty() : !is_unpaid;
  if (!command.payment.empty()) order.actions.push_back({ActionKind::payment, command.payment});
  for (const std::string& id : command.shipments)
    order.actions.push_back({ActionKind::ship, id, loaded_fingerprint});
  for (const std::string& id : command.cancels)
    order.actions.push_back({ActionKind::cancel_lines, id, loaded_fingerprint});
  for (const Line& line : command.lines) {
    if (auto refusal = add_loaded_line(rows, order, line)) return *refusal;
  }
  if (auto refusal = check_order_size(order)) return *refusal;

  if (order.state == expired) order.expires_at = command.expires_at.value_or(rows.now());
  if (order.holds_stock() && !finish_if_empty(order)) {
    if (auto refusal = allocate(rows, order)) return *refusal;
    if (order.state == reserved) {
      const Time ends_at =
          command.expires_at.value_or(rows.now() + std::chrono::seconds(PlaceOrder().hold_seconds));
      const auto left = std::chrono::ceil<std::chrono::seconds>(ends_at - rows.now());
      start_deadline(rows, order, std::clamp(left, std::chrono::seconds(1), limits::hold).count());
    }
    move_holds(rows, {}, order, order.paid ? MovementKind::confirm : MovementKind::reserve,
               "loaded");
  }
  // An event of its own, so that nobody ships or charges for it again.
  return {rows.put_with_event(std::move(order), EventType::order_loaded), Effect::created};
}

}  // namespace holdfast
