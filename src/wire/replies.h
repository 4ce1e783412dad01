#pragma once

// Outcomes, movements and events as JSON.

#include <bitset>
#include <span>

#include "base/json_writer.h"
#include "domain/outcome.h"

namespace holdfast {

int status_of(Code code);
int status_of(const Outcome& outcome);

void write_json(JsonWriter& json, Quantity quantity);
void write_json(JsonWriter& json, const Reply& reply);
void write_json(JsonWriter& json, const Recorded<Movement>& movement);
// A CloudEvent.
void write_json(JsonWriter& json, const Recorded<Event>& event);

// Such as holdfast.order.reserved.
const std::string& event_type_name(EventType type);
using EventTypes = std::bitset<enum_names<EventType>.size()>;
// A pattern is a type's name, or the start of some and then *.
EventTypes event_types_like(std::span<const std::string> patterns);
std::string_view subject_of(const Event& event);
// Names an event for good, and is the cursor of the place just after it.
std::string event_id(uint64_t events_up_to_it, uint64_t batch_token);
inline std::string event_id(const Recorded<Event>& event) {
  return event_id(event.number + 1, event.batch_token);
}

}  // namespace holdfast
