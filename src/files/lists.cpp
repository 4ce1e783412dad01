#include "files/lists.h"

#include "files/sheet.h"

namespace holdfast::files {

OutsideList read_outside_list(const std::filesystem::path& file) {
  enum : size_t { sku, quantity, return_id, restocked, warehouse };
  const std::array<Column, 5> columns = {{
      {{"sku", "skuid", "商品编码"}},
      {{"expectedqty", "onhand", "quantity", "qty", "closing", "stock", "库存数量", "数量"}},
      {{"returnid", "return", "rma", "退货单号"}, false},
      {{"actualqty"}, false},
      {{"warehouse", "location", "仓库"}, false},
  }};
  OutsideList list;
  const std::vector<bool> has = read_sheet(file, columns, [&](const SheetRow& row) {
    const Quantity units = row.quantity(quantity);
    if (row.has(return_id)) {
      ListedUnits& listed = list.units[{row.name(return_id), row.name(sku)}];
      listed.received += units;
      listed.restocked += row.has(restocked) ? row.quantity(restocked) : units;
      return;
    }
    const std::pair level(row.name(sku), row.has(warehouse) ? row.name(warehouse) : "");
    if (list.units.try_emplace(level, ListedUnits{units}).first->second.received != units) {
      row.refuse(sku, "has another figure in an earlier row. Keep one");
    }
  });
  list.is_of_returns = has[return_id];
  return list;
}

}  // namespace holdfast::files
