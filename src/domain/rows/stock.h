#pragma once

// The stock side's rows. In every row type, members and enumerators are stored by position: add
// new ones at the end.

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/reflect.h"
#include "base/time.h"
#include "domain/quantity.h"

namespace holdfast {

// Rows never change once shared, so a reply or an event keeps the row as it was.
template <class Row>
using Ref = std::shared_ptr<const Row>;

struct Counters {
  Quantity on_hand, reserved, committed, damaged;

  [[nodiscard]] Quantity unpromised() const { return on_hand - reserved - committed; }
  [[nodiscard]] Quantity goods() const { return on_hand + damaged; }
  bool operator==(const Counters&) const = default;
  Counters operator-() const { return {-on_hand, -reserved, -committed, -damaged}; }
  Counters operator+(const Counters& other) const {
    return {on_hand + other.on_hand, reserved + other.reserved, committed + other.committed,
            damaged + other.damaged};
  }
  Counters operator-(const Counters& other) const { return *this + -other; }
  Counters& operator+=(const Counters& other) { return *this = *this + other; }
};
BOOST_DESCRIBE_STRUCT(Counters, (), (on_hand, reserved, committed, damaged))

// When something happened. If the caller gave no time, `turn` orders it among others that gave
// none: it is the number of movements made before it was accepted.
struct Moment {
  Time at;
  std::optional<uint64_t> turn;

  [[nodiscard]] bool is_after(const Moment& other) const {
    return turn && other.turn ? turn > other.turn : at > other.at;
  }
};
BOOST_DESCRIBE_STRUCT(Moment, (), (at, turn))

BOOST_DEFINE_ENUM_CLASS(CountBasis, on_hand, net_of_committed)

// One SKU in one warehouse.
struct Level {
  std::string warehouse;
  Counters counters;
  std::optional<Moment> counted;
  CountBasis count_basis{};
  uint64_t flow_page = 0;
  Time flow_latest_at;
  uint64_t count_accepted_in_turn = 0;

  [[nodiscard]] std::optional<Time> counted_at() const {
    return counted ? std::optional(counted->at) : std::nullopt;
  }
};
BOOST_DESCRIBE_STRUCT(Level, (),
                      (warehouse, counters, counted, count_basis, flow_page, flow_latest_at,
                       count_accepted_in_turn))

struct Component {
  std::string sku;
  Quantity quantity;
};
BOOST_DESCRIBE_STRUCT(Component, (), (sku, quantity))

struct Item {
  std::string id;             // The SKU.
  std::vector<Level> levels;  // By warehouse.
  std::string name;
  bool untracked = false;
  bool paused = false;
  int64_t decimals = 0;
  Quantity safety_stock;
  Quantity backorder_limit;
  std::optional<Quantity> low_stock_threshold;
  std::vector<Component> components;
  uint64_t used_in_kits = 0;

  [[nodiscard]] bool is_kit() const { return !components.empty(); }
};
BOOST_DESCRIBE_STRUCT(Item, (),
                      (id, levels, name, untracked, paused, decimals, safety_stock, backorder_limit,
                       low_stock_threshold, components, used_in_kits))

struct FlowEntry {
  Time occurred_at;
  Quantity on_hand, committed;
};
BOOST_DESCRIBE_STRUCT(FlowEntry, (), (occurred_at, on_hand, committed))

// A page of a level's changes by when they occurred, which a count dated in the past adds back.
struct Flow {
  std::string id;
  std::vector<FlowEntry> entries;
  Time earlier_pages_latest_at;
};
BOOST_DESCRIBE_STRUCT(Flow, (), (id, entries, earlier_pages_latest_at))

struct OpenFreeze {
  std::string id;
  Time ends_at;
};
BOOST_DESCRIBE_STRUCT(OpenFreeze, (), (id, ends_at))

struct Warehouse {
  static constexpr int64_t default_priority = 100;

  std::string id;
  int64_t priority = 0;
  std::vector<std::string> regions;
  bool unsellable = false;
  std::vector<OpenFreeze> freezes;
  std::optional<Moment> thawed;
};
BOOST_DESCRIBE_STRUCT(Warehouse, (), (id, priority, regions, unsellable, freezes, thawed))

// The holds that were open at `made_at` last at least until `expires_at`.
struct HoldExtension {
  Time made_at;
  Time expires_at;
  uint64_t number = 0;
};
BOOST_DESCRIBE_STRUCT(HoldExtension, (), (made_at, expires_at, number))

// The one row of settings that nearly every command reads. Its id is empty.
struct Shop {
  std::string id;
  std::vector<Warehouse> warehouses;  // By id.
  std::vector<HoldExtension> hold_extensions;
  uint64_t hold_extension_count = 0;  // With those too old to keep.
};
BOOST_DESCRIBE_STRUCT(Shop, (), (id, warehouses, hold_extensions, hold_extension_count))

struct Sale {
  std::string id;
  std::vector<std::string> skus;  // Sorted.
  std::optional<Quantity> quantity;
  std::optional<Time> starts_at, ends_at;
  std::optional<Quantity> limit_per_customer;
};
BOOST_DESCRIBE_STRUCT(Sale, (), (id, skus, quantity, starts_at, ends_at, limit_per_customer))

// Units taken in a sale: by everyone, or by one customer.
struct SaleCounter {
  std::string id;
  Quantity taken;
};
BOOST_DESCRIBE_STRUCT(SaleCounter, (), (id, taken))

// Names hold no control character, so one can join them.
inline constexpr char id_separator = '\x1f';

inline std::string joined_id(std::string_view first, std::string_view second) {
  std::string id;
  id.reserve(first.size() + 1 + second.size());
  id.append(first).append(1, id_separator).append(second);
  return id;
}

// The second is empty if `id` is not joined.
inline std::pair<std::string, std::string> split_id(const std::string& id) {
  const size_t separator = id.find(id_separator);
  if (separator == std::string::npos) return {id, {}};
  return {id.substr(0, separator), id.substr(separator + 1)};
}

}  // namespace holdfast
