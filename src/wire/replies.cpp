#include "wire/replies.h"

#include <fmt/compile.h>

#include "wire/members.h"

namespace holdfast {

namespace {

template <class Variant>
void write_alternative(JsonWriter& json, const Variant& variant) {
  json.object([&] { std::visit([&](const auto& value) { write_members(json, value); }, variant); });
}

}  // namespace

std::string_view subject_of(const Event& event) {
  return std::visit(
      []<class Row>(const Ref<Row>& row) -> std::string_view {
        if constexpr (std::same_as<Row, Refund>) {
          return row->order;
        } else if constexpr (std::same_as<Row, StockNotice>) {
          return row->sku;
        } else if constexpr (std::same_as<Row, HoldExtension>) {
          return "holds";
        } else {
          return row->id;
        }
      },
      event.data);
}

int status_of(Code code) {
  switch (code) {
    case Code::invalid_request: return 400;
    case Code::unauthorized: return 401;
    case Code::forbidden: return 403;
    case Code::not_found: return 404;
    case Code::method_not_allowed: return 405;
    case Code::request_timeout: return 408;
    case Code::cursor_lost: return 410;
    case Code::too_large: return 413;
    case Code::id_reused: return 422;
    case Code::unavailable: return 503;
    default: return 409;
  }
}

int status_of(const Outcome& outcome) {
  if (const Refusal* refusal = outcome.refusal()) return status_of(refusal->code);
  if (outcome.effect == Effect::created) return 201;
  return outcome.effect == Effect::waiting ? 202 : 200;
}

void write_json(JsonWriter& json, const Reply& reply) { write_alternative(json, reply); }

void write_json(JsonWriter& json, const Recorded<Movement>& recorded) {
  const Movement& movement = recorded.entry;
  json.object([&] {
    json.field("id", std::to_string(recorded.number + 1));
    json.field("sku", movement.sku);
    json.field("warehouse", movement.warehouse);
    json.field("kind", movement.kind);
    json.name_or_null("reason", movement.reason);
    json.field("reference", movement.reference);
    json.field("actor", movement.actor);
    json.field("at", recorded.at);
    json.field("occurred_at", movement.occurred_at.value_or(recorded.at));
    json.key("before").object([&] { write_counters(json, movement.before); });
    json.key("after").object([&] { write_counters(json, movement.after); });
    if (!movement.already_counted.zero()) json.field("already_counted", movement.already_counted);
  });
}

void write_json(JsonWriter& json, const Recorded<Event>& recorded) {
  json.object([&] {
    json.field("specversion", "1.0");
    json.field("id", event_id(recorded));
    json.field("source", "/holdfast");
    json.field("type", event_type_name(recorded.entry.type));
    json.field("subject", subject_of(recorded.entry));
    json.field("time", recorded.at);
    write_alternative(json.key("data"), recorded.entry.data);
  });
}

const std::string& event_type_name(EventType type) {
  static const auto names = [] {
    std::array<std::string, enum_names<EventType>.size()> made;
    for (size_t value = 0; value < made.size(); ++value) {
      made[value] = std::string("holdfast.").append(enum_names<EventType>[value]);
      made[value][made[value].find('_')] = '.';
    }
    return made;
  }();
  return names[static_cast<size_t>(type)];
}

EventTypes event_types_like(std::span<const std::string> patterns) {
  EventTypes types;
  for (size_t value = 0; value < types.size(); ++value) {
    const std::string& name = event_type_name(static_cast<EventType>(value));
    for (const std::string_view pattern : patterns) {
      if (pattern.ends_with('*') ? name.starts_with(pattern.substr(0, pattern.size() - 1))
                                 : name == pattern)
        types.set(value);
    }
  }
  return types;
}

void write_json(JsonWriter& json, Quantity quantity) {
  if (quantity.decimals() > 0) return json.raw(to_string(quantity));
  json.value(quantity.raw() / Quantity::scale);
}

std::string event_id(uint64_t events_up_to_it, uint64_t batch_token) {
  return fmt::format(FMT_COMPILE("{}-{:016x}"), events_up_to_it, batch_token);
}

}  // namespace holdfast
