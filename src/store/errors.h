#pragma once

#include <stdexcept>

namespace holdfast {

// Any call on a store or a view may throw this. From a write, it means that the batch may or may
// not be stored.
struct StoreError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// Nothing was written, and the same work may succeed if it is begun again.
struct TransientStoreError : StoreError {
  using StoreError::StoreError;
};

// Nothing was written, and nothing can be until a later `glance` or `begin` succeeds.
struct StoreUnreachable : StoreError {
  using StoreError::StoreError;
};

// Calls `work` again after a transient error, a few times.
template <class Work>
decltype(auto) retrying(const Work& work) {
  constexpr int tries_max = 5;
  for (int tries = 1;; ++tries) {
    try {
      return work();
    } catch (const TransientStoreError& error) {
      if (tries == tries_max) throw StoreError(error.what());
    }
  }
}

}  // namespace holdfast
