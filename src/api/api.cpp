#include "api/api.h"

#include "api/batch.h"
#include "api/feed_metrics.h"

#include "api/openapi.h"
#include "api/replay.h"
#include "api/trace.h"
#include "wire/replies.h"

namespace holdfast::api {
namespace {

http::Response unauthorized(const http::Request& request) {
  return response_of(
      Refusal{Code::unauthorized,
              request.authorization.empty()
                  ? "A key is needed. Send the header Authorization: Bearer KEY."
                  : "The key is not known. Send the header Authorization: Bearer KEY."});
}

constexpr auto plainly = [](const Outcome& outcome) { return response_of(outcome); };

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
    json.objects("findings", report.findings, [&](const Finding& finding) {
      json.field("kind", finding.kind);
      json.field("subject", finding.subject);
      json.field("detail", finding.detail);
      json.field("repair", finding.repair);
    });
    json.name_or_null("plan", report.finding_count > 0 ? name_of(report.plan) : "");
  });
}

}  // namespace

Api::Api(Parts parts, ApiOptions options)
    : parts_(parts),
      options_(std::move(options)),
      backups_(parts.store, parts.engine, options_.backup_staging) {}

std::optional<http::Response> Api::screen(const http::Request& request) {
  if (parts_.callers.identify(request.authorization) ||
      !needs_key(request.method, Target(request.target).path))
    return std::nullopt;
  return unauthorized(request);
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
  stopping_ = true;
  parts_.checker.stop();
  imports_.stop();
  parts_.events.stop_waiting();
}

std::optional<http::Response> Api::route(http::Request& request, const Responder& responder) {
  const Target target(request.target);
  const Match match = find_route(request.method, target.path);
  if (match.route == nullptr) return no_route(target.path);
  request.tag = tag_of(*match.route);
  // Asked again, since a key may be revoked while a body comes in.
  std::optional<Identity> identity = parts_.callers.identify(request.authorization);
  if (!identity && needs_key(request.method, target.path)) return unauthorized(request);
  if (!identity) identity.emplace();
  if (MaybeRefusal refusal = check_role(*match.route, identity->role)) return response_of(*refusal);
  const Caller caller{identity->name, request.client_address};

  const auto& action = match.route->action;
  if (std::holds_alternative<wire::ParseCommand>(action)) {
    submit(parse_write(match, target.query, wire::Body(request.body)), request, caller, responder,
           plainly);
    return std::nullopt;
  }
  Parameters parameters(target.query);
  if (std::holds_alternative<Special>(action))
    return serve(match, request, *identity, parameters, responder);
  if (const auto* parse_list = std::get_if<ParseList>(&action)) {
    list((*parse_list)(match.name(), parameters), parameters, listers_, responder);
  } else if (const auto* report = std::get_if<Report>(&action)) {
    list(report->parse({}, parameters), parameters, reporters_, responder);
  } else {
    Step step{std::get<ParseRead>(action)(match.name(), parameters)};
    parameters.require_none_left();
    submit(std::move(step), request, caller, responder, plainly);
  }
  return std::nullopt;
}

template <class Render>
void Api::submit(Step step, const http::Request& request, Caller caller, const Responder& responder,
                 Render render) {
  auto job = std::make_unique<Job>(
      Job{.caller = caller, .bytes = request.target.size() + request.body.size()});
  job->steps.push_back(std::move(step));
  // Rendered, and freed, on the connection's thread: the engine's is the scarce one.
  job->done = [responder, render](std::unique_ptr<Job> done) {
    responder->resume([done = std::move(done), render] {
      return done->outcomes.empty() ? render(unavailable()) : render(done->outcomes.front());
    });
  };
  parts_.engine.submit(std::move(job));
}

void Api::list(const FillPage& fill, Parameters& parameters, Readers& readers,
               const Responder& responder) {
  const size_t limit = take_limit(parameters);
  parameters.require_none_left();
  const auto read = [this, fill, limit] {
    Page page(limit);
    fill(*parts_.store.view(), page);
    return json_response(page.json());
  };
  readers.submit(read, responder);
}

std::optional<http::Response> Api::serve(const Match& match, http::Request& request,
                                         Identity identity, Parameters& parameters,
                                         const Responder& responder) {
  const Caller caller{identity.name, request.client_address};
  const wire::Body body(request.body);
  const auto run_on = [&](Readers& readers, Readers::Read read) {
    parameters.require_none_left();
    readers.submit(std::move(read), responder);
  };
  switch (std::get<Special>(match.route->action)) {
    case Special::batch:
      run_batch(parts_.engine, body, parameters, caller, identity.role, responder);
      break;
    case Special::events: parts_.events.request(parameters, responder); break;
    case Special::compensate: {
      auto parsed = parse_compensate(body, parameters, options_.compensate);
      if (auto* refusal = std::get_if<http::Response>(&parsed)) return std::move(*refusal);
      submit(std::get<Step>(std::move(parsed)), request, caller, responder,
             [wait = parts_.engine.policy().first_retry](const Outcome& outcome) {
               return compensate_response(outcome, wait);
             });
      break;
    }
    case Special::trace:
      run_on(reporters_, [this, id = match.name()] { return trace(*parts_.store.view(), id); });
      break;
    case Special::check:
      run_on(checkers_, [this] { return json_response(json_of(parts_.checker.check_all())); });
      break;
    case Special::repair:
      run_on(checkers_, [this, caller, asked = wire::parse_repair(body)] {
        return response_of(parts_.checker.repair(asked.plan, asked.reason, caller));
      });
      break;
    case Special::replay:
      run_on(listers_,
             parse_replay(match.name(), body, parameters, parts_.store, parts_.engine, caller));
      break;
    case Special::backup_start:
      wire::parse_nothing(body);
      run_on(reporters_, [this, caller] { return backups_.start(caller); });
      break;
    case Special::backup_read:
      run_on(reporters_, [this, piece = Backups::parse_piece(match.name(), parameters)] {
        return backups_.read(piece);
      });
      break;
    case Special::backup_end:
      wire::parse_nothing(body);
      run_on(reporters_, [this, id = match.name()] { return backups_.end(id); });
      break;
    case Special::import_start: imports_.start(parameters, caller, responder); break;
    case Special::import_list: parameters.require_none_left(); return imports_.list();
    case Special::import_end:
      wire::parse_nothing(body);
      run_on(reporters_, [this, caller, id = match.name()] { return imports_.end(id, caller); });
      break;
    case Special::metrics:
      return http::Response{200, parts_.metrics.text() + feed_metrics(parts_.feeds),
                            "Content-Type: text/plain; version=0.0.4; charset=utf-8\r\n"};
    case Special::openapi: return json_response(openapi_document());
    case Special::readiness:
      if (stopping_ || !parts_.engine.healthy()) return response_of(unavailable());
      [[fallthrough]];
    case Special::health: return json_response(R"({"status":"ok"})");
  }
  return std::nullopt;
}

}  // namespace holdfast::api
