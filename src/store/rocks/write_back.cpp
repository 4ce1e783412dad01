#include "store/rocks/write_back.h"

#include <pthread.h>

#include <algorithm>

#include "store/rocks/codec.h"
#include "store/rocks/row_format.h"

namespace holdfast::rocks {
namespace {

// Writes in small pieces, since a commit waits for the piece ahead of it.
class PieceWriter {
 public:
  explicit PieceWriter(const Database& database) : database_(database) {}

  rocksdb::WriteBatch& batch() {
    if (batch_.Count() >= 1024 || batch_.GetDataSize() >= size_t{256} * 1024) flush();
    return batch_;
  }

  void flush() {
    database_.write(batch_, Database::Sync::later);
    batch_.Clear();
  }

 private:
  const Database& database_;
  rocksdb::WriteBatch batch_;
};

void fold_rows(const Database& database, const RedoSpan& span, PieceWriter& out) {
  std::vector<std::pair<std::string_view, std::string_view>> rows(span.rows.begin(),
                                                                  span.rows.end());
  std::ranges::sort(rows, {}, &decltype(rows)::value_type::first);
  for (const auto& [key, value] : rows) {
    require_ok(value.empty() ? out.batch().Delete(database[Family::rows], key)
                             : out.batch().Put(database[Family::rows], key, value));
  }
}

void fold_postings(const Database& database, std::vector<PostingRun>& runs, PieceWriter& out) {
  const auto key_of = [](const PostingRun& run) { return std::pair(run.term, run.block()); };
  std::ranges::stable_sort(runs, {}, key_of);
  std::string value;
  for (auto run = runs.begin(); run != runs.end();) {
    const auto key = key_of(*run);
    Postings postings;
    for (; run != runs.end() && key_of(*run) == key; ++run) postings.apply(*run);
    postings.encode(value);
    require_ok(
        out.batch().Merge(database[Family::index], postings_key(key.first, key.second), value));
  }
}

}  // namespace

WriteBack::WriteBack(const Database& database, const Head& head, size_t fold_at_bytes)
    : database_(database), fold_at_bytes_(fold_at_bytes), folded_head_(head) {
  open_->head = head;
  const auto records = database.iterate(Family::redo);
  for (records->SeekToFirst(); has_entry(*records); records->Next()) {
    open_->add(Decoder(records->key().ToStringView()).fixed(), records->value().ToString());
  }
  folder_ = std::thread([this] { fold_when_full(); });
  pthread_setname_np(folder_.native_handle(), "fold");
}

WriteBack::~WriteBack() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  changed_.notify_all();
  folder_.join();
}

size_t WriteBack::load(std::span<Slot* const> slots) {
  std::vector<Slot*> not_in_memory;
  not_in_memory.reserve(slots.size());
  size_t bytes = 0;
  std::string key;
  const auto load_from = [&](const RedoSpan* span, Slot& slot) {
    if (span == nullptr) return false;
    const auto row = span->rows.find(key);
    if (row == span->rows.end()) return false;
    if (!row->second.empty()) slot.stored = decode_row(slot.table, row->second);
    bytes += row->second.size();
    return true;
  };
  {
    const std::lock_guard lock(mutex_);
    for (Slot* slot : slots) {
      key.clear();
      append_row_key(key, slot->table, slot->id);
      if (!load_from(open_.get(), *slot) && !load_from(folding_, *slot))
        not_in_memory.push_back(slot);
    }
  }
  // No fold, now or later, touches a key that is in neither span.
  return bytes + database_.load(not_in_memory, {});
}

void WriteBack::add(std::string record, const Head& head) {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return open_->bytes < 3 * fold_at_bytes_; });
  open_->add(head.sequence, std::move(record));
  open_->head = head;
  if (open_->bytes >= fold_at_bytes_ && folding_ == nullptr) changed_.notify_all();
}

WriteBack::Folded WriteBack::catch_up() {
  const std::lock_guard folding(fold_mutex_);
  fold_open_span();
  return {std::make_unique<rocksdb::ManagedSnapshot>(database_.get()), folded_head_};
}

void WriteBack::fold_open_span() {
  std::unique_lock lock(mutex_);
  if (open_->records.empty()) return;
  const std::unique_ptr<RedoSpan> span = std::exchange(open_, std::make_unique<RedoSpan>());
  folding_ = span.get();
  lock.unlock();
  changed_.notify_all();

  PieceWriter out(database_);
  fold_rows(database_, *span, out);
  fold_postings(database_, span->runs, out);
  // The log keeps writes in order, so this cannot outlive a crash that the rows do not.
  require_ok(out.batch().DeleteRange(database_[Family::redo], number_key(span->first_sequence),
                                     number_key(span->head.sequence + 1)));
  out.flush();
  folded_head_ = span->head;

  lock.lock();
  folding_ = nullptr;
  lock.unlock();
  changed_.notify_all();
}

void WriteBack::fold_when_full() {
  while (true) {
    {
      std::unique_lock lock(mutex_);
      changed_.wait(lock, [&] { return stopping_ || open_->bytes >= fold_at_bytes_; });
      if (stopping_) return;
    }
    const std::lock_guard folding(fold_mutex_);
    fold_open_span();
  }
}

}  // namespace holdfast::rocks
