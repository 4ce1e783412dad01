#include "api/openapi/notation.h"

#include <algorithm>

#include "api/openapi/facts.h"

namespace holdfast::api::openapi {
namespace {

std::pair<std::string_view, std::string_view> cut(std::string_view text, std::string_view at) {
  const size_t place = text.find(at);
  if (place == std::string_view::npos) return {text, {}};
  return {text.substr(0, place), text.substr(place + at.size())};
}

bool has_capital(std::string_view name) { return name.front() >= 'A' && name.front() <= 'Z'; }

void add_bounds(Object& schema, std::string_view range) {
  const auto add = [&](std::string_view key, std::string_view bound) {
    if (bound.empty()) return;
    schema[key] = bound.front() >= 'a' ? Json(limit_named(bound)) : boost::json::parse(bound);
  };
  const auto [least, most] = cut(range, "..");
  const bool is_array = schema.at("type") == "array";
  const bool is_string = schema.at("type") == "string";
  add(is_array ? "minItems" : (is_string ? "minLength" : "minimum"), least);
  add(is_array ? "maxItems" : (is_string ? "maxLength" : "maximum"), most);
}

Object or_null(Object schema) {
  const Object null = {{"type", "null"}};
  if (schema.contains("anyOf")) {
    schema["anyOf"].as_array().emplace_back(null);
  } else if (schema.contains("$ref")) {
    schema["anyOf"] = Array{Object{{"$ref", schema.at("$ref")}}, null};
    schema.erase("$ref");
  } else {
    schema["type"] = Array{schema.at("type"), "null"};
    if (schema.contains("enum")) schema["enum"].as_array().emplace_back(nullptr);
  }
  return schema;
}

}  // namespace

Object Notation::schema_of(const Json& type) const {
  if (type.is_string()) return from_text(text_in(type));
  const Object& given = type.as_object();
  Object schema = given.contains("is") ? schema_of(given.at("is")) : Object();
  if (given.contains("members") || given.contains("fields") || given.contains("extends"))
    add_members(schema, given);
  for (const auto& [key, value] : given) {
    if (key != "is" && key != "members" && key != "fields" && key != "extends" &&
        key != "never_null")
      schema[key] = value;
  }
  return schema;
}

Object Notation::definition_of(std::string_view name) const {
  if (!types_.contains(name)) throw std::logic_error("no type is named " + std::string(name));
  return schema_of(types_.at(name));
}

Object Notation::named_schemas() const {
  Object schemas;
  for (const auto& [name, type] : types_) {
    if (has_capital(name)) schemas[name] = schema_of(type);
  }
  return schemas;
}

Object Notation::from_text(std::string_view text) const {
  auto [terms, description] = cut(text, ": ");
  const bool may_be_null = terms.ends_with("|null");
  if (may_be_null) terms = cut(terms, "|null").first;
  Array choices;
  while (!terms.empty()) {
    const auto [term, rest] = cut(terms, "|");
    choices.emplace_back(from_term(term));
    terms = rest;
  }
  Object schema = choices.size() == 1 ? choices.front().as_object() : Object{{"anyOf", choices}};
  if (!description.empty()) schema["description"] = description;
  return may_be_null ? or_null(std::move(schema)) : schema;
}

Object Notation::from_term(std::string_view term) const {
  if (term.ends_with(']') || term.ends_with(')')) {
    const auto [name, range] = cut(term.substr(0, term.size() - 1), term.back() == ']' ? "[" : "(");
    Object schema = from_term(name);
    if (term.back() == ']') schema = Object{{"type", "array"}, {"items", schema}};
    add_bounds(schema, range);
    return schema;
  }
  if (has_capital(term)) return reference("schemas", term);
  if (term == "string" || term == "integer" || term == "number" || term == "boolean")
    return {{"type", term}};
  return definition_of(term);
}

void Notation::add_members(Object& schema, const Object& type) const {
  const bool is_request = type.contains("fields");
  const Array never_null = array_at(type, "never_null");
  Object properties;
  Array required;
  for (const Json& name : array_at(type, "extends")) {
    const Object base = definition_of(text_in(name));
    add_all(properties, object_at(base, "properties"));
    for (const Json& member : array_at(base, "required")) required.push_back(member);
  }
  for (const auto& [key, member_type] : object_at(type, is_request ? "fields" : "members")) {
    const std::string_view name = cut(key, "?").first;
    const bool is_optional = key.ends_with('?');
    const bool may_be_null =
        is_request && is_optional && std::ranges::count(never_null, Json(name)) == 0;
    properties[name] = may_be_null ? or_null(schema_of(member_type)) : schema_of(member_type);
    if (!is_optional) required.emplace_back(name);
  }
  schema["type"] = "object";
  schema["properties"] = std::move(properties);
  if (!required.empty()) schema["required"] = std::move(required);
  if (is_request) schema["additionalProperties"] = false;
}

}  // namespace holdfast::api::openapi
