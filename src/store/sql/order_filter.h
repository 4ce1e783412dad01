#pragma once

#include "store/bloom_filter.h"
#include "store/sql/connection.h"
#include "store/sql/tables.h"

namespace holdfast::sql {

// Knows that most new orders' ids are not taken, which spares the database a look-up of each.
// Orders are numbered and never deleted, so it learns of other nodes' by reading on from the last
// it knows.
class OrderFilter {
 public:
  // Around each reading of the head. `add_query` adds none while this node seems to be alone.
  void add_query(Connection& connection);
  void meet(const Head& head, std::span<const Result> answer);

  // Marks the slots of orders that are surely absent as loaded.
  void load_absent(std::span<Slot* const> slots);
  // The changes are committed.
  void apply(const Changes& changes);

 private:
  struct LastOrder {
    std::string id;
    Time created_at;

    bool operator==(const LastOrder&) const = default;
  };

  void learn(const Result& orders);

  BloomFilter ids_;
  uint64_t count_ = 0;  // The first so many orders are in it.
  LastOrder last_;
  std::optional<uint64_t> complete_at_token_;
  bool expects_news_ = true;
};

}  // namespace holdfast::sql
