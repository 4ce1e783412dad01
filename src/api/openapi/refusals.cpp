#include "api/openapi/refusals.h"

#include <fmt/core.h>

#include "wire/replies.h"

namespace holdfast::api::openapi {
namespace {

Object header(std::string_view name, std::string_view type, std::string_view description) {
  return {{name, Object{{"description", description}, {"schema", Object{{"type", type}}}}}};
}

// A POST to a thing's own path makes it, and a list of nothing is empty.
bool names_what_must_exist(const Route& route) {
  if (route.pattern.find('{') == std::string_view::npos) return false;
  if (route.method == http::Method::post) return !route.pattern.ends_with('}');
  return !std::holds_alternative<ParseList>(route.action);
}

}  // namespace

std::set<Code> codes_of(const Route& route, const Array& its_own) {
  std::set codes = {Code::invalid_request, Code::unavailable};
  if (needs_key(route.method, route.pattern)) codes.insert(Code::unauthorized);
  if (roles_allowed(route).size() < enum_names<Role>.size()) codes.insert(Code::forbidden);
  if (names_what_must_exist(route)) codes.insert(Code::not_found);
  if (route.method == http::Method::post) codes.insert({Code::request_timeout, Code::too_large});
  for (const Json& name : its_own) codes.insert(enum_named<Code>(text_in(name)).value());
  return codes;
}

Object refusal_response(const std::vector<Code>& codes, const Object& meanings) {
  Array names;
  std::string description;
  for (const Code code : codes) {
    const Json* meaning = meanings.if_contains(name_of(code));
    names.emplace_back(name_of(code));
    description += fmt::format("{}`{}`: {}", description.empty() ? "" : "\n\n", name_of(code),
                               meaning != nullptr ? text_in(*meaning) : "");
  }
  const int status = status_of(codes.front());
  const Object narrowed = {
      {"properties", Object{{"status", Object{{"type", "integer"}, {"const", status}}},
                            {"code", Object{{"type", "string"}, {"enum", names}}}}}};
  const Object schema = {{"allOf", Array{reference("schemas", "Problem"), narrowed}}};
  Object response = {{"description", description}};
  object_in(response, "content")["application/problem+json"] = Object{{"schema", schema}};
  if (status == 401) response["headers"] = header("WWW-Authenticate", "string", "`Bearer`.");
  if (status == 405) response["headers"] = header("Allow", "string", "The path's methods.");
  if (status == 503) response["headers"] = header("Retry-After", "integer", "Seconds to wait.");
  return response;
}

Array roles_allowed(const Route& route) {
  Array roles;
  for (const std::string_view name : enum_names<Role>) {
    if (!check_role(route, *enum_named<Role>(name))) roles.emplace_back(name);
  }
  return roles;
}

}  // namespace holdfast::api::openapi
