#pragma once

// What a batch appends, beside the rows that it changes.

#include "domain/rows/oversight.h"

namespace holdfast {

BOOST_DEFINE_ENUM_CLASS(MovementKind, reserve, confirm, cancel, expire, amend, ship, return_,
                        adjustment, count, transfer, repair)

struct Movement {
  std::string sku, warehouse, reference, actor;
  Counters before, after;
  MovementKind kind{};
  std::string reason;
  std::optional<Time> occurred_at;  // Where it differs from the batch's time.
  Quantity already_counted;         // The change to on_hand that a count had made for it.

  // It changes only what an order holds.
  [[nodiscard]] bool is_of_a_hold() const { return kind < MovementKind::ship; }
  // As it would be with no count.
  [[nodiscard]] Counters full_change() const {
    return after - before + Counters{.on_hand = already_counted};
  }
  [[nodiscard]] bool moves_goods() const {
    return kind == MovementKind::repair || after.on_hand != before.on_hand ||
           after.damaged != before.damaged;
  }
};
BOOST_DESCRIBE_STRUCT(Movement, (),
                      (sku, warehouse, reference, actor, before, after, kind, reason, occurred_at,
                       already_counted))

// The first underscore stands for the dot in the event's name.
BOOST_DEFINE_ENUM_CLASS(EventType, order_reserved, order_confirmed, order_shipped, order_cancelled,
                        order_expired, order_waiting, order_extended, order_amended,
                        order_partly_shipped, order_lines_cancelled, order_refund_due,
                        order_refund_settled, stock_shortage, stock_low, stock_sold_out,
                        stock_back_in_stock, adjustment_applied, adjustment_pending,
                        adjustment_failed, return_restocked, return_pending, return_failed,
                        count_applied, transfer_applied, freeze_started, freeze_ended, item_changed,
                        warehouse_changed, sale_changed, holds_extended, adjustment_discarded,
                        return_discarded, alert_raised, alert_resolved, order_loaded, return_loaded)

struct StockNotice {
  std::string sku;
  Quantity available;
  std::string warehouse;  // These two for a shortage.
  Quantity missing;
};
BOOST_DESCRIBE_STRUCT(StockNotice, (), (sku, available, warehouse, missing))

struct Event {
  using Data = std::variant<Ref<Order>, Ref<Refund>, Ref<StockNotice>, Ref<Adjustment>, Ref<Return>,
                            Ref<Count>, Ref<Transfer>, Ref<Freeze>, Ref<Item>, Ref<Warehouse>,
                            Ref<Sale>, Ref<HoldExtension>, Ref<Alert>>;
  EventType type{};
  Data data;
  EventLink previous = 0;
};
BOOST_DESCRIBE_STRUCT(Event, (), (type, data, previous))

// A movement or an event, with what it got from its batch.
template <class Entry>
struct Recorded {
  uint64_t number = 0;
  Time at;
  uint64_t batch_token = 0;
  Entry entry;
};

BOOST_DEFINE_ENUM_CLASS(TimerKind, order, freeze, backlog, retry, archive, delays, alert)

// A reminder to look at something. Whatever it names may have moved on since.
struct Timer {
  Time due_at;
  TimerKind kind{};
  std::string id;
};

}  // namespace holdfast
