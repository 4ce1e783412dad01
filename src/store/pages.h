#pragma once

// What never changes once it is written is stored many to a page, in binary.

#include <algorithm>

#include "store/codec.h"

namespace holdfast {

// Calls `put(start, end, page)` for ranges of `entries`. A page is a stamp, then entries that have
// it.
template <class Entries, class StampOf, class Put>
void write_pages(const Entries& entries, const StampOf& stamp_of, const Put& put) {
  constexpr size_t page_entries_max = 64;
  constexpr size_t page_bytes = size_t{32} * 1024;
  Buffer page;
  Encoder out(page);
  for (size_t next = 0; next < entries.size();) {
    const size_t start = next;
    const size_t end = std::min(entries.size(), start + page_entries_max);
    const Stamp stamp = stamp_of(start);
    page.clear();
    out.put(stamp.at);
    out.fixed(stamp.batch_token);
    while (next < end && page.size() < page_bytes && stamp_of(next) == stamp)
      out.put(entries[next++]);
    put(start, next, page.view());
  }
}

template <class Entry>
class PageCursor {
 public:
  PageCursor() = default;
  // At the page's first entry. `page` must outlive it.
  PageCursor(uint64_t first_number, std::string_view page) : rest_(page) {
    current_.number = first_number;
    current_.at = rest_.get<Time>();
    current_.batch_token = rest_.fixed();
    current_.entry = rest_.get<Entry>();
  }

  [[nodiscard]] const Recorded<Entry>& current() const { return current_; }
  [[nodiscard]] bool at_last() const { return rest_.done(); }

  // False if the page ends first, or the cursor is past it.
  bool advance_to(uint64_t number) {
    for (; current_.number < number && !rest_.done(); ++current_.number) {
      current_.entry = rest_.get<Entry>();
    }
    return current_.number == number;
  }

 private:
  Recorded<Entry> current_;
  Decoder rest_{{}};
};

// Calls `put(due_at, part, page)` for timers of one instant. No two pages get the same part.
template <class Put>
void write_timer_pages(std::span<const Timer> timers, const Put& put) {
  constexpr size_t page_timers_max = 256;
  std::vector<const Timer*> by_time;
  by_time.reserve(timers.size());
  for (const Timer& timer : timers) by_time.push_back(&timer);
  if (!std::ranges::is_sorted(timers, {}, &Timer::due_at)) {
    std::ranges::stable_sort(by_time, {}, &Timer::due_at);
  }
  Buffer page;
  for (size_t next = 0; next < by_time.size();) {
    const size_t start = next;
    const size_t end = std::min(by_time.size(), start + page_timers_max);
    const Time due_at = by_time[start]->due_at;
    page.clear();
    for (; next < end && by_time[next]->due_at == due_at; ++next) {
      Encoder(page).put(by_time[next]->kind);
      Encoder(page).put(by_time[next]->id);
    }
    put(due_at, start, page.view());
  }
}

inline void read_timer_page(Time due_at, std::string_view page, std::vector<Timer>& timers) {
  for (Decoder in(page); !in.done();) {
    timers.push_back({due_at, in.get<TimerKind>(), in.get<std::string>()});
  }
}

}  // namespace holdfast
