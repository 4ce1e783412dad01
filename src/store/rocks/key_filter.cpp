#include "store/rocks/key_filter.h"

#include <pthread.h>

namespace holdfast::rocks {
namespace {

constexpr int word_count_bits = 22;  // 32 MiB.
constexpr int bits_for_a_key = 4;
constexpr uint64_t useful_keys_max = 150'000'000;

}  // namespace

KeyFilter::KeyFilter(const Database& database)
    : words_(size_t{1} << word_count_bits),
      reader_([this, &database](const std::stop_token& stop) { add_stored_keys(database, stop); }) {
  pthread_setname_np(reader_.native_handle(), "keys");
}

KeyFilter::Probe KeyFilter::probe(std::string_view key) {
  const uint64_t hash = TextHash()(key);
  Probe probe{&words_[hash >> (64 - word_count_bits)], 0};
  __builtin_prefetch(probe.word);
  for (int bit = 0; bit < bits_for_a_key; ++bit)
    probe.bits |= uint64_t{1} << (hash >> 6 * bit) % 64;
  return probe;
}

void KeyFilter::add_stored_keys(const Database& database, const std::stop_token& stop) {
  uint64_t keys = 0;
  database->GetIntProperty(database[Family::rows], "rocksdb.estimate-num-keys", &keys);
  if (keys > useful_keys_max) return;
  rocksdb::ReadOptions options;
  options.fill_cache = false;
  const auto rows = database.iterate(Family::rows, options);
  for (rows->SeekToFirst(); rows->Valid(); rows->Next()) {
    if (stop.stop_requested()) return;
    add(probe(rows->key().ToStringView()));
  }
  // After an error, look-ups go on to RocksDB, which reports it.
  has_stored_keys_.store(rows->status().ok(), std::memory_order_release);
}

}  // namespace holdfast::rocks
