#include "domain/stock/stock_events.h"

#include "domain/stock/levels.h"

namespace holdfast {

void report_stock_levels(Overlay& rows, const Overlay::Savepoint& since) {
  for (const auto [before, after] : rows.changed_since<Item>(since)) {
    // A SKU's first goods are not a comeback.
    if (before == nullptr || before->levels.empty() || after->untracked) continue;
    const Quantity was = available_of(shop_of(rows), *before);
    const Quantity is = available_of(shop_of(rows), *after);
    const auto report = [&, sku = &after->id](EventType type) {
      rows.emit(type, std::make_shared<const StockNotice>(StockNotice{*sku, is}));
    };
    const auto is_low = [](const Item& item, Quantity available) {
      return item.low_stock_threshold && available <= *item.low_stock_threshold;
    };
    if (is_low(*after, is) && !is_low(*before, was)) report(EventType::stock_low);
    if (was.positive() && !is.positive()) report(EventType::stock_sold_out);
    if (!was.positive() && is.positive()) report(EventType::stock_back_in_stock);
  }
}

}  // namespace holdfast
