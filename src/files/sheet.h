#pragma once

// CSV files as people and spreadsheets save them.

#include <filesystem>
#include <functional>
#include <span>
#include <stdexcept>

#include "domain/quantity.h"

namespace holdfast::files {

// The message names the file's row, the cause and the cure.
struct SheetError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

struct Column {
  // The names that it goes by, best first: in lower case, with no spaces, dashes or underscores.
  std::vector<std::string_view> headers;
  bool required = true;
};

// One row under the header. Cells go by their column's position in the list given.
class SheetRow {
 public:
  SheetRow(size_t number, char delimiter, std::span<const std::string> headers,
           std::vector<std::optional<std::string>> cells)
      : number_(number), delimiter_(delimiter), headers_(headers), cells_(std::move(cells)) {}

  // Whether the file has the column at all.
  [[nodiscard]] bool has(size_t column) const { return cells_[column].has_value(); }
  // Both throw SheetError for a cell that is blank, ambiguous or no such thing.
  [[nodiscard]] std::string name(size_t column) const;
  [[nodiscard]] Quantity quantity(size_t column) const;
  [[noreturn]] void refuse(size_t column, std::string_view problem) const;

 private:
  size_t number_;
  char delimiter_;
  std::span<const std::string> headers_;
  std::vector<std::optional<std::string>> cells_;
};

// Finds the header, under any title, and visits each row after it that is not empty. The delimiter
// is the comma, semicolon or tab that gives such a header. Returns which columns the file has.
// Throws SheetError.
std::vector<bool> read_sheet(const std::filesystem::path& file, std::span<const Column> columns,
                             const std::function<void(const SheetRow&)>& visit);

}  // namespace holdfast::files
