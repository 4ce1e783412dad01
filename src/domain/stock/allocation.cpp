#include "domain/stock/allocation.h"

#include <boost/container/small_vector.hpp>

#include <algorithm>

#include "domain/stock/levels.h"

namespace holdfast {
namespace {

template <class T>
using Few = boost::container::small_vector<T, 2>;

struct Demand {
  Part* part;
  std::string_view warehouse;  // Empty for any.
  Quantity quantity;
};

struct Source {
  const Warehouse* warehouse;
  Quantity free;
};

// The order in which warehouses are drawn on.
struct Ranking {
  std::string_view region;

  [[nodiscard]] auto rank(const Warehouse& warehouse) const {
    const bool elsewhere = std::ranges::find(warehouse.regions, region) == warehouse.regions.end();
    return std::tuple(warehouse.unsellable, elsewhere, warehouse.priority,
                      std::string_view(warehouse.id));
  }
  bool operator()(const Warehouse& left, const Warehouse& right) const {
    return rank(left) < rank(right);
  }
};

// One SKU's demands, and the sellable warehouses that may meet them, best first.
class Supply {
 public:
  Supply(const Shop& shop, const Item& item, std::span<Demand> demands, Ranking ranking)
      : shop_(&shop), item_(&item), demands_(demands), ranking_(ranking) {
    for (const Level& level : item.levels) {
      const Warehouse* warehouse = find_warehouse(shop, level.warehouse);
      if (!warehouse->unsellable) sources_.push_back({warehouse, available_in(shop, item, level)});
    }
    std::sort(sources_.begin(), sources_.end(), [&](const Source& left, const Source& right) {
      return ranking_(*left.warehouse, *right.warehouse);
    });
  }

  // Sets aside what lines ask of named warehouses, and tells whether the whole demand can be met.
  std::optional<Shortfall> check() {
    Quantity wanted;
    for (const Demand& demand : demands_) wanted += demand.quantity;
    Shortfall in_total{item_->id, wanted, total_free()};
    if (wanted > in_total.available + item_->backorder_limit) return in_total;

    std::map<std::string_view, Quantity> named;
    for (const Demand& demand : demands_) {
      (demand.warehouse.empty() ? unnamed_ : named[demand.warehouse]) += demand.quantity;
    }
    for (const auto& [id, quantity] : named) {
      const Warehouse& warehouse = *find_warehouse(*shop_, id);
      if (warehouse.unsellable) return Shortfall{item_->id, quantity, {}, warehouse.id};
      Quantity& free = source_in(warehouse).free;
      if (quantity > free + item_->backorder_limit) {
        return Shortfall{item_->id, quantity, free, warehouse.id};
      }
      free -= quantity;
    }

    Quantity in_stock;
    for (const Source& source : sources_) in_stock += std::max(source.free, Quantity());
    if (unnamed_ > in_stock) {
      backorder_in_ = &*std::ranges::min_element(shop_->warehouses, ranking_);
      if (backorder_in_->unsellable) return in_total;
      source_in(*backorder_in_);
    }
    // Checked again, since a level that this order would make brings its safety stock with it.
    if (unnamed_ > total_free() + item_->backorder_limit) return in_total;
    return std::nullopt;
  }

  [[nodiscard]] bool needs_a_choice() const { return unnamed_.positive(); }
  [[nodiscard]] const Few<Source>& sources() const { return sources_; }

  [[nodiscard]] bool covered_by(const Warehouse* warehouse) const {
    return unnamed_.zero() || std::ranges::any_of(sources_, [&](const Source& source) {
             return source.warehouse == warehouse && source.free >= unnamed_;
           });
  }

  // REQUIRES: `check` found no shortfall.
  void assign(const Warehouse* covering_all) {
    for (const Demand& demand : demands_) {
      if (!demand.warehouse.empty()) {
        allocation_in(*demand.part, demand.warehouse).open += demand.quantity;
      } else if (covering_all != nullptr) {
        allocation_in(*demand.part, covering_all->id).open += demand.quantity;
      } else {
        split(demand);
      }
    }
  }

 private:
  [[nodiscard]] Quantity total_free() const {
    Quantity total;
    for (const Source& source : sources_) total += source.free;
    return total;
  }

  Source& source_in(const Warehouse& warehouse) {
    const auto found = std::ranges::find(sources_, &warehouse, &Source::warehouse);
    if (found != sources_.end()) return *found;
    return sources_.emplace_back(Source{&warehouse, -item_->safety_stock});
  }

  void split(const Demand& demand) {
    Quantity left = demand.quantity;
    for (Source& source : sources_) {
      const Quantity taken = std::min(left, source.free);
      if (!taken.positive()) continue;
      allocation_in(*demand.part, source.warehouse->id).open += taken;
      source.free -= taken;
      left -= taken;
    }
    if (left.positive()) allocation_in(*demand.part, backorder_in_->id).open += left;
  }

  const Shop* shop_;
  const Item* item_;
  std::span<Demand> demands_;
  Ranking ranking_;
  Few<Source> sources_;
  Quantity unnamed_;
  const Warehouse* backorder_in_ = nullptr;
};

// Sorted by SKU.
Few<Demand> unmet_demands(Order& order) {
  Few<Demand> demands;
  for (OrderLine& line : order.lines) {
    for (Part& part : line.parts) {
      Quantity unmet = line.open() * part.per_unit;
      for (const Allocation& allocation : part.allocations) unmet -= allocation.open;
      if (!part.untracked && unmet.positive()) demands.push_back({&part, line.warehouse, unmet});
    }
  }
  if (demands.size() > 1) {
    std::stable_sort(demands.begin(), demands.end(), [](const Demand& left, const Demand& right) {
      return left.part->sku < right.part->sku;
    });
  }
  return demands;
}

const Warehouse* best_covering_all(const Few<Supply>& supplies) {
  const auto first = std::ranges::find_if(supplies, &Supply::needs_a_choice);
  if (first == supplies.end()) return nullptr;
  for (const Source& candidate : first->sources()) {
    const auto covered = [&](const Supply& supply) {
      return supply.covered_by(candidate.warehouse);
    };
    if (std::ranges::all_of(supplies, covered)) return candidate.warehouse;
  }
  return nullptr;
}

}  // namespace

MaybeRefusal allocate(Overlay& rows, Order& order) {
  Few<Demand> demands = unmet_demands(order);
  if (demands.empty()) return std::nullopt;
  // A backorder can come before any goods.
  declare_first_warehouse(rows);
  const Shop& shop = shop_of(rows);
  Few<Supply> supplies;
  std::vector<Shortfall> shortfalls;
  for (std::span rest(demands.data(), demands.size()); !rest.empty();) {
    const std::string& sku = rest.front().part->sku;
    size_t count = 1;
    while (count < rest.size() && rest[count].part->sku == sku) ++count;
    supplies.emplace_back(shop, *rows.find<Item>(sku), rest.first(count), Ranking{order.region});
    if (auto shortfall = supplies.back().check()) shortfalls.push_back(std::move(*shortfall));
    rest = rest.subspan(count);
  }
  if (!shortfalls.empty()) return out_of_stock(std::move(shortfalls));

  const Warehouse* covering_all = best_covering_all(supplies);
  for (Supply& supply : supplies) supply.assign(covering_all);
  return std::nullopt;
}

Allocation& allocation_in(Part& part, std::string_view warehouse) {
  const auto found = std::ranges::find(part.allocations, warehouse, &Allocation::warehouse);
  if (found != part.allocations.end()) return *found;
  return part.allocations.emplace_back(Allocation{.warehouse = std::string(warehouse)});
}

}  // namespace holdfast
