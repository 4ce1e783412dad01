#pragma once

// Putting random keys into RocksDB one batch at a time costs more than all the rest of an order. So
// a commit syncs one redo record, and rows are served from memory until many batches' worth can be
// *folded* into the `rows` and `index` families in key order. Folding is idempotent, and deletes
// the records last, so recovery is to fold whatever records are there.

#include <rocksdb/snapshot.h>

#include <condition_variable>
#include <mutex>
#include <thread>

#include "store/rocks/database.h"
#include "store/rocks/key_filter.h"
#include "store/rocks/redo.h"

namespace holdfast::rocks {

class WriteBack {
 public:
  WriteBack(const Database& database, const Head& head, size_t fold_at_bytes);
  ~WriteBack();
  WriteBack(const WriteBack&) = delete;
  WriteBack& operator=(const WriteBack&) = delete;

  // These two are for the thread that runs batches. `add` waits if folding is far behind.
  size_t load(std::span<Slot* const> slots);
  void add(std::string record, const Head& head);

  struct Folded {
    std::unique_ptr<rocksdb::ManagedSnapshot> snapshot;
    Head head;
  };
  // Folds all that has been added, and returns the database as that leaves it.
  Folded catch_up();
  [[nodiscard]] std::unique_lock<std::mutex> pause_folding() {
    return std::unique_lock(fold_mutex_);
  }

 private:
  void add_to_open_span(uint64_t sequence, std::string record);
  void fold_open_span();
  void fold_when_full();

  const Database& database_;
  const size_t fold_at_bytes_;

  std::mutex fold_mutex_;  // Held for a whole fold; taken before `mutex_`.
  Head folded_head_;
  std::unique_ptr<RedoSpan> spare_ = std::make_unique<RedoSpan>();

  KeyFilter keys_;
  std::vector<KeyFilter::Probe> probes_;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::unique_ptr<RedoSpan> open_ = std::make_unique<RedoSpan>();
  const RedoSpan* folding_ = nullptr;
  bool stopping_ = false;
  std::thread folder_;
};

}  // namespace holdfast::rocks
