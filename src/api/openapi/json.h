#pragma once

// A tree that can be changed, which simdjson's cannot. Only files in this folder include it.

#include <boost/json.hpp>

#include <string>
#include <string_view>

namespace holdfast::api::openapi {

using Json = boost::json::value;
using Object = boost::json::object;
using Array = boost::json::array;

inline std::string_view text_in(const Json& json) { return json.as_string(); }

// Makes it if it is missing.
inline Object& object_in(Object& parent, std::string_view key) {
  return parent.emplace(key, Object()).first->value().as_object();
}

// Each of these is empty if it is missing.
inline Object object_at(const Object& parent, std::string_view key) {
  return parent.contains(key) ? parent.at(key).as_object() : Object();
}
inline Array array_at(const Object& parent, std::string_view key) {
  return parent.contains(key) ? parent.at(key).as_array() : Array();
}

inline void add_all(Object& to, const Object& from) {
  for (const auto& [key, value] : from) to[key] = value;
}

inline Object reference(std::string_view section, std::string_view name) {
  return {{"$ref", std::string("#/components/").append(section).append("/").append(name)}};
}

}  // namespace holdfast::api::openapi
