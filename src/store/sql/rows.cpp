#include "store/sql/rows.h"

namespace holdfast::sql {
namespace {

constexpr size_t slots_at_once = 8'192;
constexpr size_t long_rows_bytes_at_once = size_t{4} << 20;

struct LongRow {
  Slot* slot;
  size_t bytes;
};

// Loads all of the slots, but for those that `select` cuts short.
size_t fetch(Connection& connection, std::span<Slot* const> slots, std::string Table::* select,
             std::vector<LongRow>& long_rows) {
  std::array<std::vector<std::string_view>, table_count> ids;
  for (const Slot* slot : slots) ids[slot->table].push_back(slot->id);
  std::vector<TableId> asked;
  for (TableId table = 0; table < table_count; ++table) {
    for_each_part<std::string_view>(ids[table], [&](auto part) {
      // One long row, such as the shop's, is no danger.
      const auto columns = ids[table].size() == 1 ? &Table::select : select;
      connection.add(schema().rows[table].*columns + R"( WHERE "id" IN ?)", {part});
      asked.push_back(table);
    });
  }
  const Results results = connection.run();

  using Found = std::pair<AnyRow, RowSize>;
  std::array<boost::unordered_flat_map<std::string_view, Found, TextHash>, table_count> found;
  for (size_t index = 0; index < asked.size(); ++index) {
    const Table& table = schema().rows[asked[index]];
    for (size_t line = 0; line < results[index].size(); ++line) {
      const std::shared_ptr<void> row = table.make_row();
      const RowSize size = read_cells(table, results[index][line], row.get());
      found[asked[index]].emplace(id_of(asked[index], row.get()), Found{row, size});
    }
  }

  size_t bytes = 0;
  for (Slot* slot : slots) {
    if (const auto match = found[slot->table].find(slot->id); match != found[slot->table].end()) {
      const auto& [row, size] = match->second;
      if (size.is_cut_short) {
        long_rows.push_back({slot, size.bytes});
        continue;
      }
      slot->stored = row;
      bytes += size.bytes;
    }
    slot->state = Slot::State::loaded;
  }
  return bytes;
}

}  // namespace

RowSize read_cells(const Table& table, std::span<const Result::Cell> cells, void* row) {
  constexpr size_t text_bytes_for_a_binary_one = 4;
  RowSize size;
  for (size_t index = 0; index < table.columns.size(); ++index) {
    const Column& column = table.columns[index];
    if (!cells[index]) continue;
    const std::string_view cell = *cells[index];
    if (column.type == ColumnType::json && !cell.starts_with('[') && !cell.starts_with('{')) {
      size.is_cut_short = true;
      size.bytes += read_integer(cell);
    } else {
      column.read(row, cell);
      size.bytes += cell.size();
    }
  }
  size.bytes /= text_bytes_for_a_binary_one;
  return size;
}

size_t load_by_id(Connection& connection, std::span<Slot* const> slots, size_t bytes_max) {
  size_t bytes = 0;
  std::vector<LongRow> long_rows;
  while (!slots.empty() && bytes < bytes_max) {
    const auto some = slots.first(std::min(slots.size(), slots_at_once));
    slots = slots.subspan(some.size());
    bytes += fetch(connection, some, &Table::select_short, long_rows);
  }
  while (!long_rows.empty() && bytes < bytes_max) {
    std::vector<Slot*> some;
    for (size_t planned = 0; !long_rows.empty() && planned < long_rows_bytes_at_once;
         long_rows.pop_back()) {
      some.push_back(long_rows.back().slot);
      planned += long_rows.back().bytes;
    }
    bytes += fetch(connection, some, &Table::select, long_rows);
  }
  return bytes;
}

}  // namespace holdfast::sql
