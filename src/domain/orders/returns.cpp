#include <fmt/core.h>

#include <algorithm>

#include "domain/compensations/attempts.h"
#include "domain/fingerprint.h"
#include "domain/orders/line_shares.h"
#include "domain/orders/sold_goods.h"
#include "domain/rules.h"
#include "domain/stock/levels.h"
#include "domain/stock/stock_change.h"

namespace holdfast {
namespace {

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

// The goods of one return, by when they count as having come in.
struct Restocking {
  Moment received;
  bool has_waited = false;
  Totals on_its_date{};
  std::vector<std::pair<Moment, Totals>> later{};

  // Goods cannot be back before they have left. Otherwise a count between the return and the report
  // of its shipment would cancel the one and not the other.
  Totals& totals_for(const Part& part) {
    const std::optional<Moment>& shipped = part.shipped_after_return;
    if (!has_waited || !shipped || !shipped->is_after(received)) return on_its_date;
    return later.emplace_back(*shipped, Totals()).second;
  }
};

// Marks up to `left` units as returned, on the lines that the return named before any others.
// Returns the rest.
Quantity take_back(Overlay& rows, SoldGoods& sold, const ReturnedPart& returned, Quantity left,
                   bool unshipped_too, Restocking& restocking) {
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
      add_goods(rows, restocking.totals_for(*place.part), returned,
                returned.warehouse.empty() ? allocation.warehouse : returned.warehouse, units);
    }
  }
  return left;
}

Obstacle restock_unmatched(Overlay& rows, const ReturnedPart& part, Waiting waiting,
                           Totals& totals) {
  if (rows.find<Item>(part.sku) == nullptr) {
    if (waiting != Waiting::overridden)
      return {unknown_sku(part.sku), backlog_id(WaitsFor::sku, part.sku)};
    rows.edit<Item>(part.sku).decimals = part.quantity.decimals();
  }
  const auto* item = rows.find<Item>(part.sku);
  if (auto refusal = check_decimals(item, {part.sku, part.quantity})) return {refusal};
  if (!item->untracked) add_goods(rows, totals, part, part.warehouse, part.quantity);
  return {};
}

MaybeRefusal check_sources_not_frozen(Overlay& rows, SoldGoods& sold, const std::string& sku) {
  for (const auto& place : sold.places(sku)) {
    for (const Allocation& allocation : place.part->allocations) {
      if (is_frozen(rows, allocation.warehouse)) return inventory_locked(allocation.warehouse);
    }
  }
  return std::nullopt;
}

Obstacle restock_sold(Overlay& rows, SoldGoods& sold, const ReturnedPart& part, Waiting waiting,
                      Restocking& restocking) {
  if (part.quantity > sold.paid_and_out(part.sku)) {
    return {exceeds_order(sold.order(), part.sku,
                          "had the units cancelled that this return waited for")};
  }
  if (waiting != Waiting::overridden && part.quantity > sold.shipped_and_out(part.sku)) {
    const bool may_be_set_aside = waiting == Waiting::freezes_first && part.warehouse.empty();
    if (auto frozen =
            may_be_set_aside ? check_sources_not_frozen(rows, sold, part.sku) : std::nullopt) {
      return obstacle_to_stock_change(std::move(*frozen));
    }
    return {Refusal{Code::wrong_state,
                    fmt::format("The shipment of {} for the order {} is not reported yet.",
                                part.sku, part.order)},
            backlog_id(WaitsFor::shipment, part.order)};
  }
  const Quantity unshipped = take_back(rows, sold, part, part.quantity, false, restocking);
  if (unshipped.positive()) take_back(rows, sold, part, unshipped, true, restocking);
  release_claim(sold.order(), part);
  return {};
}

Outcome answer_by_goods(Overlay& rows, const ReceiveReturn& repeat) {
  Ref<Return> earlier = rows.share<Return>(repeat.id);
  return have_the_same_goods(earlier->lines, repeat.lines) ? Outcome(std::move(earlier))
                                                           : id_reused(repeat.id);
}

