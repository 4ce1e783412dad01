#include "files/level_list.h"

#include <fmt/core.h>

#include "base/hash.h"
#include "base/json_writer.h"
#include "domain/limits.h"
#include "files/text.h"

namespace holdfast::files {

void LevelList::add(ListedLevel level, const std::string& warehouse) {
  const auto [position, is_new] = warehouse_positions_.try_emplace(warehouse, warehouses.size());
  if (is_new) warehouses.push_back(warehouse);
  if (warehouses.size() > limits::warehouses) {
    throw SheetError(fmt::format(
        "row {} names one warehouse more than the {} that there can be. Check that column.",
        level.row, limits::warehouses));
  }
  if (levels.size() == levels_max) {
    throw SheetError(fmt::format("row {} is past the {} levels that one import takes. Split it.",
                                 level.row, levels_max));
  }
  level.warehouse = position->second;
  levels.push_back(std::move(level));
}

void LevelList::refuse(size_t row, const std::string& problem) {
  ++refused;
  bad_rows.emplace(row, problem);
  if (bad_rows.size() > bad_rows_kept) bad_rows.erase(std::prev(bad_rows.end()));
}

void LevelList::settle() {
  std::ranges::sort(levels, {}, [&](const ListedLevel& level) {
    return std::tie(level.sku, warehouses[level.warehouse], level.row);
  });
  auto kept = levels.begin();
  for (auto first = levels.begin(), end = first; first != levels.end(); first = end) {
    end = std::find_if(first + 1, levels.end(), [&](const ListedLevel& level) {
      return level.sku != first->sku || level.warehouse != first->warehouse;
    });
    const auto differs = [&](const ListedLevel& level) {
      return level.quantity != first->quantity || level.committed != first->committed;
    };
    if (const auto other = std::find_if(first, end, differs); other != end) {
      for (const ListedLevel& level : std::ranges::subrange(first, end)) {
        refuse(level.row, fmt::format("{} has another figure in row {}. Rows are never summed: "
                                      "keep one.",
                                      to_json(level.sku), (differs(level) ? first : other)->row));
      }
      continue;
    }
    if (end - first > 1) skipped[SkipCause::repeated] += end - first - 1;
    std::iter_swap(kept++, first);
  }
  levels.erase(kept, levels.end());
}

uint64_t LevelList::fingerprint() const {
  uint64_t hash = stable_hash(name_of(basis));
  for (const ListedLevel& level : levels) {
    hash = stable_hash(level.sku, hash + level.quantity.raw());
    hash = stable_hash(warehouses[level.warehouse], hash + level.committed.raw());
  }
  return hash;
}

}  // namespace holdfast::files
