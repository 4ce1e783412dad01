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
  explicit Snapshot(Database& database) : database_(database), borrowed_(database.borrow()) {}
  ~Snapshot() {
    connection().roll_back();
    database_.give_back(std::move(borrowed_));
  }
  Snapshot(const Snapshot&) = delete;
  Snapshot& operator=(const Snapshot&) = delete;

  [[nodiscard]] Connection& connection() const { return *borrowed_.connection; }

 private:
  Database& database_;
  Database::Borrowed borrowed_;
};

class SqlView final : public View {
 public:
  explicit SqlView(Database& database) : snapshot_(database) {
    Database::ask_for_head(connection_, Database::Reading::in_snapshot);
    head_ = database.head_of(connection_, connection_.run());
    require_whole(head_);
  }

  [[nodiscard]] const Head& head() const override { return head_.entry; }
  [[nodiscard]] bool timers_may_be_due() const override { return head_.has_due_timers(); }

  [[nodiscard]] bool is_remote() const override { return true; }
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
    const auto time_of = [&](const AnyRow& row) { return creation_of(table, row.get())->at; };
    const auto read = [&](Numbers numbers, const Visitor<AnyRow>& visit_row) {
      return read_rows(table, numbers, visit_row);
    };
    for_each_match(table, query, head().row_count(table), read, time_of, [&](const AnyRow& row) {
      return !has_terms(table, row.get(), query) || visit(row);
    });
  }

  void list_indexed_movements(const Query& query,
                              const Visitor<Recorded<Movement>>& visit) override {
    if (query.term(Index::goods) != nullptr && query.term(Index::sku) != nullptr)
      return list_goods_of_a_sku(query, visit);
    const auto time_of = [](const Recorded<Movement>& movement) { return movement.at; };
    const auto read = [&](Numbers numbers, const Visitor<Recorded<Movement>>& visit_movement) {
      return read_movements(numbers, visit_movement);
    };
    for_each_match(movements_table, query, head().movement_count, read, time_of,
                   [&](const Recorded<Movement>& movement) {
                     return !has_terms(movements_table, &movement.entry, query) || visit(movement);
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
  using Numbers = std::span<const int64_t>;  // Ascending, and all below the head's count.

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

  bool read_rows(TableId table, Numbers numbers, const Visitor<AnyRow>& visit) {
    const std::string& all = table_for(table).select_short;
    const Result result =
        numbers.back() - numbers.front() < std::ssize(numbers)
            ? select(all + R"( WHERE "number" BETWEEN ? AND ? ORDER BY "number")",
                     {numbers.front(), numbers.back()})
            : select(all + R"( WHERE "number" IN ? ORDER BY "number")", {numbers});
    if (result.size() != numbers.size()) throw StoreError("a listed row is missing");
    return visit_rows(table, result, visit);
  }

  // The stock report asks this for each level, so it should take one round trip.
  void list_goods_of_a_sku(const Query& query, const Visitor<Recorded<Movement>>& visit) {
    const Table& table = schema().movements;
    const std::string_view sku = *query.term(Index::sku);
    auto number = static_cast<int64_t>(query.from_number);
    for (Appetite appetite(32);;) {
      const int64_t limit = appetite.next();
      const Result result =
          select(table.select + with_value_from_number("sku"), {sku, sku, number, limit});
      for (size_t line = 0; line < result.size(); ++line) {
        auto row = read_row<MovementRow>(table, result[line]);
        number = static_cast<int64_t>(row.number) + 1;
        if (query.covers(row.created_at) && has_terms(movements_table, &row.entry, query) &&
            !visit({.number = row.number, .at = row.created_at, .entry = std::move(row.entry)})) {
          return;
        }
      }
      if (std::cmp_less(result.size(), limit)) return;
    }
  }

  bool read_movements(Numbers numbers, const Visitor<Recorded<Movement>>& visit) {
    constexpr size_t blocks_at_once = 128;
    const Table& table = schema().movement_pages;
    while (!numbers.empty()) {
      std::vector<int64_t> blocks;
      for (size_t next = 0; next < numbers.size() && blocks.size() < blocks_at_once; ++next) {
        const int64_t block = numbers[next] / int64_t{MovementPage::block_numbers};
        if (blocks.empty() || blocks.back() != block) blocks.push_back(block);
      }
      const Result result = select(
          table.select + R"( WHERE "block" IN ? ORDER BY "block", "first_number")", {blocks});
      const size_t wanted = numbers.size();
      for (size_t line = 0; line < result.size() && !numbers.empty(); ++line) {
        const auto row = read_row<MovementPage>(table, result[line]);
        PageCursor<Movement> page(row.first_number, row.page.bytes);
        for (; !numbers.empty() && page.advance_to(numbers.front()); numbers = numbers.subspan(1)) {
          if (!visit(page.current())) return false;
        }
      }
      if (numbers.size() == wanted) throw StoreError("a page of history is missing");
    }
    return true;
  }

  // The first number below `count` whose time is `time` or later, or else `count`.
  static uint64_t first_at_or_after(Time time, uint64_t count, const auto& read,
                                    const auto& time_of) {
    constexpr int64_t probes_at_once = 16;
    int64_t low = 0;
    auto high = static_cast<int64_t>(count);
    while (low < high) {
      const int64_t step = (high - low + probes_at_once - 1) / probes_at_once;
      std::vector<int64_t> probes;
      for (int64_t number = low; number < high; number += step) probes.push_back(number);
      size_t earlier = 0;
      read(probes, [&](const auto& entry) { return time_of(entry) < time && (++earlier, true); });
      if (earlier > 0) low = probes[earlier - 1] + 1;
      if (earlier < probes.size()) high = probes[earlier];
    }
    return low;
  }

  void for_each_match(TableId table, const Query& query, uint64_t count, const auto& read,
                      const auto& time_of, const auto& visit) {
    // Time never runs backwards, so a period is a range of numbers.
    const uint64_t end =
        query.until ? first_at_or_after(*query.until, count, read, time_of) : count;
    const uint64_t start = query.since ? first_at_or_after(*query.since, end, read, time_of) : 0;
    Matches matches(connection_, table_for(table), table, query, std::max(start, query.from_number),
                    end);
    Appetite appetite(128);
    for (auto numbers = matches.next(); !numbers.empty(); numbers = matches.next()) {
      for (Numbers left = numbers; !left.empty();) {
        const Numbers some = left.first(std::min<size_t>(left.size(), appetite.next()));
        if (!read(some, visit)) return;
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
