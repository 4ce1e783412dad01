#pragma once

// Joins each route with its description, which topics/*.json keep under "METHOD pattern":
//   id, summary, description
//   takes        Names of shared parameters, beyond a write's dry_run and a list's cursor and
//   limit. query        Its own parameters, written as an object's members. body, reply  Types. A
//   list names that of its items. body_media and reply_media, unless JSON. statuses     Those of
//   success, beyond 200. refusals     Codes, beyond those that follow from the route's form.
//   own_errors   {type, statuses}, for a route whose errors are not all problems.

#include "api/openapi/notation.h"

namespace holdfast::api::openapi {

// Adds a page for each list, and WriteReply: what a request in a batch may answer.
void add_route_types(Object& types, const Object& descriptions);

// `members` are in the short notation. The result is by name.
Object parameters_of(const Object& members, const Notation& notation);

// A route with no description is still listed, with no operationId.
Object paths_of(const Object& descriptions, const Notation& notation, const Object& code_meanings);

}  // namespace holdfast::api::openapi
