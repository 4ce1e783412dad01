#pragma once

#include "store/sql/connection.h"
#include "store/store.h"

namespace holdfast::sql {

// Adds the statements that store all of the changes but the head.
void add_writes(Connection& connection, const Changes& changes);

}  // namespace holdfast::sql
