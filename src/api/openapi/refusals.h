#pragma once

#include <set>

#include "api/openapi/json.h"
#include "api/routes.h"

namespace holdfast::api::openapi {

// Those that follow from the route's form, and those that its description names.
std::set<Code> codes_of(const Route& route, const Array& its_own);

// REQUIRES: the codes have one status. `meanings` is by code.
Object refusal_response(const std::vector<Code>& codes, const Object& meanings);

Array roles_allowed(const Route& route);

}  // namespace holdfast::api::openapi
