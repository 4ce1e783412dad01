#pragma once

#include <map>

#include "domain/rows/stock.h"

namespace holdfast {

// What a request meant, to tell a repeat from a reused id. Zero is no request's.
using Fingerprint = uint64_t;
// Of what was loaded from another system, whose request is not known.
inline constexpr Fingerprint loaded_fingerprint = 1;

// An event's number plus one, or zero for none. A row links to its last event and each event to the
// one before, so a row's events can be traced with no index to keep.
using EventLink = uint64_t;

BOOST_DEFINE_ENUM_CLASS(OrderState, reserved, confirmed, shipped, cancelled, expired, waiting)

struct Allocation {
  std::string warehouse;
  Quantity open, shipped, returned;
  Quantity shipped_before_loading{};  // It was never on hand here.
};
BOOST_DESCRIBE_STRUCT(Allocation, (), (warehouse, open, shipped, returned, shipped_before_loading))

// What one unit of a line is made of, as it was when ordered: the SKU itself, or a kit's component.
struct Part {
  std::string sku;
  Quantity per_unit;
  std::vector<Allocation> allocations;
  bool untracked = false;
  Quantity returned;
  std::optional<Moment> shipped_after_return{};  // The last shipment that a return had overtaken.
};
BOOST_DESCRIBE_STRUCT(Part, (),
                      (sku, per_unit, allocations, untracked, returned, shipped_after_return))

struct OrderLine {
  std::string sku;
  Quantity quantity;
  std::vector<Part> parts;
  Quantity shipped, cancelled;
  std::string warehouse, sale;

  [[nodiscard]] Quantity kept() const { return quantity - cancelled; }
  [[nodiscard]] Quantity open() const { return kept() - shipped; }
  [[nodiscard]] bool is_kit() const { return parts.front().sku != sku; }

  // A kit counts once all its components are back.
  [[nodiscard]] Quantity returned() const {
    if (!is_kit()) return parts.front().returned;
    Quantity whole = quantity;
    for (const Part& part : parts)
      whole = std::min(whole, part.returned.whole_times(part.per_unit));
    return whole;
  }
};
BOOST_DESCRIBE_STRUCT(OrderLine, (), (sku, quantity, parts, shipped, cancelled, warehouse, sale))

BOOST_DEFINE_ENUM_CLASS(ActionKind, payment, ship, cancel_lines, amend, cancel_if)

// Something done to an order that must count once.
struct Action {
  ActionKind kind{};
  std::string id;
  Fingerprint fingerprint = 0;
  std::string refund;  // For a payment that could not be taken.

  [[nodiscard]] bool is_taken_payment() const {
    return kind == ActionKind::payment && refund.empty();
  }
};
BOOST_DESCRIBE_STRUCT(Action, (), (kind, id, fingerprint, refund))

struct MovementSpan {
  uint64_t first = 0, count = 0;
};
BOOST_DESCRIBE_STRUCT(MovementSpan, (), (first, count))

struct Order {
  std::string id;
  uint64_t number = 0;
  Time created_at;
  Fingerprint fingerprint = 0;  // Zero where a cancel came before any create.
  std::string customer;
  uint64_t version = 0;
  std::optional<Time> expires_at;
  std::vector<OrderLine> lines;
  OrderState state{};
  bool paid = false;
  std::vector<Action> actions;
  std::string region;
  std::string metadata;
  std::map<std::string, Quantity> returning;  // By SKU: what pending returns will bring back.
  int64_t hold_seconds = 0;                   // While waiting: the hold that it will get.
  std::string waits_in;          // While waiting: the queue of one thing that it lacks.
  uint64_t first_extension = 0;  // Extensions of all holds before this one found it not holding.
  EventLink last_event = 0;
  std::vector<MovementSpan>
      hold_movements;  // In place of an index, which would cost more than the row.

  [[nodiscard]] bool holds_stock() const {
    return state == OrderState::reserved || state == OrderState::confirmed;
  }
  [[nodiscard]] bool has_deadline() const {
    return state == OrderState::reserved || state == OrderState::waiting;
  }
};
BOOST_DESCRIBE_STRUCT(Order, (),
                      (id, number, created_at, fingerprint, customer, version, expires_at, lines,
                       state, paid, actions, region, metadata, returning, hold_seconds, waits_in,
                       first_extension, last_event, hold_movements))

BOOST_DEFINE_ENUM_CLASS(RefundState, due, settled)
BOOST_DEFINE_ENUM_CLASS(RefundCause, stock_gone, order_cancelled, second_payment)

struct Refund {
  std::string id;
  uint64_t number = 0;
  Time created_at;
  std::string order, payment;
  RefundCause cause{};
  RefundState state{};
  std::optional<Time> settled_at;
  EventLink last_event = 0;
};
BOOST_DESCRIBE_STRUCT(Refund, (),
                      (id, number, created_at, order, payment, cause, state, settled_at,
                       last_event))

}  // namespace holdfast
