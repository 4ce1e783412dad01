#pragma once

// Every table and its indexes, declared once for all stores. A row's key is its `id`.

#include "domain/rows/history.h"
#include "domain/rows/queue.h"

namespace holdfast {

// A table's position is stored: add new ones at the end.
using Tables = boost::mp11::mp_list<
    Shop, Item, Order, Flow, Sale, SaleCounter, Refund, Adjustment, Return, Count, Transfer, Freeze,
    Compensation, Queue, QueuePage, Backlog, BacklogPage, AuditEntry, Alert, FiringAlert, Watch,
    SkuFailures, CheckRecord, Setting, Sink, SinkSecrets, SinkDirectory, ParkedEvent, Keyring>;

using TableId = uint8_t;
inline constexpr TableId table_count = boost::mp11::mp_size<Tables>::value;

template <class Row>
  requires(boost::mp11::mp_contains<Tables, Row>::value)
inline constexpr TableId table_of = boost::mp11::mp_find<Tables, Row>::value;

using AnyRow = std::shared_ptr<const void>;

// Calls `visit(std::type_identity<Row>{})` for the table's row type.
template <class Visit>
decltype(auto) with_row_type(TableId table, const Visit& visit) {
  return boost::mp11::mp_with_index<table_count>(table, [&](auto position) {
    return visit(std::type_identity<boost::mp11::mp_at<Tables, decltype(position)>>{});
  });
}

// Rows that are numbered from 0 as they are made, never deleted, and listed in that order.
template <class Row>
concept Numbered = requires(Row row) {
  row.number;
  row.created_at;
};

// `holding` and `goods` have one value, the empty one. They mark the orders that hold stock, and
// the movements that move goods.
BOOST_DEFINE_ENUM_CLASS(Index, customer, state, sku, holding, warehouse, kind, reference, order,
                        goods, cause, archived, action, target, actor, subject, sink)

// Calls `visit(Index, value)` for each term by which lists find the row. A term may repeat.
template <class Row, class Visit>
void for_each_term(const Row& row, const Visit& visit) {
  if constexpr (requires { row.state; }) visit(Index::state, name_of(row.state));
  if constexpr (requires { row.kind; }) visit(Index::kind, name_of(row.kind));
  if constexpr (requires { row.reference; }) visit(Index::reference, row.reference);
  if constexpr (requires { row.warehouse; }) visit(Index::warehouse, row.warehouse);
  if constexpr (requires { row.sku; }) visit(Index::sku, row.sku);
  if constexpr (requires { row.subject; }) visit(Index::subject, row.subject);
  if constexpr (requires { row.sink; }) visit(Index::sink, row.sink);
  if constexpr (std::same_as<Row, Movement>) {
    if (row.moves_goods()) visit(Index::goods, "");
  }
  if constexpr (std::same_as<Row, Compensation>) {
    visit(Index::cause, name_of(row.cause));
    visit(Index::archived, row.archived ? "true" : "false");
  }
  if constexpr (std::same_as<Row, AuditEntry>) {
    visit(Index::action, name_of(row.action));
    visit(Index::target, row.target);
    visit(Index::actor, row.actor);
  }
  if constexpr (std::same_as<Row, Refund>) visit(Index::order, row.order);
  if constexpr (std::same_as<Row, Return>) {
    for (const Line& line : row.lines) {
      if (!line.order.empty()) visit(Index::order, line.order);
      visit(Index::sku, line.sku);
    }
    for (const LevelTotal& total : row.restocked) visit(Index::sku, total.sku);
  }
  if constexpr (std::same_as<Row, Order>) {
    if (!row.customer.empty()) visit(Index::customer, row.customer);
    if (row.holds_stock()) visit(Index::holding, "");
    for (const OrderLine& line : row.lines) {
      if (line.is_kit()) visit(Index::sku, line.sku);
      for (const Part& part : line.parts) visit(Index::sku, part.sku);
    }
  }
}

// Sums over all rows, which the head keeps. `alerts_firing` is the first of one for each kind.
enum class Gauge : uint8_t {
  orders_reserved,
  orders_waiting,
  compensations_pending,
  compensations_failed,
  compensations_delayed,
  sink_changes,
  key_changes,
  alerts_firing = 16,
};
inline constexpr Gauge gauge_of(AlertKind kind) {
  return static_cast<Gauge>(static_cast<int>(Gauge::alerts_firing) + static_cast<int>(kind));
}

// Calls `visit(Gauge, amount)` for what the row adds to each.
template <class Row, class Visit>
void for_each_gauge(const Row& row, const Visit& visit) {
  if constexpr (std::same_as<Row, Order>) {
    if (row.state == OrderState::reserved) visit(Gauge::orders_reserved, 1);
    if (row.state == OrderState::waiting) visit(Gauge::orders_waiting, 1);
  } else if constexpr (std::same_as<Row, Compensation>) {
    if (row.state == CompensationState::pending) visit(Gauge::compensations_pending, 1);
    if (row.state == CompensationState::failed) visit(Gauge::compensations_failed, 1);
  } else if constexpr (std::same_as<Row, Watch>) {
    visit(Gauge::compensations_delayed, row.delayed);
  } else if constexpr (std::same_as<Row, SinkDirectory>) {
    visit(Gauge::sink_changes, row.changes);
  } else if constexpr (std::same_as<Row, Keyring>) {
    visit(Gauge::key_changes, row.changes);
  } else if constexpr (std::same_as<Row, Alert>) {
    if (row.state == AlertState::firing) visit(gauge_of(row.kind), 1);
  }
}

// The state of a store as a whole, which each batch that writes replaces.
struct Head {
  uint64_t sequence = 0;
  uint64_t token = 0;  // Random, so that a history that was lost and rewritten can be told apart.
  Time at;
  uint64_t movement_count = 0;
  uint64_t event_count = 0;
  std::vector<uint64_t> row_counts;  // By table, for numbered rows.
  std::vector<int64_t> gauges;

  [[nodiscard]] uint64_t row_count(TableId table) const {
    return table < row_counts.size() ? row_counts[table] : 0;
  }
  [[nodiscard]] int64_t gauge(Gauge which) const {
    const auto position = static_cast<size_t>(which);
    return position < gauges.size() ? gauges[position] : 0;
  }
};
BOOST_DESCRIBE_STRUCT(Head, (),
                      (sequence, token, at, movement_count, event_count, row_counts, gauges))

}  // namespace holdfast
