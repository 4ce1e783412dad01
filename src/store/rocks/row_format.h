#pragma once

// Keys and values in the `rows` family, for any table.

#include "base/buffer.h"
#include "store/store.h"

namespace holdfast::rocks {

void append_row_key(Buffer& out, TableId table, std::string_view id);
void append_row(Buffer& out, TableId table, const void* row);
AnyRow decode_row(TableId table, std::string_view bytes);

// A numbered table also has pages that give the ids of consecutive numbers.
std::string id_page_prefix(TableId table);

}  // namespace holdfast::rocks
