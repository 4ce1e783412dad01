#include "api/reports.h"

#include "api/filters.h"
#include "engine/check/returns.h"
#include "wire/replies.h"

namespace holdfast::api {
namespace {

struct ReturnedUnits {
  Quantity expected, actual;
};

// By the SKUs that the return named. A kit's component gets a row only if its movements are wrong.
std::map<std::string, ReturnedUnits> units_by_sku(const Return& received, const Totals& unmoved) {
  std::map<std::string, ReturnedUnits> units;
  for (const Line& line : received.lines) {
    units[line.sku].expected += line.quantity;
    if (received.state == ReturnState::restocked) units[line.sku].actual += line.quantity;
  }
  for (const LevelTotal& missing : unmoved) {
    if (!units.contains(missing.sku)) {
      Quantity restocked;
      for (const LevelTotal& total : received.restocked) {
        if (total.sku == missing.sku) restocked += total.counters.goods();
      }
      units[missing.sku] = {restocked, restocked};
    }
    units[missing.sku].actual -= missing.counters.goods();
  }
  return units;
}

void add_return(const Return& received, const Totals& unmoved, Page& page) {
  if (received.is_past) return;
  std::optional<int64_t> seconds;
  if (received.restocked_at) {
    seconds = std::chrono::floor<std::chrono::seconds>(*received.restocked_at - received.created_at)
                  .count();
  }
  for (const auto& row : units_by_sku(received, unmoved)) {
    page.add_object([&](JsonWriter& json) {
      json.field("return_id", received.id);
      json.field("sku_id", row.first);
      json.field("expected_qty", row.second.expected);
      json.field("actual_qty", row.second.actual);
      json.field("time_diff", seconds);
      json.field("state", received.state);
    });
  }
}

struct Period {
  uint64_t first_movement = 0;
  Time until;
};

void add_level(View& view, const std::string& sku, const Level& level, const Period& period,
               Page& page) {
  std::optional<Quantity> closing;
  Quantity in;
  Quantity out;
  const Query query{
      .terms = {{Index::sku, sku}, {Index::warehouse, level.warehouse}, {Index::goods, ""}},
      .from_number = period.first_movement};
  view.list_movements(query, [&](const Recorded<Movement>& recorded) {
    const Movement& movement = recorded.entry;
    if (!closing) closing = movement.before.on_hand;
    if (recorded.at >= period.until) return false;
    closing = movement.after.on_hand;
    const Quantity change = movement.after.on_hand - movement.before.on_hand;
    (change.positive() ? in : out) += change.magnitude();
    return true;
  });
  if (!closing) closing = level.counters.on_hand;
  page.add_object([&](JsonWriter& json) {
    json.field("sku", sku);
    json.field("warehouse", level.warehouse);
    json.field("opening", *closing - in + out);
    json.field("in", in);
    json.field("out", out);
    json.field("closing", closing);
  });
}

}  // namespace

FillPage report_returns(std::string&& /*id*/, Parameters& parameters) {
  return [query = Filters(parameters).query](View& view, Page& page) {
    list_returns_with_unmoved(view, query, [&](const Return& received, const Totals& unmoved) {
      if (page.stops_before(std::to_string(received.number))) return false;
      add_return(received, unmoved, page);
      return true;
    });
  };
}

FillPage report_stock(std::string&& /*id*/, Parameters& parameters) {
  const auto since = parameters.take("since", wire::parse_time_or_throw);
  const Time until = parameters.take("until", wire::parse_time_or_throw).value_or(Time::max());
  const auto sku = parameters.take("sku", parse_name);
  const std::string from = std::max(take_name_cursor(parameters), sku.value_or(""));
  return [=](View& view, Page& page) {
    Period period{view.head().movement_count, until};
    view.list_movements({.since = since}, [&](const Recorded<Movement>& first) {
      period.first_movement = first.number;
      return false;
    });
    view.scan<Item>(from, [&](const Item& item) {
      if ((sku && item.id != *sku) || page.stops_before(cursor_of_name(item.id))) return false;
      for (const Level& level : item.levels) add_level(view, item.id, level, period, page);
      return true;
    });
  };
}

}  // namespace holdfast::api
