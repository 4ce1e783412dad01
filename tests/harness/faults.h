#pragma once

#include <simdjson.h>

#include "domain/decide.h"
#include "domain/stock/levels.h"
#include "store/store.h"

namespace holdfast {

// Writes what no rule would, for the check to find.
inline void plant_fault(Store& store, simdjson::dom::element command) {
  Overlay rows(store, store.begin());
  const std::string_view fault = command["fault"];
  const std::string id(command["id"].get_string().value());
  const auto units = [&] { return Quantity::units(command["units"]); };
  if (fault == "on_hand" || fault == "reserved") {
    Counters& counters = edit_level(rows, id, "main").counters;
    (fault == "on_hand" ? counters.on_hand : counters.reserved) += units();
  } else if (fault == "sale_counter") {
    rows.edit<SaleCounter>(id).taken += units();
  } else if (fault == "ghost_return") {
    // Marked as restocked, with more than it moved or with less.
    auto& received = rows.edit<Return>(id);
    received.restocked.front().counters.on_hand += units();
    received.lines.front().quantity += units();
  } else if (fault == "ghost_adjustment") {
    rows.edit<Adjustment>(id).applied.front().counters.on_hand += units();
  } else if (fault == "lost_compensation") {
    rows.edit<Return>(id).compensation = "lost";

  } else {
    throw std::runtime_error("unknown fault");
  }
  store.commit(rows);
}

}  // namespace holdfast
