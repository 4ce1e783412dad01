#pragma once

// Keys and values in the `rows` family, and the terms that index them, for any table.

#include "base/buffer.h"
#include "store/store.h"

namespace holdfast::rocks {

// Movements have indexes too, so they borrow a table number.
inline constexpr TableId movements_table = 0x7f;

void append_row_key(Buffer& out, TableId table, std::string_view id);
void append_row(Buffer& out, TableId table, const void* row);
AnyRow decode_row(TableId table, std::string_view bytes);

// A numbered table also has pages that give the ids of consecutive numbers.
std::string id_page_prefix(TableId table);

inline uint64_t term_of(TableId table, Index index, std::string_view value) {
  return stable_hash(value, static_cast<uint64_t>(table) << 8 | static_cast<uint64_t>(index));
}

// Empty for a table that is not numbered.
std::optional<uint64_t> number_of(TableId table, const void* row);
// Replaces `terms` with the row's, sorted and distinct. A null row has none.
void collect_terms(TableId table, const void* row, std::vector<uint64_t>& terms);
// Whether the row has every term of the query, by value and not just by hash.
bool has_terms(TableId table, const void* row, const Query& query);

}  // namespace holdfast::rocks
