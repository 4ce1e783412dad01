#pragma once

#include "files/layouts.h"
#include "files/level_list.h"

namespace holdfast::files {

struct StockFileOptions {
  ColumnMap map;
  std::string warehouse;            // For rows that name none.
  std::optional<CountBasis> basis;  // In place of the layout's.
};

struct StockFile {
  LayoutKind layout{};
  std::vector<std::string> quantity_columns;
  size_t marked_out_of_stock = 0;  // Rows with units that the shop does not sell, taken as 0.
  LevelList list;                  // Settled.
};

// Bad rows go in the list. Throws SheetError if the file as a whole cannot be read.
StockFile read_stock_file(Sheet sheet, const StockFileOptions& options);

}  // namespace holdfast::files
