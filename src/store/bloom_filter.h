#pragma once

#include <atomic>
#include <vector>

#include "base/hash.h"

namespace holdfast {

// Tells that most keys were never added, in 32 MiB. Past about 50 million it tells of fewer and
// fewer. Any thread may use it.
class BloomFilter {
 public:
  static constexpr uint64_t useful_keys_max = 150'000'000;

  struct Probe {
    std::atomic<uint64_t>* word;
    uint64_t bits;

    void add() const { word->fetch_or(bits, std::memory_order_relaxed); }
    [[nodiscard]] bool may_be_added() const {
      return (word->load(std::memory_order_relaxed) & bits) == bits;
    }
  };

  // Starts to fetch the key's word from memory, so make many probes before using any.
  Probe probe(std::string_view key) {
    const uint64_t hash = TextHash()(key);
    Probe probe{&words_[hash >> (64 - word_count_bits)], 0};
    __builtin_prefetch(probe.word);
    for (int bit = 0; bit < bits_for_a_key; ++bit)
      probe.bits |= uint64_t{1} << (hash >> 6 * bit) % 64;
    return probe;
  }

 private:
  static constexpr int word_count_bits = 22;
  static constexpr int bits_for_a_key = 4;

  std::vector<std::atomic<uint64_t>> words_ =
      std::vector<std::atomic<uint64_t>>(size_t{1} << word_count_bits);
};

}  // namespace holdfast
