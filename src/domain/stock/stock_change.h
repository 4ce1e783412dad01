#pragma once

// The only way in which counters change. An order, return, adjustment or transfer states its
// running totals for each level, and the stock side moves the difference from the totals it has
// applied.

#include "domain/outcome.h"
#include "domain/overlay.h"

namespace holdfast {

using Totals = std::vector<LevelTotal>;

// Sorts by SKU and warehouse, and sums the entries for one level.
void consolidate(Totals& totals);

// The counters that `quantity` units in this condition add to.
Counters goods_in(Quantity quantity, Condition condition);

struct Cause {
  MovementKind kind{};
  std::string_view reference;
  Moment occurred;
  std::string_view reason{};
  bool overrides_freezes = false;
};

// Refuses goods that are not on hand, or that would enter or leave a frozen warehouse. Whether a
// hold may grow is for `allocate` to say.
// REQUIRES: both totals are consolidated, and their warehouses are declared.
MaybeRefusal apply_stock_change(Overlay& rows, const Totals& applied, const Totals& wanted,
                                const Cause& cause);

// Each level whose counters differ from what they were at the savepoint.
std::vector<LevelChange> level_changes_since(Overlay& rows, const Overlay::Savepoint& since);

// Changes one level with no checks, and records the movement and any shortage that it reveals.
void move_level(Overlay& rows, const std::string& sku, Level& level, const Counters& change,
                const Cause& cause, Quantity already_counted = {});

}  // namespace holdfast
