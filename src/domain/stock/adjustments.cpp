#include "domain/compensations/attempts.h"
#include "domain/fingerprint.h"
#include "domain/rules.h"
#include "domain/stock/levels.h"
#include "domain/stock/stock_change.h"

namespace holdfast {

Obstacle try_to_apply(Overlay& rows, Adjustment& adjustment, Waiting waiting) {
  Totals totals;
  for (const Line& line : adjustment.lines) {
    const auto* item = rows.find<Item>(line.sku);
    if (item == nullptr && line.quantity.negative()) return {unknown_sku(line.sku), {}, line.sku};
    if (auto refusal = check_decimals(item, line, "delta")) return {refusal, {}, line.sku};
    if (item != nullptr && item->is_kit()) return {kit_has_no_stock(line.sku), {}, line.sku};
    if (item != nullptr && item->untracked) continue;
    totals.push_back({line.sku, line.warehouse, goods_in(line.quantity, line.condition)});
  }
  consolidate(totals);
  const Cause cause{MovementKind::adjustment, adjustment.id, adjustment.occurred, adjustment.reason,
                    waiting == Waiting::overridden};
  if (auto refusal = apply_stock_change(rows, adjustment.applied, totals, cause)) {
    return obstacle_to_stock_change(std::move(*refusal));
  }
  adjustment.applied = std::move(totals);
  return {};
}

Outcome execute(Overlay& rows, const Adjust& command) {
  const Fingerprint fingerprint = fingerprint_of(command);
  if (auto repeat = answer_repeat<Adjustment>(rows, command.id, fingerprint)) return *repeat;
  if (auto refusal = check_not_ahead(rows, command.occurred_at, "occurred_at")) return *refusal;

  auto adjustment = rows.make<Adjustment>(command.id);
  adjustment.fingerprint = fingerprint;
  adjustment.reason = command.reason;
  adjustment.occurred = rows.moment(command.occurred_at);
  adjustment.lines = command.lines;
  for (Line& line : adjustment.lines) {
    if (auto refusal = resolve_warehouse(rows, line.warehouse)) return *refusal;
  }
  return apply_or_defer(rows, std::move(adjustment));
}

}  // namespace holdfast
