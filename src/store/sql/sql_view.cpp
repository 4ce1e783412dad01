#include "store/sql/sql_view.h"

#include "store/pages.h"
#include "store/sql/matches.h"
#include "store/sql/rows.h"
#include "store/sql/timer_pages.h"

namespace holdfast::sql {
namespace {

// How many rows to ask for: few at first, since a caller may want one, then more each time.
class Appetite {
 public:
  explicit Appetite(int64_t first) : rows_(first) {}
  int64_t next() { return std::exchange(rows_, std::min(4 * rows_, rows_max)); }

 private:
  static constexpr int64_t rows_max = 2'048;
  int64_t rows_;
};

// Ends its transaction, and returns the connection to the idle ones.
class Snapshot {
 public:
  explicit Snapshot(Database& database) : database_(database), connection_(database.borrow()) {}
  ~Snapshot() {
    connection_->roll_back();
    database_.give_back(std::move(connection_));
  }
  Snapshot(const Snapshot&) = delete;
  Snapshot& operator=(const Snapshot&) = delete;

  [[nodiscard]] Connection& connection() const { return *connection_; }

 private:
  Database& database_;
  std::unique_ptr<Connection> connection_;
};

class SqlView final : public View {
 public:
  explicit SqlView(Database& database)
      : snapshot_(database),
        head_(database.read_head(connection_, Database::Reading::in_snapshot)) {
    require_whole(head_);
  }

  [[nodiscard]] const Head& head() const override { return head_.entry; }
  [[nodiscard]] bool timers_may_be_due() const override { return head_.has_due_timers(); }

  size_t load(std::span<Slot* const> slots) override { return load_some(slots, SIZE_MAX); }
  size_t load_some(std::span<Slot* const> slots, size_t bytes_max) override {
    return load_by_id(connection_, slots, bytes_max);
  }

  void scan(TableId table, std::string_view from_id, const Visitor<AnyRow>& visit) override {
    std::string last_id(from_id);
    const char* condition = R"( WHERE "id" >= ? ORDER BY "id" LIMIT ?)";
    for (Appetite appetite(128);; condition = R"( WHERE "id" > ? ORDER BY "id" LIMIT ?)") {
      const int64_t limit = appetite.next();
      const Result result = select(table_for(table).select_short + condition, {last_id, limit});
      if (!visit_rows(table, result, visit) || std::cmp_less(result.size(), limit)) return;
      last_id = *result[result.size() - 1][0];
    }
  }

  void list(TableId table, const Query& query, const Visitor<AnyRow>& visit) override {
    for_each_match(table, query, head().row_count(table), [&](const AnyRow& row) {
      return !has_terms(table, row.get(), query) || visit(row);
    });
  }

  void list_movements(const Query& query, const Visitor<Recorded<Movement>>& visit) override {
    for_each_match(movements_table, query, head().movement_count, [&](const AnyRow& any) {
      const auto& row = *static_cast<const MovementRow*>(any.get());
      return !has_terms(movements_table, &row.entry, query) ||
             visit({.number = row.number, .at = row.created_at, .entry = row.entry});
    });
  }

  void list_movements_of(std::span<const std::string_view> references,
                         const std::function<void(const Movement&)>& visit) override {
    const Table& table = schema().movements;
    for_each_part(references, [&](auto part) {
      const Result result = select(table.select + R"( WHERE "reference" IN ?)", {part});
      for (size_t line = 0; line < result.size(); ++line)
        visit(read_row<MovementRow>(table, result[line]).entry);
    });
  }

  void list_events(uint64_t number, const Visitor<Recorded<Event>>& visit) override {
    constexpr size_t bytes_at_once = size_t{1} << 20;
    const Table& table = schema().events;
    for (int64_t limit = 2; number < head().event_count;) {
      const Result result =
          select(table.select + R"( WHERE "last_number" >= ? ORDER BY "last_number" LIMIT ?)",
                 {static_cast<int64_t>(number), limit});
      if (result.size() == 0) throw StoreError("a page of history is missing");
      size_t bytes = 0;
      for (size_t line = 0; line < result.size(); ++line) {
        const auto row = read_row<EventPage>(table, result[line]);
        bytes += row.page.bytes.size();
        for (PageCursor<Event> page(row.first_number, row.page.bytes); number <= row.last_number;) {
          if (!page.advance_to(number++)) throw StoreError("a page of history is missing");
          if (!visit(page.current())) return;
        }
      }
      limit = std::clamp<int64_t>(bytes < bytes_at_once / 4 ? 4 * limit : limit / 2, 1, 128);
    }
  }

