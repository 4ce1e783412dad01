#include "api/lists.h"

#include <algorithm>

#include "api/filters.h"
#include "domain/rules.h"
#include "domain/stock/levels.h"
#include "wire/replies.h"

namespace holdfast::api {
namespace {

BOOST_DEFINE_ENUM_CLASS(Flag, false_, true_)

// `keep` is for what no index tells. So that a page's cost stays bounded, it may then come back
// short.
template <Numbered Row>
FillPage oldest_first(const Filters& filters, std::function<bool(const Row&)> keep = {}) {
  return [query = filters.query, keep = std::move(keep)](View& view, Page& page) {
    constexpr size_t passed_over_max = 10'000;
    Overlay rows(view, view.head());
    size_t passed_over = 0;
    view.list(table_of<Row>, query, [&](const AnyRow& found) {
      const Row& row = *static_cast<const Row*>(found.get());
      if (page.full() || passed_over == passed_over_max) {
        page.next_cursor = std::to_string(row.number);
        return false;
      }
      if (keep && !keep(row)) {
        ++passed_over;
      } else {
        rows.assume_stored(table_of<Row>, row.id, found);
        page.add(execute(rows, ShowRow{table_of<Row>, row.id}).reply);
      }
      return true;
    });
  };
}

template <class Row, class MakeShow>
FillPage by_name(Parameters& parameters, MakeShow make_show) {
  return [from = take_name_cursor(parameters), make_show](View& view, Page& page) {
    Overlay rows(view, view.head());
    view.scan(table_of<Row>, from, [&](const AnyRow& found) {
      const std::string& id = static_cast<const Row*>(found.get())->id;
      if (page.stops_before(cursor_of_name(id))) return false;
      rows.assume_stored(table_of<Row>, id, found);
      page.add(execute(rows, make_show(id)).reply);
      return true;
    });
  };
}

template <class Row>
FillPage by_name(Parameters& parameters) {
  return by_name<Row>(parameters, [](const std::string& id) { return ShowRow{table_of<Row>, id}; });
}

bool holds(const Order& order, const std::string& sku,
           const std::optional<std::string>& warehouse) {
  const auto is_open_there = [&](const Allocation& allocation) {
    return allocation.open.positive() && (!warehouse || allocation.warehouse == warehouse);
  };
  return std::ranges::any_of(order.lines, [&](const OrderLine& line) {
    return std::ranges::any_of(line.parts, [&](const Part& part) {
      return (part.sku == sku || line.sku == sku) &&
             std::ranges::any_of(part.allocations, is_open_there);
    });
  });
}

}  // namespace

FillPage list_orders(std::string&& /*id*/, Parameters& parameters) {
  return oldest_first<Order>(Filters(parameters)
                                 .by_name(Index::customer)
                                 .by_name(Index::sku)
                                 .by<OrderState>(Index::state));
}

FillPage list_holds(std::string&& sku, Parameters& parameters) {
  Filters filters(parameters);
  filters.query.terms = {{Index::sku, sku}, {Index::holding, ""}};
  return oldest_first<Order>(
      filters, [sku = std::move(sku), warehouse = parameters.take("warehouse", parse_name)](
                   const Order& order) { return holds(order, sku, warehouse); });
}

FillPage list_refunds(std::string&& /*id*/, Parameters& parameters) {
  return oldest_first<Refund>(
      Filters(parameters).by_name(Index::order).by<RefundState>(Index::state, RefundState::due));
}

FillPage list_returns(std::string&& /*id*/, Parameters& parameters) {
  return oldest_first<Return>(
      Filters(parameters).by_name(Index::order).by_name(Index::sku).by<ReturnState>(Index::state));
}

FillPage list_adjustments(std::string&& /*id*/, Parameters& parameters) {
  return oldest_first<Adjustment>(Filters(parameters).by<AdjustmentState>(Index::state));
}

FillPage list_counts(std::string&& /*id*/, Parameters& parameters) {
  return oldest_first<Count>(Filters(parameters));
}

FillPage list_transfers(std::string&& /*id*/, Parameters& parameters) {
  return oldest_first<Transfer>(Filters(parameters));
}

FillPage list_freezes(std::string&& /*id*/, Parameters& parameters) {
  return oldest_first<Freeze>(
      Filters(parameters).by_name(Index::warehouse).by<FreezeState>(Index::state));
}

FillPage list_compensations(std::string&& /*id*/, Parameters& parameters) {
  Filters filters(parameters);
  // Whoever asks after one return wants its compensation, however old.
  const bool asks_after_one = !filters.by_name(Index::reference).query.terms.empty();
  return oldest_first<Compensation>(
      filters.by_name(Index::sku)
          .by<CompensationKind>(Index::kind)
          .by<CompensationState>(Index::state)
          .by<FailureCause>(Index::cause)
          .by<Flag>(Index::archived, asks_after_one ? std::nullopt : std::optional(Flag::false_)));
}

FillPage list_audit(std::string&& /*id*/, Parameters& parameters) {
  return oldest_first<AuditEntry>(Filters(parameters)
                                      .by_name(Index::target)
                                      .by_name(Index::actor)
                                      .by<AuditAction>(Index::action));
}

FillPage list_alerts(std::string&& /*id*/, Parameters& parameters) {
  return oldest_first<Alert>(Filters(parameters)
                                 .by_name(Index::subject)
                                 .by<AlertKind>(Index::kind)
                                 .by<AlertState>(Index::state));
}

FillPage list_keys(std::string&& /*id*/, Parameters& parameters) {
  return [from = take_name_cursor(parameters)](View& view, Page& page) {
    const Ref<Keyring> ring = view.find<Keyring>("");
    for (const Key& key : ring ? std::span(ring->keys) : std::span<const Key>()) {
      if (key.id < from) continue;
      if (page.stops_before(cursor_of_name(key.id))) return;
      page.add(Reply(std::make_shared<const ShownKey>(ShownKey{key})));
    }
  };
}

FillPage list_sinks(std::string&& /*id*/, Parameters& parameters) {
  return by_name<Sink>(parameters);
}

FillPage list_parked(std::string&& /*id*/, Parameters& parameters) {
  return oldest_first<ParkedEvent>(Filters(parameters)
                                       .by_name(Index::sink)
                                       .by_name(Index::subject)
                                       .by<ParkedState>(Index::state, ParkedState::parked));
}

FillPage list_movements(std::string&& /*id*/, Parameters& parameters) {
  Filters filters(parameters);
  filters.by_name(Index::reference)
      .by_name(Index::sku)
      .by_name(Index::warehouse)
      .by<MovementKind>(Index::kind);
  return [query = std::move(filters.query)](View& view, Page& page) {
    view.list_movements(query, [&](const Recorded<Movement>& movement) {
      if (page.stops_before(std::to_string(movement.number))) return false;
      page.add(movement);
      return true;
    });
  };
}

FillPage list_stock(std::string&& /*id*/, Parameters& parameters) {
  return by_name<Item>(parameters, [](const std::string& sku) { return ShowStock{sku}; });
}

FillPage list_items(std::string&& /*id*/, Parameters& parameters) {
  return by_name<Item>(parameters);
}

FillPage list_sales(std::string&& /*id*/, Parameters& parameters) {
  return by_name<Sale>(parameters);
}

FillPage list_warehouses(std::string&& /*id*/, Parameters& parameters) {
  return [from = take_name_cursor(parameters)](View& view, Page& page) {
    Overlay rows(view, view.head());
    for (const Warehouse& warehouse : shop_of(rows).warehouses) {
      if (warehouse.id < from) continue;
      if (page.stops_before(cursor_of_name(warehouse.id))) return;
      page.add(execute(rows, ShowWarehouse{warehouse.id}).reply);
    }
  };
}

}  // namespace holdfast::api
