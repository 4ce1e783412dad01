#pragma once

// Which columns of a stock file mean what.

#include "domain/rows/stock.h"
#include "files/sheet.h"

namespace holdfast::files {

inline const Names sku_names = {"sku",         "skuid",    "skucode",  "itemcode",
                                "productcode", "商品编码", "商品编号", "sku编码",
                                "货号",        "商家编码", "itemid"};
inline const Names on_hand_names = {"onhand", "quantity", "qty",       "qtyonhand", "closing",
                                    "stock",  "stockqty", "库存数量",  "数量",      "库存",
                                    "库存量", "实际库存", "totalstock"};
inline const Names warehouse_names = {"warehouse", "warehouseid", "location",      "仓库",
                                      "仓库名称",  "仓库编码",    "warehousecode", "warehousename"};

inline const Names available_names = {"available", "available(noteditable)", "可用库存",
                                      "可售库存"};

// Headers that a person has named, for a file in no known layout. Empty where they have not.
struct ColumnMap {
  std::string sku, quantity, warehouse, committed;

  bool operator==(const ColumnMap&) const = default;
};

BOOST_DEFINE_ENUM_CLASS(LayoutKind, plain, shopify_inventory, shopify_locations, shopify_products,
                        magento, woocommerce)

struct Layout {
  LayoutKind kind{};
  CountBasis basis{};  // Of the quantities.
  Column sku{};
  // Several only for shopify_locations, where each header names a warehouse.
  std::vector<size_t> quantities{};
  Column warehouse{};
  std::vector<size_t> committed{};        // They are summed.
  Column available{};                     // Where it is not the quantity, and may be less.
  bool is_an_export = false;              // Holdfast's own.
  Column tracker{};                       // Blank where the shop keeps no count.
  Column in_stock{};                      // 0 where the shop does not sell what it has.
  Column on_hand{}, on_hand_recounted{};  // Shopify's figure, and the one typed beside it.
};

// Nothing if the row is no stock file's header.
std::optional<Layout> layout_of(const Header& header, const ColumnMap& map);
// What a header needs, for a person.
std::string columns_wanted(const ColumnMap& map);

}  // namespace holdfast::files
