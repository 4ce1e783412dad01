#pragma once

#include <optional>
#include <span>

#include "store/sql/tables.h"

namespace holdfast::sql {

// Rows as text, for a driver to send.
class CellGrid {
 public:
  // Takes the first rows, up to about `bytes_max`. A value longer than that goes into `pieces`, and
  // its cell says so.
  void fill(const Table& table, std::span<const void* const> rows, size_t bytes_max,
            std::vector<Piece>& pieces);

  [[nodiscard]] size_t rows() const { return places_.size() / columns_; }
  [[nodiscard]] std::optional<std::string_view> at(size_t row, size_t column) const {
    const auto [start, size] = places_[row * columns_ + column];
    if (start == SIZE_MAX) return std::nullopt;
    return text_.view().substr(start, size);
  }

 private:
  void move_to_pieces(size_t start, uint64_t value, size_t piece_bytes, std::vector<Piece>& pieces);

  size_t columns_ = 1;
  Buffer text_;
  std::vector<std::pair<size_t, size_t>> places_;  // Start and size, row by row.
};

struct InPieces {
  int64_t value = 0;
  int64_t count = 0;
};
// Empty for a cell that holds its own value.
std::optional<InPieces> pieces_of(std::string_view cell);

}  // namespace holdfast::sql
