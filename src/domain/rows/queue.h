#pragma once

#include "domain/rows/stock.h"

namespace holdfast {

struct QueueEntry {
  uint64_t number = 0;  // The waiter's age: lower is older.
  std::string id;
  Quantity wanted;
};
BOOST_DESCRIBE_STRUCT(QueueEntry, (), (number, id, wanted))

struct QueuePage {
  std::string id;
  std::vector<QueueEntry> entries;
};
BOOST_DESCRIBE_STRUCT(QueuePage, (), (id, entries))

struct QueuePageSummary {
  uint64_t page = 0;
  uint64_t last_number = 0;
  Quantity least_wanted;
};
BOOST_DESCRIBE_STRUCT(QueuePageSummary, (), (page, last_number, least_wanted))

// Orders that wait for one thing, oldest first. It exists while any do.
struct Queue {
  std::string id;
  uint64_t size = 0;
  uint64_t pages_made = 0;
  std::vector<QueuePageSummary> pages;
};
BOOST_DESCRIBE_STRUCT(Queue, (), (id, size, pages_made, pages))

}  // namespace holdfast
