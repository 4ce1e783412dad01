#pragma once

#include "http/message.h"
#include "store/store.h"

namespace holdfast::api {

// One timeline of the order (with its returns and refunds), the return and the adjustment that have
// this id: their events, movements, compensations and audit entries.
http::Response trace(View& view, const std::string& id);

}  // namespace holdfast::api
