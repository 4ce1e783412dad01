#include "engine/check/level_tally.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "domain/stock/flow.h"
#include "domain/stock/levels.h"
#include "engine/check/returns.h"

namespace holdfast {
namespace {

constexpr size_t returns_named_max = 100;

void describe_differences(std::vector<std::string>& out, const Counters& left,
                          const Counters& right, const char* pattern) {
  for_each_member<Counters>([&](auto counter) {
    if (left.*counter.pointer == right.*counter.pointer) return;
    out.push_back(fmt::format(fmt::runtime(pattern), counter.name, to_string(left.*counter.pointer),
                              to_string(right.*counter.pointer)));
  });
}

// A correction for each return whose movements in this level are not what it restocked.
void correct_returns(View& view, const Level& level, LevelRepair& repair,
                     std::vector<std::string>& faults) {
  const auto is_here = [&](const LevelTotal& total) {
    return total.sku == repair.sku && total.warehouse == repair.warehouse;
  };
  const Query query{{{Index::sku, repair.sku}}};
  list_returns_with_unmoved(view, query, [&](const Return& received, const Totals& unmoved) {
    for (const LevelTotal& missing : unmoved) {
      if (!is_here(missing)) continue;
      const Quantity seen =
          count_came_after(level, received.occurred) ? missing.counters.on_hand : Quantity();
      repair.corrections.push_back(
          {received.id, missing.counters - Counters{.on_hand = seen}, seen});
      faults.push_back(fmt::format("the return {} {}", received.id, describe_unmoved(missing)));
    }
    return repair.corrections.size() < returns_named_max;
  });
}

}  // namespace

void LevelTally::add(const Recorded<Movement>& recorded) {
  const Movement& movement = recorded.entry;
  if (movement.before != by_movements && !first_gap) first_gap = recorded.number;
  by_movements += movement.after - movement.before;
  if (movement.kind == MovementKind::count) {
    mended_by_counts = movement.after.on_hand - by_movements.on_hand;
    return;
  }
  by_movements_of_documents += movement.full_change();
  if (movement.kind == MovementKind::repair) {
    first_gap.reset();
    mended_by_counts = {};
  }
}

// Orders, returns, adjustments and transfers are taken to be right, and a count over all of them.
void diagnose(View& view, const std::string& sku, const std::string& warehouse,
              const LevelTally& tally, CheckReport& report) {
  std::vector<std::string> faults;
  describe_differences(faults, tally.stored, tally.by_movements,
                       "{} is {}, but its movements sum to {}");
  describe_differences(
      faults, tally.by_movements_of_documents, tally.by_documents,
      "{} moved by {}, but orders, returns, adjustments and transfers account for {}");
  if (tally.first_gap) {
    faults.push_back(fmt::format("movement {} does not start where the one before it ended",
                                 *tally.first_gap + 1));
  }

  const Ref<Item> item = view.find<Item>(sku);
  const Level* found = item ? find_level(*item, warehouse) : nullptr;
  const Level level = found != nullptr ? *found : Level();
  LevelRepair repair{sku, warehouse, tally.stored - tally.by_movements, {}, level.counted_at()};
  Counters unmoved = tally.by_documents - tally.by_movements_of_documents;
  if (unmoved != Counters()) correct_returns(view, level, repair, faults);
  Counters right = tally.by_movements;
  for (const Correction& correction : repair.corrections) {
    unmoved += -correction.change - Counters{.on_hand = correction.already_counted};
    right += correction.change;
  }

  // The rest has no date, so whether a count saw it is unknown, unless the counter bears it out.
  Counters change = unmoved;
  change.on_hand += tally.mended_by_counts;
  const bool in_doubt = level.counted && !unmoved.on_hand.zero() &&
                        tally.stored.on_hand != right.on_hand + change.on_hand;
  if (in_doubt) change.on_hand = tally.mended_by_counts;
  repair.corrections.push_back({{}, change, unmoved.on_hand - change.on_hand});
  right += change;

  std::vector<std::string> steps;
  for_each_member<Counters>([&](auto counter) {
    const Quantity by = right.*counter.pointer - tally.stored.*counter.pointer;
    if (by.zero()) return;
    steps.push_back(fmt::format("{} {} by {}", by.positive() ? "raise" : "lower", counter.name,
                                to_string(by.magnitude())));
  });
  if (steps.empty()) steps.emplace_back("leave the counters as they are");
  report.findings.push_back(
      {FindingKind::level, sku, fmt::format("In {}, {}.", warehouse, fmt::join(faults, "; ")),
       fmt::format(
           "In {}, {}, and record the correction.{}", warehouse, fmt::join(steps, ", "),
           in_doubt ? " A count may have seen the difference in on_hand: count it again." : "")});
  report.plan.levels.push_back(std::move(repair));
}

}  // namespace holdfast
