#pragma once

#include "store/codec.h"

namespace holdfast::sql {

// Rows that batch after batch reads, such as items, as one head left them. Orders and other
// numbered rows are seldom read twice running, so they are not kept.
class RowCache {
 public:
  // Forgets all unless the head is the one that it knows.
  void meet(const Head& head) {
    if (std::exchange(token_, head.token) != head.token) clear();
  }

  // False if it does not know the row. Otherwise adds roughly its size to `bytes`.
  bool load(Slot& slot, size_t& bytes) const {
    const auto found = rows_[slot.table].find(slot.id);
    if (found == rows_[slot.table].end()) return false;
    slot.stored = found->second.row;
    slot.state = Slot::State::loaded;
    bytes += found->second.bytes;
    return true;
  }

  void keep(const Slot& slot, const AnyRow& row) {
    with_row_type(slot.table, [&]<class Row>(std::type_identity<Row>) {
      if constexpr (!Numbered<Row>) {
        encoded_.clear();
        if (row) Encoder(encoded_).put(*static_cast<const Row*>(row.get()));
        if (memory_ > memory_max) clear();
        Entry& entry = rows_[slot.table][slot.id];
        memory_ -= entry.memory;
        entry = {row, encoded_.size(), 256 + 8 * encoded_.size()};
        memory_ += entry.memory;
      }
    });
  }

  // The changes are committed.
  void apply(const Changes& changes) {
    for (const Slot& slot : changes.slots) {
      if (slot.current != slot.stored) keep(slot, slot.current);
    }
    token_ = changes.after.token;
  }

 private:
  static constexpr size_t memory_max = size_t{128} << 20;

  struct Entry {
    AnyRow row;
    size_t bytes = 0;
    size_t memory = 0;  // A guess.
  };

  void clear() {
    if (std::exchange(memory_, 0) > 0) rows_ = {};
  }

  uint64_t token_ = 0;
  std::array<boost::unordered_flat_map<std::string, Entry, TextHash>, table_count> rows_;
  size_t memory_ = 0;
  Buffer encoded_;
};

}  // namespace holdfast::sql
