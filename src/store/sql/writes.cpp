#include "store/sql/writes.h"

#include <map>

#include "store/pages.h"
#include "store/sql/rows.h"

namespace holdfast::sql {
namespace {

template <class Row>
void add_all(Connection& connection, const Table& table, const std::vector<Row>& rows,
             IfPresent if_present = IfPresent::fail) {
  std::vector<const void*> pointers;
  pointers.reserve(rows.size());
  for (const Row& row : rows) pointers.push_back(&row);
  connection.add_insert(table, pointers, if_present);
}

void add_rows(Connection& connection, const std::deque<Slot>& slots) {
  struct Changed {
    std::vector<std::string_view> erased;
    std::vector<const void*> made, replaced;
  };
  std::array<Changed, table_count> by_table;
  for (const Slot& slot : slots) {
    if (slot.current == slot.stored) continue;
    Changed& changed = by_table[slot.table];
    if (slot.current) {
      (slot.stored ? changed.replaced : changed.made).push_back(slot.current.get());
    } else {
      changed.erased.push_back(slot.id);
    }
  }
  for (TableId id = 0; id < table_count; ++id) {
    const Table& table = schema().rows[id];
    for_each_part<std::string_view>(by_table[id].erased, [&](auto part) {
      connection.add("DELETE FROM " + table.name + R"( WHERE "id" IN ?)", {part});
    });
    connection.add_insert(table, by_table[id].made, IfPresent::fail);
    connection.add_insert(table, by_table[id].replaced, IfPresent::replace);
  }
}

void add_movements(Connection& connection, const Changes& changes) {
  const uint64_t first = changes.before.movement_count;
  const auto stamp_of = [&](size_t index) { return changes.stamp(changes.movement_stamps, index); };
  std::vector<MovementPage> pages;
  for (size_t done = 0; done < changes.movements.size();) {
    const uint64_t block = (first + done) / MovementPage::block_numbers;
    const size_t end =
        std::min(changes.movements.size(), (block + 1) * MovementPage::block_numbers - first);
    write_pages(
        changes.movements.subspan(done, end - done),
        [&](size_t index) { return stamp_of(done + index); },
        [&](size_t start, size_t /*end*/, std::string_view page) {
          pages.push_back({block, first + done + start, {std::string(page)}});
        });
    done = end;
  }
  add_all(connection, schema().movement_pages, pages);

  std::vector<MovementRow> rows;
  for (size_t index = 0; index < changes.movements.size(); ++index) {
    if (!changes.movements[index].is_of_a_hold())
      rows.push_back({first + index, stamp_of(index).at, changes.movements[index]});
  }
  add_all(connection, schema().movements, rows);
}

void add_pages(Connection& connection, const Changes& changes) {
  std::vector<EventPage> events;
  const uint64_t first = changes.before.event_count;
  write_pages(
      changes.events, [&](size_t index) { return changes.stamp(changes.event_stamps, index); },
      [&](size_t start, size_t end, std::string_view page) {
        events.push_back({first + end - 1, first + start, {std::string(page)}});
      });
  add_all(connection, schema().events, events);

  std::vector<TimerPage> timers;
  write_timer_pages(changes.timers, [&](Time due_at, size_t part, std::string_view page) {
    timers.push_back({due_at, changes.after.sequence, part, {std::string(page)}});
  });
  add_all(connection, schema().timers, timers);
}

void add_postings(Connection& connection, const Changes& changes) {
  std::vector<Postings> rows;
  boost::unordered_flat_map<std::pair<uint64_t, uint64_t>, size_t> positions;
  for_each_posting(changes, column_indexes, [&](uint64_t term, uint64_t number, bool removes) {
    const uint64_t block = number / Postings::block_numbers;
    const auto [position, is_new] = positions.try_emplace({term, block}, rows.size());
    if (is_new) rows.push_back({term, block});
    const int64_t bit = int64_t{1} << number % Postings::block_numbers;
    rows[position->second].bits += removes ? -bit : bit;
  });
  add_all(connection, schema().postings, rows, IfPresent::add);

  // Or a list of open orders would pass over a row for every block there has ever been.
  std::map<int64_t, std::vector<int64_t>> may_be_empty;
  for (const Postings& row : rows) {
    if (row.bits < 0)
      may_be_empty[static_cast<int64_t>(row.term)].push_back(static_cast<int64_t>(row.block));
  }
  for (const auto& blocks : may_be_empty) {
    for_each_part<int64_t>(blocks.second, [&](auto part) {
      connection.add("DELETE FROM " + schema().postings.name +
                         R"( WHERE "term" = ? AND "block" IN ? AND "bits" = 0)",
                     {blocks.first, part});
    });
  }
}

}  // namespace

void add_writes(Connection& connection, const Changes& changes) {
  add_rows(connection, changes.slots);
  add_movements(connection, changes);
  add_pages(connection, changes);
  add_postings(connection, changes);
}

}  // namespace holdfast::sql
