#pragma once

#include <optional>
#include <span>

#include "store/sql/table.h"

namespace holdfast::sql {

// Rows as text, for a driver that sends them column by column.
class CellGrid {
 public:
  // Takes the first rows, up to about `bytes_max`.
  void fill(const Table& table, std::span<const void* const> rows, size_t bytes_max) {
    text_.clear();
    places_.clear();
    columns_ = table.columns.size();
    for (size_t row = 0; row < rows.size() && text_.size() < bytes_max; ++row) {
      for (const Column& column : table.columns) {
        const size_t start = text_.size();
        const bool is_null = column.is_null(rows[row]);
        if (!is_null) column.write(rows[row], text_);
        places_.emplace_back(is_null ? SIZE_MAX : start, text_.size() - start);
      }
    }
  }

  [[nodiscard]] size_t rows() const { return places_.size() / columns_; }
  [[nodiscard]] std::optional<std::string_view> at(size_t row, size_t column) const {
    const auto [start, size] = places_[row * columns_ + column];
    if (start == SIZE_MAX) return std::nullopt;
    return text_.view().substr(start, size);
  }

 private:
  size_t columns_ = 1;
  Buffer text_;
  std::vector<std::pair<size_t, size_t>> places_;  // Start and size, row by row.
};

}  // namespace holdfast::sql
