#include "files/layouts.h"

#include <fmt/core.h>

#include "base/json_writer.h"
#include "files/cells.h"

namespace holdfast::files {
namespace {

using enum CountBasis;

const Names committed_names = {"committed",   "committed(noteditable)",
                               "allocated",   "锁定库存",
                               "占用库存",    "locked",
                               "lockedstock", "reserved",
                               "reservedqty", "冻结库存",
                               "预占库存"};

std::vector<size_t> columns_named(const Header& header, const Names& names) {
  std::vector<size_t> columns;
  for (const std::string_view name : names) {
    if (const Column column = header.find({name})) columns.push_back(*column);
  }
  return columns;
}

std::optional<Layout> with_quantity(Column quantity, Layout layout) {
  if (!quantity || !layout.sku) return std::nullopt;
  layout.quantities = {*quantity};
  return layout;
}

std::optional<Layout> shopify_inventory(const Header& header) {
  if (!header.find({"handle", "unavailable", "available(noteditable)"})) return std::nullopt;
  return with_quantity(header.find(available_names),
                       {.kind = LayoutKind::shopify_inventory,
                        .basis = net_of_committed,
                        .sku = header.find({"sku"}),
                        .warehouse = header.find({"location"}),
                        .committed = columns_named(header, committed_names),
                        .on_hand = header.find({"onhand(current)"}),
                        .on_hand_recounted = header.find({"onhand(new)"})});
}

std::optional<Layout> shopify_locations(const Header& header) {
  static const Names no_location = {"",  // A spreadsheet may add empty columns.
                                    "handle",
                                    "title",
                                    "option1name",
                                    "option1value",
                                    "option2name",
                                    "option2value",
                                    "option3name",
                                    "option3value",
                                    "sku",
                                    "hscode",
                                    "coo"};
  if (!header.find({"handle"}) || !header.find({"coo", "hscode"}) || header.find({"location"}))
    return std::nullopt;
  Layout layout{LayoutKind::shopify_locations, net_of_committed, header.find({"sku"})};
  for (size_t column = 0; column < header.cells.size(); ++column) {
    if (std::ranges::count(no_location, header.plain_cells[column]) == 0)
      layout.quantities.push_back(column);
  }
  return layout.sku && !layout.quantities.empty() ? std::optional(layout) : std::nullopt;
}

std::optional<Layout> shopify_products(const Header& header) {
  return with_quantity(header.find({"variantinventoryqty", "inventoryquantity"}),
                       {.kind = LayoutKind::shopify_products,
                        .basis = net_of_committed,
                        .sku = header.find({"variantsku", "sku"}),
                        .tracker = header.find({"variantinventorytracker", "inventorytracker"})});
}

// Magento takes units off a source when they ship.
std::optional<Layout> magento(const Header& header) {
  const Column source = header.find({"sourcecode"});
  if (!source) return std::nullopt;
  return with_quantity(header.find({"quantity"}), {.kind = LayoutKind::magento,
                                                   .sku = header.find({"sku"}),
                                                   .warehouse = source,
                                                   .in_stock = header.find({"status"})});
}

// WooCommerce takes units off when they are paid for.
std::optional<Layout> woocommerce(const Header& header) {
  if (!header.find({"instock?", "backordersallowed?"})) return std::nullopt;
  return with_quantity(header.find({"stock"}),
                       {LayoutKind::woocommerce, net_of_committed, header.find({"sku"})});
}

// Its `available` leaves out holds, safety stock and whole warehouses, all of which are on hand.
std::optional<Layout> holdfast_export(const Header& header) {
  const Names all = {"sku", "warehouse", "onhand", "reserved", "committed", "damaged", "available"};
  if (columns_named(header, all).size() < all.size()) return std::nullopt;
  return with_quantity(header.find({"onhand"}), {.sku = header.find({"sku"}),
                                                 .warehouse = header.find({"warehouse"}),
                                                 .committed = columns_named(header, {"committed"}),
                                                 .is_an_export = true});
}

std::optional<Layout> plain(const Header& header, const ColumnMap& map) {
  const auto find = [&](const std::string& mapped, const Names& usual) {
    return mapped.empty() ? header.find(usual) : header.find({plain_header(mapped)});
  };
  Layout layout{.sku = find(map.sku, sku_names)};
  if (!layout.sku) return std::nullopt;
  layout.warehouse = find(map.warehouse, warehouse_names);
  // A mapped quantity may be net already.
  if (map.quantity.empty()) layout.committed = columns_named(header, committed_names);
  if (!map.committed.empty())
    layout.committed = columns_named(header, {plain_header(map.committed)});
  if ((!map.warehouse.empty() && !layout.warehouse) ||
      (!map.committed.empty() && layout.committed.empty())) {
    return std::nullopt;
  }
  const Column quantity = find(map.quantity, on_hand_names);
  const Column available = map.quantity.empty() ? header.find(available_names) : std::nullopt;
  // Without a column of committed units, only `available` keeps them off sale.
  if (!available || (quantity && !layout.committed.empty())) {
    layout.available = available;
    return with_quantity(quantity, layout);
  }
  layout.basis = net_of_committed;
  return with_quantity(available, layout);
}

}  // namespace

std::optional<Layout> layout_of(const Header& header, const ColumnMap& map) {
  if (map != ColumnMap()) return plain(header, map);
  for (const auto known : {holdfast_export, shopify_inventory, shopify_products, shopify_locations,
                           magento, woocommerce}) {
    if (auto layout = known(header)) return layout;
  }
  return plain(header, map);
}

std::string columns_wanted(const ColumnMap& map) {
  std::string wanted =
      fmt::format("{}; {}", map.sku.empty() ? one_of(sku_names) : to_json(map.sku),
                  map.quantity.empty() ? one_of(on_hand_names) : to_json(map.quantity));
  for (const std::string& mapped : {map.warehouse, map.committed}) {
    if (!mapped.empty()) wanted += "; " + to_json(mapped);
  }
  return wanted + ". Name others with --map sku=HEADER,quantity=HEADER";
}

}  // namespace holdfast::files
