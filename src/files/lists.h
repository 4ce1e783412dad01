#pragma once

// Another system's list of returns, or of levels, to compare with Holdfast.

#include <map>

#include "files/sheet.h"

namespace holdfast::files {

struct ListedUnits {
  Quantity received;  // In a list of levels: on hand.
  Quantity restocked;

  bool operator==(const ListedUnits&) const = default;
};

struct OutsideList {
  bool is_of_returns = false;
  // By return and SKU, or by SKU and warehouse. The warehouse is empty in a list that has none.
  std::map<std::pair<std::string, std::string>, ListedUnits> units;
};

// Rows for one SKU of one return are summed. Throws SheetError.
OutsideList read_outside_list(Sheet sheet);

}  // namespace holdfast::files
