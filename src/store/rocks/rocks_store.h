#pragma once

#include <filesystem>

#include "store/store.h"

namespace holdfast {

struct RocksOptions {
  std::filesystem::path directory;
  Clock clock = system_time;
  // How much of the latest changes is kept in memory before it is sorted into the tables.
  size_t fold_at_bytes = size_t{8} << 20;
};

// The embedded store. One process opens a directory at a time.
std::unique_ptr<Store> open_rocks_store(RocksOptions options);

// Reads all of a store that is not open, and throws StoreError if any of it is damaged.
void verify_rocks_store(const std::filesystem::path& directory);

}  // namespace holdfast
