#include "api/compensate.h"

#include <absl/strings/ascii.h>

#include "api/keys.h"
#include "api/responses.h"
#include "wire/replies.h"
#include "wire/requests.h"

namespace holdfast::api {
namespace {

http::Response error_response(int status, const std::string& error, std::string_view message) {
  http::Response response = json_response(json_object([&](JsonWriter& json) {
    json.field("code", status);
    json.field("error", absl::AsciiStrToUpper(error));
    json.field("message", message);
  }));
  response.status = status;
  if (status == 503) response.headers = "Content-Type: application/json\r\nRetry-After: 1\r\n";
  return response;
}

http::Response error_response(const Refusal& refusal) {
  return error_response(status_of(refusal.code), std::string(name_of(refusal.code)),
                        refusal.detail);
}

}  // namespace

std::variant<Step, http::Response> parse_compensate(wire::Body body, Parameters& parameters,
                                                    const CompensateOptions& options) {
  try {
    const bool dry_run = parameters.take_flag("dry_run");
    parameters.require_none_left();
    wire::CompensateRequest request = wire::parse_compensate(body, options.quantity_max);
    if (!options.secret.empty() && !is_md5_of(request.sign, request.return_id + options.secret)) {
      return error_response(403, "invalid_sign",
                            "sign must be the hex MD5 of return_id and then the secret.");
    }

    return Step{ReceiveReturn{.id = std::move(request.return_id),
                              .lines = std::move(request.items),
                              .default_warehouse = options.warehouse},
                dry_run};
  } catch (const wire::BadInput& error) {
    return error_response(refusal_of(error));
  }
}

http::Response compensate_response(const Outcome& outcome, std::chrono::seconds retry_after) {
  if (const Refusal* refusal = outcome.refusal()) return error_response(*refusal);
  const Return& received = *std::get<Ref<Return>>(outcome.reply);
  if (received.state == ReturnState::failed || received.state == ReturnState::discarded) {
    return error_response(409, "compensation_" + std::string(name_of(received.state)),
                          "Nothing was restocked. Ask an operator.");
  }
  // Such clients read `code`, and may not look at the body of a failed HTTP request.
  return json_response(json_object([&](JsonWriter& json) {
    if (received.state == ReturnState::pending) {
      json.field("code", 500);
      json.field("error", "INVENTORY_LOCKED");
      json.field("retry_after", retry_after.count());
      return;
    }
    json.field("code", 200);
    json.key("data").object([&] {
      json.field("compensated", true);
      json.field("retry_count", received.attempts);
    });
  }));
}

}  // namespace holdfast::api
