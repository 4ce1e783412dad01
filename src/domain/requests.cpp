#include "domain/requests.h"

#include <fmt/core.h>

#include "domain/limits.h"

namespace holdfast {

Refusal id_reused(std::string_view id) {
  return {Code::id_reused,
          fmt::format("The id {} was used for a different request. Send a new id.", id)};
}

MaybeRefusal check_not_ahead(const Overlay& rows, std::optional<Time> time,
                             std::string_view field) {
  if (!time || *time <= rows.now() + limits::clock_lead) return std::nullopt;
  return invalid_field(
      std::string(field),
      fmt::format("is over a minute ahead of the server's time, {}", to_string(rows.now())));
}

MaybeRefusal check_decimals(const Item* item, const Line& line, std::string_view field,
                            std::string_view list) {
  const int64_t allowed = item != nullptr ? item->decimals : 0;
  if (line.quantity.decimals() <= allowed) return std::nullopt;
  return invalid_field(
      fmt::format("{}[{}].{}", list, line.position, field),
      allowed == 0
          ? fmt::format("must be whole, as {} allows no decimals", line.sku)
          : fmt::format("has more decimals than the {} that {} allows", allowed, line.sku));
}

Refusal quantity_out_of_range() {
  return invalid_field("lines",
                       fmt::format("would take a total past {} units", to_string(limits::counter)));
}

Refusal unknown_sku(const std::string& sku) {
  return {Code::unknown_sku,
          fmt::format("The SKU {} is not known. Goods in, a count or its settings create it.", sku),
          sku};
}

Refusal kit_has_no_stock(const std::string& sku) {
  return {Code::kit_has_no_stock,
          fmt::format("{} is a kit, which has no stock of its own. Name its components.", sku),
          sku};
}

Refusal stale_plan() {
  return {Code::stale_plan,
          "What needs repair is no longer what the plan says. Run the check again."};
}

}  // namespace holdfast
