#include "store/sql/timer_pages.h"

#include "store/sql/rows.h"

namespace holdfast::sql {

// MySQL finds no range in a comparison of rows, so each has a plain one beside it.

void for_each_timer_page(Connection& connection, Time from, const Visitor<TimerPage>& visit) {
  const Table& table = schema().timers;
  const std::string statement = table.select + R"( WHERE "due_at" >= ?
AND ("due_at", "sequence", "part") > (?, ?, ?) ORDER BY "due_at", "sequence", "part" LIMIT ?)";
  TimerPage last{.due_at = from};  // No batch has the sequence 0.
  for (int64_t limit = 16;; limit = std::min<int64_t>(8 * limit, 1'024)) {
    connection.add(statement, {last.due_at, last.due_at, static_cast<int64_t>(last.sequence),
                               static_cast<int64_t>(last.part), limit});
    const Result result = std::move(connection.run().front());
    for (size_t line = 0; line < result.size(); ++line) {
      last = read_row<TimerPage>(table, result[line]);
      if (!visit(last)) return;
    }
    if (std::cmp_less(result.size(), limit)) return;
  }
}

void add_removal(Connection& connection, Time from, const TimerPage& last) {
  connection.add("DELETE FROM " + schema().timers.name + R"( WHERE "due_at" >= ? AND "due_at" <= ?
AND ("due_at", "sequence", "part") <= (?, ?, ?))",
                 {from, last.due_at, last.due_at, static_cast<int64_t>(last.sequence),
                  static_cast<int64_t>(last.part)});
}

}  // namespace holdfast::sql
