#include "api/openapi/topics/topics.h"

#include <openapi_basics.h>
#include <openapi_history.h>
#include <openapi_keys.h>
#include <openapi_migration.h>
#include <openapi_orders.h>
#include <openapi_oversight.h>
#include <openapi_returns.h>
#include <openapi_settings.h>
#include <openapi_sinks.h>
#include <openapi_stock.h>

#include <array>

namespace holdfast::api::openapi {

std::span<const std::string_view> topics() {
  static constexpr auto texts = std::to_array<std::string_view>(
      {openapi_basics, openapi_orders, openapi_stock, openapi_settings, openapi_returns,
       openapi_history, openapi_oversight, openapi_sinks, openapi_keys, openapi_migration});
  return texts;
}

}  // namespace holdfast::api::openapi
