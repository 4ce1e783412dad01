#pragma once

// Reading rows from results, and by id.

#include "store/sql/connection.h"
#include "store/sql/tables.h"

namespace holdfast::sql {

struct RowSize {
  size_t bytes = 0;  // Roughly, as the embedded store would hold it.
  bool is_cut_short = false;
};
// Fills a blank row from one of the table's selects, but for any value that was cut short.
RowSize read_cells(const Table& table, std::span<const Result::Cell> cells, void* row);

template <class Row>
Row read_row(const Table& table, std::span<const Result::Cell> cells) {
  Row row;
  read_cells(table, cells, &row);
  return row;
}

// As RowSource::load_some. Rows of any number and tables take one round trip, and long ones more.
size_t load_by_id(Connection& connection, std::span<Slot* const> slots, size_t bytes_max);

// Calls `visit` with parts of `values` that each fit one statement.
template <class Element, class Visit>
void for_each_part(std::span<const Element> values, const Visit& visit) {
  for (size_t start = 0; start < values.size(); start += Connection::values_max)
    visit(values.subspan(start, std::min(Connection::values_max, values.size() - start)));
}

}  // namespace holdfast::sql
