#include "domain/orders/waitlist.h"

#include <algorithm>

#include "domain/decide.h"
#include "domain/limits.h"
#include "domain/orders/holds.h"
#include "domain/orders/order_changes.h"
#include "domain/stock/levels.h"
#include "domain/stock/sales.h"
#include "domain/wait_queue.h"

namespace holdfast {
namespace {

std::string everyone() { return queue_id(QueueKind::all_waiting_orders); }

std::string level_queue(std::string_view sku, std::string_view warehouse) {
  return queue_id(QueueKind::orders_for_level, joined_id(sku, warehouse));
}

void wait_for(Overlay& rows, Order& order, const Refusal& lack) {
  // No more than the order needs, or it could be passed over when it can be covered.
  Quantity wanted;
  if (lack.code == Code::out_of_stock) {
    const Shortfall& shortfall = lack.shortfalls.front();
    order.waits_in = shortfall.warehouse.empty()
                         ? queue_id(QueueKind::orders_for_sku, shortfall.sku)
                         : level_queue(shortfall.sku, shortfall.warehouse);
    wanted = shortfall.wanted;
  } else if (lack.code == Code::sale_sold_out) {
    order.waits_in = queue_id(QueueKind::orders_for_sale, lack.subject);
    for (const OrderLine& line : order.lines) {
      if (line.sale == lack.subject) wanted += line.kept();
    }
  } else {
    order.waits_in = queue_id(QueueKind::orders_for_sku, lack.subject);
  }
  enqueue(rows, order.waits_in, {order.number, order.id, wanted});
}

// The most that an order in this queue could be given now.
Quantity room_in(Overlay& rows, std::string_view queue) {
  const std::string_view subject = subject_of_queue(queue);
  switch (kind_of_queue(queue)) {
    case QueueKind::orders_for_sale:
      return left_in_sale(rows, *rows.find<Sale>(subject))
          .value_or(Quantity::ten_thousandths(INT64_MAX));
    case QueueKind::orders_for_sku: {
      const Item& item = *rows.find<Item>(subject);
      if (item.paused) return Quantity::units(-1);
      return std::max(Quantity(), available_of(shop_of(rows), item) + item.backorder_limit);
    }
    case QueueKind::orders_for_level: {
      const auto [sku, warehouse] = split_id(std::string(subject));
      const Item& item = *rows.find<Item>(sku);
      const Level* level = find_level(item, warehouse);
      return (level != nullptr ? available_in(shop_of(rows), item, *level) : Quantity()) +
             item.backorder_limit;
    }
    default: return {};
  }
}

// Adds the item's queues for which there may now be more.
void add_queues_of(const Shop& shop, const Item& before, const Item& after,
                   std::vector<std::string>& queues) {
  const size_t queues_before = queues.size();
  const bool everywhere = before.paused != after.paused ||
                          after.backorder_limit > before.backorder_limit ||
                          after.safety_stock < before.safety_stock;
  if (everywhere) {
    for (const Warehouse& warehouse : shop.warehouses)
      queues.push_back(level_queue(after.id, warehouse.id));
  } else {
    for (const Level& level : after.levels) {
      const Level* old = find_level(before, level.warehouse);
      if (old != nullptr && level.counters.unpromised() <= old->counters.unpromised()) continue;
      queues.push_back(level_queue(after.id, level.warehouse));
    }
  }
  if (everywhere || queues.size() > queues_before)
    queues.push_back(queue_id(QueueKind::orders_for_sku, after.id));
}

bool sells_from_the_same(const Shop& before, const Shop& after) {
  return std::ranges::equal(before.warehouses, after.warehouses,
                            [](const auto& old, const auto& now) {
                              return old.unsellable == now.unsellable &&
                                     old.priority == now.priority && old.regions == now.regions;
                            });
}

std::vector<std::string> queues_to_serve(Overlay& rows, const Overlay::Savepoint& since) {
  for (const auto [before, after] : rows.changed_since<Shop>(since)) {
    if (before == nullptr || !sells_from_the_same(*before, *after)) return {everyone()};
  }
  std::vector<std::string> queues;
  for (const auto [before, after] : rows.changed_since<Item>(since)) {
    if (before != nullptr) add_queues_of(shop_of(rows), *before, *after, queues);
  }
  for (const auto [before, after] : rows.changed_since<SaleCounter>(since)) {
    const bool is_quota = after->id.find(id_separator) == std::string::npos;
    if (is_quota && before != nullptr && after->taken < before->taken) {
      queues.push_back(queue_id(QueueKind::orders_for_sale, after->id));
    }
  }
  for (const auto change : rows.changed_since<Sale>(since)) {
    queues.push_back(queue_id(QueueKind::orders_for_sale, change.after->id));
  }
  return queues;
}

// Loads together the orders that `room` may serve, from `first` on.
void prefetch_waiters(Overlay& rows, std::string_view queue, const QueueEntry& first,
                      Quantity room) {
  constexpr size_t orders_max = 1'024;
  std::vector<std::string> ids;
  for (std::optional<QueueEntry> entry = first; entry && ids.size() < orders_max;
       entry = next_in_queue(rows, queue, entry->number + 1, room)) {
    ids.push_back(entry->id);
    room -= entry->wanted;
  }
  prefetch_orders(rows, ids);
}

void try_to_serve(Overlay& rows, std::string_view order_id) {
  // Its timer is due, and may only be behind others.
  if (is_overdue(rows, order_id)) return;
  const Ref<Order> before = rows.share<Order>(order_id);
  Order order = *before;
  order.state = OrderState::reserved;
  if (const auto lack = secure_growth(rows, *before, order, SaleWindow::waived)) {
    order.state = OrderState::waiting;
    dequeue(rows, order.waits_in, order.number);
    wait_for(rows, order, *lack);
    if (order.waits_in != before->waits_in) rows.put(std::move(order));
    return;
  }
  start_deadline(rows, order, std::exchange(order.hold_seconds, 0));
  move_holds(rows, *before, order, MovementKind::reserve);
  save_order(rows, std::move(order), EventType::order_reserved);
}

}  // namespace

MaybeRefusal join_waitlist(Overlay& rows, Order& order, const Refusal& lack) {
  wait_for(rows, order, lack);
  enqueue(rows, everyone(), {order.number, order.id});
  if (queue_size(rows, order.waits_in) <= limits::waiting_for_one &&
      queue_size(rows, everyone()) <= limits::waiting_in_all) {
    return std::nullopt;
  }
  return Refusal{Code::waitlist_full, lack.detail + " The waitlist is full.", {}, lack.shortfalls};
}

void leave_waitlist(Overlay& rows, Order& order) {
  if (order.waits_in.empty()) return;
  dequeue(rows, std::exchange(order.waits_in, {}), order.number);
  dequeue(rows, everyone(), order.number);
}

void serve_waitlist(Overlay& rows, const Overlay::Savepoint& since) {
  if (queue_size(rows, everyone()) == 0) return;
  const std::vector<std::string> queues = queues_to_serve(rows, since);
  for (const std::string& queue : queues) rows.want<Queue>(queue);

  // Each queue's oldest order that might fit, by age.
  std::map<uint64_t, std::pair<std::string, const std::string*>> candidates;
  const auto nominate = [&](const std::string& queue, uint64_t from) {
    if (queue_size(rows, queue) == 0) return;
    const Quantity room = room_in(rows, queue);
    if (auto entry = next_in_queue(rows, queue, from, room)) {
      if (rows.want<Order>(entry->id) == nullptr) prefetch_waiters(rows, queue, *entry, room);
      candidates.try_emplace(entry->number, std::move(entry->id), &queue);
    }
  };
  for (const std::string& queue : queues) nominate(queue, 0);

  const Caller caller = std::exchange(rows.caller, system_caller);
  while (!candidates.empty()) {
    const auto oldest = candidates.extract(candidates.begin());
    try_to_serve(rows, oldest.mapped().first);
    nominate(*oldest.mapped().second, oldest.key() + 1);
  }
  rows.caller = caller;
}

}  // namespace holdfast
