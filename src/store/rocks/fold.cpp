#include "store/rocks/fold.h"

#include <rocksdb/sst_file_writer.h>
#include <rocksdb/table.h>
#include <boost/endian/conversion.hpp>
#include <boost/sort/pdqsort/pdqsort.hpp>

#include <algorithm>

namespace holdfast::rocks {
namespace {

// Writes in small pieces, since a commit waits for the piece ahead of it.
class MemtableWriter {
 public:
  MemtableWriter(const Database& database, Family family)
      : database_(database), family_(database[family]) {}

  void put(std::string_view key, std::string_view value) { added(batch_.Put(family_, key, value)); }
  void merge(std::string_view key, std::string_view value) {
    added(batch_.Merge(family_, key, value));
  }
  void erase(std::string_view key) { added(batch_.Delete(family_, key)); }

  void finish() {
    database_.write(batch_, Database::Sync::later);
    batch_.Clear();
  }

 private:
  void added(const rocksdb::Status& status) {
    require_written(status);
    if (batch_.Count() >= 1024 || batch_.GetDataSize() >= size_t{256} * 1024) finish();
  }

  const Database& database_;
  rocksdb::ColumnFamilyHandle* family_;
  rocksdb::WriteBatch batch_;
};

class TableFileWriter {
 public:
  TableFileWriter(const Database& database, Family family)
      : database_(database),
        family_(database[family]),
        path_(database->GetName() + "/folding"),
        file_(rocksdb::EnvOptions(database->GetDBOptions()), options_for(database, family), family_,
              /*invalidate_page_cache=*/false) {
    // One left by a crash may be a second name of a file that the store is using.
    std::filesystem::remove(path_);
    require_written(file_.Open(path_));
  }

  void put(std::string_view key, std::string_view value) { added(file_.Put(key, value)); }
  void merge(std::string_view key, std::string_view value) { added(file_.Merge(key, value)); }
  void erase(std::string_view key) { added(file_.Delete(key)); }

  void finish() {
    if (empty_) return;
    require_written(file_.Finish());
    // Ingestion would flush too, but with commits held up meanwhile.
    require_written(database_->Flush({}, family_));
    rocksdb::IngestExternalFileOptions options;
    options.move_files = true;
    options.write_global_seqno = false;
    require_written(database_->IngestExternalFile(family_, {path_}, options));
  }

 private:
  static rocksdb::Options options_for(const Database& database, Family family) {
    rocksdb::Options options = database->GetOptions(database[family]);
    // Compaction soon rewrites the file, and compresses it then.
    options.compression = rocksdb::kNoCompression;
    // It is small enough for a whole index and filter, which are much quicker to ask.
    auto table = *options.table_factory->GetOptions<rocksdb::BlockBasedTableOptions>();
    table.index_type = rocksdb::BlockBasedTableOptions::kBinarySearch;
    table.partition_filters = false;
    options.table_factory.reset(rocksdb::NewBlockBasedTableFactory(table));
    return options;
  }

  void added(const rocksdb::Status& status) {
    require_written(status);
    empty_ = false;
  }

  const Database& database_;
  rocksdb::ColumnFamilyHandle* family_;
  std::string path_;
  rocksdb::SstFileWriter file_;
  bool empty_ = true;
};

// Most comparisons end at `start`, and do not have to fetch the key from memory.
struct SortableRow {
  SortableRow(std::string_view key, std::string_view value) : key(key), value(value) {
    std::array<unsigned char, 16> bytes{};
    std::memcpy(bytes.data(), key.data(), std::min(key.size(), bytes.size()));
    start = {boost::endian::load_big_u64(bytes.data()), boost::endian::load_big_u64(&bytes[8])};
  }
  bool operator<(const SortableRow& other) const {
    return start != other.start ? start < other.start : key < other.key;
  }

  std::pair<uint64_t, uint64_t> start;
  std::string_view key, value;
};

void fold_rows(const RedoSpan& span, auto out) {
  std::vector<SortableRow> rows;
  rows.reserve(span.rows.size());
  for (const auto& [key, value] : span.rows) rows.emplace_back(key, value);
  boost::sort::pdqsort(rows.begin(), rows.end());
  for (size_t index = 0; index < rows.size(); ++index) {
    const SortableRow& ahead = rows[std::min(index + 8, rows.size() - 1)];
    __builtin_prefetch(ahead.key.data());
    __builtin_prefetch(ahead.key.data() + 64);
    const SortableRow& row = rows[index];
    row.value.empty() ? out.erase(row.key) : out.put(row.key, row.value);
  }
  out.finish();
}

void fold_postings(std::vector<PostingRun>& runs, auto out) {
  const auto key_of = [](const PostingRun& run) { return std::pair(run.term, run.block()); };
  std::ranges::stable_sort(runs, {}, key_of);
  std::string value;
  for (auto first = runs.begin(); first != runs.end();) {
    const auto key = key_of(*first);
    const auto end =
        std::find_if(first, runs.end(), [&](const PostingRun& run) { return key_of(run) != key; });
    Postings::encode({first, end}, value);
    out.merge(postings_key(key.first, key.second), value);
    first = end;
  }
  out.finish();
}

template <class Writer>
void fold_with(const Database& database, RedoSpan& span) {
  fold_rows(span, Writer(database, Family::rows));
  fold_postings(span.runs, Writer(database, Family::index));
}

}  // namespace

void fold(const Database& database, RedoSpan& span, FoldThrough through) {
  if (through == FoldThrough::memtables) {
    fold_with<MemtableWriter>(database, span);
  } else {
    fold_with<TableFileWriter>(database, span);
  }
  // Table files are synced, and the log keeps writes in order, so this cannot outlive a crash that
  // the rows do not.
  rocksdb::WriteBatch deletion;
  require_written(deletion.DeleteRange(database[Family::redo], number_key(span.first_sequence),
                                       number_key(span.head.sequence + 1)));
  database.write(deletion, Database::Sync::later);
}

}  // namespace holdfast::rocks
