#pragma once

// Every table and its indexes, declared once for all stores. A row's key is its `id`.

#include "domain/rows/history.h"
#include "domain/rows/queue.h"

namespace holdfast {

// A table's position is stored: add new ones at the end.
using Tables =
    boost::mp11::mp_list<Shop, Item, Order, Flow, Sale, SaleCounter, Refund, Adjustment, Return,
                         Count, Transfer, Freeze, Compensation, Queue, QueuePage>;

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

// `holding` has one value, the empty one, which marks the orders that hold stock.
BOOST_DEFINE_ENUM_CLASS(Index, customer, state, sku, holding, warehouse, kind, reference, order)

// Calls `visit(Index, value)` for each term by which lists find the row. A term may repeat.
template <class Row, class Visit>
void for_each_term(const Row& row, const Visit& visit) {
  if constexpr (requires { row.state; }) visit(Index::state, name_of(row.state));
  if constexpr (requires { row.kind; }) visit(Index::kind, name_of(row.kind));
  if constexpr (requires { row.reference; }) visit(Index::reference, row.reference);
  if constexpr (requires { row.warehouse; }) visit(Index::warehouse, row.warehouse);
  if constexpr (std::same_as<Row, Movement>) visit(Index::sku, row.sku);
  if constexpr (std::same_as<Row, Refund>) visit(Index::order, row.order);
  if constexpr (std::same_as<Row, Return>) {
    for (const Line& line : row.lines) {
      if (!line.order.empty()) visit(Index::order, line.order);
    }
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

// The state of a store as a whole, which each batch that writes replaces.
struct Head {
  uint64_t sequence = 0;
  uint64_t token = 0;  // Random, so that a history that was lost and rewritten can be told apart.
  Time at;
  uint64_t movement_count = 0;
  uint64_t event_count = 0;
  std::vector<uint64_t> row_counts;  // By table, for numbered rows.
};
BOOST_DESCRIBE_STRUCT(Head, (), (sequence, token, at, movement_count, event_count, row_counts))

}  // namespace holdfast