// Fills in a new return, and claims its units from their orders.
MaybeRefusal take_in(Overlay& rows, const ReceiveReturn& command, Return& received) {
  if (auto refusal = check_not_ahead(rows, command.occurred_at, "occurred_at")) return refusal;

  received.order = command.order;
  received.occurred = rows.moment(command.occurred_at);
  received.lines = command.lines;
  Orders orders(rows);
  for (Line& line : received.lines) {
    if (line.order.empty()) line.order = command.order;
    const auto* item = rows.find<Item>(line.sku);
    if (auto refusal = item != nullptr ? check_decimals(item, line) : std::nullopt) return refusal;
    if (line.warehouse.empty()) line.warehouse = command.default_warehouse;
    if ((line.order.empty() && !received.is_past) || !line.warehouse.empty()) {
      if (auto refusal = resolve_warehouse(rows, line.warehouse)) return refusal;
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
      if (auto refusal = claim(orders[line.order], part)) return refusal;
    }
  }
  return std::nullopt;
}

}  // namespace

Obstacle try_to_apply(Overlay& rows, Return& received, Waiting waiting) {
  Orders orders(rows);

  for (const ReturnedPart& part : received.parts) {
    if (waiting != Waiting::overridden && !part.warehouse.empty() &&
        is_frozen(rows, part.warehouse)) {
      return obstacle_to_stock_change(inventory_locked(part.warehouse));
    }
  }
  Restocking restocking{received.occurred, !received.compensation.empty()};
  Obstacle first_wait;
  for (const ReturnedPart& part : received.parts) {
    Obstacle obstacle = part.order.empty()
                            ? restock_unmatched(rows, part, waiting, restocking.on_its_date)
                            : restock_sold(rows, orders[part.order], part, waiting, restocking);
    if (!obstacle.refusal) continue;
    obstacle.sku = part.line_sku;
    if (obstacle.is_final()) return obstacle;
    if (!first_wait.refusal || obstacle.refusal->code == Code::inventory_locked)
      first_wait = std::move(obstacle);
  }

  if (first_wait.refusal && waiting != Waiting::freezes_first) return first_wait;

  Totals restocked;
  restocking.later.emplace_back(received.occurred, std::move(restocking.on_its_date));
  for (auto& [moment, totals] : restocking.later) {
    consolidate(totals);
    const Cause cause{
        MovementKind::return_, received.id, moment, {}, waiting == Waiting::overridden};
    if (auto refusal = apply_stock_change(rows, {}, totals, cause))
      return obstacle_to_stock_change(std::move(*refusal));
    restocked.insert(restocked.end(), totals.begin(), totals.end());
  }
  if (first_wait.refusal) return first_wait;
  consolidate(restocked);
  received.restocked = std::move(restocked);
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
  const auto* earlier = rows.find<Return>(command.id);
  if (earlier != nullptr && earlier->fingerprint == loaded_fingerprint)
    return answer_by_goods(rows, command);
  if (auto repeat = answer_repeat<Return>(rows, command.id, fingerprint)) return *repeat;
  auto received = rows.make<Return>(command.id);
  received.fingerprint = fingerprint;
  if (auto refusal = take_in(rows, command, received)) return *refusal;
  return apply_or_defer(rows, std::move(received));
}

Outcome execute(Overlay& rows, const LoadReturn& command) {
  if (rows.find<Return>(command.id) != nullptr) return answer_by_goods(rows, command);
  auto received = rows.make<Return>(command.id);
  received.fingerprint = loaded_fingerprint;
  received.is_past = command.state == ReturnState::restocked;
  if (auto refusal = take_in(rows, command, received)) return *refusal;
  if (!received.is_past) {
    // The levels that were counted in do not have these goods, however long ago they came.
    received.occurred = rows.moment();
    return defer(rows, std::move(received));
  }
  Orders orders(rows);
  Restocking elsewhere;
  for (const ReturnedPart& part : std::exchange(received.parts, {})) {
    if (part.order.empty()) continue;
    SoldGoods& sold = orders[part.order];
    if (take_back(rows, sold, part, part.quantity, /*unshipped_too=*/false, elsewhere).positive())
      return exceeds_order(sold.order(), part.sku, "shipped fewer than this return brought back");
    release_claim(sold.order(), part);
  }
  received.restocked_at = received.occurred.at;
  return {rows.put_with_event(std::move(received), EventType::return_loaded), Effect::created};
}

}  // namespace holdfast
