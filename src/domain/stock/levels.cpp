#include "domain/stock/levels.h"

#include <fmt/core.h>

#include <algorithm>

namespace holdfast {
namespace {

template <class Element>
const Element* find_sorted(const std::vector<Element>& elements, std::string_view name,
                           std::string Element::* key) {
  const auto found = std::ranges::lower_bound(elements, name, {}, key);
  return found != elements.end() && (*found).*key == name ? &*found : nullptr;
}

template <class Element>
Element& find_or_insert(std::vector<Element>& elements, std::string_view name,
                        std::string Element::* key, Element blank = {}) {
  const auto found = std::ranges::lower_bound(elements, name, {}, key);
  if (found != elements.end() && (*found).*key == name) return *found;
  blank.*key = name;
  return *elements.insert(found, std::move(blank));
}

}  // namespace

const Shop& shop_of(Overlay& rows) {
  static const Shop empty;
  const auto* shop = rows.find<Shop>("");
  return shop != nullptr ? *shop : empty;
}

const Warehouse* find_warehouse(const Shop& shop, std::string_view id) {
  return find_sorted(shop.warehouses, id, &Warehouse::id);
}

Warehouse& edit_warehouse(Overlay& rows, std::string_view id) {
  return find_or_insert(rows.edit<Shop>("").warehouses, id, &Warehouse::id,
                        {.priority = Warehouse::default_priority});
}

bool is_frozen(Overlay& rows, std::string_view warehouse) {
  return std::ranges::any_of(find_warehouse(shop_of(rows), warehouse)->freezes,
                             [&](const OpenFreeze& freeze) { return freeze.ends_at > rows.now(); });
}

Refusal inventory_locked(const std::string& warehouse) {
  return {Code::inventory_locked,
          fmt::format("The warehouse {} is frozen for a stock-take.", warehouse), warehouse};
}

MaybeRefusal check_declared(Overlay& rows, const std::string& warehouse) {
  if (find_warehouse(shop_of(rows), warehouse) != nullptr) return std::nullopt;
  return Refusal{
      Code::unknown_warehouse,
      fmt::format("The warehouse {} is not declared. Post its settings first.", warehouse),
      warehouse};
}

void declare_first_warehouse(Overlay& rows) {
  if (shop_of(rows).warehouses.empty()) edit_warehouse(rows, "main");
}

MaybeRefusal resolve_warehouse(Overlay& rows, std::string& warehouse) {
  declare_first_warehouse(rows);
  if (!warehouse.empty()) return check_declared(rows, warehouse);
  const auto& declared = shop_of(rows).warehouses;
  if (declared.size() > 1) {
    return Refusal{Code::warehouse_required,
                   "There are several warehouses. Name one in each line."};
  }
  warehouse = declared.front().id;
  return std::nullopt;
}

const Level* find_level(const Item& item, std::string_view warehouse) {
  return find_sorted(item.levels, warehouse, &Level::warehouse);
}

Level& edit_level(Overlay& rows, std::string_view sku, std::string_view warehouse) {
  return find_or_insert(rows.edit<Item>(sku).levels, warehouse, &Level::warehouse);
}

Quantity available_in(const Shop& shop, const Item& item, const Level& level) {
  if (find_warehouse(shop, level.warehouse)->unsellable) return {};
  return level.counters.unpromised() - item.safety_stock;
}

Quantity available_of(const Shop& shop, const Item& item) {
  Quantity total;
  for (const Level& level : item.levels) total += available_in(shop, item, level);
  return total;
}

}  // namespace holdfast
