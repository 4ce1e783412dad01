#include "domain/fingerprint.h"
#include "domain/rules.h"
#include "domain/stock/levels.h"
#include "domain/stock/stock_change.h"

namespace holdfast {

Outcome execute(Overlay& rows, const TransferStock& command) {
  const Fingerprint fingerprint = fingerprint_of(command);
  if (auto repeat = answer_repeat<Transfer>(rows, command.id, fingerprint)) return *repeat;
  if (command.from == command.to) return invalid_field("to", "must differ from from");
  for (const std::string* warehouse : {&command.from, &command.to}) {
    if (auto refusal = check_declared(rows, *warehouse)) return *refusal;
  }
  for (const std::string* warehouse : {&command.from, &command.to}) {
    if (is_frozen(rows, *warehouse)) return inventory_locked(*warehouse);
  }

  Totals totals;
  std::vector<Shortfall> shortfalls;
  for (const Line& line : command.lines) {
    const auto* item = rows.find<Item>(line.sku);
    if (item == nullptr) return unknown_sku(line.sku);
    if (auto refusal = check_decimals(item, line)) return *refusal;
    if (item->is_kit()) return kit_has_no_stock(line.sku);
    if (item->untracked) continue;
    const Level* level = find_level(*item, command.from);
    const Quantity free = level != nullptr ? level->counters.unpromised() : Quantity();
    if (line.quantity > free) shortfalls.push_back({line.sku, line.quantity, free, command.from});
    totals.push_back({line.sku, command.from, {.on_hand = -line.quantity}});
    totals.push_back({line.sku, command.to, {.on_hand = line.quantity}});
  }
  if (!shortfalls.empty()) return out_of_stock(std::move(shortfalls));
  consolidate(totals);
  const Cause cause{MovementKind::transfer, command.id, rows.moment()};
  if (auto refusal = apply_stock_change(rows, {}, totals, cause)) return *refusal;

  auto transfer = rows.make<Transfer>(command.id);
  transfer.fingerprint = fingerprint;
  transfer.from = command.from;
  transfer.to = command.to;
  transfer.lines = command.lines;
  transfer.applied = std::move(totals);
  Ref<Transfer> saved = rows.put(std::move(transfer));
  rows.emit(EventType::transfer_applied, saved);
  return {std::move(saved), Effect::created};
}

}  // namespace holdfast
