#pragma once

// Outcomes, movements and events as JSON.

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
std::string event_type_name(EventType type);
// Names an event for good, and is the cursor of the place just after it.
std::string event_id(uint64_t events_up_to_it, uint64_t batch_token);

}  // namespace holdfast
