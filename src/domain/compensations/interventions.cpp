#include <fmt/core.h>

#include "domain/compensations/attempts.h"
#include "domain/limits.h"
#include "domain/oversight/audit.h"
#include "domain/rehearsal.h"
#include "domain/rules.h"

namespace holdfast {

namespace {

void intervene(Overlay& rows, const Intervene& command, const std::string& id) {
  const Compensation& compensation = *rows.find<Compensation>(id);
  Audit audit(rows, command.action, id, command.reason);
  if (compensation.finished_at) {
    // It stays as it is, but that someone tried is worth knowing.
  } else if (command.action == AuditAction::discard) {
    discard(rows, compensation);
  } else {
    const bool forces = command.action == AuditAction::force;
    try_again(rows, compensation, forces ? Trigger::forced : Trigger::retried);
  }
  audit.record();
}

}  // namespace

Outcome execute(Overlay& rows, const Intervene& command) {
  for (uint64_t lines = 0; const std::string& id : command.ids) {
    const auto* compensation = rows.find<Compensation>(id);
    if (compensation == nullptr) return not_found(table_of<Compensation>, id);
    lines += compensation->line_count;
    if (lines > limits::intervention_lines && &id != &command.ids.front()) {
      return Refusal{
          Code::too_many,
          fmt::format("These compensations and their orders have over {} lines. Send fewer.",
                      limits::intervention_lines)};
    }
  }
  run_steps(rows, command.ids.size(),
            [&](size_t position) { intervene(rows, command, command.ids[position]); });
  std::vector<Ref<Compensation>> results;
  results.reserve(command.ids.size());
  for (const std::string& id : command.ids) results.push_back(rows.share<Compensation>(id));
  if (command.in_bulk) return results;
  return results.front();
}

}  // namespace holdfast
