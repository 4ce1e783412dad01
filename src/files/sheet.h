#pragma once

// CSV files as people and spreadsheets save them.

#include <span>
#include <vector>

#include "domain/quantity.h"
#include "files/text.h"

namespace holdfast::files {

// What is wrong with one row, where the rows after it can still be read.
struct RowError : SheetError {
  RowError(size_t row, const std::string& problem);

  size_t row;
  std::string problem;
};

using Cells = std::vector<std::string>;
// The names that a column goes by, best first, as `plain_header` gives them.
using Names = std::vector<std::string_view>;
// Where a column stands in a row, if it is there.
using Column = std::optional<size_t>;

struct Header {
  // Throws SheetError if the column is there twice.
  [[nodiscard]] Column find(const Names& names) const;

  Cells cells, plain_cells;
  size_t row = 0;
  char delimiter = ',';
};

// One row under the header.
class SheetRow {
 public:
  SheetRow(const Header& header, size_t number, const Cells& cells)
      : header_(header), number_(number), cells_(cells) {}

  [[nodiscard]] size_t number() const { return number_; }
  [[nodiscard]] std::string_view text(size_t column) const {
    return column < cells_.size() ? cells_[column] : std::string_view();
  }
  // Both throw RowError for a cell that is blank, ambiguous or no such thing.
  [[nodiscard]] std::string name(size_t column) const;
  [[nodiscard]] Quantity quantity(size_t column) const;
  [[noreturn]] void refuse(size_t column, std::string_view problem) const;

 private:
  const Header& header_;
  size_t number_;
  const Cells& cells_;
};

// Reads its source once, and holds only the rows in hand. Each call may throw SheetError.
class Sheet {
 public:
  Sheet(Source source, Text text) : source_(std::move(source)), text_(std::move(text)) {}

  // Looks under any title, with commas, semicolons and tabs in turn, for a row that `fits`.
  // `wanted` tells a person what that takes.
  const Header& find_header(const std::function<bool(const Header&)>& fits,
                            std::string_view wanted);
  // Visits each row after the header that is not empty. With `on_bad_row`, a RowError goes there.
  void for_each_row(const std::function<void(const SheetRow&)>& visit,
                    const std::function<void(const RowError&)>& on_bad_row = {});

 private:
  std::optional<size_t> parse_rows(char delimiter, const Source& next_text,
                                   const std::function<bool(size_t, const Cells&)>& visit) const;

  Source source_;
  Text text_;
  std::string start_;  // What the search for the header has read.
  Header header_;
};

// Such as "sku or skuid".
std::string one_of(const Names& names);

}  // namespace holdfast::files
