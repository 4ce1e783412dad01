#include "domain/orders/line_shares.h"

#include <fmt/core.h>

namespace holdfast {

LinesBySku lines_by_sku(const Order& order) {
  LinesBySku positions;
  for (size_t position = 0; position < order.lines.size(); ++position) {
    positions[order.lines[position].sku].push_back(position);
  }
  return positions;
}

Quantity draw_open_units(const Order& order, std::span<const size_t> positions, Quantity units,
                         Draw draw, std::vector<Quantity>& shares) {
  for (size_t step = 0; step < positions.size(); ++step) {
    const size_t position =
        positions[draw == Draw::first_lines_first ? step : positions.size() - 1 - step];
    const Quantity share = std::min(units, order.lines[position].open());
    shares[position] += share;
    units -= share;
  }
  return units;
}

MaybeRefusal share_out(Overlay& rows, const Order& order, const std::vector<Line>& lines, Draw draw,
                       std::vector<Quantity>& shares) {
  if (lines.empty()) {
    for (const OrderLine& line : order.lines) shares.push_back(line.open());
    return std::nullopt;
  }
  shares.resize(order.lines.size());
  LinesBySku positions = lines_by_sku(order);
  for (const Line& line : lines) {
    if (auto refusal = check_decimals(rows.find<Item>(line.sku), line)) return refusal;
    const Quantity excess =
        draw_open_units(order, positions[line.sku], line.quantity, draw, shares);
    if (excess.positive()) {
      return exceeds_order(order, line.sku,
                           fmt::format("{} open, not {}", to_string(line.quantity - excess),
                                       to_string(line.quantity)));
    }
  }
  return std::nullopt;
}

Refusal exceeds_order(const Order& order, const std::string& sku, std::string_view problem) {
  return {Code::exceeds_order, fmt::format("Of {}, the order {} has {}.", sku, order.id, problem),
          sku};
}

}  // namespace holdfast
