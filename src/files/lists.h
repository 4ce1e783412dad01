#pragma once

// Another system's list of returns, or of levels, to compare with Holdfast.

#include <map>

#include "base/reflect.h"
#include "files/sheet.h"

namespace holdfast::files {

// As its list's `figures` name them.
using ListedUnits = std::array<Quantity, 2>;

BOOST_DEFINE_ENUM_CLASS(ListedFigure, received, restocked, on_hand, locked, available)

struct OutsideList {
  [[nodiscard]] bool is_of_returns() const { return figures.front() == ListedFigure::received; }

  std::vector<ListedFigure> figures;
  // By return and SKU, or by SKU and warehouse. The warehouse is empty in a list that has none.
  std::map<std::pair<std::string, std::string>, ListedUnits> units;
};

// Rows for one SKU of one return are summed. Throws SheetError.
OutsideList read_outside_list(Sheet sheet);

}  // namespace holdfast::files
