#include "domain/orders/holds.h"

#include <fmt/core.h>

#include "domain/limits.h"
#include "domain/orders/order_changes.h"
#include "domain/rules.h"
#include "domain/stock/levels.h"

namespace holdfast {

void start_deadline(Overlay& rows, Order& order, int64_t seconds) {
  order.expires_at = rows.now() + std::chrono::seconds(seconds);
  order.first_extension = shop_of(rows).hold_extension_count;
  rows.schedule({*order.expires_at, TimerKind::order, order.id});
}

bool is_overdue(Overlay& rows, std::string_view order_id) {
  const Ref<Order> order = current_order(rows, order_id);
  return order && order->has_deadline() && *order->expires_at <= rows.now();
}

void review_deadline(Overlay& rows, std::string_view order_id) {
  const Ref<Order> before = current_order(rows, order_id);
  if (!before->has_deadline()) return;
  if (*before->expires_at > rows.now()) {
    return rows.schedule({*before->expires_at, TimerKind::order, before->id});
  }
  Order order = *before;
  order.state = OrderState::expired;
  for (OrderLine& line : order.lines) release_units(line, line.open());
  move_holds(rows, *before, order, MovementKind::expire);
  save_order(rows, std::move(order), EventType::order_expired);
}

Outcome execute(Overlay& rows, const ExtendOrder& command) {
  Ref<Order> before = current_order(rows, command.order);
  if (!before) return not_found(table_of<Order>, command.order);
  if (command.expires_at > before->created_at + limits::hold) {
    return invalid_field("expires_at", "is over 30 days from the order's creation");
  }
  if (before->state != OrderState::reserved) return wrong_state(*before, "reserved");
  if (command.expires_at <= before->expires_at) return before;
  Order order = *before;
  order.expires_at = command.expires_at;
  return save_order(rows, std::move(order), EventType::order_extended);
}

// One small write, however many holds are open: `current_order` applies it to each.
Outcome execute(Overlay& rows, const ExtendHolds& command) {
  if (command.expires_at <= rows.now() || command.expires_at > rows.now() + limits::hold) {
    return invalid_field("expires_at", "must be in the next 30 days");
  }
  Shop& shop = rows.edit<Shop>("");
  auto& extensions = shop.hold_extensions;
  std::erase_if(extensions, [&](const HoldExtension& extension) {
    return extension.made_at + 2 * limits::hold < rows.now();
  });
  if (extensions.size() >= limits::hold_extensions) {
    return Refusal{Code::too_many, fmt::format("All holds can be extended {} times in 60 days.",
                                               limits::hold_extensions)};
  }
  extensions.push_back({rows.now(), command.expires_at, shop.hold_extension_count++});
  auto saved = std::make_shared<const HoldExtension>(extensions.back());
  rows.emit(EventType::holds_extended, saved);
  return saved;
}

}  // namespace holdfast
