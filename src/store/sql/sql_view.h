#pragma once

#include "store/sql/database.h"

namespace holdfast::sql {

// A transaction that only reads, on a connection of its own.
std::unique_ptr<View> make_view(Database& database);

// Throws while `holdfast migrate` has not finished with the database.
void require_whole(const HeadRow& head);

}  // namespace holdfast::sql
