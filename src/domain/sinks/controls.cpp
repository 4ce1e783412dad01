// What an admin does to sinks and their parked events.

#include <fmt/core.h>

#include <algorithm>

#include "domain/limits.h"
#include "domain/oversight/alerts.h"
#include "domain/oversight/audit.h"
#include "domain/rules.h"
#include "domain/sinks/settings.h"
#include "domain/sinks/sinks.h"

namespace holdfast {
namespace {

SinkPlace end_of_history(const Overlay& rows) { return {rows.last_event(), rows.movement_count()}; }

// For a delivery that has yet to start. One that runs hears of a resume itself.
void end_waits(Sink& sink) {
  for (OwedEvent& owed : sink.progress.owed) owed.next_attempt_at.reset();
}

Refusal is_from_a_file(const Sink& sink) {
  return {Code::wrong_state,
          fmt::format("The sink {} is set in a configuration file. Change it there.", sink.id)};
}

Outcome remove(Overlay& rows, const Ref<Sink>& sink) {
  if (sink->from_file && sink->is_leased_at(rows.now())) return is_from_a_file(*sink);
  if (sink->parked > 0)
    return Refusal{Code::wrong_state, "The sink has parked events. Retry or discard them first."};
  SinkFigures figures = figures_of(rows, sink);
  note_sink_change(rows);
  std::erase(rows.edit<SinkDirectory>("").sinks, sink->id);
  resolve_alert(rows, AlertKind::sink_lag, sink->id);
  resolve_alert(rows, AlertKind::sink_rejections, sink->id);
  rows.erase<Sink>(sink->id);
  if (figures.secrets) rows.erase<SinkSecrets>(sink->id);
  return figures;
}

MaybeRefusal owe_again(Sink& sink, uint64_t event_number) {
  std::vector<OwedEvent>& owed = sink.progress.owed;
  if (owed.size() >= 3 * limits::owed_events) {
    return Refusal{
        Code::too_many,
        fmt::format("The sink {} has too many events to retry. Let it catch up.", sink.id)};
  }
  const auto place = std::ranges::lower_bound(owed, event_number, {}, &OwedEvent::number);
  const bool is_owed = place != owed.end() && place->number == event_number;
  // After a replay, the cursor may be yet to reach it.
  if (!is_owed && event_number < sink.progress.place.events) owed.insert(place, {event_number});
  return std::nullopt;
}

}  // namespace

Outcome execute(Overlay& rows, const SetSink& command) {
  const Ref<Sink> before = rows.share<Sink>(command.id);
  const Ref<SinkSecrets> secrets_before = rows.share<SinkSecrets>(command.id);
  if (before && before->from_file && !command.from_file) return is_from_a_file(*before);
  Sink sink = before ? *before : Sink{.id = command.id};
  const bool starts_anew =
      !before || command.kind.value_or(sink.settings.kind) != sink.settings.kind;
  SinkSecrets secrets{.id = command.id};
  if (starts_anew || command.from_file) {
    sink.settings = {};
  } else {
    secrets = *secrets_before;
  }
  if (MaybeRefusal refusal = apply(command, sink.settings, secrets)) return *refusal;
  if (before && before->settings == sink.settings && before->from_file == command.from_file &&
      (command.from_file || secrets == *secrets_before)) {
    return figures_of(rows, before);
  }

  if (!before) {
    std::vector<std::string>& ids = rows.edit<SinkDirectory>("").sinks;
    if (ids.size() == limits::sinks)
      return Refusal{Code::too_many, fmt::format("There are {} sinks already.", limits::sinks)};
    ids.push_back(sink.id);
  }
  if (starts_anew) {
    // Analysis wants the past. Fulfilment must not act on it again.
    const bool from_oldest =
        command.from_oldest.value_or(sink.settings.kind == SinkKind::clickhouse);
    sink.progress = {.place = from_oldest ? SinkPlace() : end_of_history(rows)};
  }
  if (!command.from_file) {
    rows.put(std::move(secrets));
  } else if (secrets_before) {
    rows.erase<SinkSecrets>(sink.id);
  }
  end_waits(sink);
  sink.from_file = command.from_file;
  sink.epoch = note_sink_change(rows);
  return save_sink(rows, std::move(sink));
}

Outcome execute(Overlay& rows, const ControlSink& command) {
  const Ref<Sink> before = rows.share<Sink>(command.id);
  if (!before) return not_found(table_of<Sink>, command.id);
  if (command.action == AuditAction::remove_sink) return remove(rows, before);
  if (command.action == AuditAction::pause_sink && before->paused) return figures_of(rows, before);
  Sink sink = *before;
  const uint64_t change = note_sink_change(rows);
  if (command.action == AuditAction::replay_sink) {
    sink.epoch = change;
    sink.progress.place = command.place.value_or(end_of_history(rows));
    // Those before the cursor stay owed, unless the replay is a skip over them.
    const bool skips = !command.place || command.place->events > before->progress.place.events;
    std::erase_if(sink.progress.owed, [&](const OwedEvent& owed) {
      return skips || owed.number >= sink.progress.place.events;
    });
  } else if (command.action == AuditAction::pause_sink) {
    sink.paused = true;
  } else {
    sink.paused = false;
    ++sink.resumes;
    end_waits(sink);
  }
  return save_sink(rows, std::move(sink));
}

Outcome execute(Overlay& rows, const SettleParked& command) {
  const bool retries = command.action == AuditAction::retry_parked;
  std::map<std::string, Sink> sinks;
  std::vector<Ref<ParkedEvent>> settled;
  for (const std::string& id : command.ids) {
    Ref<ParkedEvent>& parked = settled.emplace_back(rows.share<ParkedEvent>(id));
    if (!parked) return not_found(table_of<ParkedEvent>, id);
    if (parked->state != ParkedState::parked) continue;
    Sink& sink = sinks.try_emplace(parked->sink, *rows.find<Sink>(parked->sink)).first->second;
    --sink.parked;
    if (MaybeRefusal refusal = retries ? owe_again(sink, parked->event_number) : std::nullopt)
      return *refusal;
    Audit audit(rows, command.action, id, command.reason);
    ParkedEvent after = *parked;
    after.state = retries ? ParkedState::retried : ParkedState::discarded;
    parked = rows.put(std::move(after));
    audit.record();
  }
  for (auto& [id, sink] : sinks) {
    if (retries) sink.epoch = note_sink_change(rows);
    save_sink(rows, std::move(sink));
  }
  if (command.in_bulk) return settled;
  return settled.front();
}

}  // namespace holdfast
