#pragma once

#include "store/sql/connection.h"
#include "store/sql/tables.h"

namespace holdfast::sql {

// The end of a SELECT that walks a column's index. It takes the value twice, a number and a limit.
std::string with_value_from_number(std::string_view column);

// The numbers in a range that have every one of some terms, in order. With none, that is all. The
// terms are read side by side, and each round starts where the rarest has got to, so no query
// planner has a say.
class Matches {
 public:
  // `table_id` names `table` in postings.
  Matches(Connection& connection, const Table& table, TableId table_id, const Query& query,
          uint64_t start, uint64_t end)
      : connection_(connection),
        table_(table),
        table_id_(table_id),
        query_(query),
        next_(start),
        end_(end) {}

  // Some more. Empty at the end.
  std::vector<int64_t> next();

 private:
  std::vector<int64_t> read_round();

  Connection& connection_;
  const Table& table_;
  TableId table_id_;
  const Query& query_;
  uint64_t next_, end_;
  int64_t limit_ = 16;
};

}  // namespace holdfast::sql
