#pragma once

#include "store/rocks/database.h"

namespace holdfast::rocks {

// The `timers` family: one record for the timers that a batch sets for one instant. For the thread
// that runs batches.
class TimerQueue {
 public:
  explicit TimerQueue(const Database& database) : database_(database) {}

  std::vector<Timer> take_due(Time now, size_t count);
  // Forgets what was taken, so that it will be taken again.
  void put_back() { taken_keys_.clear(); }
  // Adds the new timers, and the removal of those taken, to a write that is sure to be made.
  void write(std::span<const Timer> timers, uint64_t sequence, rocksdb::WriteBatch& batch);

 private:
  const Database& database_;
  // Every record lies past this key. Seeking to it skips the deleted ones.
  std::string floor_key_;
  // No record is due before this, so most batches read nothing.
  Time next_due_at_;
  std::vector<std::string> taken_keys_;
  Time next_due_after_taken_at_;
};

Time due_at_of(const rocksdb::Iterator& page);

}  // namespace holdfast::rocks
