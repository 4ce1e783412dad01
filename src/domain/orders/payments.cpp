#include <fmt/core.h>

#include <algorithm>

#include "domain/orders/order_changes.h"
#include "domain/rules.h"

namespace holdfast {
namespace {

Refusal refund_due(const Refund& refund) {
  constexpr std::array<std::string_view, 3> causes = {"its hold expired and the stock is gone",
                                                      "it was cancelled", "it was already paid"};
  return {
      Code::refund_due,
      fmt::format("The order {} cannot take this payment: {}. Refund it, then settle refund {}.",
                  refund.order, causes[static_cast<size_t>(refund.cause)], refund.id),
      refund.id};
}

// The one refusal that is stored.
Refusal record_refund(Overlay& rows, Order order, const std::string& payment, RefundCause cause) {
  auto refund = rows.make<Refund>();
  refund.order = order.id;
  refund.payment = payment;
  refund.cause = cause;
  if (auto refusal = remember(order, {ActionKind::payment, payment, 0, refund.id})) return *refusal;
  rows.put(std::move(order));
  return refund_due(*rows.put_with_event(std::move(refund), EventType::order_refund_due));
}

}  // namespace

Outcome execute(Overlay& rows, const ConfirmOrder& command) {
  Ref<Order> before = current_order(rows, command.order);
  if (!before) return not_found(table_of<Order>, command.order);
  if (command.payment.empty() && before->paid) return before;
  if (const Action* earlier = find_action(*before, ActionKind::payment, command.payment)) {
    if (earlier->refund.empty()) return before;
    return refund_due(*rows.find<Refund>(earlier->refund));
  }

  const auto refund = [&](RefundCause cause) {
    return record_refund(rows, *before, command.payment, cause);
  };
  if (before->state == OrderState::waiting) return wrong_state(*before, "reserved");
  if (before->state == OrderState::cancelled) return refund(RefundCause::order_cancelled);
  if (std::ranges::any_of(before->actions, &Action::is_taken_payment)) {
    return refund(RefundCause::second_payment);
  }

  Order order = *before;
  if (!command.payment.empty()) {
    if (auto refusal = remember(order, {ActionKind::payment, command.payment})) return *refusal;
  }
  // Paid without a name until now: this is that payment's name, not a second payment.
  if (order.paid) return rows.put(std::move(order));

  order.state = OrderState::confirmed;
  order.paid = true;
  order.expires_at.reset();
  if (before->state == OrderState::expired &&
      secure_growth(rows, *before, order, SaleWindow::waived)) {
    return refund(RefundCause::stock_gone);
  }
  move_holds(rows, *before, order, MovementKind::confirm);
  return save_order(rows, std::move(order), EventType::order_confirmed);
}

Outcome execute(Overlay& rows, const SettleRefund& command) {
  Ref<Refund> stored = rows.share<Refund>(command.id);
  if (!stored) return not_found(table_of<Refund>, command.id);
  if (stored->state == RefundState::settled) return stored;
  Refund refund = *stored;
  refund.state = RefundState::settled;
  refund.settled_at = rows.now();
  return rows.put_with_event(std::move(refund), EventType::order_refund_settled);
}

}  // namespace holdfast
