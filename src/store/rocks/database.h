#pragma once

#include <rocksdb/db.h>

#include <filesystem>

#include "store/store.h"

namespace holdfast::rocks {

// Each stream of ascending keys has a family of its own, so that compaction only moves its files.
BOOST_DEFINE_ENUM_CLASS(Family, default_, rows, index, redo, movements, events, timers)

inline constexpr std::string_view head_key = "head";

// An open RocksDB database of the right format. Any thread may use it.
class Database {
 public:
  static constexpr int format_version = 1;

  // Makes the database if `directory` holds none. Refuses one that is damaged, in use, or of
  // another format.
  explicit Database(const std::filesystem::path& directory);
  ~Database();
  Database(const Database&) = delete;
  Database& operator=(const Database&) = delete;

  rocksdb::DB* operator->() const { return db_.get(); }
  [[nodiscard]] rocksdb::DB* get() const { return db_.get(); }
  rocksdb::ColumnFamilyHandle* operator[](Family family) const {
    return families_[static_cast<size_t>(family)];
  }

  [[nodiscard]] Head read_head() const;
  [[nodiscard]] std::unique_ptr<rocksdb::Iterator> iterate(
      Family family, const rocksdb::ReadOptions& options = {}) const;

  // Loads slots from the `rows` family, and returns the bytes read.
  size_t load(std::span<Slot* const> slots, const rocksdb::ReadOptions& options) const;

  void copy_to(const std::filesystem::path& directory) const;

  enum class Sync { now, later };
  void write(rocksdb::WriteBatch& batch, Sync sync) const;

 private:
  std::unique_ptr<rocksdb::DB> db_;
  std::vector<rocksdb::ColumnFamilyHandle*> families_;
};

// Ends the process unless all is well. After a failed write or sync, nobody knows what the disk
// holds, and only recovery can find out.
void require_written(const rocksdb::Status& status);

// Throws a StoreError unless all is well.
void require_ok(const rocksdb::Status& status);

// Like `Valid`, but an iterator that stopped on an error throws, so damage never reads as an end.
bool has_entry(const rocksdb::Iterator& iterator);

// `prefix`, then the number in a form that sorts.
std::string number_key(uint64_t number, std::string_view prefix = {});

}  // namespace holdfast::rocks
