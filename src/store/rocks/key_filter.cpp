#include "store/rocks/key_filter.h"

#include <pthread.h>

namespace holdfast::rocks {

KeyFilter::KeyFilter(const Database& database)
    : reader_([this, &database](const std::stop_token& stop) { add_stored_keys(database, stop); }) {
  pthread_setname_np(reader_.native_handle(), "keys");
}

void KeyFilter::add_stored_keys(const Database& database, const std::stop_token& stop) {
  uint64_t keys = 0;
  database->GetIntProperty(database[Family::rows], "rocksdb.estimate-num-keys", &keys);
  if (keys > BloomFilter::useful_keys_max) return;
  rocksdb::ReadOptions options;
  options.fill_cache = false;
  const auto rows = database.iterate(Family::rows, options);
  for (rows->SeekToFirst(); rows->Valid(); rows->Next()) {
    if (stop.stop_requested()) return;
    probe(rows->key().ToStringView()).add();
  }
  // After an error, look-ups go on to RocksDB, which reports it.
  has_stored_keys_.store(rows->status().ok(), std::memory_order_release);
}

}  // namespace holdfast::rocks
