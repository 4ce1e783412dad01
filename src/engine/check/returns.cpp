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

void check_return(View& view, const Return& received, const Totals& missing, CheckReport& report) {
  ++report.returns;
  check_is_awaited(view, received, report);
  if (missing.empty() || !report.count_finding()) return;
  report.findings.push_back({FindingKind::return_, received.id,
                             fmt::format("The return {}.", describe_unmoved(missing.front()))});
}

// Looks up the movements of many returns at once.
class ReturnGroup {
 public:
  ReturnGroup(View& view, const UnmovedVisitor& visit) : view_(view), visit_(visit) {}

  // These two return whether the visitor wants more.
  bool add(Ref<Return> received) {
    lines_ += received->lines.size();
    returns_.push_back(std::move(received));
    return lines_ < lines_at_once || finish();
  }

  bool finish() {
    lines_ = 0;
    const std::vector<Ref<Return>> returns = std::exchange(returns_, {});
    std::vector<std::string_view> ids;
    boost::unordered_flat_map<std::string_view, Totals, TextHash> unmoved;
    for (const Ref<Return>& received : returns) {
      if (unmoved.emplace(received->id, received->restocked).second) ids.push_back(received->id);
    }
    view_.list_movements_of(ids, [&](const Movement& movement) {
      if (movement.kind != MovementKind::return_) return;
      unmoved.at(movement.reference)
          .push_back({movement.sku, movement.warehouse, -movement.full_change()});
    });
    return std::ranges::all_of(returns, [&](const Ref<Return>& received) {
      Totals& totals = unmoved.at(received->id);
      consolidate(totals);
      std::erase_if(totals, [](const LevelTotal& total) { return total.counters == Counters(); });
      return visit_(*received, totals);
    });
  }

 private:
  static constexpr size_t lines_at_once = 1'001;  // A full page, and the row that ends it.

  View& view_;
  const UnmovedVisitor& visit_;
  std::vector<Ref<Return>> returns_;
  size_t lines_ = 0;
};

// Returns that were received before `since`, or never, but have moved stock since.
void check_returns_that_moved(View& view, Time since, const std::stop_token& stop,
                              const UnmovedVisitor& check, CheckReport& report) {
  constexpr size_t returns_at_once = 1'000;
  ReturnGroup older(view, check);
  std::deque<Slot> slots;
  const auto look_up = [&] {
    std::vector<Slot*> wanted;
    wanted.reserve(slots.size());
    for (Slot& slot : slots) wanted.push_back(&slot);
    view.load(wanted);
    for (const Slot& slot : std::exchange(slots, {})) {
      auto received = std::static_pointer_cast<const Return>(slot.stored);
      if (!received && report.count_finding()) {
        report.findings.push_back(
            {FindingKind::return_, slot.id, "It moved stock, but it is not stored."});
      }
      if (received && received->created_at < since) older.add(std::move(received));
    }
  };
  view.list_movements({{{Index::kind, "return"}}, since}, [&](const Recorded<Movement>& recorded) {
    stop_if_asked(stop);
    ++report.movements;
    const std::string& id = recorded.entry.reference;
    if (!slots.empty() && slots.back().id == id) return true;
    if (slots.size() == returns_at_once) look_up();
    slots.push_back({.table = table_of<Return>, .id = id});
    return true;
  });
  look_up();
  older.finish();
}

}  // namespace

void list_returns_with_unmoved(View& view, const Query& query, const UnmovedVisitor& visit) {
  ReturnGroup group(view, visit);
  view.list(table_of<Return>, query, [&](const AnyRow& row) {
    return group.add(std::static_pointer_cast<const Return>(row));
  });
  group.finish();
}

std::string describe_unmoved(const LevelTotal& missing) {
  const Quantity units = missing.counters.goods();
  return fmt::format("moved {} {} of {} into {} than it restocked", to_string(units.magnitude()),
                     units.negative() ? "more" : "less", missing.sku, missing.warehouse);
}

CheckReport check_returns(View& view, Time since, const std::stop_token& stop) {
  CheckReport report{.as_of = view.head().at};
  const UnmovedVisitor check = [&](const Return& received, const Totals& missing) {
    stop_if_asked(stop);
    check_return(view, received, missing, report);
    return true;
  };
  list_returns_with_unmoved(view, {.since = since}, check);
  check_returns_that_moved(view, since, stop, check, report);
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
