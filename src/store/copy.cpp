#include "store/copy.h"

#include <numeric>

#include "store/codec.h"

namespace holdfast {
namespace {

// Gathers a portion of the copy, and writes it when it is large.
class Copier {
 public:
  Copier(Store& to, const Head& source)
      : to_(to), head_(retrying([&] { return to.glance().head; })) {
    head_.at = source.at;
    head_.gauges = source.gauges;
    head_.row_counts.resize(table_count);
  }

  template <class Row>
  void add_row(const AnyRow& any) {
    const Row& row = *static_cast<const Row*>(any.get());
    slots_.push_back({.table = table_of<Row>, .id = row.id, .current = any});
    if constexpr (Numbered<Row>) ++head_.row_counts[table_of<Row>];
    added(row);
  }
  void add(const Recorded<Movement>& movement) {
    movement_stamps_.push_back({movement.at});
    ++head_.movement_count;
    added(movements_.emplace_back(movement.entry));
  }
  void add(const Recorded<Event>& event) {
    event_stamps_.push_back({event.at, event.batch_token});
    ++head_.event_count;
    added(events_.emplace_back(event.entry));
  }
  void add(const Timer& timer) { added(timers_.emplace_back(timer).id); }

  const Head& write() {
    const uint64_t last_token = std::exchange(head_.token, random_bits());
    ++head_.sequence;
    retrying([&] {
      const Head before = to_.begin();
      if (before.token != last_token) throw StoreError("something else is writing to the copy");
      to_.write(
          {before, head_, slots_, movements_, events_, timers_, movement_stamps_, event_stamps_});
    });
    slots_.clear();
    movements_.clear();
    events_.clear();
    timers_.clear();
    movement_stamps_.clear();
    event_stamps_.clear();
    encoded_.clear();
    return head_;
  }

 private:
  void added(const auto& entry) {
    constexpr size_t portion_bytes = size_t{1} << 20;
    Encoder(encoded_).put(entry);
    if (encoded_.size() >= portion_bytes) write();
  }

  Store& to_;
  Head head_;
  std::deque<Slot> slots_;
  std::vector<Movement> movements_;
  std::vector<Event> events_;
  std::vector<Timer> timers_;
  std::vector<Stamp> movement_stamps_, event_stamps_;
  Buffer encoded_;  // Only to measure the portion.
};

}  // namespace

uint64_t size_of_copy(const Head& head) {
  return std::reduce(head.row_counts.begin(), head.row_counts.end(),
                     head.movement_count + head.event_count);
}

bool holds_nothing(const Head& head) { return size_of_copy(head) == 0; }

void copy_store(View& from, Store& to, const std::function<void()>& advance) {
  Copier copier(to, from.head());
  boost::mp11::mp_for_each<boost::mp11::mp_transform<std::type_identity, Tables>>(
      [&]<class Row>(std::type_identity<Row>) {
        const auto add = [&](const AnyRow& row) {
          copier.add_row<Row>(row);
          if (Numbered<Row>) advance();
          return true;
        };
        if (Numbered<Row>) {
          from.list(table_of<Row>, {}, add);
        } else if (!std::same_as<Row, Setting>) {
          from.scan(table_of<Row>, "", add);
        }
      });
  const auto add = [&](const auto& recorded) { return copier.add(recorded), advance(), true; };
  from.list_movements({}, add);
  from.list_events(0, add);
  from.list_timers([&](const Timer& timer) { return copier.add(timer), true; });
  if (size_of_copy(copier.write()) != size_of_copy(from.head()))
    throw StoreError("the store lacks some of the rows that its head counts");
}

}  // namespace holdfast
