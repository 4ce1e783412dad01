#pragma once

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <cstdint>
#include <string_view>

namespace holdfast {

// Stable across releases and machines, so it may be stored.
inline uint64_t stable_hash(std::string_view bytes, uint64_t seed = 0) {
  return XXH3_64bits_withSeed(bytes.data(), bytes.size(), seed);
}

uint64_t random_bits();

// For hash tables whose keys come from callers: the seed differs in each process.
struct TextHash {
  using is_transparent = void;
  using is_avalanching = void;
  size_t operator()(std::string_view text) const { return stable_hash(text, seed); }
  static inline const uint64_t seed = random_bits();
};

}  // namespace holdfast
