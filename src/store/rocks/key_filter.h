#pragma once

#include <thread>

#include "store/bloom_filter.h"
#include "store/rocks/database.h"

namespace holdfast::rocks {

// Every new order first looks for its own id, and finds nothing. RocksDB would ask one filter for
// each sorted run. This is one filter of all rows' keys, at one cache miss each.
class KeyFilter {
 public:
  using Probe = BloomFilter::Probe;

  // Reads the stored keys in the background, and says "maybe" until then.
  explicit KeyFilter(const Database& database);

  // REQUIRES: every key that the `rows` family gains is added, before it is looked for.
  Probe probe(std::string_view key) { return filter_.probe(key); }
  [[nodiscard]] bool may_hold(Probe probe) const {
    return !has_stored_keys_.load(std::memory_order_acquire) || probe.may_be_added();
  }

 private:
  void add_stored_keys(const Database& database, const std::stop_token& stop);

  BloomFilter filter_;
  std::atomic<bool> has_stored_keys_ = false;
  std::jthread reader_;
};

}  // namespace holdfast::rocks
