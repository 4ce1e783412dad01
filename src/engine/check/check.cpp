#include "engine/check/check.h"

#include <fmt/core.h>

#include "domain/orders/order_changes.h"
#include "domain/stock/sales.h"
#include "engine/check/level_tally.h"
#include "engine/check/returns.h"

namespace holdfast {
namespace {

struct SaleTally {
  Quantity stored, by_orders;

  [[nodiscard]] bool agrees() const { return stored == by_orders; }
};

// The tallies of one share of the ids.
template <class Tally>
class Tallies {
 public:
  Tallies(uint64_t share, uint64_t shares) : share_(share), shares_(shares) {}

  // What belongs to another share is counted into a scrap.
  Tally& operator[](std::string id) {
    if (shares_ > 1 && stable_hash(id) % shares_ != share_) return scrap_ = {};
    return tallies_[std::move(id)];
  }

  // In order, so that the same faults give the same plan.
  [[nodiscard]] std::map<std::string, Tally> that_disagree() const {
    std::map<std::string, Tally> found;
    for (const auto& [id, tally] : tallies_) {
      if (!tally.agrees()) found.emplace(id, tally);
    }
    return found;
  }

 private:
  uint64_t share_, shares_;
  boost::unordered_flat_map<std::string, Tally, TextHash> tallies_;
  Tally scrap_;
};

template <class Row>
void scan(View& view, const std::stop_token& stop, const auto& visit) {
  view.scan<Row>("", [&](const Row& row) {
    stop_if_asked(stop);
    visit(row);
    return true;
  });
}

// One reading of the history.
class Pass {
 public:
  Pass(View& view, std::stop_token stop, uint64_t share, uint64_t shares, CheckReport& report)
      : view_(view),
        stop_(std::move(stop)),
        is_first_(share == 0),
        levels_(share, shares),
        sales_(share, shares),
        report_(report) {}

  void run() {
    tally_counters();
    tally_movements();
    tally_documents();
    compare();
  }

 private:
  LevelTally& level(std::string_view sku, std::string_view warehouse) {
    return levels_[joined_id(sku, warehouse)];
  }

  void tally_counters() {
    scan<Item>(view_, stop_, [&](const Item& item) {
      for (const Level& stored : item.levels)
        level(item.id, stored.warehouse).stored = stored.counters;
    });
    scan<SaleCounter>(view_, stop_, [&](const SaleCounter& counter) {
      sales_[counter.id].stored = counter.taken;
    });
  }

  void tally_movements() {
    view_.list_movements({}, [&](const Recorded<Movement>& recorded) {
      stop_if_asked(stop_);
      level(recorded.entry.sku, recorded.entry.warehouse).add(recorded);
      return true;
    });
  }

  void add(const Totals& totals) {
    for (const LevelTotal& total : totals)
      level(total.sku, total.warehouse).by_documents += total.counters;
  }

  void tally_documents() {
    scan<Order>(view_, stop_, [&](const Order& order) {
      add(totals_of(order));
      for (const SaleUse& use : sale_use_between({}, order)) {
        sales_[std::string(use.sale)].by_orders += use.of_quota;
        if (order.customer.empty()) continue;
        sales_[joined_id(use.sale, order.customer)].by_orders += use.of_limit;
      }
    });
    scan<Return>(view_, stop_, [&](const Return& received) {
      add(received.restocked);
      if (is_first_) check_is_awaited(view_, received, report_);
    });
    scan<Adjustment>(view_, stop_, [&](const Adjustment& adjustment) {
      add(adjustment.applied);
      if (is_first_) check_is_awaited(view_, adjustment, report_);
    });
    scan<Transfer>(view_, stop_, [&](const Transfer& transfer) { add(transfer.applied); });
  }

  void compare() {
    for (const auto& [id, tally] : levels_.that_disagree()) {
      stop_if_asked(stop_);
      const auto [sku, warehouse] = split_id(id);
      if (report_.count_finding()) diagnose(view_, sku, warehouse, tally, report_);
    }
    for (const auto& [id, tally] : sales_.that_disagree()) {
      if (!report_.count_finding()) continue;
      const auto [sale, customer] = split_id(id);
      const Quantity change = tally.by_orders - tally.stored;
      report_.findings.push_back(
          {FindingKind::sale_counter, sale,
           fmt::format("The counter for {} is {}, but orders account for {}.",
                       customer.empty() ? "the quota" : "the customer " + customer,
                       to_string(tally.stored), to_string(tally.by_orders)),
           fmt::format("{} it by {}.", change.positive() ? "Raise" : "Lower",
                       to_string(change.magnitude()))});
      report_.plan.sale_counters.push_back({id, change});
    }
  }

  View& view_;
  std::stop_token stop_;
  bool is_first_;
  Tallies<LevelTally> levels_;
  Tallies<SaleTally> sales_;
  CheckReport& report_;
};

}  // namespace

CheckReport check(View& view, const std::stop_token& stop, size_t tallies_max) {
  const Head& head = view.head();
  CheckReport report{.as_of = head.at,
                     .movements = head.movement_count,
                     .orders = head.row_count(table_of<Order>),
                     .returns = head.row_count(table_of<Return>)};
  if (const Ref<CheckRecord> record = view.find<CheckRecord>("")) {
    report.plan.repairs_before = record->repair_count;
    report.was_alerted = !record->alerted_subjects.empty();
  }
  uint64_t sale_counters = 0;
  scan<Item>(view, stop, [&](const Item& item) { report.levels += item.levels.size(); });
  scan<SaleCounter>(view, stop, [&](const SaleCounter& /*counter*/) { ++sale_counters; });
  const uint64_t shares = 1 + (report.levels + sale_counters) / tallies_max;
  for (uint64_t share = 0; share < shares; ++share) Pass(view, stop, share, shares, report).run();
  return report;
}

}  // namespace holdfast
