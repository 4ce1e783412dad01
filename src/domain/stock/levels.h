#pragma once

// Looking up warehouses and levels, and what is available in them.

#include "domain/outcome.h"
#include "domain/overlay.h"

namespace holdfast {

const Shop& shop_of(Overlay& rows);
const Warehouse* find_warehouse(const Shop& shop, std::string_view id);
// Declares the warehouse if it is new.
Warehouse& edit_warehouse(Overlay& rows, std::string_view id);
bool is_frozen(Overlay& rows, std::string_view warehouse);
Refusal inventory_locked(const std::string& warehouse);

MaybeRefusal check_declared(Overlay& rows, const std::string& warehouse);
// Declares `main` if there is no warehouse yet.
void declare_first_warehouse(Overlay& rows);
// Fills in an empty `warehouse` with the only one, which is made if there is none.
MaybeRefusal resolve_warehouse(Overlay& rows, std::string& warehouse);

const Level* find_level(const Item& item, std::string_view warehouse);
// Makes the SKU and the level if they are new.
Level& edit_level(Overlay& rows, std::string_view sku, std::string_view warehouse);

Quantity available_in(const Shop& shop, const Item& item, const Level& level);
Quantity available_of(const Shop& shop, const Item& item);

}  // namespace holdfast
