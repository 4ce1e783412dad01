#include <fmt/core.h>

#include <algorithm>

#include "domain/limits.h"
#include "domain/rules.h"
#include "domain/stock/levels.h"

namespace holdfast {
namespace {

bool has_counter(const Item& item, const auto& matches) {
  return std::ranges::any_of(item.levels, [&](const Level& level) {
    const auto& [on_hand, reserved, committed, damaged] = level.counters;
    return matches(on_hand) || matches(reserved) || matches(committed) || matches(damaged);
  });
}

Refusal item_in_use(const Item& item, std::string_view problem) {
  return {Code::item_in_use, fmt::format("{} {}.", item.id, problem), item.id};
}

MaybeRefusal set_components(Overlay& rows, Item& kit, const std::vector<Line>& lines) {
  if (!lines.empty() && kit.used_in_kits > 0) {
    return invalid_field("components",
                         fmt::format("would put a kit inside a kit, as {} is a component", kit.id));
  }
  if (!lines.empty() && has_counter(kit, [](Quantity counter) { return !counter.zero(); })) {
    return item_in_use(kit, "has stock or holds, so it cannot become a kit");
  }
  for (const Component& old : kit.components) --rows.edit<Item>(old.sku).used_in_kits;
  kit.components.clear();
  for (const Line& line : lines) {
    const auto* component = rows.find<Item>(line.sku);
    if (line.sku == kit.id || (component != nullptr && component->is_kit())) {
      return invalid_field(fmt::format("components[{}].sku", line.position),
                           "would put a kit inside a kit");
    }
    if (component == nullptr) return unknown_sku(line.sku);
    if (auto refusal = check_decimals(component, line, "quantity", "components")) return refusal;
    ++rows.edit<Item>(line.sku).used_in_kits;
    kit.components.push_back({line.sku, line.quantity});
  }
  return std::nullopt;
}

MaybeRefusal check_item(const Item& item, int64_t decimals_before) {
  const auto too_fine = [&](Quantity quantity) { return quantity.decimals() > item.decimals; };
  for (const auto& [field, quantity] :
       {std::pair("safety_stock", item.safety_stock),
        {"backorder_limit", item.backorder_limit},
        {"low_stock_threshold", item.low_stock_threshold.value_or(Quantity())}}) {
    if (too_fine(quantity)) return invalid_field(field, "has more decimals than the item allows");
    if (item.is_kit() && !quantity.zero()) return invalid_field(field, "does not apply to a kit");
  }
  if (item.is_kit() && item.decimals > 0) return invalid_field("decimals", "must be 0 for a kit");
  if (item.is_kit() && item.untracked) return invalid_field("tracked", "must be true for a kit");
  if (item.decimals < decimals_before && (item.used_in_kits > 0 || has_counter(item, too_fine))) {
    return item_in_use(item, "is in a kit or has finer stock, so its decimals cannot fall");
  }
  return std::nullopt;
}

}  // namespace

Outcome execute(Overlay& rows, const SetItem& command) {
  const auto* stored = rows.find<Item>(command.id);
  Item item = stored != nullptr ? *stored : Item{.id = command.id};
  const int64_t decimals_before = item.decimals;
  item.name = command.name.applied_to(item.name);
  item.untracked = !command.tracked.applied_to(!item.untracked, true);
  item.paused = command.paused.applied_to(item.paused);
  item.decimals = command.decimals.applied_to(item.decimals);
  item.safety_stock = command.safety_stock.applied_to(item.safety_stock);
  item.backorder_limit = command.backorder_limit.applied_to(item.backorder_limit);
  item.low_stock_threshold = command.low_stock_threshold.applied_to(item.low_stock_threshold);
  if (command.components.given) {
    const auto lines = command.components.applied_to(std::vector<Line>());
    if (auto refusal = set_components(rows, item, lines)) return *refusal;
  }
  if (auto refusal = check_item(item, decimals_before)) return *refusal;
  Ref<Item> saved = rows.put(std::move(item));
  rows.emit(EventType::item_changed, saved);
  return saved;
}

Outcome execute(Overlay& rows, const SetWarehouse& command) {
  Warehouse& warehouse = edit_warehouse(rows, command.id);
  if (shop_of(rows).warehouses.size() > limits::warehouses) {
    return Refusal{Code::too_many, fmt::format("There can be {} warehouses.", limits::warehouses)};
  }
  warehouse.priority = command.priority.applied_to(warehouse.priority, Warehouse::default_priority);
  warehouse.regions = command.regions.applied_to(warehouse.regions);
  warehouse.unsellable = !command.sellable.applied_to(!warehouse.unsellable, true);
  auto saved = std::make_shared<const Warehouse>(warehouse);
  rows.emit(EventType::warehouse_changed, saved);
  return saved;
}

}  // namespace holdfast
