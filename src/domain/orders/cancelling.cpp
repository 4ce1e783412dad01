#include "domain/fingerprint.h"
#include "domain/orders/line_shares.h"
#include "domain/orders/order_changes.h"
#include "domain/rules.h"

namespace holdfast {
namespace {

// Takes the id, so that a create which was overtaken by its cancel is refused.
Ref<Order> cancel_unknown(Overlay& rows, const CancelOrder& command) {
  auto order = rows.make<Order>(command.order);
  order.state = OrderState::cancelled;
  if (command.if_state) {
    order.actions.push_back({ActionKind::cancel_if, std::string(name_of(*command.if_state))});
  }
  return save_order(rows, std::move(order), EventType::order_cancelled);
}

}  // namespace

Outcome execute(Overlay& rows, const CancelOrder& command) {
  const bool whole = command.lines.empty();
  if (whole && !command.id.empty()) return invalid_field("lines", "is required with id");
  if (!whole && command.id.empty()) return invalid_field("id", "is required with lines");
  Ref<Order> before = current_order(rows, command.order);
  if (!before) {
    if (whole) return cancel_unknown(rows, command);
    return not_found(table_of<Order>, command.order);
  }

  std::optional<Action> action;
  if (!whole) {
    action = {ActionKind::cancel_lines, command.id, fingerprint_of(command)};
  } else if (command.if_state) {
    // Remembered, so that a repeat is not refused for the state that it brought about itself.
    action = {ActionKind::cancel_if, std::string(name_of(*command.if_state))};
  }
  if (auto repeat = action ? answer_repeat(before, *action) : std::nullopt) return *repeat;
  if (command.if_state && command.if_state != before->state) {
    return wrong_state(*before, name_of(*command.if_state));
  }
  if (before->state == OrderState::waiting) {
    if (!whole) return wrong_state(*before, "reserved or confirmed");
  } else if (!before->holds_stock()) {
    return before;
  }

  std::vector<Quantity> shares;
  if (auto refusal = share_out(rows, *before, command.lines, Draw::last_lines_first, shares)) {
    return *refusal;
  }
  Order order = *before;
  if (auto refusal = action ? remember(order, *action) : std::nullopt) return *refusal;
  for (size_t position = 0; position < shares.size(); ++position) {
    order.lines[position].cancelled += shares[position];
    release_units(order.lines[position], shares[position]);
  }
  if (auto refusal = check_returned_are_kept(order)) return *refusal;
  finish_if_empty(order);
  move_holds(rows, *before, order, MovementKind::cancel);
  const bool cancelled = order.state == OrderState::cancelled;
  return save_order(rows, std::move(order),
                    cancelled ? EventType::order_cancelled : EventType::order_lines_cancelled);
}

}  // namespace holdfast
