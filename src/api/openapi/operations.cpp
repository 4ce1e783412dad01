#include "api/openapi/operations.h"

#include <fmt/core.h>

#include <algorithm>

#include "api/openapi/refusals.h"
#include "wire/replies.h"

namespace holdfast::api::openapi {
namespace {

bool is_write(const Route& route) {
  return std::holds_alternative<wire::ParseCommand>(route.action);
}

bool is_list(const Route& route) {
  return std::holds_alternative<ParseList>(route.action) ||
         std::holds_alternative<Report>(route.action);
}

std::string page_of(const Json& item) { return fmt::format("{}Page", text_in(item)); }

Object content_of(const Object& given, std::string_view media_key, const Object& schema) {
  const std::string_view media =
      given.contains(media_key) ? text_in(given.at(media_key)) : "application/json";
  return {{media, Object{{"schema", schema}}}};
}

Array all_parameters(const Route& route, const Object& given, const Notation& notation) {
  Array parameters;
  if (const size_t open = route.pattern.find('{'); open != std::string_view::npos) {
    const std::string_view name =
        route.pattern.substr(open + 1, route.pattern.find('}') - open - 1);
    parameters.emplace_back(Object{{"name", name},
                                   {"in", "path"},
                                   {"required", true},
                                   {"schema", notation.definition_of("name")}});
  }
  for (const auto& own : parameters_of(object_at(given, "query"), notation))
    parameters.push_back(own.value());
  Array shared = array_at(given, "takes");
  if (is_write(route)) shared.emplace_back("dry_run");
  if (is_list(route)) shared.insert(shared.end(), {"cursor", "limit"});
  for (const Json& name : shared) parameters.emplace_back(reference("parameters", text_in(name)));
  return parameters;
}

Object request_body(const Object& given, const Notation& notation) {
  // An empty body is {}.
  const bool is_required = given.contains("body_media") ||
                           notation.definition_of(text_in(given.at("body"))).contains("required");
  return {{"required", is_required},
          {"content", content_of(given, "body_media", notation.schema_of(given.at("body")))}};
}

Object successes(const Route& route, const Object& given, const Notation& notation) {
  const Json& reply = given.at("reply");
  const Object content = content_of(
      given, "reply_media", notation.schema_of(is_list(route) ? Json(page_of(reply)) : reply));
  Object responses;
  const auto add = [&](int64_t status, std::string_view description) {
    responses[std::to_string(status)] = Object{{"description", description}, {"content", content}};
  };
  if (!given.contains("statuses")) add(200, "Done.");
  for (const Json& status : array_at(given, "statuses")) {
    static const std::map<int64_t, std::string_view> meanings = {
        {200, "A repeat: the thing as it is now."}, {201, "Made."}, {202, "Stored, and waiting."}};
    add(status.as_int64(), meanings.at(status.as_int64()));
  }
  return responses;
}

void add_refusals(Object& responses, const Route& route, const Object& given,
                  const Notation& notation, const Object& code_meanings) {
  std::map<int64_t, std::vector<Code>> by_status;
  for (const Code code : codes_of(route, array_at(given, "refusals")))
    by_status[status_of(code)].push_back(code);
  const Object own = object_at(given, "own_errors");
  const Array own_statuses = array_at(own, "statuses");
  for (const auto& [status, codes] : by_status) {
    const bool is_shared = codes.size() == 1 && std::ranges::count(own_statuses, Json(status)) == 0;
    responses[std::to_string(status)] = is_shared ? reference("responses", name_of(codes.front()))
                                                  : refusal_response(codes, code_meanings);
  }
  for (const Json& status : own_statuses) {
    Object& response = object_in(responses, std::to_string(status.as_int64()));
    response.emplace("description", "Refused.");
    object_in(response, "content")["application/json"] =
        Object{{"schema", notation.schema_of(own.at("type"))}};
  }
}

Object operation_of(const Route& route, const Object& given, const Notation& notation,
                    const Object& code_meanings) {
  Object operation;
  if (!given.empty()) operation["operationId"] = given.at("id");
  for (const std::string_view key : {"tags", "summary", "description"}) {
    if (given.contains(key)) operation[key] = given.at(key);
  }
  if (needs_key(route.method, route.pattern)) {
    operation["x-roles"] = roles_allowed(route);
  } else {
    operation["security"] = Array();
  }
  operation["parameters"] = all_parameters(route, given, notation);
  if (given.contains("body")) operation["requestBody"] = request_body(given, notation);
  Object responses = given.empty() ? Object() : successes(route, given, notation);
  add_refusals(responses, route, given, notation, code_meanings);
  operation["responses"] = std::move(responses);
  return operation;
}

}  // namespace

void add_route_types(Object& types, const Object& descriptions) {
  std::set<std::string> write_replies;
  for (const Route& route : all_routes()) {
    const Json* given = descriptions.if_contains(name_of_route(tag_of(route)));
    if (given == nullptr) continue;
    const Json& reply = given->at("reply");
    if (is_write(route)) write_replies.emplace(text_in(reply));
    if (!is_list(route)) continue;
    const Object members = {{"items", fmt::format("{}[]", text_in(reply))},
                            {"next_cursor", "string|null: Only null means the end."}};
    types[page_of(reply)] = Object{{"members", members}};
  }
  Array choices;
  for (const std::string& name : write_replies) choices.emplace_back(reference("schemas", name));
  types["WriteReply"] = Object{{"anyOf", choices}};
}

Object parameters_of(const Object& members, const Notation& notation) {
  const Object all = notation.schema_of(Object{{"members", members}});
  const Array required = array_at(all, "required");
  Object parameters;
  for (const auto& [name, value] : object_at(all, "properties")) {
    Object schema = value.as_object();
    Object parameter = {{"name", name}, {"in", "query"}};
    if (std::ranges::count(required, Json(name)) > 0) parameter["required"] = true;
    if (schema.contains("description")) parameter["description"] = schema.at("description");
    schema.erase("description");
    parameter["schema"] = std::move(schema);
    parameters[name] = std::move(parameter);
  }
  return parameters;
}

Object paths_of(const Object& descriptions, const Notation& notation, const Object& code_meanings) {
  Object paths;
  for (const Route& route : all_routes()) {
    const Object given = object_at(descriptions, name_of_route(tag_of(route)));
    object_in(paths, route.pattern)[route.method == http::Method::get ? "get" : "post"] =
        operation_of(route, given, notation, code_meanings);
  }
  return paths;
}

}  // namespace holdfast::api::openapi
