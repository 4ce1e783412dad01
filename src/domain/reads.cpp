#include "domain/limits.h"
#include "domain/orders/order_changes.h"
#include "domain/rules.h"
#include "domain/sinks/sinks.h"
#include "domain/stock/levels.h"
#include "domain/stock/sales.h"

namespace holdfast {
namespace {

// What never runs out shows as the largest quantity that can be ordered.
Quantity sellable_units(Overlay& rows, const Item& item) {
  if (item.untracked) return limits::quantity;
  if (!item.is_kit()) return available_of(shop_of(rows), item);
  Quantity kits = limits::quantity;
  for (const Component& component : item.components) {
    const Item& part = *rows.find<Item>(component.sku);
    if (part.untracked) continue;
    kits = std::min(kits, available_of(shop_of(rows), part).whole_times(component.quantity));
  }
  return kits;
}

}  // namespace

Outcome execute(Overlay& rows, const ShowRow& command) {
  return with_row_type(command.table, [&]<class Row>(std::type_identity<Row>) -> Outcome {
    Ref<Row> row = rows.share<Row>(command.id);
    if constexpr (std::same_as<Row, Order>) {
      if (row) return current_order(rows, command.id);
    } else if constexpr (std::same_as<Row, Sale> || std::same_as<Row, Sink>) {
      if (row) return figures_of(rows, std::move(row));
    } else if constexpr (std::convertible_to<Ref<Row>, Reply>) {
      if (row) return row;
    }
    return not_found(command.table, command.id);
  });
}

Outcome execute(Overlay& rows, const ShowStock& command) {
  const auto* item = rows.find<Item>(command.id);
  if (item == nullptr) return not_found(table_of<Item>, command.id);
  auto figures = std::make_shared<StockFigures>(StockFigures{.sku = item->id});
  for (const Level& level : item->levels) {
    const Quantity available = available_in(shop_of(rows), *item, level);
    figures->levels.push_back({level.warehouse, level.counters, available});
    figures->counters += level.counters;
    figures->available += available;
  }
  if (item->is_kit()) figures->available = sellable_units(rows, *item);
  return Ref<StockFigures>(std::move(figures));
}

Outcome execute(Overlay& rows, const ShowWarehouse& command) {
  const Warehouse* warehouse = find_warehouse(shop_of(rows), command.id);
  if (warehouse == nullptr) return not_found(table_of<Shop>, command.id);
  return std::make_shared<const Warehouse>(*warehouse);
}

Outcome execute(Overlay& rows, const ShowAvailability& command) {
  std::vector<Availability> items;
  items.reserve(command.skus.size());
  for (const std::string& sku : command.skus) {
    const auto* item = rows.find<Item>(sku);
    items.push_back({sku, item != nullptr ? sellable_units(rows, *item) : Quantity()});
  }
  return items;
}

}  // namespace holdfast
