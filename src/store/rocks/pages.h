#pragma once

// Movements, events and the ids of numbered rows are kept in pages. A page's key ends in its first
// entry's number.

#include "store/pages.h"
#include "store/rocks/database.h"

namespace holdfast::rocks {

template <class Entry>
class PageReader {
 public:
  PageReader(std::unique_ptr<rocksdb::Iterator> pages, std::string prefix)
      : pages_(std::move(pages)), prefix_(std::move(prefix)) {}

  // Null past the end. Valid until the next call. Cheapest when numbers ascend.
  const Recorded<Entry>* find(uint64_t number) {
    const uint64_t current = page_.current().number;
    if (on_page_ && number == current + 1 && page_.at_last()) {
      pages_->Next();
      if (!open_page()) return nullptr;
      if (page_.current().number != number) throw StoreError("a page of history is missing");
    } else if (!on_page_ || number > current + 64 || !page_.advance_to(number)) {
      pages_->SeekForPrev(number_key(number, prefix_));
      if (!open_page()) return nullptr;
    }
    return page_.advance_to(number) ? &page_.current() : nullptr;
  }

  // For a number that the head says exists.
  const Recorded<Entry>& at(uint64_t number) {
    const Recorded<Entry>* found = find(number);
    if (found == nullptr) throw StoreError("a page of history is missing");
    return *found;
  }

  const Recorded<Entry>* last() {
    pages_->SeekForPrev(number_key(UINT64_MAX, prefix_));
    if (!open_page()) return nullptr;
    page_.advance_to(UINT64_MAX);
    return &page_.current();
  }

  // The first number below `count` whose time is `time` or later, or else `count`.
  uint64_t first_at_or_after(Time time, uint64_t count) {
    uint64_t low = 0;
    while (low < count) {
      const uint64_t middle = low + (count - low) / 2;
      if (at(middle).at < time) {
        low = middle + 1;
      } else {
        count = middle;
      }
    }
    return low;
  }

 private:
  bool open_page() {
    on_page_ = has_entry(*pages_) && pages_->key().starts_with(prefix_);
    if (on_page_) {
      page_ = {Decoder(pages_->key().ToStringView().substr(prefix_.size())).fixed(),
               pages_->value().ToStringView()};
    }
    return on_page_;
  }

  std::unique_ptr<rocksdb::Iterator> pages_;
  std::string prefix_;
  bool on_page_ = false;
  PageCursor<Entry> page_;
};

}  // namespace holdfast::rocks
