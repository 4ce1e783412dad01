#include <fmt/core.h>

#include <algorithm>

#include "domain/compensations/attempts.h"
#include "domain/fingerprint.h"
#include "domain/orders/line_shares.h"
#include "domain/rules.h"
#include "domain/stock/levels.h"
#include "domain/stock/stock_change.h"

namespace holdfast {
namespace {

// An order being edited, with its parts by SKU.
class SoldGoods {
 public:
  struct Place {
    const OrderLine* line;
    Part* part;

    [[nodiscard]] Quantity unreturned(Quantity line_units) const {
      return line_units * part->per_unit - part->returned;
    }
  };

  explicit SoldGoods(Order& order) : order_(&order) {
    for (OrderLine& line : order.lines) {
      if (line.is_kit()) kits_[line.sku].push_back(&line);
      for (Part& part : line.parts) places_[part.sku].push_back({&line, &part});
    }
  }

  [[nodiscard]] Order& order() const { return *order_; }
  const std::vector<const OrderLine*>& kit_lines(const std::string& sku) { return kits_[sku]; }
  const std::vector<Place>& places(const std::string& sku) { return places_[sku]; }

  Quantity paid_and_out(const std::string& sku) {
    Quantity total;
    for (const Place& place : places(sku)) total += place.unreturned(place.line->kept());
    return order_->paid ? total : Quantity();
  }

  Quantity shipped_and_out(const std::string& sku) {
    Quantity total;
    for (const Place& place : places(sku)) total += place.unreturned(place.line->shipped);
    return total;
  }

 private:
  Order* order_;
  std::map<std::string, std::vector<const OrderLine*>> kits_;
  std::map<std::string, std::vector<Place>> places_;
};

class Orders {
 public:
  explicit Orders(Overlay& rows) : rows_(rows) {}
  SoldGoods& operator[](const std::string& id) {
    return goods_.try_emplace(id, rows_.edit<Order>(id)).first->second;
  }

