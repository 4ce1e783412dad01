#include "store/rocks/rocks_store.h"

#include "store/rocks/pages.h"
#include "store/rocks/rocks_view.h"
#include "store/rocks/timer_queue.h"

namespace holdfast::rocks {
namespace {

class RocksStore final : public Store {
 public:
  explicit RocksStore(RocksOptions options)
      : clock_(std::move(options.clock)),
        database_(options.directory),
        head_(database_.read_head()),
        write_back_(database_, head_, options.fold_at_bytes),
        timers_(database_) {}

  Glance glance() override { return {begin()}; }

  Head begin() override {
    head_.at = std::max(head_.at, clock_());
    return head_;
  }

  std::vector<Timer> take_due_timers(size_t count) override {
    return timers_.take_due(head_.at, count);
  }

  size_t load(std::span<Slot* const> slots) override { return write_back_.load(slots); }

  void write(const Changes& changes) override {
    std::string redo = encode_redo(changes);
    rocksdb::WriteBatch writes(3 * redo.size() + 1024);
    const auto put = [&](Family family, std::string_view key, std::string_view value) {
      require_ok(writes.Put(database_[family], key, value));
    };
    const auto put_pages = [&](Family family, const auto& entries, std::span<const Stamp> stamps,
                               uint64_t first_number) {
      write_pages(
          entries, [&](size_t index) { return changes.stamp(stamps, index); },
          [&](size_t start, size_t /*end*/, std::string_view page) {
            put(family, number_key(first_number + start), page);
          });
    };
    Buffer head_bytes;
    Encoder(head_bytes).put(changes.after);
    put(Family::default_, head_key, head_bytes.view());
    put(Family::redo, number_key(changes.after.sequence), redo);
    put_pages(Family::movements, changes.movements, changes.movement_stamps, head_.movement_count);
    put_pages(Family::events, changes.events, changes.event_stamps, head_.event_count);
    timers_.write(changes.timers, changes.after.sequence, writes);

    database_.write(writes, Database::Sync::now);
    write_back_.add(std::move(redo), changes.after);
    head_ = changes.after;
  }

  void abandon() noexcept override { timers_.put_back(); }

  std::unique_ptr<View> view() override { return make_view(database_, write_back_.catch_up()); }

  void read_events_from(uint64_t number, const Visitor<Recorded<Event>>& visit) override {
    read_pages(Family::events, number, visit);
  }
  void read_movements_from(uint64_t number, const Visitor<Recorded<Movement>>& visit) override {
    read_pages(Family::movements, number, visit);
  }

  EventCursor end_of_events() override {
    PageReader<Event> events(database_.iterate(Family::events), "");
    const Recorded<Event>* last = events.last();
    return last != nullptr ? EventCursor{last->number + 1, last->batch_token} : EventCursor{};
  }

  void copy_to(const std::filesystem::path& directory) override {
    // A fold that began after the tables were listed would delete its records from the copied log.
    const auto no_folds = write_back_.pause_folding();
    database_.copy_to(directory);
  }

 private:
  template <class Entry>
  void read_pages(Family family, uint64_t number, const Visitor<Recorded<Entry>>& visit) {
    PageReader<Entry> pages(database_.iterate(family), "");
    const Recorded<Entry>* entry = pages.find(number);
    while (entry != nullptr && visit(*entry)) entry = pages.find(++number);
  }

  Clock clock_;
  Database database_;
  Head head_;
  WriteBack write_back_;
  TimerQueue timers_;
};

}  // namespace
}  // namespace holdfast::rocks

namespace holdfast {

std::unique_ptr<Store> open_rocks_store(RocksOptions options) {
  return std::make_unique<rocks::RocksStore>(std::move(options));
}

void verify_rocks_store(const std::filesystem::path& directory) {
  rocks::require_ok(rocks::Database(directory)->VerifyChecksum());
}

}  // namespace holdfast
