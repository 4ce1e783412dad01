#pragma once

#include "api/responses.h"
#include "api/target.h"
#include "engine/engine.h"

namespace holdfast::api {

// Runs the requests of a `/v1/batch` body, and answers through `responder`. Throws BadInput if the
// envelope is wrong. `body` must last until the answer.
void run_batch(Engine& engine, wire::Body body, Parameters& parameters, Caller caller, Role role,
               const Responder& responder);

}  // namespace holdfast::api
