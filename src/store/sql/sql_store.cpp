#include "store/sql/sql_store.h"

#include "store/copy.h"
#include "store/pages.h"
#include "store/rocks/rocks_store.h"
#include "store/sql/order_filter.h"
#include "store/sql/row_cache.h"
#include "store/sql/rows.h"
#include "store/sql/schema.h"
#include "store/sql/sql_view.h"
#include "store/sql/timer_pages.h"
#include "store/sql/writes.h"

namespace holdfast::sql {
namespace {

// A batch is one transaction. It locks the head first, so it needs no other lock.
class SqlStore final : public Store {
 public:
  explicit SqlStore(SqlOptions options)
      : database_(std::move(options.address), std::move(options.clock)) {
    complete_schema(database_);
  }

  [[nodiscard]] bool is_shared() const override { return true; }

  Glance glance() override {
    read_head(Database::Reading::glance);
    return {head_.entry, head_.has_due_timers()};
  }

  Head begin() override {
    read_head(Database::Reading::locked);
    cache_.meet(head_.entry);
    return head_.entry;
  }

  [[nodiscard]] bool head_is_in_doubt() const override {
    return head_.entry.token != last_token_committed_;
  }

  std::vector<Timer> take_due_timers(size_t count) override {
    std::vector<Timer> timers;
    if (!head_.has_due_timers()) return timers;
    const Time from = *std::exchange(head_.first_timer_at, std::nullopt);
    TimerPage last;
    for_each_timer_page(*connection_, from, [&](const TimerPage& row) {
      if (row.due_at > head_.entry.at || timers.size() >= count) {
        head_.first_timer_at = row.due_at;
        return false;
      }
      read_timer_page(row.due_at, row.page.bytes, timers);
      last = row;
      return true;
    });
    if (!timers.empty()) taken_ = {from, std::move(last)};
    return timers;
  }

  [[nodiscard]] bool is_remote() const override { return true; }
  size_t load(std::span<Slot* const> slots) override { return load_some(slots, SIZE_MAX); }

  size_t load_some(std::span<Slot* const> slots, size_t bytes_max) override {
    size_t bytes = 0;
    orders_.load_absent(slots);
    std::vector<Slot*> missed;
    for (Slot* slot : slots) {
      if (slot->state != Slot::State::loaded && !cache_.load(*slot, bytes)) missed.push_back(slot);
    }
    bytes += load_by_id(*connection_, missed, bytes_max);
    for (const Slot* slot : missed) {
      if (slot->state == Slot::State::loaded) cache_.keep(*slot, slot->stored);
    }
    return bytes;
  }

  void write(const Changes& changes) override {
    if (taken_) add_removal(*connection_, taken_->first, taken_->second);
    add_writes(*connection_, changes);
    head_.entry = changes.after;
    for (const Timer& timer : changes.timers)
      head_.first_timer_at = std::min(head_.first_timer_at.value_or(timer.due_at), timer.due_at);
    commit_head();
    cache_.apply(changes);
    orders_.apply(changes);
  }

  void abandon() noexcept override {
    if (std::exchange(in_transaction_, false)) connection_->roll_back();
    if (!connection_ || !connection_->is_broken()) return;
    // A head that stays locked may be that of a primary that can no longer commit.
    constexpr int lock_timeouts_max = 3;
    if (!connection_->was_told_to_try_again() || ++tries_since_commit_ > lock_timeouts_max)
      database_.doubt_primary();
    connection_.reset();
  }

  [[nodiscard]] size_t round_trips() const override {
    return connection_->round_trips() - round_trips_before_;
  }

  std::unique_ptr<View> view() override { return make_view(database_); }

  void read_events_from(uint64_t number, const Visitor<Recorded<Event>>& visit) override {
    view()->list_events(number, visit);
  }
  void read_movements_from(uint64_t number, const Visitor<Recorded<Movement>>& visit) override {
    view()->list_movements({.from_number = number}, visit);
  }

  EventCursor end_of_events() override {
    const std::unique_ptr<View> snapshot = view();
    const uint64_t count = snapshot->head().event_count;
    return {count, count > 0 ? snapshot->event(count - 1).batch_token : 0};
  }

  void copy_to(const std::filesystem::path& directory) override {
    copy_store(*view(), *open_rocks_store({directory}));
  }

  void fill_with(const std::function<void(Store&)>& fill) {
    is_copying_ = true;
    begin();
    const bool was_cut_off = head_.is_being_copied_into;
    if (!was_cut_off && !holds_nothing(head_.entry))
      throw StoreError("the database holds a store already. Copy into an empty one");
    // The new token stops any other copy that is still running.
    head_.entry = {.token = random_bits()};
    head_.first_timer_at.reset();
    head_.is_being_copied_into = true;
    commit_head();
    if (was_cut_off) empty_tables();

    fill(*this);
    retrying([&] { return begin(); });
    if (head_is_in_doubt()) throw StoreError("something else is writing to the copy");
    head_.is_being_copied_into = false;
    commit_head();
  }

 private:
  void read_head(Database::Reading reading) {
    abandon();
    if (!connection_) connection_ = database_.connect(Duty::batches);
    round_trips_before_ = connection_->round_trips();
    in_transaction_ = reading == Database::Reading::locked;
    taken_.reset();
    Database::ask_for_head(*connection_, reading);
    orders_.add_query(*connection_);
    const Results results = connection_->run();
    head_ = database_.head_of(*connection_, results);
    orders_.meet(head_.entry, std::span(results).subspan(2));
    if (!is_copying_) require_whole(head_);
  }

  void commit_head() {
    connection_->add_insert(schema().head, std::array<const void*, 1>{&head_}, IfPresent::replace);
    connection_->commit();
    in_transaction_ = false;
    last_token_committed_ = head_.entry.token;
    tries_since_commit_ = 0;
  }

  void empty_tables() {
    const std::unique_ptr<Connection> upkeep = database_.connect(Duty::upkeep);
    for (const Table* table : schema().all()) {
      if (table != &schema().head && table != &schema().rows[table_of<Setting>])
        upkeep->add("TRUNCATE TABLE " + table->name);
    }
    upkeep->run();
  }

  Database database_;
  std::unique_ptr<Connection> connection_;
  bool in_transaction_ = false;
  bool is_copying_ = false;
  int64_t tries_since_commit_ = 0;
  size_t round_trips_before_ = 0;
  HeadRow head_;
  std::optional<uint64_t> last_token_committed_;
  std::optional<std::pair<Time, TimerPage>> taken_;  // From when, and the last page.
  RowCache cache_;
  OrderFilter orders_;
};

}  // namespace
}  // namespace holdfast::sql

namespace holdfast {

std::unique_ptr<Store> open_sql_store(SqlOptions options) {
  auto store = std::make_unique<sql::SqlStore>(std::move(options));
  store->glance();
  return store;
}

void fill_sql_store(SqlOptions options, const std::function<void(Store&)>& fill) {
  sql::SqlStore(std::move(options)).fill_with(fill);
}

}  // namespace holdfast
