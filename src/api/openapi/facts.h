#pragma once

// What the document takes from the code, other than routes. Types are in the short notation.

#include "api/openapi/json.h"

namespace holdfast::api::openapi {

int64_t limit_named(std::string_view name);

void add_enums(Object& types);
// Adds sink_option_fields and sink_option_members.
void add_sink_options(Object& types);
// Adds Event, and each of `kinds`: {types, data}. A type goes to the first kind that matches it.
void add_events(Object& types, const Object& kinds);

}  // namespace holdfast::api::openapi
