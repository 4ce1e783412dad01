#include "engine/check/returns.h"

#include <fmt/core.h>

namespace holdfast {
namespace {

void check_is_awaited(View& view, FindingKind kind, const auto& document,
                      std::vector<std::string>& to_repair, CheckReport& report) {
  if (document.state != decltype(document.state)::pending) return;
  const Ref<Compensation> compensation = view.find<Compensation>(document.compensation);
  if (compensation && compensation->state == CompensationState::pending) return;
  if (!report.count_finding()) return;
  report.findings.push_back({kind, document.id,
                             "It is pending, but no compensation is waiting for it.",
                             "Give it a new compensation, and try that at once."});
  to_repair.push_back(document.id);
}

void check_return(View& view, const Return& received, CheckReport& report) {
  ++report.returns;
  check_is_awaited(view, received, report);
  const Totals missing = unmoved_by(view, received);
  if (missing.empty() || !report.count_finding()) return;
  report.findings.push_back({FindingKind::return_, received.id,
                             fmt::format("The return {}.", describe_unmoved(missing.front()))});
}

}  // namespace

Totals unmoved_by(View& view, const Return& received) {
  Totals totals = received.restocked;
  view.list_movements({{{Index::reference, received.id}}}, [&](const Recorded<Movement>& recorded) {
    const Movement& movement = recorded.entry;
    if (movement.kind == MovementKind::return_) {
      totals.push_back({movement.sku, movement.warehouse, -movement.full_change()});
    }
    return true;
  });
  consolidate(totals);
  std::erase_if(totals, [](const LevelTotal& total) { return total.counters == Counters(); });
  return totals;
}

std::string describe_unmoved(const LevelTotal& missing) {
  const Quantity units = missing.counters.on_hand + missing.counters.damaged;
  return fmt::format("moved {} {} of {} into {} than it restocked", to_string(units.magnitude()),
                     units.negative() ? "more" : "less", missing.sku, missing.warehouse);
}

CheckReport check_returns(View& view, Time since, const std::stop_token& stop) {
  CheckReport report{.as_of = view.head().at};
  view.list<Return>({.since = since}, [&](const Return& received) {
    stop_if_asked(stop);
    check_return(view, received, report);
    return true;
  });
  std::string last_id;
  view.list_movements({{{Index::kind, "return"}}, since}, [&](const Recorded<Movement>& recorded) {
    stop_if_asked(stop);
    ++report.movements;
    const std::string& id = recorded.entry.reference;
    if (std::exchange(last_id, id) == id) return true;
    const Ref<Return> received = view.find<Return>(id);
    if (!received && report.count_finding()) {
      report.findings.push_back(
          {FindingKind::return_, id, "It moved stock, but it is not stored."});
    }
    if (received && received->created_at < since) check_return(view, *received, report);
    return true;
  });
  return report;
}

void check_is_awaited(View& view, const Return& received, CheckReport& report) {
  check_is_awaited(view, FindingKind::return_, received, report.plan.returns, report);
}

void check_is_awaited(View& view, const Adjustment& adjustment, CheckReport& report) {
  check_is_awaited(view, FindingKind::adjustment, adjustment, report.plan.adjustments, report);
}

void stop_if_asked(const std::stop_token& stop) {
  if (stop.stop_requested()) throw StoreError("the server is stopping");
}

}  // namespace holdfast
