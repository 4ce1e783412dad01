#include "engine/check.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "domain/orders/order_changes.h"
#include "domain/stock/sales.h"

namespace holdfast {
namespace {

struct LevelTally {
  Counters stored;
  Counters by_movements;
  // Without counts, which no document can account for.
  Counters by_movements_of_documents, by_documents;
  std::optional<uint64_t> first_gap;
};

struct SaleTally {
  Quantity stored, by_orders;
};

void describe_differences(std::vector<std::string>& out, const Counters& left,
                          const Counters& right, const char* pattern) {
  for_each_member<Counters>([&](auto counter) {
    if (left.*counter.pointer == right.*counter.pointer) return;
    out.push_back(fmt::format(fmt::runtime(pattern), counter.name, to_string(left.*counter.pointer),
                              to_string(right.*counter.pointer)));
  });
}

std::pair<std::string, std::string> split_id(const std::string& id) {
  const size_t separator = id.find(id_separator);
  if (separator == std::string::npos) return {id, {}};
  return {id.substr(0, separator), id.substr(separator + 1)};
}

class Checker {
 public:
  Checker(View& view, std::stop_token stop) : view_(view), stop_(std::move(stop)) {}

  CheckReport run(size_t tallies_max) {
    uint64_t sale_counters = 0;
    scan<Item>([&](const Item& item) { report_.levels += item.levels.size(); });
    scan<SaleCounter>([&](const SaleCounter& /*counter*/) { ++sale_counters; });
    shares_ = 1 + (report_.levels + sale_counters) / tallies_max;
    for (share_ = 0; share_ < shares_; ++share_) {
      tally_counters();
      tally_movements();
      tally_documents();
      compare();
    }
    report_.as_of = view_.head().at;
    report_.movements = view_.head().movement_count;
    report_.orders = view_.head().row_counts[table_of<Order>];
    report_.returns = view_.head().row_counts[table_of<Return>];
    return std::move(report_);
  }

 private:
  void stop_if_asked() const {
    if (stop_.stop_requested()) throw StoreError("the server is stopping");
  }

  template <class Row>
  void scan(const auto& visit) {
    view_.scan(table_of<Row>, "", [&](const AnyRow& row) {
      stop_if_asked();
      visit(*static_cast<const Row*>(row.get()));
      return true;
    });
  }

  // What belongs to another share is counted into a scrap.
  template <class Tally>
  Tally& tally(boost::unordered_flat_map<std::string, Tally, TextHash>& tallies, std::string id) {
    static thread_local Tally scrap;
    if (shares_ > 1 && stable_hash(id) % shares_ != share_) return scrap = {};
    return tallies[std::move(id)];
  }
  LevelTally& level(std::string_view sku, std::string_view warehouse) {
    return tally(levels_, joined_id(sku, warehouse));
  }

  void tally_counters() {
    scan<Item>([&](const Item& item) {
      for (const Level& stored : item.levels)
        level(item.id, stored.warehouse).stored = stored.counters;
    });
    scan<SaleCounter>(
        [&](const SaleCounter& counter) { tally(sales_, counter.id).stored = counter.taken; });
  }

  void tally_movements() {
    view_.list_movements({}, [&](const Recorded<Movement>& recorded) {
      stop_if_asked();
      const Movement& movement = recorded.entry;
      LevelTally& sums = level(movement.sku, movement.warehouse);
      if (movement.before != sums.by_movements && !sums.first_gap) sums.first_gap = recorded.number;
      const Counters change = movement.after - movement.before;
      sums.by_movements += change;
      if (movement.kind != MovementKind::count) {
        sums.by_movements_of_documents += change + Counters{.on_hand = movement.already_counted};
      }
      return true;
    });
  }

  void add(const Totals& totals) {
    for (const LevelTotal& total : totals)
      level(total.sku, total.warehouse).by_documents += total.counters;
  }

  void tally_documents() {
    scan<Order>([&](const Order& order) {
      add(totals_of(order));
      for (const SaleUse& use : sale_use_between({}, order)) {
        tally(sales_, std::string(use.sale)).by_orders += use.of_quota;
        if (order.customer.empty()) continue;
        tally(sales_, joined_id(use.sale, order.customer)).by_orders += use.of_limit;
      }
    });
    scan<Return>([&](const Return& received) {
      add(received.restocked);
      if (received.state == ReturnState::pending) check_waiting(FindingKind::return_, received);
    });
    scan<Adjustment>([&](const Adjustment& adjustment) {
      add(adjustment.applied);
      if (adjustment.state == AdjustmentState::pending)
        check_waiting(FindingKind::adjustment, adjustment);
    });
    scan<Transfer>([&](const Transfer& transfer) { add(transfer.applied); });
  }

  void check_waiting(FindingKind kind, const auto& document) {
    if (share_ != 0) return;
    Overlay rows(view_, view_.head());
    const auto* compensation = rows.find<Compensation>(document.compensation);
    if (compensation == nullptr || compensation->state != CompensationState::pending) {
      report({kind, document.id, "It is pending, but no compensation is waiting for it."});
    }
  }

  void compare() {
    for (const auto& [id, sums] : std::exchange(levels_, {})) {
      std::vector<std::string> faults;
      describe_differences(faults, sums.stored, sums.by_movements,
                           "{} is {}, but its movements sum to {}");
      describe_differences(
          faults, sums.by_movements_of_documents, sums.by_documents,
          "{} moved by {}, but orders, returns, adjustments and transfers account for {}");
      if (sums.first_gap) {
        faults.push_back(fmt::format("movement {} does not start where the one before it ended",
                                     *sums.first_gap + 1));
      }
      if (faults.empty()) continue;
      const auto [sku, warehouse] = split_id(id);
      report(
          {FindingKind::level, sku, fmt::format("In {}, {}.", warehouse, fmt::join(faults, "; "))});
    }
    for (const auto& [id, sums] : std::exchange(sales_, {})) {
      if (sums.stored == sums.by_orders) continue;
      const auto [sale, customer] = split_id(id);
      report({FindingKind::sale_counter, sale,
              fmt::format("The counter for {} is {}, but orders account for {}.",
                          customer.empty() ? "the quota" : "the customer " + customer,
                          to_string(sums.stored), to_string(sums.by_orders))});
    }
  }

  void report(Finding finding) {
    if (report_.finding_count++ < CheckReport::findings_max)
      report_.findings.push_back(std::move(finding));
  }

  View& view_;
  std::stop_token stop_;
  CheckReport report_;
  uint64_t shares_ = 1;
  uint64_t share_ = 0;
  boost::unordered_flat_map<std::string, LevelTally, TextHash> levels_;
  boost::unordered_flat_map<std::string, SaleTally, TextHash> sales_;
};

}  // namespace

CheckReport check(View& view, const std::stop_token& stop, size_t tallies_max) {
  return Checker(view, stop).run(tallies_max);
}

}  // namespace holdfast
