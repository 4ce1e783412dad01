#include "api/responses.h"

#include "wire/replies.h"

namespace holdfast::api {
namespace {

#define HOLDFAST_PROBLEM "Content-Type: application/problem+json\r\n"

std::string_view headers_for(int status) {
  if (status < 400) return "Content-Type: application/json\r\n";
  if (status == 401) return HOLDFAST_PROBLEM "WWW-Authenticate: Bearer\r\n";
  if (status == 503) return HOLDFAST_PROBLEM "Retry-After: 1\r\n";
  return HOLDFAST_PROBLEM;
}

}  // namespace

http::Response json_response(std::string body) { return {200, std::move(body), headers_for(200)}; }

http::Response response_of(const Outcome& outcome) {
  const int status = status_of(outcome);
  return {status, to_json(outcome.reply, /*expected_bytes=*/500), headers_for(status)};
}

Refusal refusal_of(const wire::BadInput& error) {
  return invalid_field(error.field.empty() ? "body" : error.field, error.problem);
}

Refusal unavailable() {
  return {
      Code::unavailable,
      "The server is overloaded, stopping or cut off from its store. Send the same request again."};
}

void answer(const Responder& responder, http::Response response) {
  responder->resume([response = std::move(response)]() mutable { return std::move(response); });
}

}  // namespace holdfast::api
