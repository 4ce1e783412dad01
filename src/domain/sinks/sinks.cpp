#include "domain/sinks/sinks.h"

#include <fmt/core.h>

#include "domain/oversight/alerts.h"
#include "domain/rules.h"
#include "domain/sinks/settings.h"

namespace holdfast {
namespace {

void judge_lag(Overlay& rows, const Sink& sink) {
  const std::chrono::seconds most(number_of(sink.settings, SinkOption::lag_alert_seconds));
  const Time::duration lag = rows.now() - sink.progress.behind_since.value_or(rows.now());
  if (lag > most) {
    raise_alert(
        rows, AlertKind::sink_lag, sink.id,
        fmt::format("The sink {} is over {} seconds behind.{}{}", sink.id, most.count(),
                    sink.paused ? " It is paused."
                                : (sink.is_leased_at(rows.now()) ? "" : " No node delivers it."),
                    sink.failure().empty() ? "" : " " + std::string(sink.failure())));
  } else if (lag < Time::duration(most) / 2) {  // So that it does not flap about its threshold.
    resolve_alert(rows, AlertKind::sink_lag, sink.id);
  }
}

void judge_rejections(Overlay& rows, const Sink& sink) {
  if (sink.parked == 0 && sink.progress.unwritten_count == 0)
    return resolve_alert(rows, AlertKind::sink_rejections, sink.id);
  raise_alert(rows, AlertKind::sink_rejections, sink.id,
              fmt::format("The sink {} has {}.", sink.id,
                          sink.parked > 0 ? "parked events" : "SKUs that its table refuses"));
}

}  // namespace

void want_sink(Overlay& rows, const std::string& id) {
  rows.want<Sink>(id);
  rows.want<SinkSecrets>(id);
  for (const AlertKind kind : {AlertKind::sink_lag, AlertKind::sink_rejections})
    rows.want<FiringAlert>(joined_id(name_of(kind), id));
}

SinkFigures figures_of(Overlay& rows, Ref<Sink> sink) {
  const SinkProgress& progress = sink->progress;
  const uint64_t lag = rows.last_event() - progress.place.events + progress.owed.size();
  Ref<SinkSecrets> secrets = rows.share<SinkSecrets>(sink->id);
  return {std::move(sink), std::move(secrets), rows.now(), lag};
}

uint64_t note_sink_change(Overlay& rows) { return ++rows.edit<SinkDirectory>("").changes; }

SinkFigures save_sink(Overlay& rows, Sink sink) {
  judge_lag(rows, sink);
  judge_rejections(rows, sink);
  return figures_of(rows, rows.put(std::move(sink)));
}

Outcome execute(Overlay& rows, const ShowSinks& /*command*/) {
  std::vector<SinkFigures> all;
  if (const auto* directory = rows.find<SinkDirectory>("")) {
    for (const std::string& id : directory->sinks)
      all.push_back(figures_of(rows, rows.share<Sink>(id)));
  }
  return all;
}

}  // namespace holdfast
