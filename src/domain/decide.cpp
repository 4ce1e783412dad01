#include "domain/decide.h"

#include "domain/compensations/waking.h"
#include "domain/orders/holds.h"
#include "domain/orders/order_changes.h"
#include "domain/orders/waitlist.h"
#include "domain/oversight/audit.h"
#include "domain/oversight/watch.h"
#include "domain/rules.h"
#include "domain/stock/stock_events.h"

namespace holdfast {
namespace {

// The order whose state the command's answer depends on, if there is one.
std::string_view order_of(const Command& command) {
  return std::visit(
      []<class Kind>(const Kind& kind) -> std::string_view {
        if constexpr (std::same_as<Kind, PlaceOrder> || std::same_as<Kind, LoadOrder>) {
          return kind.id;
        } else if constexpr (std::same_as<Kind, ShowRow>) {
          return kind.table == table_of<Order> ? kind.id : std::string_view();
        } else if constexpr (requires { kind.order; }) {
          return kind.order;
        } else {
          return {};
        }
      },
      command);
}

Outcome execute_with_consequences(Overlay& rows, const Command& command) {
  const Overlay::Savepoint start = rows.savepoint();
  try {
    std::optional<Audit> audit = Audit::of(rows, command);
    Outcome outcome = std::visit([&](const auto& kind) { return execute(rows, kind); }, command);
    if (const Refusal* refusal = outcome.refusal()) {
      if (refusal->code != Code::refund_due) rows.rollback(start);
      return outcome;
    }
    if (audit && rows.has_written_since(start)) audit->record();
    wake_compensations_after(rows, start);
    serve_waitlist(rows, start);
    // Opening or closing a warehouse changes SKUs that the command never loads.
    if (!std::holds_alternative<SetWarehouse>(command)) report_stock_levels(rows, start);
    // A shipment may have let a waiting return in.
    if (auto* order = std::get_if<Ref<Order>>(&outcome.reply);
        order && !(*order)->returning.empty()) {
      *order = current_order(rows, (*order)->id);
    }
    return outcome;
  } catch (const QuantityOutOfRange&) {
    rows.rollback(start);
    return quantity_out_of_range();
  }
}

}  // namespace

Outcome execute(Overlay& rows, const Timer& timer) {
  switch (timer.kind) {
    case TimerKind::order: review_deadline(rows, timer.id); break;
    case TimerKind::freeze: execute(rows, EndFreeze{timer.id}); break;
    case TimerKind::backlog: on_backlog_timer(rows, timer.id); break;
    case TimerKind::retry: on_retry_timer(rows, timer.id); break;
    case TimerKind::archive: rows.edit<Compensation>(timer.id).archived = true; break;
    case TimerKind::delays: on_delays_timer(rows); break;
    case TimerKind::alert: on_alert_timer(rows, timer.id); break;
  }
  return std::monostate();
}

Outcome decide(Overlay& rows, const Command& command) {
  // An answer must not depend on how far the timers have got.
  if (const std::string_view order = order_of(command); !order.empty() && is_overdue(rows, order)) {
    const Caller caller = std::exchange(rows.caller, system_caller);
    execute_with_consequences(rows, Timer{rows.now(), TimerKind::order, std::string(order)});
    rows.caller = caller;
  }
  return execute_with_consequences(rows, command);
}

}  // namespace holdfast