 private:
  Overlay& rows_;
  std::map<std::string, SoldGoods> goods_;
};

// Apart from the units of a SKU that was ordered before it became a kit.
std::string kit_key(const std::string& sku) { return joined_id(sku, "kit"); }

Refusal more_than_is_out(const Order& order, const std::string& sku, Quantity out,
                         Quantity wanted) {
  return exceeds_order(order, sku,
                       fmt::format("{} paid for and not yet returned, not {}",
                                   to_string(std::max(out, Quantity())), to_string(wanted)));
}

// Sets the units aside, so that no other return can bring them back too.
MaybeRefusal claim(SoldGoods& sold, const ReturnedPart& part) {
  Order& order = sold.order();
  if (part.whole_kits.positive()) {
    Quantity& returning = order.returning[kit_key(part.line_sku)];
    Quantity out = -returning;
    for (const OrderLine* kit : sold.kit_lines(part.line_sku)) out += kit->kept() - kit->returned();
    if (part.whole_kits > out) return more_than_is_out(order, part.line_sku, out, part.whole_kits);
    returning += part.whole_kits;
  }
  const Quantity out = sold.paid_and_out(part.sku) - order.returning[part.sku];
  if (part.quantity > out) return more_than_is_out(order, part.sku, out, part.quantity);
  order.returning[part.sku] += part.quantity;
  return std::nullopt;
}

void add_parts(SoldGoods& sold, const Line& line, std::vector<ReturnedPart>& parts) {
  const auto add = [&](const std::string& sku, Quantity quantity, Quantity whole_kits) {
    parts.push_back(
        {line.order, line.sku, sku, quantity, line.warehouse, line.condition, whole_kits});
  };
  const auto& kit_lines = sold.kit_lines(line.sku);
  if (kit_lines.empty()) return add(line.sku, line.quantity, {});
  for (Quantity whole_kits = line.quantity; const Part& part : kit_lines.front()->parts) {
    add(part.sku, line.quantity * part.per_unit, std::exchange(whole_kits, {}));
  }
}

void release_claim(Order& order, const ReturnedPart& part) {
  const auto release = [&](const std::string& key, Quantity quantity) {
    const Quantity left = order.returning[key] -= quantity;
    if (left.zero()) order.returning.erase(key);
  };
  release(part.sku, part.quantity);
  if (part.whole_kits.positive()) release(kit_key(part.line_sku), part.whole_kits);
}

// Goods of a kit go to its components: those of today, where no order says what they were.
void add_goods(Overlay& rows, Totals& totals, const ReturnedPart& returned,
               const std::string& warehouse, Quantity quantity) {
  const Item& item = *rows.find<Item>(returned.sku);
  if (!item.is_kit())
    totals.push_back({item.id, warehouse, goods_in(quantity, returned.condition)});
  for (const Component& component : item.components) {
    if (rows.find<Item>(component.sku)->untracked) continue;
    totals.push_back(
        {component.sku, warehouse, goods_in(quantity * component.quantity, returned.condition)});
  }
}

// Marks up to `left` units as returned, on the lines that the return named before any others.
// Returns the rest.
Quantity take_back(Overlay& rows, SoldGoods& sold, const ReturnedPart& returned, Quantity left,
                   bool unshipped_too, Totals& totals) {
  std::vector<SoldGoods::Place> places = sold.places(returned.sku);
  std::ranges::stable_partition(
      places, [&](const SoldGoods::Place& place) { return place.line->sku == returned.line_sku; });
  for (const auto& place : places) {
    const Quantity out = place.unreturned(unshipped_too ? place.line->kept() : place.line->shipped);
    Quantity from_part = std::clamp(out, Quantity(), left);
    place.part->returned += from_part;
    left -= from_part;
    for (Allocation& allocation : place.part->allocations) {
      const Quantity sent = allocation.shipped + (unshipped_too ? allocation.open : Quantity());
      const Quantity units = std::min(from_part, sent - allocation.returned);
      if (!units.positive()) continue;
      allocation.returned += units;
      from_part -= units;
      add_goods(rows, totals, returned,
                returned.warehouse.empty() ? allocation.warehouse : returned.warehouse, units);
    }
  }
  return left;
}

Obstacle restock_unmatched(Overlay& rows, const ReturnedPart& part, Waiting waiting,
                           Totals& totals) {
  if (rows.find<Item>(part.sku) == nullptr) {
    if (waiting == Waiting::applies)
      return {unknown_sku(part.sku), backlog_id(WaitsFor::sku, part.sku)};
    rows.edit<Item>(part.sku).decimals = part.quantity.decimals();
  }
  const auto* item = rows.find<Item>(part.sku);
  if (auto refusal = check_decimals(item, {part.sku, part.quantity})) return {refusal};
  if (!item->untracked) add_goods(rows, totals, part, part.warehouse, part.quantity);
  return {};
}

Obstacle restock_sold(Overlay& rows, SoldGoods& sold, const ReturnedPart& part, Waiting waiting,
                      Totals& totals) {
  if (part.quantity > sold.paid_and_out(part.sku)) {
    return {exceeds_order(sold.order(), part.sku,
                          "had the units cancelled that this return waited for")};
  }
  if (waiting == Waiting::applies && part.quantity > sold.shipped_and_out(part.sku)) {
    return {Refusal{Code::wrong_state,
                    fmt::format("The shipment of {} for the order {} is not reported yet.",
                                part.sku, part.order)},
            backlog_id(WaitsFor::shipment, part.order)};
  }
  const Quantity unshipped = take_back(rows, sold, part, part.quantity, false, totals);
  if (unshipped.positive()) take_back(rows, sold, part, unshipped, true, totals);
  release_claim(sold.order(), part);
  return {};
}

}  // namespace

Obstacle try_to_apply(Overlay& rows, Return& received, Waiting waiting) {
  // A freeze comes first, since it changes the date of the goods.
  for (const ReturnedPart& part : received.parts) {
    if (waiting == Waiting::applies && !part.warehouse.empty() && is_frozen(rows, part.warehouse)) {
      return obstacle_to_stock_change(inventory_locked(part.warehouse));
    }
  }
  Orders orders(rows);
  Totals totals;
  Obstacle first_wait;
  for (const ReturnedPart& part : received.parts) {
    Obstacle obstacle = part.order.empty()
                            ? restock_unmatched(rows, part, waiting, totals)
                            : restock_sold(rows, orders[part.order], part, waiting, totals);
    if (!obstacle.refusal) continue;
    obstacle.sku = part.line_sku;
    if (obstacle.is_final()) return obstacle;
    if (!first_wait.refusal) first_wait = std::move(obstacle);
  }
  if (first_wait.refusal) return first_wait;

  consolidate(totals);
  const Cause cause{
      MovementKind::return_, received.id, received.occurred, {}, waiting == Waiting::overridden};
  if (auto refusal = apply_stock_change(rows, received.restocked, totals, cause)) {
    return obstacle_to_stock_change(std::move(*refusal));
  }
  received.restocked = std::move(totals);
  received.restocked_at = rows.now();
  received.parts.clear();
  return {};
}

void release_claims(Overlay& rows, const Return& received) {
  for (const ReturnedPart& part : received.parts) {
    if (!part.order.empty()) release_claim(rows.edit<Order>(part.order), part);
  }
}

MaybeRefusal claim_again(Overlay& rows, const Return& received) {
  Orders orders(rows);
  for (const ReturnedPart& part : received.parts) {
    if (auto refusal = part.order.empty() ? std::nullopt : claim(orders[part.order], part))
      return refusal;
  }
  return std::nullopt;
}

Outcome execute(Overlay& rows, const ReceiveReturn& command) {
  const Fingerprint fingerprint = fingerprint_of(command);
  if (auto repeat = answer_repeat<Return>(rows, command.id, fingerprint)) return *repeat;
  if (auto refusal = check_not_ahead(rows, command.occurred_at, "occurred_at")) return *refusal;

  auto received = rows.make<Return>(command.id);
  received.fingerprint = fingerprint;
  received.order = command.order;
  received.occurred = rows.moment(command.occurred_at);
  received.lines = command.lines;
  Orders orders(rows);
  for (Line& line : received.lines) {
    if (line.order.empty()) line.order = command.order;
    const auto* item = rows.find<Item>(line.sku);
    if (auto refusal = item != nullptr ? check_decimals(item, line) : std::nullopt) return *refusal;
    if (line.order.empty() || !line.warehouse.empty()) {
      if (auto refusal = resolve_warehouse(rows, line.warehouse)) return *refusal;
    }
    if (line.order.empty()) {
      received.parts.push_back(
          {{}, line.sku, line.sku, line.quantity, line.warehouse, line.condition});
      continue;
    }
    if (rows.find<Order>(line.order) == nullptr) return not_found(table_of<Order>, line.order);
    const size_t first_part = received.parts.size();
    add_parts(orders[line.order], line, received.parts);
    for (const ReturnedPart& part : std::span(received.parts).subspan(first_part)) {
      if (auto refusal = claim(orders[line.order], part)) return *refusal;
    }
  }
  return apply_or_defer(rows, std::move(received));
}

}  // namespace holdfast
