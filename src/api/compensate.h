#pragma once

// POST /api/inventory/compensate: a return with no order, in the words of older back offices.

#include "api/target.h"
#include "engine/engine.h"
#include "http/message.h"

namespace holdfast::api {

struct CompensateOptions {
  int64_t quantity_max = 1'000;
  std::string secret;     // If empty, `sign` is not checked.
  std::string warehouse;  // If empty, the only one.
};

// The return, or else the refusal.
std::variant<Step, http::Response> parse_compensate(wire::Body body, Parameters& parameters,
                                                    const CompensateOptions& options);

http::Response compensate_response(const Outcome& outcome, std::chrono::seconds retry_after);

}  // namespace holdfast::api
