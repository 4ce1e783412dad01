#include "domain/orders/order_changes.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/check.h"
#include "domain/limits.h"
#include "domain/orders/line_shares.h"
#include "domain/orders/waitlist.h"
#include "domain/stock/allocation.h"
#include "domain/stock/levels.h"
#include "domain/stock/sales.h"

namespace holdfast {
namespace {

MaybeRefusal check_not_paused(Overlay& rows, const OrderLine& line) {
  const auto check = [&](const std::string& sku) -> MaybeRefusal {
    if (!rows.find<Item>(sku)->paused) return std::nullopt;
    return Refusal{Code::item_paused, fmt::format("Sales of {} are paused.", sku), sku};
  };
  if (auto refusal = line.is_kit() ? check(line.sku) : std::nullopt) return refusal;
  for (const Part& part : line.parts) {
    if (auto refusal = check(part.sku)) return refusal;
  }
  return std::nullopt;
}

// An event shows only the payment. Stored with all its actions, an order's events would grow with
// the square of their number.
Ref<Order> without_old_actions(const Ref<Order>& order) {
  constexpr size_t cheaper_to_keep_max = 8;
  if (order->actions.size() <= cheaper_to_keep_max) return order;
  auto shown = std::make_shared<Order>(*order);
  std::erase_if(shown->actions, [](const Action& action) { return !action.is_taken_payment(); });
  shown->actions.shrink_to_fit();
  shown->hold_movements = std::vector<MovementSpan>();
  return shown;
}

}  // namespace

Ref<Order> current_order(Overlay& rows, std::string_view id) {
  Ref<Order> order = rows.share<Order>(id);
  if (!order || order->state != OrderState::reserved) return order;
  Time expires_at = *order->expires_at;
  for (const HoldExtension& extension : shop_of(rows).hold_extensions) {
    if (extension.number < order->first_extension || expires_at <= extension.made_at) continue;
    expires_at = std::max(expires_at,
                          std::min<Time>(extension.expires_at, order->created_at + limits::hold));
  }
  if (expires_at == order->expires_at) return order;
  auto extended = std::make_shared<Order>(*order);
  extended->expires_at = expires_at;
  return extended;
}

MaybeRefusal add_line(Overlay& rows, Order& order, const Line& line) {
  const auto* item = rows.find<Item>(line.sku);
  if (item == nullptr) return unknown_sku(line.sku);
  if (auto refusal = check_decimals(item, line)) return refusal;
  if (!line.warehouse.empty()) {
    if (auto refusal = check_declared(rows, line.warehouse)) return refusal;
  }
  OrderLine& added = order.lines.emplace_back(OrderLine{
      .sku = line.sku, .quantity = line.quantity, .warehouse = line.warehouse, .sale = line.sale});
  if (!item->is_kit()) {
    added.parts.push_back(
        {.sku = line.sku, .per_unit = Quantity::units(1), .untracked = item->untracked});
  }
  for (const Component& component : item->components) {
    added.parts.push_back({.sku = component.sku,
                           .per_unit = component.quantity,
                           .untracked = rows.find<Item>(component.sku)->untracked});
  }
  return std::nullopt;
}

MaybeRefusal check_order_size(const Order& order) {
  size_t parts = 0;
  for (const OrderLine& line : order.lines) parts += line.parts.size();
  if (order.lines.size() <= limits::lines && parts <= limits::order_parts) return std::nullopt;
  return invalid_field("lines", fmt::format("would give the order over {} lines or {} components",
                                            limits::lines, limits::order_parts));
}

MaybeRefusal secure_growth(Overlay& rows, const Order& before, Order& after, SaleWindow window) {
  for (size_t index = 0; index < after.lines.size(); ++index) {
    const OrderLine& line = after.lines[index];
    const bool was_held = before.holds_stock() && index < before.lines.size();
    if (line.kept() <= (was_held ? before.lines[index].kept() : Quantity())) continue;
    if (auto refusal = check_not_paused(rows, line)) return refusal;
    if (window == SaleWindow::waived) continue;
    if (auto refusal = check_sale_open(rows, line)) return refusal;
  }
  if (auto refusal = check_sale_room(rows, before, after)) return refusal;
  return allocate(rows, after);
}

void release_units(OrderLine& line, Quantity units) {
  for (Part& part : line.parts) {
    Quantity left = units * part.per_unit;
    for (size_t index = part.allocations.size(); index-- > 0;) {
      Quantity& open = part.allocations[index].open;
      const Quantity released = std::min(left, open);
      open -= released;
      left -= released;
    }
  }
}

MaybeRefusal check_returned_are_kept(const Order& order) {
  for (const OrderLine& line : order.lines) {
    for (const Part& part : line.parts) {
      if (part.returned <= line.kept() * part.per_unit) continue;
      return exceeds_order(
          order, part.sku,
          fmt::format("{} restocked by a forced return, so report their shipment first",
                      to_string(part.returned)));
    }
  }
  return std::nullopt;
}

bool finish_if_empty(Order& order) {
  const auto any_line = [&](const auto& matches) {
    return std::ranges::any_of(order.lines, matches);
  };
  if (any_line([](const OrderLine& line) { return line.open().positive(); })) return false;
  const bool some_shipped = any_line([](const OrderLine& line) { return line.shipped.positive(); });
  order.state = some_shipped ? OrderState::shipped : OrderState::cancelled;
  order.expires_at.reset();
  return true;
}

Totals totals_of(const Order& order) {
  Totals totals;
  const auto held = order.paid ? &Counters::committed : &Counters::reserved;
  for (const OrderLine& line : order.lines) {
    for (const Part& part : line.parts) {
      for (const Allocation& allocation : part.allocations) {
        Counters counters{.on_hand = allocation.shipped_before_loading - allocation.shipped};
        counters.*held = allocation.open;
        totals.push_back({part.sku, allocation.warehouse, counters});
      }
    }
  }
  consolidate(totals);
  return totals;
}

MaybeRefusal move_order_stock(Overlay& rows, const Order& before, const Order& after,
                              const Cause& cause) {
  apply_sale_use(rows, before, after);
  // Both sides commit together, so the stock side has applied exactly the totals of `before`.
  return apply_stock_change(rows, totals_of(before), totals_of(after), cause);
}

void move_holds(Overlay& rows, const Order& before, Order& after, MovementKind kind,
                std::string_view reason) {
  const uint64_t first = rows.movement_count();
  const MaybeRefusal refusal =
      move_order_stock(rows, before, after, {kind, after.id, rows.moment(), reason});
  HOLDFAST_CHECK(!refusal);
  if (rows.movement_count() > first)
    after.hold_movements.push_back({first, rows.movement_count() - first});
}

Ref<Order> save_order(Overlay& rows, Order order, EventType event) {
  if (order.state != OrderState::waiting) leave_waitlist(rows, order);
  for (OrderLine& line : order.lines) {
    for (Part& part : line.parts) {
      std::erase_if(part.allocations, [](const Allocation& allocation) {
        return allocation.open.zero() && allocation.shipped.zero();
      });
    }
  }
  ++order.version;
  // A line cancel or an amendment may leave nothing open. The state that follows has its own event.
  EventType last = event;
  if (order.state == OrderState::shipped) last = EventType::order_shipped;
  if (order.state == OrderState::cancelled) last = EventType::order_cancelled;
  const EventLink previous =
      std::exchange(order.last_event, rows.last_event() + (last == event ? 1 : 2));
  Ref<Order> saved = rows.put(std::move(order));
  const Ref<Order> shown = without_old_actions(saved);
  rows.emit(event, shown, previous);
  if (last != event) rows.emit(last, shown, rows.last_event());
  return saved;
}

const Action* find_action(const Order& order, ActionKind kind, std::string_view id) {
  const auto found = std::ranges::find_if(
      order.actions, [&](const Action& action) { return action.kind == kind && action.id == id; });
  return found != order.actions.end() ? &*found : nullptr;
}

std::optional<Outcome> answer_repeat(const Ref<Order>& order, const Action& action) {
  const Action* earlier = find_action(*order, action.kind, action.id);
  if (earlier == nullptr) return std::nullopt;
  if (earlier->fingerprint != action.fingerprint && earlier->fingerprint != loaded_fingerprint)
    return id_reused(action.id);
  return order;
}

bool could_be(const Order& order, const std::vector<Line>& lines) {
  return std::ranges::count(order.actions, ActionKind::amend, &Action::kind) > 0 ||
         have_the_same_goods(order.lines, lines);
}

MaybeRefusal remember(Order& order, Action action) {
  if (order.actions.size() >= limits::order_actions) {
    return Refusal{
        Code::too_many,
        fmt::format("An order can have {} payments, shipments, line cancels and amendments.",
                    limits::order_actions)};
  }
  order.actions.push_back(std::move(action));
  return std::nullopt;
}

Refusal wrong_state(const Order& order, std::string_view needed) {
  return {Code::wrong_state,
          fmt::format("The order {} is {}, not {}.", order.id, name_of(order.state), needed),
          std::string(name_of(order.state))};
}

}  // namespace holdfast
