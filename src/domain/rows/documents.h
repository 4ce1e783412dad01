#pragma once

// Rows that record a request to move stock, other than an order.

#include "domain/rows/order.h"

namespace holdfast {

BOOST_DEFINE_ENUM_CLASS(Condition, sellable, damaged)

// A line of a request. Each kind of request fills the members that it takes.
struct Line {
  std::string sku;
  Quantity quantity;
  std::string warehouse, sale, order;
  Condition condition{};
  std::optional<Quantity> expected_on_hand;
  // Where it stood in the request, for errors. Neither stored nor part of its meaning.
  size_t position = 0;
  // Of an order that is loaded, and not stored either.
  std::optional<Quantity> shipped{};
  Quantity cancelled{};
};
BOOST_DESCRIBE_STRUCT(Line, (),
                      (sku, quantity, warehouse, sale, order, condition, expected_on_hand))

// What one order, return or adjustment has put into one level so far.
struct LevelTotal {
  std::string sku, warehouse;
  Counters counters;
};
BOOST_DESCRIBE_STRUCT(LevelTotal, (), (sku, warehouse, counters))

BOOST_DEFINE_ENUM_CLASS(AdjustmentState, applied, pending, failed, discarded)

struct Adjustment {
  std::string id;
  uint64_t number = 0;
  Time created_at;
  Fingerprint fingerprint = 0;
  std::string reason;
  Moment occurred;
  std::vector<Line> lines;
  std::vector<LevelTotal> applied;
  AdjustmentState state{};
  std::string compensation;
  EventLink last_event = 0;
};
BOOST_DESCRIBE_STRUCT(Adjustment, (),
                      (id, number, created_at, fingerprint, reason, occurred, lines, applied, state,
                       compensation, last_event))

BOOST_DEFINE_ENUM_CLASS(ReturnState, restocked, pending, failed, discarded)

// One component of one returned line.
struct ReturnedPart {
  std::string order, line_sku, sku;
  Quantity quantity;
  std::string warehouse;
  Condition condition{};
  Quantity whole_kits{};  // On the first part of a kit's line.
};
BOOST_DESCRIBE_STRUCT(ReturnedPart, (),
                      (order, line_sku, sku, quantity, warehouse, condition, whole_kits))

struct Return {
  std::string id;
  uint64_t number = 0;
  Time created_at;
  Fingerprint fingerprint = 0;
  std::string order;
  Moment occurred;
  std::vector<Line> lines;
  std::vector<ReturnedPart> parts;  // Until it is restocked.
  std::vector<LevelTotal> restocked;
  std::optional<Time> restocked_at;
  ReturnState state{};
  std::string compensation;
  EventLink last_event = 0;
  uint64_t attempts = 0;  // Its compensation's.
  bool is_past = false;   // Another system restocked it, so it moved nothing here.
};
BOOST_DESCRIBE_STRUCT(Return, (),
                      (id, number, created_at, fingerprint, order, occurred, lines, parts,
                       restocked, restocked_at, state, compensation, last_event, attempts, is_past))

BOOST_DEFINE_ENUM_CLASS(CountResult, applied, stale, untracked)

struct CountLine {
  std::string sku, warehouse;
  Quantity quantity;
  CountResult result{};
  Quantity variance;
};
BOOST_DESCRIBE_STRUCT(CountLine, (), (sku, warehouse, quantity, result, variance))

struct Count {
  std::string id;
  uint64_t number = 0;
  Time created_at;
  Fingerprint fingerprint = 0;
  Time as_of;
  CountBasis basis{};
  std::vector<CountLine> lines;
};
BOOST_DESCRIBE_STRUCT(Count, (), (id, number, created_at, fingerprint, as_of, basis, lines))

struct Transfer {
  std::string id;
  uint64_t number = 0;
  Time created_at;
  Fingerprint fingerprint = 0;
  std::string from, to;
  std::vector<Line> lines;
  std::vector<LevelTotal> applied;
};
BOOST_DESCRIBE_STRUCT(Transfer, (), (id, number, created_at, fingerprint, from, to, lines, applied))

BOOST_DEFINE_ENUM_CLASS(FreezeState, active, ended)

struct Freeze {
  std::string id;
  uint64_t number = 0;
  Time created_at;
  Fingerprint fingerprint = 0;
  std::string warehouse;
  Time ends_at;
  FreezeState state{};
};
BOOST_DESCRIBE_STRUCT(Freeze, (), (id, number, created_at, fingerprint, warehouse, ends_at, state))

}  // namespace holdfast
