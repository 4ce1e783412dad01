#pragma once

#include <atomic>
#include <thread>

#include "store/rocks/database.h"

namespace holdfast::rocks {

// Every new order first looks for its own id, and finds nothing. RocksDB would ask one filter for
// each sorted run. This is one Bloom filter of all rows' keys, at one cache miss each.
//
// Its size is fixed. Past about 50 million rows more and more look-ups go on to RocksDB.
class KeyFilter {
 public:
  // Reads the stored keys in the background, and says "maybe" until then.
  explicit KeyFilter(const Database& database);

  // A key's place in the filter. Making one starts to fetch it.
  struct Probe {
    std::atomic<uint64_t>* word;
    uint64_t bits;
  };
  Probe probe(std::string_view key);

  // REQUIRES: every key that the `rows` family gains is added, before it is looked for.
  static void add(Probe probe) { probe.word->fetch_or(probe.bits, std::memory_order_relaxed); }
  [[nodiscard]] bool may_hold(Probe probe) const {
    return !has_stored_keys_.load(std::memory_order_acquire) ||
           (probe.word->load(std::memory_order_relaxed) & probe.bits) == probe.bits;
  }

 private:
  void add_stored_keys(const Database& database, const std::stop_token& stop);

  std::vector<std::atomic<uint64_t>> words_;
  std::atomic<bool> has_stored_keys_ = false;
  std::jthread reader_;
};

}  // namespace holdfast::rocks
