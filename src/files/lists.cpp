#include "files/lists.h"

#include "files/layouts.h"

namespace holdfast::files {

OutsideList read_outside_list(Sheet sheet) {
  Names quantity_names = on_hand_names;
  quantity_names.insert(quantity_names.begin(), "expectedqty");
  const auto quantity_in = [&](const Header& row) {
    const Column on_hand = row.find(quantity_names);
    return on_hand ? on_hand : row.find(available_names);
  };
  const Header& header =
      sheet.find_header([&](const Header& row) { return row.find(sku_names) && quantity_in(row); },
                        one_of(sku_names) + "; " + one_of(quantity_names));
  const size_t sku = *header.find(sku_names);
  const size_t quantity = *quantity_in(header);
  const Column return_id = header.find({"returnid", "return", "rma", "退货单号"});
  const Column restocked = header.find({"actualqty"});
  const Column warehouse = header.find(warehouse_names);

  const Column locked = header.find({"locked", "lockedstock"});

  OutsideList list{{header.find(quantity_names) ? ListedFigure::on_hand : ListedFigure::available}};
  if (locked) list.figures.push_back(ListedFigure::locked);
  if (return_id) list.figures = {ListedFigure::received, ListedFigure::restocked};
  sheet.for_each_row([&](const SheetRow& row) {
    const Quantity units = row.quantity(quantity);
    if (return_id) {
      ListedUnits& listed = list.units[{row.name(*return_id), row.name(sku)}];
      listed[0] += units;
      listed[1] += restocked ? row.quantity(*restocked) : units;
      return;
    }
    const std::pair level(row.name(sku), warehouse ? row.name(*warehouse) : "");
    const ListedUnits listed{units, locked ? row.quantity(*locked) : Quantity()};
    if (list.units.try_emplace(level, listed).first->second != listed) {
      row.refuse(sku, "has another figure in an earlier row. Keep one");
    }
  });
  return list;
}

}  // namespace holdfast::files
