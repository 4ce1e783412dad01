#include "domain/compensations/attempts.h"
#include "domain/oversight/audit.h"
#include "domain/rules.h"
#include "domain/stock/levels.h"
#include "domain/stock/stock_change.h"

namespace holdfast {

Outcome execute(Overlay& rows, const Repair& command) {
  const RepairPlan& plan = command.plan;
  const std::string id = std::to_string(plan.repairs_before + 1);
  Audit audit(rows, AuditAction::repair, id, command.reason);
  if (rows.edit<CheckRecord>("").repair_count++ != plan.repairs_before) return stale_plan();

  for (const LevelRepair& repair : plan.levels) {
    if (check_declared(rows, repair.warehouse)) edit_warehouse(rows, repair.warehouse);
    Level& level = edit_level(rows, repair.sku, repair.warehouse);
    if (level.counted_at() != repair.counted_at) return stale_plan();
    level.counters += -repair.unrecorded;
    for (const auto& [reference, change, already_counted] : repair.corrections) {
      const Cause cause = reference.empty()
                              ? Cause{MovementKind::repair, id, rows.moment(), command.reason}
                              : Cause{MovementKind::return_, reference, rows.moment(), "repair"};
      move_level(rows, repair.sku, level, change, cause, already_counted);
    }
  }
  for (const SaleCounterRepair& repair : plan.sale_counters) {
    rows.edit<SaleCounter>(repair.id).taken += repair.change;
  }
  for (const std::string& lost : plan.returns) compensate_afresh(rows, table_of<Return>, lost);
  for (const std::string& lost : plan.adjustments)
    compensate_afresh(rows, table_of<Adjustment>, lost);
  return {audit.record(), Effect::created};
}

}  // namespace holdfast
