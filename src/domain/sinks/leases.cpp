// What the node that delivers does to a sink's row.

#include <fmt/core.h>

#include "domain/oversight/audit.h"
#include "domain/rules.h"
#include "domain/sinks/sinks.h"

namespace holdfast {
namespace {

// The id comes out the same each time, so a report that is sent again parks nothing twice.
void park(Overlay& rows, Sink& sink, ParkedEvent parked) {
  parked.id = fmt::format("{}-{}", sink.epoch, parked.event_number + 1);
  if (rows.find<ParkedEvent>(parked.id) != nullptr) return;
  const auto made = rows.make<ParkedEvent>(parked.id);
  parked.number = made.number;
  parked.created_at = made.created_at;
  parked.sink = sink.id;
  rows.put(std::move(parked));
  ++sink.parked;
}

}  // namespace

Outcome execute(Overlay& rows, const Ref<LeaseSink>& command) {
  const Ref<Sink> before = rows.share<Sink>(command->id);
  if (!before) return not_found(table_of<Sink>, command->id);
  Sink sink = *before;
  if (sink.node != command->node) {
    if (sink.is_leased_at(rows.now()) && !command->takes_over) return figures_of(rows, before);
    sink.node = command->node;
    sink.epoch = note_sink_change(rows);
  }
  sink.lease_ends_at = rows.now() + command->life;

  const std::optional<SinkReport>& report = command->report;
  const bool is_current = report && report->epoch == sink.epoch;
  if (is_current) {
    sink.progress = report->progress;
    for (const ParkedEvent& parked : report->parks) park(rows, sink, parked);
  }
  SinkFigures figures = save_sink(rows, std::move(sink));
  if (!is_current || !report->is_gone || before->paused) return figures;
  Audit audit(rows, AuditAction::pause_sink, command->id, "The target answered 410 Gone.");
  Outcome paused = execute(rows, ControlSink{AuditAction::pause_sink, command->id});
  audit.record();
  return paused;
}

Outcome execute(Overlay& rows, const NoteSinkLag& command) {
  const Ref<Sink> before = rows.share<Sink>(command.id);
  if (!before || before->is_leased_at(rows.now())) return std::monostate();
  Sink sink = *before;
  sink.progress.behind_since = command.behind_since;
  return save_sink(rows, std::move(sink));
}

}  // namespace holdfast
