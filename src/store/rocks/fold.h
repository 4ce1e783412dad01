#pragma once

#include "store/rocks/database.h"
#include "store/rocks/redo.h"

namespace holdfast::rocks {

// A table file costs a third as much for each key, and a few milliseconds in all.
enum class FoldThrough { memtables, table_files };

// Puts the span's changes into the `rows` and `index` families, and then deletes its records.
void fold(const Database& database, RedoSpan& span, FoldThrough through);

}  // namespace holdfast::rocks
