#pragma once

// A store lists numbered rows and movements by *postings*: for each term, the numbers that have it.

#include <algorithm>

#include "store/store.h"

namespace holdfast {

// Movements have indexes too, so they borrow a table number.
inline constexpr TableId movements_table = 0x7f;

inline uint64_t term_of(TableId table, Index index, std::string_view value) {
  return stable_hash(value, static_cast<uint64_t>(table) << 8 | static_cast<uint64_t>(index));
}

struct IndexSet {
  uint32_t bits = 0;

  [[nodiscard]] constexpr IndexSet with(Index index) const {
    return {bits | 1U << static_cast<unsigned>(index)};
  }
  [[nodiscard]] constexpr bool has(Index index) const { return with(index).bits == bits; }
};

struct Creation {
  uint64_t number = 0;
  Time at;
};
// Empty for a table that is not numbered.
std::optional<Creation> creation_of(TableId table, const void* row);
const std::string& id_of(TableId table, const void* row);

// Replaces `terms` with the row's, sorted and distinct. A null row has none.
void collect_terms(TableId table, const void* row, IndexSet left_out, std::vector<uint64_t>& terms);
// Whether the row has every term of the query, by value and not just by hash.
bool has_terms(TableId table, const void* row, const Query& query);

// Calls `visit(term, number, removes)` for each posting that the changes add or remove.
template <class Visit>
void for_each_posting(const Changes& changes, IndexSet left_out, const Visit& visit) {
  std::vector<uint64_t> old_terms;
  std::vector<uint64_t> new_terms;
  for (const Slot& slot : changes.slots) {
    if (slot.current == slot.stored || !slot.current) continue;
    const std::optional<Creation> creation = creation_of(slot.table, slot.current.get());
    if (!creation) continue;
    collect_terms(slot.table, slot.stored.get(), left_out, old_terms);
    collect_terms(slot.table, slot.current.get(), left_out, new_terms);
    for (const uint64_t term : old_terms) {
      if (!std::ranges::binary_search(new_terms, term)) visit(term, creation->number, true);
    }
    for (const uint64_t term : new_terms) {
      if (!std::ranges::binary_search(old_terms, term)) visit(term, creation->number, false);
    }
  }
  uint64_t number = changes.before.movement_count;
  for (const Movement& movement : changes.movements) {
    for_each_term(movement, [&](Index index, std::string_view value) {
      if (left_out.has(index) || (index == Index::reference && movement.is_of_a_hold())) return;
      visit(term_of(movements_table, index, value), number, false);
    });
    ++number;
  }
}

}  // namespace holdfast
