#include <fmt/core.h>

#include <algorithm>

#include "domain/fingerprint.h"
#include "domain/orders/line_shares.h"
#include "domain/orders/order_changes.h"
#include "domain/rules.h"

namespace holdfast {
namespace {

struct Plan {
  std::vector<Quantity> less, more;  // By the position of the order's line.
  std::vector<const Line*> new_lines;

  [[nodiscard]] bool changes_nothing() const {
    return new_lines.empty() && std::ranges::all_of(less, &Quantity::zero) &&
           std::ranges::all_of(more, &Quantity::zero);
  }
};

MaybeRefusal make_plan(Overlay& rows, const Order& order, const std::vector<Line>& lines,
                       Plan& plan) {
  plan.less.resize(order.lines.size());
  plan.more.resize(order.lines.size());
  LinesBySku positions_by_sku = lines_by_sku(order);
  for (const Line& line : lines) {
    const auto& positions = positions_by_sku[line.sku];
    if (positions.empty()) {
      if (line.quantity.positive()) plan.new_lines.push_back(&line);
      continue;
    }
    if (auto refusal = check_decimals(rows.find<Item>(line.sku), line)) return refusal;
    Quantity kept;
    for (const size_t position : positions) kept += order.lines[position].kept();
    if (line.quantity >= kept) {
      plan.more[positions.front()] = line.quantity - kept;
      continue;
    }
    const Quantity excess =
        draw_open_units(order, positions, kept - line.quantity, Draw::last_lines_first, plan.less);
    if (excess.positive()) {
      return exceeds_order(order, line.sku, to_string(line.quantity + excess) + " shipped already");
    }
  }
  return std::nullopt;
}

}  // namespace

Outcome execute(Overlay& rows, const AmendOrder& command) {
  const Ref<Order> before = current_order(rows, command.order);
  if (!before) return not_found(table_of<Order>, command.order);
  const Action action{ActionKind::amend, command.id, fingerprint_of(command)};
  if (auto repeat = answer_repeat(before, action)) return *repeat;
  if (std::cmp_not_equal(command.expected_version, before->version)) {
    return Refusal{Code::stale_version,
                   fmt::format("The order {} is at version {}, not {}. Read it again.", before->id,
                               before->version, command.expected_version)};
  }
  if (!before->holds_stock()) return wrong_state(*before, "reserved or confirmed");

  Plan plan;
  if (auto refusal = make_plan(rows, *before, command.lines, plan)) return *refusal;
  Order shrunk = *before;
  if (auto refusal = remember(shrunk, action)) return *refusal;
  if (plan.changes_nothing()) return rows.put(std::move(shrunk));

  // Shrinking goes first, so that what one line gives up another can take.
  for (size_t position = 0; position < plan.less.size(); ++position) {
    shrunk.lines[position].quantity -= plan.less[position];
    release_units(shrunk.lines[position], plan.less[position]);
  }
  if (auto refusal = check_returned_are_kept(shrunk)) return *refusal;
  move_holds(rows, *before, shrunk, MovementKind::amend);

  Order grown = shrunk;
  for (size_t position = 0; position < plan.more.size(); ++position) {
    grown.lines[position].quantity += plan.more[position];
  }
  for (const Line* line : plan.new_lines) {
    if (auto refusal = add_line(rows, grown, *line)) return *refusal;
  }
  if (auto refusal = check_order_size(grown)) return *refusal;
  if (auto refusal = secure_growth(rows, shrunk, grown, SaleWindow::applies)) return *refusal;
  move_holds(rows, shrunk, grown, MovementKind::amend);
  finish_if_empty(grown);
  return save_order(rows, std::move(grown), EventType::order_amended);
}

}  // namespace holdfast
