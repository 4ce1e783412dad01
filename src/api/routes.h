#pragma once

#include "api/lists.h"
#include "domain/roles.h"
#include "engine/engine.h"
#include "http/message.h"
#include "wire/requests.h"

namespace holdfast::api {

using ParseRead = Command (*)(std::string&& id, Parameters& parameters);
// A list whose pages may be slow.
struct Report {
  ParseList parse;
};
enum class Special {
  batch,
  events,
  compensate,
  trace,
  check,
  repair,
  replay,
  backup_start,
  backup_read,
  backup_end,
  import_start,
  import_list,
  import_end,
  metrics,
  openapi,
  health,
  readiness
};

struct Route {
  http::Method method;
  // May hold one `{field}`, which stands for a name.
  std::string_view pattern;
  Role role;
  std::variant<wire::ParseCommand, ParseRead, ParseList, Report, Special> action;
};

struct Match {
  const Route* route = nullptr;
  std::string_view field, segment;

  // The name in the path, or nothing if the route has none. Throws BadInput.
  [[nodiscard]] std::string name() const;
};

// Its route is null if there is none.
Match find_route(http::Method method, std::string_view path);
bool streams_body(http::Method method, std::string_view path);
bool needs_key(http::Method method, std::string_view path);
MaybeRefusal check_role(const Route& route, Role role);
std::span<const Route> all_routes();

// Routes are tagged from 1, and 0 stands for none.
size_t tag_of(const Route& route);
size_t route_tag_count();
// Such as "POST /v1/orders/{id}/ship".
std::string name_of_route(size_t tag);

// REQUIRES: the route's action is a ParseCommand. Throws BadInput.
Step parse_write(const Match& match, std::string_view query, wire::Body body);
// For a POST that comes in a batch or from a queue.
std::variant<Step, Refusal> parse_post(std::string_view path, wire::Body body, Role role);

}  // namespace holdfast::api
