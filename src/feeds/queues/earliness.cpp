#include "feeds/queues/earliness.h"

#include <algorithm>
#include <utility>

namespace holdfast::feeds {

Need need_of(const Command& command) {
  return std::visit(
      []<class Kind>(const Kind& kind) {
        Need need{.are_paid = std::same_as<Kind, ShipOrder> || std::same_as<Kind, ReceiveReturn>};
        if constexpr (std::same_as<Kind, PlaceOrder> || std::same_as<Kind, LoadOrder>) {
          need.orders = {kind.id};
        } else if constexpr (std::derived_from<Kind, ReceiveReturn>) {
          for (const Line& line : kind.lines)
            need.orders.insert(line.order.empty() ? kind.order : line.order);
          need.orders.erase("");
        } else if constexpr (requires { kind.order; }) {
          need.orders = {kind.order};
        }
        if constexpr (std::same_as<Kind, AmendOrder>) need.version = kind.expected_version;
        return need;
      },
      command);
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
