#include "store/rocks/database.h"

#include <fmt/core.h>
#include <rocksdb/cache.h>
#include <rocksdb/filter_policy.h>
#include <rocksdb/table.h>
#include <rocksdb/utilities/checkpoint.h>

#include "base/files.h"
#include "base/log.h"
#include "store/codec.h"
#include "store/rocks/log_tail.h"
#include "store/rocks/postings.h"
#include "store/rocks/row_format.h"

namespace holdfast::rocks {
namespace {

constexpr size_t mebibyte = 1 << 20;
constexpr std::string_view format_file_name = "FORMAT";

std::string this_format() { return fmt::format("holdfast {}", Database::format_version); }

rocksdb::DBOptions database_options(bool may_create) {
  rocksdb::DBOptions options;
  options.create_if_missing = may_create;
  options.create_missing_column_families = may_create;
  // The default mode opens a log with a damaged record as if it ended there, losing synced writes.
  options.wal_recovery_mode = rocksdb::WALRecoveryMode::kTolerateCorruptedTailRecords;
  options.max_total_wal_size = 192 * mebibyte;  // Bounds the time to restart.
  options.allow_concurrent_memtable_write = false;
  options.enable_write_thread_adaptive_yield = false;
  options.max_background_jobs = 4;
  options.max_open_files = 900;
  options.bytes_per_sync = 2 * mebibyte;  // A commit's sync must not queue behind a whole table's.
  options.compaction_readahead_size = 2 * mebibyte;
  options.max_log_file_size = 8 * mebibyte;
  options.keep_log_file_num = 4;
  options.stats_dump_period_sec = 0;
  return options;
}

rocksdb::ColumnFamilyOptions family_options(Family family,
                                            const std::shared_ptr<rocksdb::Cache>& cache) {
  rocksdb::BlockBasedTableOptions table;
  table.block_cache = cache;
  table.block_size = size_t{16} * 1024;
  // Indexes and filters grow with the data, so they live in the cache, in pieces.
  table.cache_index_and_filter_blocks = true;
  table.pin_l0_filter_and_index_blocks_in_cache = true;
  table.index_type = rocksdb::BlockBasedTableOptions::kTwoLevelIndexSearch;

  rocksdb::ColumnFamilyOptions options;
  options.write_buffer_size = 16 * mebibyte;
  options.max_write_buffer_number = 3;
  options.compression = rocksdb::kLZ4Compression;
  if (family == Family::rows || family == Family::index) {
    // Random keys: levelled compaction would rewrite each several times as often.
    options.compaction_style = rocksdb::kCompactionStyleUniversal;
    options.compaction_options_universal.min_merge_width = 6;
    options.compaction_options_universal.size_ratio = 50;
    options.level0_file_num_compaction_trigger = 12;
    options.level0_slowdown_writes_trigger = 40;
    options.level0_stop_writes_trigger = 60;
    options.num_levels = 20;
    table.block_size = size_t{4} * 1024;
  }
  if (family == Family::rows) {
    table.filter_policy.reset(rocksdb::NewBloomFilterPolicy(12));
    table.partition_filters = true;
    table.metadata_block_size = uint64_t{64} * 1024;
    table.data_block_index_type = rocksdb::BlockBasedTableOptions::kDataBlockBinaryAndHash;
    options.memtable_whole_key_filtering = true;
    options.memtable_prefix_bloom_size_ratio = 0.02;
  }
  if (family == Family::index) {
    options.merge_operator = postings_merge_operator();
    options.compaction_filter = empty_postings_filter();
    options.compression = rocksdb::kNoCompression;  // Its keys are hashes.
    options.write_buffer_size = 8 * mebibyte;
  }
  options.table_factory.reset(rocksdb::NewBlockBasedTableFactory(table));
  return options;
}

}  // namespace

Database::Database(const std::filesystem::path& directory) {
  // A file of its own, so that a newer format is refused before RocksDB changes anything.
  const std::filesystem::path format_file = directory / format_file_name;
  const std::string format = this_format();
  const std::optional<std::string> stored_format = read_line(format_file);
  if (stored_format && stored_format != format) {
    throw StoreError(fmt::format("the store has the format \"{}\", and this release reads \"{}\"",
                                 *stored_format, format));
  }

  make_private_directories(directory);
  refuse_damaged_logs(directory);

  const auto cache = rocksdb::NewLRUCache(192 * mebibyte, /*num_shard_bits=*/2);
  std::vector<rocksdb::ColumnFamilyDescriptor> descriptors;
  descriptors.reserve(enum_names<Family>.size());
  for (const std::string_view name : enum_names<Family>) {
    descriptors.emplace_back(std::string(name), family_options(*enum_named<Family>(name), cache));
  }

  rocksdb::DB* db = nullptr;
  const rocksdb::Status status =
      rocksdb::DB::Open(database_options(!stored_format), directory, descriptors, &families_, &db);
  db_.reset(db);
  if (status.IsIOError() && status.ToString().find("/LOCK") != std::string::npos) {
    throw StoreError(
        fmt::format("another process is using {}: {}", directory.string(), status.ToString()));
  }
  require_ok(status);
  db_->GetDBOptions().info_log->Flush();  // Or a server that changes nothing would write it later.
  if (!stored_format) write_private_line(format_file, format);
}

Database::~Database() {
  for (rocksdb::ColumnFamilyHandle* family : families_) {
    db_->DestroyColumnFamilyHandle(family).PermitUncheckedError();
  }
}

Head Database::read_head() const {
  std::string bytes;
  const rocksdb::Status status = db_->Get({}, head_key, &bytes);
  if (status.IsNotFound()) return {};
  require_ok(status);
  return Decoder(bytes).get<Head>();
}

std::unique_ptr<rocksdb::Iterator> Database::iterate(Family family,
                                                     const rocksdb::ReadOptions& options) const {
  return std::unique_ptr<rocksdb::Iterator>(db_->NewIterator(options, (*this)[family]));
}

size_t Database::load(std::span<Slot* const> slots, const rocksdb::ReadOptions& options) const {
  if (slots.empty()) return 0;
  Buffer key_bytes;
  for (const Slot* slot : slots) append_row_key(key_bytes, slot->table, slot->id);
  std::vector<rocksdb::Slice> keys;
  keys.reserve(slots.size());
  for (const char* next = key_bytes.view().data(); const Slot* slot : slots) {
    next += keys.emplace_back(next, 1 + slot->id.size()).size();
  }
  std::vector<rocksdb::PinnableSlice> values(slots.size());
  std::vector<rocksdb::Status> statuses(slots.size());
  db_->MultiGet(options, (*this)[Family::rows], keys.size(), keys.data(), values.data(),
                statuses.data());

  size_t bytes = 0;
  for (size_t index = 0; index < slots.size(); ++index) {
    if (statuses[index].IsNotFound()) continue;
    require_ok(statuses[index]);
    slots[index]->stored = decode_row(slots[index]->table, values[index].ToStringView());
    bytes += values[index].size();
  }
  return bytes;
}

void Database::copy_to(const std::filesystem::path& directory) const {
  rocksdb::Checkpoint* made = nullptr;
  require_ok(rocksdb::Checkpoint::Create(db_.get(), &made));
  require_ok(std::unique_ptr<rocksdb::Checkpoint>(made)->CreateCheckpoint(directory));
  write_private_line(directory / format_file_name, this_format());
}

void Database::write(rocksdb::WriteBatch& batch, Sync sync) const {
  rocksdb::WriteOptions options;
  options.sync = sync == Sync::now;
  require_written(db_->Write(options, &batch));
}

void require_written(const rocksdb::Status& status) {
  if (status.ok()) return;
  log(Severity::error, "cannot write to the store; stopping", {{"error", status.ToString()}});
  std::_Exit(1);
}

void require_ok(const rocksdb::Status& status) {
  if (!status.ok()) throw StoreError(status.ToString());
}

bool has_entry(const rocksdb::Iterator& iterator) {
  if (iterator.Valid()) return true;
  require_ok(iterator.status());
  return false;
}

std::string number_key(uint64_t number, std::string_view prefix) {
  Buffer key;
  key += prefix;
  Encoder(key).fixed(number);
  return std::move(key).take();
}

}  // namespace holdfast::rocks
