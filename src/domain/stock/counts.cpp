#include <fmt/core.h>

#include <set>

#include "domain/fingerprint.h"
#include "domain/rules.h"
#include "domain/stock/flow.h"
#include "domain/stock/levels.h"
#include "domain/stock/stock_change.h"

namespace holdfast {
namespace {

MaybeRefusal check_expected(const Line& line, const std::string& warehouse, const Level* level) {
  const Quantity on_hand = level != nullptr ? level->counters.on_hand : Quantity();
  if (!line.expected_on_hand || *line.expected_on_hand == on_hand) return std::nullopt;
  return Refusal{
      Code::stale_count,
      fmt::format("Expected {} of {} on hand in {}, but there are {}. Read it again.",
                  to_string(*line.expected_on_hand), line.sku, warehouse, to_string(on_hand)),
      line.sku};
}

// Returns the variance.
Quantity apply_count(Overlay& rows, const CountStock& command, const CountLine& line) {
  const Moment moment = rows.moment(command.as_of);
  Level& level = edit_level(rows, line.sku, line.warehouse);
  const FlowEntry since = flow_after(rows, line.sku, level, moment.at);
  Quantity on_hand = line.quantity + since.on_hand;
  // What was committed when the figure was taken: orders paid since are not in it.
  if (command.basis == CountBasis::net_of_committed) {
    on_hand += std::max(Quantity(), level.counters.committed - since.committed);
  }
  const Quantity variance = on_hand - level.counters.on_hand;
  level.counted = moment;
  level.count_accepted_in_turn = *rows.moment().turn;
  level.count_basis = command.basis;
  move_level(rows, line.sku, level, {.on_hand = variance},
             {MovementKind::count, command.id, moment});
  return variance;
}

}  // namespace

Outcome execute(Overlay& rows, const CountStock& command) {
  const Fingerprint fingerprint = fingerprint_of(command);
  if (auto repeat = answer_repeat<Count>(rows, command.id, fingerprint)) return *repeat;
  if (auto refusal = check_not_ahead(rows, command.as_of, "as_of")) return *refusal;

  auto count = rows.make<Count>(command.id);
  count.fingerprint = fingerprint;
  count.as_of = command.as_of.value_or(rows.now());
  count.basis = command.basis;
  std::set<std::string> seen;
  for (const Line& line : command.lines) {
    CountLine& result =
        count.lines.emplace_back(CountLine{line.sku, line.warehouse, line.quantity});
    const auto* item = rows.find<Item>(line.sku);
    if (auto refusal = check_decimals(item, line)) return *refusal;
    if (auto refusal = resolve_warehouse(rows, result.warehouse)) return *refusal;
    if (!seen.insert(joined_id(line.sku, result.warehouse)).second) {
      return invalid_field(
          fmt::format("lines[{}]", line.position),
          fmt::format("counts {} in {} a second time", line.sku, result.warehouse));
    }
    if (item != nullptr && item->is_kit()) return kit_has_no_stock(line.sku);
    const Level* level = item != nullptr ? find_level(*item, result.warehouse) : nullptr;
    if (auto refusal = check_expected(line, result.warehouse, level)) return *refusal;

    if (item != nullptr && item->untracked) {
      result.result = CountResult::untracked;
    } else if (level != nullptr && level->counted && count.as_of < level->counted->at) {
      result.result = CountResult::stale;
    } else {
      result.variance = apply_count(rows, command, result);
    }
  }
  Ref<Count> saved = rows.put(std::move(count));
  rows.emit(EventType::count_applied, saved);
  return {std::move(saved), Effect::created};
}

}  // namespace holdfast
