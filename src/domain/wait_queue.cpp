#include "domain/wait_queue.h"

#include <algorithm>

#include "base/check.h"

namespace holdfast {
namespace {

constexpr size_t page_entries_max = 64;

std::string page_id(std::string_view queue, const QueuePageSummary& summary) {
  return joined_id(queue, std::to_string(summary.page));
}

auto page_reaching(auto& pages, uint64_t number) {
  return std::ranges::lower_bound(pages, number, {}, &QueuePageSummary::last_number);
}

void summarise(const QueuePage& page, QueuePageSummary& summary) {
  summary.last_number = page.entries.back().number;
  summary.least_wanted = std::ranges::min_element(page.entries, {}, &QueueEntry::wanted)->wanted;
}

auto add_page(Overlay& rows, Queue& queue, std::vector<QueuePageSummary>::iterator position) {
  const auto summary = queue.pages.insert(position, {.page = queue.pages_made++});
  rows.assume_new<QueuePage>(page_id(queue.id, *summary));
  return summary;
}

}  // namespace

void enqueue(Overlay& rows, std::string_view queue_id, QueueEntry entry) {
  auto& queue = rows.edit<Queue>(queue_id);
  ++queue.size;
  if (queue.pages.empty()) add_page(rows, queue, queue.pages.end());
  const auto summary = std::min(page_reaching(queue.pages, entry.number), queue.pages.end() - 1);
  auto& page = rows.edit<QueuePage>(page_id(queue_id, *summary));
  auto& entries = page.entries;
  const auto position = std::ranges::lower_bound(entries, entry.number, {}, &QueueEntry::number);
  entries.insert(position, std::move(entry));
  if (entries.size() <= page_entries_max) return summarise(page, *summary);

  const auto later_summary = add_page(rows, queue, summary + 1);
  auto& later_page = rows.edit<QueuePage>(page_id(queue_id, *later_summary));
  later_page.entries.assign(entries.begin() + page_entries_max / 2, entries.end());
  entries.resize(page_entries_max / 2);
  summarise(page, *(later_summary - 1));
  summarise(later_page, *later_summary);
}

void dequeue(Overlay& rows, std::string_view queue_id, uint64_t number) {
  auto& queue = rows.edit<Queue>(queue_id);
  const auto summary = page_reaching(queue.pages, number);
  HOLDFAST_CHECK(summary != queue.pages.end());
  auto& page = rows.edit<QueuePage>(page_id(queue_id, *summary));
  const size_t erased =
      std::erase_if(page.entries, [&](const QueueEntry& entry) { return entry.number == number; });
  HOLDFAST_CHECK(erased == 1);
  if (page.entries.empty()) {
    rows.erase<QueuePage>(page_id(queue_id, *summary));
    queue.pages.erase(summary);
  } else {
    summarise(page, *summary);
  }
  if (--queue.size == 0) rows.erase<Queue>(queue_id);
}

size_t queue_size(Overlay& rows, std::string_view queue_id) {
  const auto* queue = rows.find<Queue>(queue_id);
  return queue != nullptr ? queue->size : 0;
}

std::optional<QueueEntry> next_in_queue(Overlay& rows, std::string_view queue_id, uint64_t from,
                                        Quantity room) {
  const auto* queue = rows.find<Queue>(queue_id);
  if (queue == nullptr) return std::nullopt;
  for (const auto& summary : std::span(page_reaching(queue->pages, from), queue->pages.end())) {
    if (summary.least_wanted > room) continue;
    for (const QueueEntry& entry : rows.find<QueuePage>(page_id(queue_id, summary))->entries) {
      if (entry.number >= from && entry.wanted <= room) return entry;
    }
  }
  return std::nullopt;
}

void want_queue(Overlay& rows, std::string_view queue_id) {
  if (const auto* queue = rows.want<Queue>(queue_id)) {
    rows.want<QueuePage>(page_id(queue_id, queue->pages.front()));
    rows.want<QueuePage>(page_id(queue_id, queue->pages.back()));
  }
}

}  // namespace holdfast
