#pragma once

#include <future>

#include "store/rocks/database.h"

namespace holdfast::rocks {

// Rows that another thread reads from the `rows` family while a batch is decided.
class RowsAhead final : private RowSource {
 public:
  RowsAhead(const Database& database, const ReadAhead& load_rows)
      : database_(database),
        reading_(std::async(std::launch::async, [this, load_rows] { load_rows(rows_); })) {}

  // Loads and removes the slots that were read, and returns roughly their bytes.
  size_t serve(std::vector<Slot*>& slots) {
    if (slots.empty()) return 0;
    reading_.wait();  // After an error, the batch's own read reports it.
    const size_t served = std::erase_if(slots, [&](Slot* slot) {
      const Slot* read = rows_.loaded_slot(slot->table, slot->id);
      if (read != nullptr) slot->stored = read->stored;
      return read != nullptr;
    });
    return served * rows_.loaded_bytes() / (rows_.slots().size() + 1);
  }

 private:
  size_t load(std::span<Slot* const> slots) override { return database_.load(slots, {}); }

  const Database& database_;
  Overlay rows_{*this, {}};
  std::future<void> reading_;
};

}  // namespace holdfast::rocks
