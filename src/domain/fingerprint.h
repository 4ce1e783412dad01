#pragma once

// A fingerprint covers the name and value of each member that differs from its default, so a
// member added later leaves stored fingerprints valid. The order of lines does not count.

#include <boost/endian/arithmetic.hpp>

#include "base/hash.h"
#include "domain/rows/documents.h"

namespace holdfast {
namespace fingerprint_detail {

inline uint64_t hash_number(uint64_t number, uint64_t seed) {
  const boost::endian::little_uint64_t bytes = number;
  return stable_hash({reinterpret_cast<const char*>(bytes.data()), sizeof bytes}, seed);
}

template <class T>
uint64_t hash(const T& value, uint64_t seed) {
  if constexpr (Described<T>) {
    static const T defaults{};
    uint64_t sum = 0;
    for_each_member<T>([&](auto member) {
      const auto& given = value.*member.pointer;
      if constexpr (!is_a<std::remove_cvref_t<decltype(given)>, std::vector>) {
        if (given == defaults.*member.pointer) return;
      } else if (given.empty()) {
        return;
      }
      static const uint64_t name = stable_hash(member.name);
      sum += hash(given, name);
    });
    return hash_number(sum, seed);
  } else if constexpr (is_a<T, std::vector>) {
    uint64_t sum = 0;
    for (const auto& element : value) sum += hash(element, 0);
    return hash_number(sum, seed);
  } else if constexpr (is_a<T, std::optional>) {
    return value ? hash(*value, seed) : seed;
  } else if constexpr (std::same_as<T, std::string>) {
    return stable_hash(value, seed);
  } else if constexpr (std::same_as<T, Quantity>) {
    return hash_number(value.raw(), seed);
  } else if constexpr (std::same_as<T, Time>) {
    return hash_number(value.time_since_epoch().count(), seed);
  } else {
    return hash_number(static_cast<uint64_t>(value), seed);
  }
}

}  // namespace fingerprint_detail

// The top byte is the version of this method, so that a later one can tell old fingerprints.
template <Described Request>
Fingerprint fingerprint_of(const Request& request) {
  constexpr uint64_t version = 1;
  return version << 56 | fingerprint_detail::hash(request, 0) >> 8;
}

}  // namespace holdfast
