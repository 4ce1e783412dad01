#include "feeds/queues/earliness.h"

#include <utility>

namespace holdfast::feeds {

std::optional<Need> need_of(const Command& command) {
  if (const auto* ship = std::get_if<ShipOrder>(&command)) return Need{ship->order};
  if (const auto* amend = std::get_if<AmendOrder>(&command))
    return Need{amend->order, amend->expected_version};
  if (const auto* received = std::get_if<ReceiveReturn>(&command)) {
    const std::string& order =
        received->order.empty() ? received->lines.front().order : received->order;
    if (!order.empty()) return Need{order};
  }
  return std::nullopt;
}

bool is_early(const Refusal& refusal, const std::optional<Need>& need, const Order* order) {
  const bool is_for_a_waiting_order =
      refusal.code == Code::wrong_state && refusal.subject == name_of(OrderState::waiting);
  if (refusal.code == Code::not_found || refusal.code == Code::inventory_locked ||
      is_for_a_waiting_order)
    return true;
  if (!need || order == nullptr) return false;
  if (need->version)
    return refusal.code == Code::stale_version && std::cmp_less(order->version, *need->version);
  return (refusal.code == Code::wrong_state || refusal.code == Code::exceeds_order) &&
         !order->paid && order->state != OrderState::cancelled;
}

}  // namespace holdfast::feeds
