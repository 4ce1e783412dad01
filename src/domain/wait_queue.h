#pragma once

// Queues of waiting orders, oldest first. They are paged, so a change rewrites few entries.

#include "domain/overlay.h"

namespace holdfast {

// A queue's id is its kind's letter and then its subject.
enum class QueueKind : char {
  all_waiting_orders = 'W',
  orders_for_sku = 'S',
  orders_for_level = 'L',
  orders_for_sale = 'Q',

};

inline std::string queue_id(QueueKind kind, std::string_view subject = {}) {
  return std::string(1, static_cast<char>(kind)).append(subject);
}
inline QueueKind kind_of_queue(std::string_view id) { return static_cast<QueueKind>(id.front()); }
inline std::string_view subject_of_queue(std::string_view id) { return id.substr(1); }

void enqueue(Overlay& rows, std::string_view queue, QueueEntry entry);
// REQUIRES: the entry is in the queue.
void dequeue(Overlay& rows, std::string_view queue, uint64_t number);
size_t queue_size(Overlay& rows, std::string_view queue);

// The oldest entry numbered `from` or later that wants no more than `room`.
std::optional<QueueEntry> next_in_queue(Overlay& rows, std::string_view queue, uint64_t from,
                                        Quantity room = {});

// Asks for the rows that joining or serving the queue reads first.
void want_queue(Overlay& rows, std::string_view queue);

}  // namespace holdfast
