#include "store/rocks/timer_queue.h"

#include <algorithm>

#include "store/rocks/codec.h"

namespace holdfast::rocks {

std::vector<Timer> TimerQueue::take_due(Time now, size_t count) {
  std::vector<Timer> timers;
  if (now < next_due_at_) return timers;
  next_due_after_taken_at_ = Time::max();
  const auto records = database_.iterate(Family::timers);
  for (records->Seek(floor_key_); has_entry(*records); records->Next()) {
    const Time due_at{Time::duration(Decoder(records->key().ToStringView()).fixed())};
    if (due_at > now || timers.size() >= count) {
      next_due_after_taken_at_ = due_at;
      break;
    }
    taken_keys_.push_back(records->key().ToString());
    for (Decoder in(records->value().ToStringView()); !in.done();) {
      timers.push_back({due_at, in.get<TimerKind>(), in.get<std::string>()});
    }
  }
  if (timers.empty()) next_due_at_ = next_due_after_taken_at_;
  return timers;
}

void TimerQueue::write(const std::vector<Timer>& timers, uint64_t sequence,
                       rocksdb::WriteBatch& batch) {
  constexpr size_t record_timers_max = 256;
  for (const std::string& key : taken_keys_)
    require_ok(batch.Delete(database_[Family::timers], key));
  if (!taken_keys_.empty()) {
    floor_key_ = taken_keys_.back();
    next_due_at_ = next_due_after_taken_at_;
    taken_keys_.clear();
  }

  std::vector<const Timer*> by_time;
  by_time.reserve(timers.size());
  for (const Timer& timer : timers) by_time.push_back(&timer);
  if (!std::ranges::is_sorted(timers, {}, &Timer::due_at)) {
    std::ranges::stable_sort(by_time, {}, &Timer::due_at);
  }
  Buffer record;
  for (size_t next = 0; next < by_time.size();) {
    const size_t start = next;
    const Time due_at = by_time[start]->due_at;
    record.clear();
    for (; next < std::min(by_time.size(), start + record_timers_max) &&
           by_time[next]->due_at == due_at;
         ++next) {
      Encoder(record).put(by_time[next]->kind);
      Encoder(record).put(by_time[next]->id);
    }
    const std::string key =
        number_key(start, number_key(sequence, number_key(due_at.time_since_epoch().count())));
    require_ok(batch.Put(database_[Family::timers], key, record.view()));
    next_due_at_ = std::min(next_due_at_, due_at);
  }
}

}  // namespace holdfast::rocks
