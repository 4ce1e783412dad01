#pragma once

// Actions name SKUs, while an order may have several lines of one SKU.

#include "domain/requests.h"

namespace holdfast {

// The positions of each SKU's lines, in order. It borrows the lines' names.
using LinesBySku = boost::unordered_flat_map<std::string_view, std::vector<size_t>, TextHash>;
LinesBySku lines_by_sku(const Order& order);

enum class Draw { first_lines_first, last_lines_first };

// Adds to `shares`, by position, up to `units` of the open units of these lines. Returns the rest.
Quantity draw_open_units(const Order& order, std::span<const size_t> positions, Quantity units,
                         Draw draw, std::vector<Quantity>& shares);

// Sets `shares` to the open units that `lines` take from each of the order's lines. No lines
// stands for all that is open.
MaybeRefusal share_out(Overlay& rows, const Order& order, const std::vector<Line>& lines, Draw draw,
                       std::vector<Quantity>& shares);

Refusal exceeds_order(const Order& order, const std::string& sku, std::string_view problem);

}  // namespace holdfast
