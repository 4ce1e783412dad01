#include "store/rocks/timer_queue.h"

#include <algorithm>

#include "store/pages.h"

namespace holdfast::rocks {

std::vector<Timer> TimerQueue::take_due(Time now, size_t count) {
  std::vector<Timer> timers;
  if (now < next_due_at_) return timers;
  next_due_after_taken_at_ = Time::max();
  const auto records = database_.iterate(Family::timers);
  for (records->Seek(floor_key_); has_entry(*records); records->Next()) {
    const Time due_at = due_at_of(*records);
    if (due_at > now || timers.size() >= count) {
      next_due_after_taken_at_ = due_at;
      break;
    }
    taken_keys_.push_back(records->key().ToString());
    read_timer_page(due_at, records->value().ToStringView(), timers);
  }
  if (timers.empty()) next_due_at_ = next_due_after_taken_at_;
  return timers;
}

void TimerQueue::write(std::span<const Timer> timers, uint64_t sequence,
                       rocksdb::WriteBatch& batch) {
  for (const std::string& key : taken_keys_)
    require_ok(batch.Delete(database_[Family::timers], key));
  if (!taken_keys_.empty()) {
    floor_key_ = taken_keys_.back();
    next_due_at_ = next_due_after_taken_at_;
    taken_keys_.clear();
  }

  write_timer_pages(timers, [&](Time due_at, size_t part, std::string_view page) {
    const std::string key =
        number_key(part, number_key(sequence, number_key(due_at.time_since_epoch().count())));
    require_ok(batch.Put(database_[Family::timers], key, page));
    next_due_at_ = std::min(next_due_at_, due_at);
  });
}

Time due_at_of(const rocksdb::Iterator& page) {
  return Time(Time::duration(Decoder(page.key().ToStringView()).fixed()));
}

}  // namespace holdfast::rocks