  void list_timers(const Visitor<Timer>& visit) override {
    for_each_timer_page(connection_, {}, [&](const TimerPage& row) {
      std::vector<Timer> timers;
      read_timer_page(row.due_at, row.page.bytes, timers);
      return std::ranges::all_of(timers, visit);
    });
  }

 private:
  static const Table& table_for(TableId table) {
    return table == movements_table ? schema().movements : schema().rows[table];
  }

  Result select(std::string_view statement, std::initializer_list<Value> values) {
    connection_.add(statement, values);
    return std::move(connection_.run().front());
  }

  // False if the visitor wants no more.
  bool visit_rows(TableId table, const Result& result, const Visitor<AnyRow>& visit) {
    for (size_t line = 0; line < result.size(); ++line) {
      const std::shared_ptr<void> made = table_for(table).make_row();
      AnyRow row = made;
      if (read_cells(table_for(table), result[line], made.get()).is_cut_short) {
        const Result whole = select(table_for(table).select + R"( WHERE "id" = ?)",
                                    {std::string_view(id_of(table, made.get()))});
        const std::shared_ptr<void> again = table_for(table).make_row();
        read_cells(table_for(table), whole[0], again.get());
        row = again;
      }
      if (!visit(row)) return false;
    }
    return true;
  }

  // The first number below `count` whose time is `time` or later, or else `count`.
  uint64_t first_at_or_after(const Table& table, Time time, uint64_t count) {
    constexpr int64_t probes_at_once = 64;
    int64_t low = 0;
    auto high = static_cast<int64_t>(count);
    while (low < high) {
      const int64_t step = (high - low + probes_at_once - 1) / probes_at_once;
      std::vector<int64_t> probes;
      for (int64_t number = low; number < high; number += step) probes.push_back(number);
      const Result result = select(
          "SELECT COUNT(*) FROM " + table.name + R"( WHERE "number" IN ? AND "created_at" < ?)",
          {probes, time});
      const auto earlier = static_cast<size_t>(read_integer(*result[0][0]));
      if (earlier > 0) low = probes[earlier - 1] + 1;
      if (earlier < probes.size()) high = probes[earlier];
    }
    return low;
  }

  void for_each_match(TableId table_id, const Query& query, uint64_t count,
                      const Visitor<AnyRow>& visit) {
    const Table& table = table_for(table_id);
    // Time never runs backwards, so a period is a range of numbers.
    const uint64_t end = query.until ? first_at_or_after(table, *query.until, count) : count;
    uint64_t start =
        std::max(query.from_number, query.since ? first_at_or_after(table, *query.since, end) : 0);
    Appetite appetite(128);
    const auto visit_all = [&](const Result& result, size_t expected) {
      if (result.size() != expected) throw StoreError("a listed row is missing");
      return visit_rows(table_id, result, visit);
    };

    if (query.terms.empty()) {
      const std::string statement =
          table.select_short + R"( WHERE "number" >= ? AND "number" < ? ORDER BY "number")";
      for (uint64_t until = 0; start < end; start = until) {
        until = std::min<uint64_t>(end, start + appetite.next());
        const Result result =
            select(statement, {static_cast<int64_t>(start), static_cast<int64_t>(until)});
        if (!visit_all(result, until - start)) return;
      }
      return;
    }
    const std::string statement = table.select_short + R"( WHERE "number" IN ? ORDER BY "number")";
    Matches matches(connection_, table, table_id, query, start, end);
    for (auto numbers = matches.next(); !numbers.empty(); numbers = matches.next()) {
      for (std::span<const int64_t> left = numbers; !left.empty();) {
        const auto some = left.first(std::min<size_t>(left.size(), appetite.next()));
        if (!visit_all(select(statement, {some}), some.size())) return;
        left = left.subspan(some.size());
      }
    }
  }

  Snapshot snapshot_;
  Connection& connection_ = snapshot_.connection();
  HeadRow head_;
};

}  // namespace

std::unique_ptr<View> make_view(Database& database) {
  // An idle connection may have been ended.
  return retrying([&] { return std::make_unique<SqlView>(database); });
}

void require_whole(const HeadRow& head) {
  if (!head.is_being_copied_into) return;
  throw StoreError(
      "holdfast migrate has not finished copying into this database. If it was cut off, run it "
      "again");
}

}  // namespace holdfast::sql
