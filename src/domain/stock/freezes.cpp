#include <fmt/core.h>

#include "domain/compensations/waking.h"
#include "domain/fingerprint.h"
#include "domain/limits.h"
#include "domain/rules.h"
#include "domain/stock/levels.h"

namespace holdfast {

Outcome execute(Overlay& rows, const StartFreeze& command) {
  const Fingerprint fingerprint = fingerprint_of(command);
  if (auto repeat = answer_repeat<Freeze>(rows, command.id, fingerprint)) return *repeat;
  if (auto refusal = check_declared(rows, command.warehouse)) return *refusal;
  auto& open = edit_warehouse(rows, command.warehouse).freezes;
  if (open.size() >= limits::open_freezes) {
    return Refusal{Code::too_many, fmt::format("A warehouse can have {} freezes at once. End one.",
                                               limits::open_freezes)};
  }

  auto freeze = rows.make<Freeze>(command.id);
  freeze.fingerprint = fingerprint;
  freeze.warehouse = command.warehouse;
  freeze.ends_at = rows.now() + std::chrono::seconds(command.seconds);
  open.push_back({freeze.id, freeze.ends_at});
  rows.schedule({freeze.ends_at, TimerKind::freeze, freeze.id});
  Ref<Freeze> saved = rows.put(std::move(freeze));
  rows.emit(EventType::freeze_started, saved);
  return {std::move(saved), Effect::created};
}

Outcome execute(Overlay& rows, const EndFreeze& command) {
  Ref<Freeze> stored = rows.share<Freeze>(command.id);
  if (!stored) return not_found(table_of<Freeze>, command.id);
  if (stored->state == FreezeState::ended) return stored;

  Freeze freeze = *stored;
  freeze.state = FreezeState::ended;
  freeze.ends_at = std::min(freeze.ends_at, rows.now());
  Warehouse& warehouse = edit_warehouse(rows, freeze.warehouse);
  std::erase_if(warehouse.freezes, [&](const OpenFreeze& entry) { return entry.id == freeze.id; });
  const bool thawed = warehouse.freezes.empty();
  if (thawed) warehouse.thawed = rows.moment();
  Ref<Freeze> saved = rows.put(std::move(freeze));
  rows.emit(EventType::freeze_ended, saved);
  if (thawed) wake_compensations(rows, backlog_id(WaitsFor::thaw, saved->warehouse));
  return saved;
}

}  // namespace holdfast
