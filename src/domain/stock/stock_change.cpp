#include "domain/stock/stock_change.h"

#include <algorithm>

#include "domain/limits.h"
#include "domain/stock/flow.h"
#include "domain/stock/levels.h"

namespace holdfast {
namespace {

auto level_of(const LevelTotal& total) { return std::tie(total.sku, total.warehouse); }

Quantity missing_from(const Counters& counters) {
  return std::max(Quantity(), -counters.unpromised());
}

// The part of a change to on_hand that the level's last count already holds.
Quantity part_already_counted(const Level& level, const Counters& change, const Moment& occurred) {
  if (change.on_hand.zero() || !count_came_after(level, occurred)) return {};
  // A net count added back what was committed, so units shipped from that are still in on_hand.
  const bool net = level.count_basis == CountBasis::net_of_committed;
  return net ? change.on_hand - change.committed : change.on_hand;
}

MaybeRefusal apply_to_level(Overlay& rows, const LevelTotal& where, Counters change,
                            const Cause& cause, std::vector<Shortfall>& shortfalls) {
  if (change == Counters{}) return std::nullopt;
  const bool moves_goods = !change.on_hand.zero() || !change.damaged.zero();
  if (moves_goods && !cause.overrides_freezes && is_frozen(rows, where.warehouse)) {
    return inventory_locked(where.warehouse);
  }

  Level& level = edit_level(rows, where.sku, where.warehouse);
  const Quantity already_counted = part_already_counted(level, change, cause.occurred);
  change.on_hand -= already_counted;
  for (const auto goods : {&Counters::on_hand, &Counters::damaged}) {
    if ((change.*goods).negative() && -(change.*goods) > level.counters.*goods) {
      shortfalls.push_back({where.sku, -(change.*goods), level.counters.*goods, where.warehouse});
    }
  }
  if (!change.on_hand.zero() || !change.committed.zero()) {
    record_flow(rows, where.sku, level, {cause.occurred.at, change.on_hand, change.committed});
  }
  move_level(rows, where.sku, level, change, cause, already_counted);
  return std::nullopt;
}

}  // namespace

void consolidate(Totals& totals) {
  if (totals.size() < 2) return;
  std::ranges::sort(totals, {}, level_of);
  auto last = totals.begin();
  for (auto next = last + 1; next != totals.end(); ++next) {
    if (level_of(*next) == level_of(*last)) {
      last->counters += next->counters;
    } else if (++last != next) {
      *last = std::move(*next);
    }
  }
  totals.erase(last + 1, totals.end());
}

Counters goods_in(Quantity quantity, Condition condition) {
  return condition == Condition::damaged ? Counters{.damaged = quantity}
                                         : Counters{.on_hand = quantity};
}

MaybeRefusal apply_stock_change(Overlay& rows, const Totals& applied, const Totals& wanted,
                                const Cause& cause) {
  std::vector<Shortfall> shortfalls;
  auto old_total = applied.begin();
  auto new_total = wanted.begin();
  while (old_total != applied.end() || new_total != wanted.end()) {
    const bool old_is_next =
        new_total == wanted.end() ||
        (old_total != applied.end() && level_of(*old_total) < level_of(*new_total));
    const LevelTotal& where = old_is_next ? *old_total : *new_total;
    Counters change = old_is_next ? Counters{} : (new_total++)->counters;
    if (old_total != applied.end() && level_of(*old_total) == level_of(where)) {
      change = change - (old_total++)->counters;
    }
    if (auto refusal = apply_to_level(rows, where, change, cause, shortfalls)) return refusal;
  }
  if (!shortfalls.empty()) return out_of_stock(std::move(shortfalls));
  return std::nullopt;
}

std::vector<LevelChange> level_changes_since(Overlay& rows, const Overlay::Savepoint& since) {
  std::vector<LevelChange> changes;
  for (const auto [before, after] : rows.changed_since<Item>(since)) {
    for (const Level& level : after->levels) {
      const Level* old = before != nullptr ? find_level(*before, level.warehouse) : nullptr;
      const Counters was = old != nullptr ? old->counters : Counters();
      if (was != level.counters)
        changes.push_back({after->id, level.warehouse, was, level.counters});
    }
  }
  return changes;
}

void move_level(Overlay& rows, const std::string& sku, Level& level, const Counters& change,
                const Cause& cause, Quantity already_counted) {
  const Counters before = level.counters;
  const Counters& after = level.counters += change;
  if (after.on_hand.magnitude() > limits::counter || after.damaged > limits::counter) {
    throw QuantityOutOfRange();
  }
  const Time occurred_at = cause.occurred.at;
  rows.record({.sku = sku,
               .warehouse = level.warehouse,
               .reference = std::string(cause.reference),
               .actor = std::string(rows.caller.actor),
               .before = before,
               .after = after,
               .kind = cause.kind,
               .reason = std::string(cause.reason),
               .occurred_at = occurred_at != rows.now() ? std::optional(occurred_at) : std::nullopt,
               .already_counted = already_counted});
  if (change.on_hand.negative() && missing_from(after) > missing_from(before)) {
    const Quantity available = available_of(shop_of(rows), *rows.find<Item>(sku));
    rows.emit(EventType::stock_shortage,
              std::make_shared<const StockNotice>(
                  StockNotice{sku, available, level.warehouse, missing_from(after)}));
  }
}

}  // namespace holdfast
