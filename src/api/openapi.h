#pragma once

#include <string>

namespace holdfast::api {

// OpenAPI 3.1, from the route table.
const std::string& openapi_document();

}  // namespace holdfast::api
