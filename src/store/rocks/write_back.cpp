#include "store/rocks/write_back.h"

#include <pthread.h>

#include "store/codec.h"
#include "store/rocks/fold.h"
#include "store/rocks/row_format.h"

namespace holdfast::rocks {

WriteBack::WriteBack(const Database& database, const Head& head, size_t fold_at_bytes)
    : database_(database), fold_at_bytes_(fold_at_bytes), folded_head_(head), keys_(database) {
  open_->head = head;
  const auto records = database.iterate(Family::redo);
  for (records->SeekToFirst(); has_entry(*records); records->Next()) {
    add_to_open_span(Decoder(records->key().ToStringView()).fixed(), records->value().ToString());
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
  Buffer key;
  const auto key_of = [&](const Slot& slot) {
    key.clear();
    append_row_key(key, slot.table, slot.id);
    return key.view();
  };
  probes_.clear();
  for (const Slot* slot : slots) probes_.push_back(keys_.probe(key_of(*slot)));

  size_t bytes = 0;
  const auto load_from_memory = [&](Slot& slot) {
    const std::string_view wanted = key_of(slot);
    for (const RedoSpan* span : {static_cast<const RedoSpan*>(open_.get()), folding_}) {
      if (span == nullptr) continue;
      const auto row = span->rows.find(wanted);
      if (row == span->rows.end()) continue;
      if (!row->second.empty()) slot.stored = decode_row(slot.table, row->second);
      bytes += row->second.size();
      return true;
    }
    return false;
  };
  std::vector<Slot*> not_in_memory;
  std::unique_lock lock(mutex_);
  for (auto probe = probes_.begin(); Slot * slot : slots) {
    if (keys_.may_hold(*probe++) && !load_from_memory(*slot)) not_in_memory.push_back(slot);
  }
  lock.unlock();
  // No fold, now or later, touches a key that is in neither span.
  return bytes + database_.load(not_in_memory, {});
}

void WriteBack::add(std::string record, const Head& head) {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return open_->bytes < 3 * fold_at_bytes_; });
  add_to_open_span(head.sequence, std::move(record));
  open_->head = head;
  if (open_->bytes >= fold_at_bytes_ && folding_ == nullptr) changed_.notify_all();
}

void WriteBack::add_to_open_span(uint64_t sequence, std::string record) {
  probes_.clear();
  open_->add(sequence, std::move(record),
             [&](std::string_view key) { probes_.push_back(keys_.probe(key)); });
  for (const KeyFilter::Probe probe : probes_) probe.add();
}

WriteBack::Folded WriteBack::catch_up() {
  const std::lock_guard folding(fold_mutex_);
  fold_open_span();
  return {std::make_unique<rocksdb::ManagedSnapshot>(database_.get()), folded_head_};
}

void WriteBack::fold_open_span() {
  std::unique_lock lock(mutex_);
  if (open_->records.empty()) return;
  const std::unique_ptr<RedoSpan> span = std::exchange(open_, std::move(spare_));
  folding_ = span.get();
  lock.unlock();
  changed_.notify_all();

  const bool is_large = span->bytes >= fold_at_bytes_ / 4;
  fold(database_, *span, is_large ? FoldThrough::table_files : FoldThrough::memtables);
  folded_head_ = span->head;

  lock.lock();
  folding_ = nullptr;
  lock.unlock();
  changed_.notify_all();

  // Made here, so that no commit has to grow its table.
  spare_ = std::make_unique<RedoSpan>();
  spare_->rows.reserve(span->rows.size());
  spare_->runs.reserve(span->runs.size() * 9 / 8);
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
