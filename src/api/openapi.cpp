#include "api/openapi.h"

#include "api/routes.h"

namespace holdfast::api {

const std::string& openapi_document() {
  static const std::string document = json_object([](JsonWriter& json) {
    std::map<std::string_view, std::vector<const Route*>> by_path;
    for (const Route& route : all_routes()) by_path[route.pattern].push_back(&route);
    json.field("openapi", "3.1.0");
    json.key("info").raw(R"({"title":"Holdfast","version":"1"})");
    json.key("paths").object([&] {
      for (const auto& path : by_path) {
        json.key(path.first).object([&] {
          for (const Route* route : path.second) {
            json.key(route->method == http::Method::get ? "get" : "post").object([&] {
              json.field("x-role", route->role);
            });
          }
        });
      }
    });
  });
  return document;
}

}  // namespace holdfast::api
