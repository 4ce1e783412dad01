#pragma once

#include "store/sql/connection.h"
#include "store/sql/tables.h"

namespace holdfast::sql {

// In order, from those due at `from`. Starting there skips what has been deleted.
void for_each_timer_page(Connection& connection, Time from, const Visitor<TimerPage>& visit);

// Adds the removal of the pages that are due at `from` or later, up to and with `last`.
void add_removal(Connection& connection, Time from, const TimerPage& last);

}  // namespace holdfast::sql
