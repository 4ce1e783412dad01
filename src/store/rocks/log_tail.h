#pragma once

#include <filesystem>

namespace holdfast::rocks {

// RocksDB takes a record that runs past the end of its log for a write that a crash tore, and drops
// it with all that follows. A damaged length looks the same, but the record's checksum then fits a
// shorter one. Throws StoreError if a log in the directory has such a record.
void refuse_damaged_logs(const std::filesystem::path& directory);

}  // namespace holdfast::rocks
