#pragma once

#include "store/sql/address.h"
#include "store/store.h"

namespace holdfast {

struct SqlOptions {
  sql::Address address;
  Clock clock{};  // If empty, the database's.
};

// A store on PostgreSQL, MySQL or MariaDB, which any number of nodes may open. It makes the tables
// that the database lacks. Throws StoreError.
std::unique_ptr<Store> open_sql_store(SqlOptions options);

// Has `fill` write to a database that holds nothing, or what an earlier call left unfinished. No
// node serves it until `fill` has returned.
void fill_sql_store(SqlOptions options, const std::function<void(Store&)>& fill);

}  // namespace holdfast
