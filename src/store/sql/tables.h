#pragma once

// Every table in the database: the rules' rows, and the store's own.

#include "store/sql/scalars.h"
#include "store/sql/table.h"
#include "store/terms.h"

namespace holdfast::sql {

inline constexpr int64_t format_version = 1;

// In these, the members of `entry` are columns by their own names.

// The one row that a batch locks.
struct HeadRow {
  int64_t id = 0;
  int64_t format = 0;
  Head entry;
  std::optional<Time> first_timer_at;
  bool is_being_copied_into = false;
  int64_t row_tables = 0;  // How many have been made. A later release has more.

  [[nodiscard]] bool has_due_timers() const { return first_timer_at && first_timer_at <= entry.at; }
};
BOOST_DESCRIBE_STRUCT(HeadRow, (),
                      (id, format, entry, first_timer_at, is_being_copied_into, row_tables))

// Every movement is in one of these. A row for each would cost the database as much as the orders
// do.
struct MovementPage {
  static constexpr uint64_t block_numbers = 64;  // No page spans two blocks.

  uint64_t block = 0;
  uint64_t first_number = 0;
  Blob page;
};
BOOST_DESCRIBE_STRUCT(MovementPage, (), (block, first_number, page))

// Those that are not of holds also have a row, for operators and for finding them by reference.
struct MovementRow {
  uint64_t number = 0;
  Time created_at;
  Movement entry;
};
BOOST_DESCRIBE_STRUCT(MovementRow, (), (number, created_at, entry))

struct EventPage {
  uint64_t last_number = 0;
  uint64_t first_number = 0;
  Blob page;
};
BOOST_DESCRIBE_STRUCT(EventPage, (), (last_number, first_number, page))

// Part of a value too long for one row: MySQL takes no statement over its max_allowed_packet.
struct Piece {
  uint64_t value = 0;  // A hash of where the value belongs.
  uint64_t part = 0;
  Blob bytes;
};
BOOST_DESCRIBE_STRUCT(Piece, (), (value, part, bytes))

struct TimerPage {
  Time due_at;
  uint64_t sequence = 0;
  uint64_t part = 0;
  Blob page;
};
BOOST_DESCRIBE_STRUCT(TimerPage, (), (due_at, sequence, part, page))

// Which numbers of a block have a term, one to a bit. A sale gives every order in a batch the same
// SKU and state, so these few rows stand in for an index entry for each. Bits are set and cleared
// by adding, which both kinds of database do alike.
struct Postings {
  static constexpr uint64_t block_numbers = 62;

  uint64_t term = 0;
  uint64_t block = 0;
  int64_t bits = 0;
};
BOOST_DESCRIBE_STRUCT(Postings, (), (term, block, bits))

// Nearly every row has a value of its own for these, so the database indexes their columns.
inline constexpr IndexSet column_indexes = IndexSet().with(Index::customer).with(Index::reference);

struct Schema {
  std::vector<Table> rows;  // By TableId.
  Table head, movements, movement_pages, events, timers, postings, pieces;

  // With `rows` last.
  [[nodiscard]] std::vector<const Table*> all() const;
};

const Schema& schema();

}  // namespace holdfast::sql
