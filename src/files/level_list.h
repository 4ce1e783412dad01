#pragma once

// Levels from outside, whatever their source, and the rows that gave none.

#include <deque>
#include <map>

#include "domain/rows/stock.h"

namespace holdfast::files {

struct ListedLevel {
  std::string sku;
  Quantity quantity;
  Quantity committed;  // The part of `quantity` that the source has promised to orders.
  uint32_t row = 0;
  uint32_t warehouse = 0;  // Its position in the list's warehouses.
};

BOOST_DEFINE_ENUM_CLASS(SkipCause, no_figure, repeated, total, untracked, kit, stale)

class LevelList {
 public:
  static constexpr size_t levels_max = 10'000'000;
  static constexpr size_t bad_rows_kept = 1'000;

  // `warehouse` is empty if the source names none. Throws SheetError past a limit.
  void add(ListedLevel level, const std::string& warehouse);
  void refuse(size_t row, const std::string& problem);
  // Sorts by SKU and warehouse, and leaves each level once, or not at all if its figures differ.
  void settle();
  // Of the levels, in any order of rows. REQUIRES: it is settled.
  [[nodiscard]] uint64_t fingerprint() const;

  CountBasis basis{};
  std::deque<ListedLevel> levels;
  std::vector<std::string> warehouses;
  std::map<SkipCause, size_t> skipped;
  size_t refused = 0;
  std::multimap<size_t, std::string> bad_rows;  // The first of them.

 private:
  std::map<std::string, uint32_t> warehouse_positions_;
};

}  // namespace holdfast::files
