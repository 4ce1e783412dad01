#pragma once

#include "domain/rows/documents.h"

namespace holdfast {

BOOST_DEFINE_ENUM_CLASS(CompensationKind, return_, purchase, adjustment)
BOOST_DEFINE_ENUM_CLASS(CompensationState, pending, done, failed, discarded)
// Waiting can help with the first three.
BOOST_DEFINE_ENUM_CLASS(FailureCause, warehouse_frozen, unknown_sku, shipment_missing,
                        order_changed, out_of_stock, item_changed, loaded)

// Due work runs in this order.
BOOST_DEFINE_ENUM_CLASS(Lane, purchases, returns, others)

struct LevelChange {
  std::string sku, warehouse;
  Counters before, after;
};
BOOST_DESCRIBE_STRUCT(LevelChange, (), (sku, warehouse, before, after))

// A stock change that was accepted but could not apply yet.
struct Compensation {
  std::string id;
  uint64_t number = 0;
  Time created_at;
  CompensationKind kind{};
  std::string reference;
  std::string actor;
  CompensationState state{};
  uint64_t attempts = 0;
  std::optional<Time> next_attempt_at;
  std::string last_error;
  std::string waits_in;
  std::optional<Time> finished_at;
  FailureCause cause{};
  std::string sku;  // With `quantity`: the line that is in the way, or else the first.
  Quantity quantity;
  Lane lane{};
  uint64_t line_count = 0;  // With its orders' lines: roughly what an attempt costs.
  bool takes_goods_out = false;
  bool set_aside = false;  // It came during a freeze that it still waits on.
  Time pending_since;
  uint64_t retries_used = 0;  // Timed ones, since then.
  bool archived = false;
  bool forced = false;
  std::vector<LevelChange> snapshot;  // Of a force.
};
BOOST_DESCRIBE_STRUCT(Compensation, (),
                      (id, number, created_at, kind, reference, actor, state, attempts,
                       next_attempt_at, last_error, waits_in, finished_at, cause, sku, quantity,
                       lane, line_count, takes_goods_out, set_aside, pending_since, retries_used,
                       archived, forced, snapshot))

// Positions in one lane of a backlog. Those from `first` up to `woken_end` are to be tried.
struct LaneSpan {
  uint64_t first = 0, woken_end = 0, end = 0;
};
BOOST_DESCRIBE_STRUCT(LaneSpan, (), (first, woken_end, end))

// The compensations that wait for one thing. It exists while any do.
struct Backlog {
  std::string id;
  std::vector<LaneSpan> lanes;
  bool has_timer = false;
};
BOOST_DESCRIBE_STRUCT(Backlog, (), (id, lanes, has_timer))

struct BacklogEntry {
  uint64_t number = 0;
  uint64_t weight = 0;
};
BOOST_DESCRIBE_STRUCT(BacklogEntry, (), (number, weight))

struct BacklogPage {
  std::string id;
  std::vector<BacklogEntry> entries;
};
BOOST_DESCRIBE_STRUCT(BacklogPage, (), (id, entries))

}  // namespace holdfast
