#include "feeds/queues/earliness.h"

#include <algorithm>
#include <utility>

namespace holdfast::feeds {

Need need_of(const Command& command) {
  if (const auto* ship = std::get_if<ShipOrder>(&command)) return {{ship->order}};
  if (const auto* amend = std::get_if<AmendOrder>(&command))
    return {{amend->order}, amend->expected_version};
  Need need;
  if (const auto* received = std::get_if<ReceiveReturn>(&command)) {
    for (const Line& line : received->lines)
      need.orders.insert(line.order.empty() ? received->order : line.order);
    need.orders.erase("");
  }
  return need;
}

bool is_early(const Refusal& refusal, const Need& need, std::span<const Outcome> orders) {
  const Code code = refusal.code;
  const bool is_for_a_waiting_order =
      code == Code::wrong_state && refusal.subject == name_of(OrderState::waiting);
  if (code == Code::not_found || code == Code::inventory_locked || is_for_a_waiting_order)
    return true;
  return std::ranges::any_of(orders, [&](const Outcome& shown) {
    if (shown.refusal() != nullptr) return false;
    const Order& order = *std::get<Ref<Order>>(shown.reply);
    if (need.version)
      return code == Code::stale_version && std::cmp_less(order.version, *need.version);
    return (code == Code::wrong_state || code == Code::exceeds_order) && !order.paid &&
           order.state != OrderState::cancelled;
  });
}

}  // namespace holdfast::feeds
