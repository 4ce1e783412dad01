#pragma once

#include "api/readers.h"
#include "api/target.h"
#include "engine/engine.h"

namespace holdfast::api {

// Moves a sink's cursor. Its work reads history, so it is for a reader's thread. Throws BadInput.
Readers::Read parse_replay(std::string sink, wire::Body body, Parameters& parameters, Store& store,
                           Engine& engine, Caller caller);

}  // namespace holdfast::api
