#pragma once

// Numbered entries that never change (movements, events, the ids of numbered rows) are stored many
// to a key. The key ends in the first one's number. The value is the batch's time and token, then
// the entries.

#include "store/rocks/codec.h"
#include "store/rocks/database.h"

namespace holdfast::rocks {

// Calls `put(key, value)` for each page. The first entry has the number `first`.
template <class Entries, class Put>
void write_pages(const Entries& entries, uint64_t first, const std::string& prefix,
                 const Head& head, const Put& put) {
  constexpr size_t page_entries_max = 64;
  constexpr size_t page_bytes = size_t{32} * 1024;
  Buffer page;
  Encoder out(page);
  for (size_t next = 0; next < entries.size();) {
    const size_t start = next;
    page.clear();
    out.put(head.at);
    out.fixed(head.token);
    while (next < entries.size() && next - start < page_entries_max && page.size() < page_bytes) {
      out.put(entries[next++]);
    }
    put(number_key(first + start, prefix), page.view());
  }
}

template <class Entry>
class PageReader {
 public:
  PageReader(std::unique_ptr<rocksdb::Iterator> pages, std::string prefix)
      : pages_(std::move(pages)), prefix_(std::move(prefix)) {}

  // Null past the end. Valid until the next call. Cheapest when numbers ascend.
  const Recorded<Entry>* find(uint64_t number) {
    if (on_page_ && number == current_.number) return &current_;
    const bool is_next = on_page_ && number == current_.number + 1;
    if (is_next && rest_.done()) {
      pages_->Next();
      if (!open_page()) return nullptr;
      if (current_.number != number) throw StoreError("a page of history is missing");
    } else if (!on_page_ || number < current_.number || number > current_.number + 64 ||
               !advance_to(number)) {
      pages_->SeekForPrev(number_key(number, prefix_));
      if (!open_page()) return nullptr;
    }
    return advance_to(number) ? &current_ : nullptr;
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
    advance_to(UINT64_MAX);
    return &current_;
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
    if (!on_page_) return false;
    current_.number = Decoder(pages_->key().ToStringView().substr(prefix_.size())).fixed();
    rest_ = Decoder(pages_->value().ToStringView());
    current_.at = rest_.get<Time>();
    current_.batch_token = rest_.fixed();
    current_.entry = rest_.get<Entry>();
    return true;
  }

  bool advance_to(uint64_t number) {
    for (; current_.number < number && !rest_.done(); ++current_.number) {
      current_.entry = rest_.get<Entry>();
    }
    return current_.number == number;
  }

  std::unique_ptr<rocksdb::Iterator> pages_;
  std::string prefix_;
  bool on_page_ = false;
  Recorded<Entry> current_;
  Decoder rest_{{}};
};

}  // namespace holdfast::rocks
