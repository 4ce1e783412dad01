#pragma once

// Checks that many kinds of request share.

#include "domain/commands.h"
#include "domain/outcome.h"
#include "domain/overlay.h"

namespace holdfast {

Refusal id_reused(std::string_view id);

// The answer to a request whose id is taken, or nothing if it is new.
template <class Row>
std::optional<Outcome> answer_repeat(Overlay& rows, std::string_view id, Fingerprint fingerprint) {
  Ref<Row> earlier = rows.share<Row>(id);
  if (!earlier) return std::nullopt;
  if (earlier->fingerprint != fingerprint) return id_reused(id);
  return earlier;
}

// What stands for a fingerprint where either side was loaded from another system.
bool have_the_same_goods(const auto& some_lines, const auto& other_lines) {
  std::map<std::string_view, Quantity> difference;
  for (const auto& line : some_lines) difference[line.sku] += line.quantity;
  for (const auto& line : other_lines) difference[line.sku] -= line.quantity;
  return std::ranges::all_of(difference, [](const auto& entry) { return entry.second.zero(); });
}

MaybeRefusal check_not_ahead(const Overlay& rows, std::optional<Time> time, std::string_view field);

// `item` may be null: an unknown SKU would be made with whole units.
MaybeRefusal check_decimals(const Item* item, const Line& line, std::string_view field = "quantity",
                            std::string_view list = "lines");

Refusal quantity_out_of_range();
Refusal stale_plan();
Refusal unknown_sku(const std::string& sku);
Refusal kit_has_no_stock(const std::string& sku);

}  // namespace holdfast
