#include "api/openapi.h"

// The library itself, so that there is none to install.
#include <boost/json/src.hpp>

#include "api/openapi/facts.h"
#include "api/openapi/operations.h"
#include "api/openapi/refusals.h"
#include "api/openapi/topics/topics.h"

namespace holdfast::api::openapi {
namespace {

// Every topic's sections as one, with each operation tagged by its topic.
Object merged_topics() {
  Object merged;
  Array tags;
  for (const std::string_view text : topics()) {
    Object topic = boost::json::parse(text).as_object();
    tags.push_back(topic.at("tag"));
    for (auto& operation : object_in(topic, "operations"))
      operation.value().as_object()["tags"] = Array(1, tags.back().at("name"));
    for (const auto& [name, section] : topic) add_all(object_in(merged, name), section.as_object());
  }
  object_in(merged, "document")["tags"] = std::move(tags);
  return merged;
}

Object compose() {
  const Object written = merged_topics();
  const Object operations = object_at(written, "operations");
  const Object code_meanings = object_at(written, "codes");
  Object types = object_at(written, "types");
  add_enums(types);
  add_sink_options(types);
  add_events(types, object_at(written, "events"));
  add_route_types(types, operations);
  const Notation notation(std::move(types));

  Object document = object_at(written, "document");
  document["paths"] = paths_of(operations, notation, code_meanings);
  Object& components = object_in(document, "components");
  components["parameters"] = parameters_of(object_at(written, "parameters"), notation);
  components["schemas"] = notation.named_schemas();
  for (const std::string_view name : enum_names<Code>) {
    object_in(components, "responses")[name] =
        refusal_response({*enum_named<Code>(name)}, code_meanings);
  }
  return document;
}

}  // namespace
}  // namespace holdfast::api::openapi

const std::string& holdfast::api::openapi_document() {
  static const std::string document = boost::json::serialize(openapi::compose());
  return document;
}
