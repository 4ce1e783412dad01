#include <algorithm>

#include "domain/sinks/settings.h"
#include "wire/members.h"

namespace holdfast {
namespace {

constexpr size_t rejections_shown_max = 100;

void write_options(JsonWriter& json, const SinkSettings& settings) {
  for (size_t value = 0; value < enum_names<SinkOption>.size(); ++value) {
    const auto option = static_cast<SinkOption>(value);
    if (!applies_to(option, settings.kind)) continue;
    const std::string_view text = text_of(settings, option);
    if (rule_of(option).most > 0 && !text.empty()) {
      json.key(name_of(option)).raw(text);
    } else {
      json.name_or_null(name_of(option), text);
    }
  }
}

std::string_view state_of(const Sink& sink, Time now) {
  if (sink.paused) return "paused";
  if (!sink.is_leased_at(now)) return "unattended";
  return sink.failure().empty() ? "delivering" : "failing";
}

}  // namespace

void write_members(JsonWriter& json, const Sink& sink) {
  json.field("id", sink.id);
  json.field("kind", sink.settings.kind);
  json.field("target", sink.settings.target);
  json.field("events",
             sink.settings.events.empty() ? std::nullopt : std::optional(sink.settings.events));
  write_options(json, sink.settings);
  json.field("from_file", sink.from_file);
  json.field("paused", sink.paused);
  const SinkPlace& place = sink.progress.place;
  const bool is_known = place.events == 0 || place.batch_token != 0;
  json.name_or_null("cursor", is_known ? event_id(place.events, place.batch_token) : "");
}

void write_members(JsonWriter& json, const SinkFigures& figures) {
  const Sink& sink = *figures.sink;
  const SinkProgress& progress = sink.progress;
  write_members(json, sink);
  json.field("state", state_of(sink, figures.now));
  json.name_or_null("node", sink.is_leased_at(figures.now) ? sink.node : "");
  json.field("lag_events", figures.lag_events);
  json.field("lag_seconds", figures.lag_seconds());
  json.field("delivered", progress.delivered);
  json.field("delivered_at", progress.delivered_at);
  json.name_or_null("error", sink.failure());
  json.field("next_attempt_at", progress.next_attempt_at);
  json.field("parked", sink.parked);
  if (sink.settings.kind == SinkKind::mirror) {
    json.field("unwritten_count", progress.unwritten_count);
    return json.objects("unwritten", progress.unwritten, [&](const UnwrittenSku& unwritten) {
      json.field("sku", unwritten.sku);
      json.field("error", unwritten.error);
    });
  }
  json.field("owed", progress.owed.size());
  json.key("rejections").array([&] {
    for (size_t shown = 0; const OwedEvent& owed : progress.owed) {
      if (owed.attempts == 0 || shown++ >= rejections_shown_max) continue;
      json.object([&] {
        json.field("event", owed.number + 1);
        json.field("attempts", owed.attempts);
        json.field("next_attempt_at", owed.next_attempt_at);
        json.field("error", owed.error);
      });
    }
  });
}

void write_members(JsonWriter& json, const ParkedEvent& parked) {
  json.field("id", parked.id);
  json.field("sink", parked.sink);
  json.field("subject", parked.subject);
  json.field("state", parked.state);
  json.field("attempts", parked.attempts);
  json.field("error", parked.error);
  json.field("created_at", parked.created_at);
  json.key("event").raw(parked.event);
}

}  // namespace holdfast
