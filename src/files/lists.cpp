#include "files/lists.h"

#include "files/layouts.h"

namespace holdfast::files {

OutsideList read_outside_list(Sheet sheet) {
  Names quantity_names = on_hand_names;
  quantity_names.insert(quantity_names.begin(), "expectedqty");
  const Header& header = sheet.find_header(
      [&](const Header& row) { return row.find(sku_names) && row.find(quantity_names); },
      one_of(sku_names) + "; " + one_of(quantity_names));
  const size_t sku = *header.find(sku_names);
  const size_t quantity = *header.find(quantity_names);
  const Column return_id = header.find({"returnid", "return", "rma", "退货单号"});
  const Column restocked = header.find({"actualqty"});
  const Column warehouse = header.find(warehouse_names);

  OutsideList list{.is_of_returns = return_id.has_value()};
  sheet.for_each_row([&](const SheetRow& row) {
    const Quantity units = row.quantity(quantity);
    if (return_id) {
      ListedUnits& listed = list.units[{row.name(*return_id), row.name(sku)}];
      listed.received += units;
      listed.restocked += restocked ? row.quantity(*restocked) : units;
      return;
    }
    const std::pair level(row.name(sku), warehouse ? row.name(*warehouse) : "");
    if (list.units.try_emplace(level, ListedUnits{units}).first->second.received != units) {
      row.refuse(sku, "has another figure in an earlier row. Keep one");
    }
  });
  return list;
}

}  // namespace holdfast::files
