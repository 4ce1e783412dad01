#pragma once

#include "store/sql/database.h"

namespace holdfast::sql {

// Adds whatever tables, columns, indexes and views the database lacks, and the head's row. Nodes
// may call it at the same time, and one that is cut off leaves the rest to the next.
void complete_schema(Database& database);

}  // namespace holdfast::sql
