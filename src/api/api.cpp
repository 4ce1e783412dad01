#include "api/api.h"

#include "api/batch.h"
#include "api/keys.h"
#include "engine/check.h"

namespace holdfast::api {
namespace {

constexpr std::string_view admin_actor = "admin";

http::Response no_route(std::string_view path) {
  const bool gets = find_route(http::Method::get, path).route != nullptr;
  const bool posts = find_route(http::Method::post, path).route != nullptr;
  if (!gets && !posts) return response_of(Refusal{Code::not_found, "There is no such path."});
  const std::string_view methods = !posts ? "GET, HEAD" : (gets ? "GET, HEAD, POST" : "POST");
  http::Response response = response_of(
      Refusal{Code::method_not_allowed, "This path takes " + std::string(methods) + "."});
  response.allow = methods;
  return response;
}

std::string json_of(const CheckReport& report) {
  return json_object([&](JsonWriter& json) {
    json.field("ok", report.finding_count == 0);
    json.field("as_of", report.as_of);
    json.field("levels", report.levels);
    json.field("movements", report.movements);
    json.field("orders", report.orders);
    json.field("returns", report.returns);
    json.field("finding_count", report.finding_count);
    json.key("findings").array([&] {
      for (const Finding& finding : report.findings) {
        json.object([&] {
          json.field("kind", finding.kind);
          json.field("subject", finding.subject);
          json.field("detail", finding.detail);
        });
      }
    });
  });
}

}  // namespace

Api::Api(Store& store, Engine& engine, EventFeed& events, std::string admin_key_digest)
    : store_(store),
      engine_(engine),
      events_(events),
      admin_key_digest_(std::move(admin_key_digest)) {}

std::optional<http::Response> Api::screen(const http::Request& request) {
  if (carries_key(request.authorization, admin_key_digest_) ||
      !needs_key(request.method, Target(request.target).path)) {
    return std::nullopt;
  }
  return response_of(
      Refusal{Code::unauthorized,
              request.authorization.empty()
                  ? "A key is needed. Send the header Authorization: Bearer KEY."
                  : "The key is not known. Send the header Authorization: Bearer KEY."});
}

std::optional<http::Response> Api::handle(http::Request& request, const Responder& responder) {
  try {
    return route(request, responder);
  } catch (const wire::BadInput& error) {
    return response_of(refusal_of(error));
  }
}

http::Response Api::refusal(int status, std::string_view detail) {
  const auto code = [&] {
    switch (status) {
      case 408: return Code::request_timeout;
      case 413: return Code::too_large;
      case 503: return Code::unavailable;
      default: return Code::invalid_request;
    }
  };
  return response_of(Refusal{code(), std::string(detail)});
}

void Api::prepare_to_stop() {
  stopping_.request_stop();
  events_.stop_waiting();
}

std::optional<http::Response> Api::route(http::Request& request, const Responder& responder) {
  const Target target(request.target);
  const Match match = find_route(request.method, target.path);
  if (match.route == nullptr) return no_route(target.path);
  const auto& action = match.route->action;
  if (std::holds_alternative<wire::ParseCommand>(action)) {
    submit(parse_write(match, target.query, wire::Body(request.body)), request.body.size(),
           responder);
    return std::nullopt;
  }
  Parameters parameters(target.query);
  if (const auto* special = std::get_if<Special>(&action))
    return serve(*special, request, parameters, responder);
  if (const auto* parse_list = std::get_if<ParseList>(&action)) {
    list((*parse_list)(match.name(), parameters), parameters, responder);
  } else {
    Step step{std::get<ParseRead>(action)(match.name(), parameters)};
    parameters.require_none_left();
    submit(std::move(step), request.target.size(), responder);
  }
  return std::nullopt;
}

void Api::submit(Step step, size_t bytes, const Responder& responder) {
  auto job = std::make_unique<Job>(Job{.actor = admin_actor, .bytes = bytes});
  job->steps.push_back(std::move(step));
  // Rendered, and freed, on the connection's thread: the engine's is the scarce one.
  job->done = [responder](std::unique_ptr<Job> done) {
    responder->resume([done = std::move(done)] {
      return done->outcomes.empty() ? response_of(unavailable())
                                    : response_of(done->outcomes.front());
    });
  };
  engine_.submit(std::move(job));
}

void Api::list(const FillPage& fill, Parameters& parameters, const Responder& responder) {
  const size_t limit = take_limit(parameters);
  parameters.require_none_left();
  const auto read = [this, fill, limit] {
    Page page(limit);
    fill(*store_.view(), page);
    return json_response(page.json());
  };
  listers_.submit(read, responder);
}

std::optional<http::Response> Api::serve(Special special, http::Request& request,
                                         Parameters& parameters, const Responder& responder) {
  switch (special) {
    case Special::batch:
      run_batch(engine_, wire::Body(request.body), parameters, admin_actor, responder);
      break;
    case Special::events: events_.request(parameters, responder); break;
    case Special::check:
      parameters.require_none_left();
      checkers_.submit(
          [this] { return json_response(json_of(check(*store_.view(), stopping_.get_token()))); },
          responder);
      break;
    case Special::readiness:
      if (stopping_.stop_requested() || !engine_.healthy()) return response_of(unavailable());
      [[fallthrough]];
    case Special::health: return json_response(R"({"status":"ok"})");
  }
  return std::nullopt;
}

}  // namespace holdfast::api
