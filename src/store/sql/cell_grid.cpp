#include "store/sql/cell_grid.h"

#include <fmt/core.h>

namespace holdfast::sql {
namespace {

// No text, JSON or blob is written with this at its start.
constexpr std::string_view pieces_mark = "\x01pieces ";

uint64_t hash_of_place(const Table& table, const void* row, const Column& column) {
  Buffer place;
  place += table.name + " " + column.name;
  for (const Column& key : table.columns) {
    if (!table.has_in_key(key)) continue;
    place += ' ';
    key.write(row, place);
  }
  return stable_hash(place.view());
}

}  // namespace

void CellGrid::fill(const Table& table, std::span<const void* const> rows, size_t bytes_max,
                    std::vector<Piece>& pieces) {
  text_.clear();
  places_.clear();
  columns_ = table.columns.size();
  for (size_t row = 0; row < rows.size() && text_.size() < bytes_max; ++row) {
    for (const Column& column : table.columns) {
      const size_t start = text_.size();
      const bool is_null = column.is_null(rows[row]);
      if (!is_null) column.write(rows[row], text_);
      if (text_.size() - start > bytes_max)
        move_to_pieces(start, hash_of_place(table, rows[row], column), bytes_max / 2, pieces);
      places_.emplace_back(is_null ? SIZE_MAX : start, text_.size() - start);
    }
  }
}

void CellGrid::move_to_pieces(size_t start, uint64_t value, size_t piece_bytes,
                              std::vector<Piece>& pieces) {
  uint64_t count = 0;
  for (size_t at = start; at < text_.size(); at += piece_bytes)
    pieces.push_back({value, count++, {std::string(text_.view().substr(at, piece_bytes))}});
  const std::string before(text_.view().substr(0, start));
  text_.clear();
  text_ += fmt::format("{}{}{} {}", before, pieces_mark, static_cast<int64_t>(value), count);
}

std::optional<InPieces> pieces_of(std::string_view cell) {
  if (!cell.starts_with(pieces_mark)) return std::nullopt;
  cell.remove_prefix(pieces_mark.size());
  const size_t space = cell.find(' ');
  return InPieces{read_integer(cell.substr(0, space)), read_integer(cell.substr(space + 1))};
}

}  // namespace holdfast::sql
