#include <fmt/core.h>

#include "domain/fingerprint.h"
#include "domain/orders/holds.h"
#include "domain/orders/order_changes.h"
#include "domain/orders/waitlist.h"
#include "domain/rules.h"

namespace holdfast {

Outcome execute(Overlay& rows, const PlaceOrder& command) {
  static const Order nothing;
  const Fingerprint fingerprint = fingerprint_of(command);
  if (Ref<Order> earlier = current_order(rows, command.id)) {
    if (earlier->fingerprint == fingerprint) return earlier;
    if (earlier->fingerprint == loaded_fingerprint && could_be(*earlier, command.lines))
      return earlier;
    if (earlier->fingerprint != 0) return id_reused(command.id);
    return Refusal{Code::order_cancelled,
                   fmt::format("The order {} was cancelled before it arrived.", command.id)};
  }
  if (command.confirm && command.wait_seconds > 0) {
    return invalid_field("wait_seconds", "cannot be used with confirm: true");
  }

  auto order = rows.make<Order>(command.id);
  order.fingerprint = fingerprint;
  order.customer = command.customer;
  order.region = command.region;
  order.metadata = command.metadata;
  order.lines.reserve(command.lines.size());
  for (const Line& line : command.lines) {
    if (auto refusal = add_line(rows, order, line)) return *refusal;
  }
  if (auto refusal = check_order_size(order)) return *refusal;

  if (auto refusal = secure_growth(rows, nothing, order, SaleWindow::applies)) {
    const bool may_wait = command.wait_seconds > 0 && (refusal->code == Code::out_of_stock ||
                                                       refusal->code == Code::sale_sold_out);
    if (!may_wait) return std::move(*refusal);
    order.state = OrderState::waiting;
    order.hold_seconds = command.hold_seconds;
    if (auto full = join_waitlist(rows, order, *refusal)) return *full;
    start_deadline(rows, order, command.wait_seconds);
    move_holds(rows, nothing, order, MovementKind::reserve);
    return {save_order(rows, std::move(order), EventType::order_waiting), Effect::waiting};
  }

  if (command.confirm) {
    order.state = OrderState::confirmed;
    order.paid = true;
  } else {
    start_deadline(rows, order, command.hold_seconds);
  }
  move_holds(rows, nothing, order, command.confirm ? MovementKind::confirm : MovementKind::reserve);
  const auto event = command.confirm ? EventType::order_confirmed : EventType::order_reserved;
  return {save_order(rows, std::move(order), event), Effect::created};
}

}  // namespace holdfast
