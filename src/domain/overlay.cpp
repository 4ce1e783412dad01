#include "domain/overlay.h"

#include <algorithm>

namespace holdfast {

size_t RowSource::load_some(std::span<Slot* const> slots, size_t bytes_max) {
  constexpr size_t rows_at_once = 128;  // Any of them may be an order of 5,000 lines.
  size_t bytes = 0;
  while (!slots.empty() && bytes < bytes_max) {
    const auto some = slots.last(std::min(slots.size(), rows_at_once));
    bytes += load(some);
    for (Slot* slot : some) slot->state = Slot::State::loaded;
    slots = slots.first(slots.size() - some.size());
  }
  return bytes;
}

Overlay::Overlay(RowSource& source, Head head, Policy policy)
    : policy(policy), source_(source), head_(std::move(head)) {
  std::copy_n(head_.row_counts.begin(), std::min<size_t>(head_.row_counts.size(), table_count),
              row_counts_.begin());
}

void Overlay::reserve(size_t commands) {
  by_id_[table_of<Order>].reserve(commands);
  wanted_.reserve(commands);
  movements_.reserve(commands);
  events_.reserve(commands);
  timers_.reserve(commands);
}

Slot& Overlay::slot_of(TableId table, std::string_view id) {
  // Rules ask for the same row several times running.
  Slot*& last = last_used_[table];
  if (last != nullptr && last->id == id) return *last;
  if (const auto known = by_id_[table].find(id); known != by_id_[table].end()) {
    last = known->second;
  } else {
    last = &slots_.emplace_back(Slot{.table = table, .id = std::string(id)});
    by_id_[table].emplace(last->id, last);
  }
  return *last;
}

Slot& Overlay::want(TableId table, std::string_view id) {
  Slot& slot = slot_of(table, id);
  if (slot.state == Slot::State::unknown) {
    slot.state = Slot::State::wanted;
    wanted_.push_back(&slot);
  }
  return slot;
}

Slot& Overlay::loaded(TableId table, std::string_view id) {
  Slot& slot = want(table, id);
  if (slot.state == Slot::State::loaded) return slot;
  if (is_rehearsing) stop_rehearsed_step();
  load_wanted();
  return slot;
}

void Overlay::stop_rehearsed_step() {
  wanted_by_stopped_steps_ = wanted_.size();
  throw NotLoaded();
}

void Overlay::assume_stored(TableId table, std::string_view id, AnyRow row) {
  Slot& slot = slot_of(table, id);
  if (slot.state != Slot::State::unknown) return;
  slot.stored = slot.current = std::move(row);
  slot.state = Slot::State::loaded;
}

bool Overlay::load_wanted(size_t bytes_max) {
  if (wanted_.empty() || loaded_bytes_ >= bytes_max) return false;
  if (is_rehearsing) {
    if (wanted_.size() > wanted_by_stopped_steps_) stop_rehearsed_step();
    return false;
  }
  wanted_by_stopped_steps_ = 0;
  ++load_count_;
  loaded_bytes_ += source_.load_some(wanted_, bytes_max - loaded_bytes_);
  for (Slot* slot : wanted_) slot->current = slot->stored;
  std::erase_if(wanted_, [](const Slot* slot) { return slot->state == Slot::State::loaded; });
  return true;
}

void Overlay::drop_wanted() {
  for (Slot* slot : wanted_) slot->state = Slot::State::unknown;
  wanted_.clear();
  wanted_by_stopped_steps_ = 0;
}

void Overlay::replace(Slot& slot, AnyRow row) {
  undo_.push_back({&slot, std::exchange(slot.current, std::move(row))});
  slot.edited_in_step = 0;
}

Overlay::Savepoint Overlay::savepoint() {
  ++step_;
  return {undo_.size(), movements_.size(), events_.size(), timers_.size(), row_counts_};
}

void Overlay::rollback(const Savepoint& to) {
  ++step_;
  for (; undo_.size() > to.undo; undo_.pop_back()) {
    undo_.back().slot->current = std::move(undo_.back().before);
  }
  movements_.resize(to.movements);
  events_.resize(to.events);
  timers_.resize(to.timers);
  row_counts_ = to.row_counts;
}

bool Overlay::has_changes() const {
  return !events_.empty() || !timers_.empty() ||
         std::ranges::any_of(slots_, [](const Slot& slot) { return slot.current != slot.stored; });
}

Head Overlay::next_head(uint64_t token) const {
  std::vector<int64_t> gauges = head_.gauges;
  const auto add = [&](TableId table, const AnyRow& row, int64_t sign) {
    if (!row) return;
    with_row_type(table, [&]<class Row>(std::type_identity<Row>) {
      for_each_gauge(*static_cast<const Row*>(row.get()), [&](Gauge gauge, int64_t amount) {
        const auto position = static_cast<size_t>(gauge);
        if (gauges.size() <= position) gauges.resize(position + 1);
        gauges[position] += sign * amount;
      });
    });
  };
  for (const Slot& slot : slots_) {
    if (slot.current == slot.stored) continue;
    add(slot.table, slot.stored, -1);
    add(slot.table, slot.current, 1);
  }
  return {.sequence = head_.sequence + 1,
          .token = token,
          .at = now(),
          .movement_count = movement_count(),
          .event_count = head_.event_count + events_.size(),
          .row_counts = {row_counts_.begin(), row_counts_.end()},
          .gauges = std::move(gauges)};
}

}  // namespace holdfast
