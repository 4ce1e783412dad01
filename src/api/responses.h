#pragma once

#include "domain/outcome.h"
#include "http/message.h"
#include "wire/input.h"

namespace holdfast::api {

using Responder = std::shared_ptr<http::Responder>;

http::Response json_response(std::string body);
http::Response response_of(const Outcome& outcome);

Refusal refusal_of(const wire::BadInput& error);
// The request may or may not have taken effect.
Refusal unavailable();

// From any thread.
void answer(const Responder& responder, http::Response response);

}  // namespace holdfast::api
