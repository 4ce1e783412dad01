#include "store/sql/order_filter.h"

namespace holdfast::sql {

void OrderFilter::add_query(Connection& connection) {
  constexpr int64_t orders_at_once = 2'048;
  if (!expects_news_ || count_ > BloomFilter::useful_keys_max) return;
  connection.add(R"(SELECT "id", "created_at" FROM )" + schema().rows[table_of<Order>].name +
                     R"( WHERE "number" >= ? ORDER BY "number" LIMIT ?)",
                 {static_cast<int64_t>(count_) - 1, orders_at_once});
}

void OrderFilter::meet(const Head& head, std::span<const Result> answer) {
  expects_news_ = complete_at_token_ != head.token;
  if (!expects_news_) return;
  complete_at_token_.reset();
  if (answer.empty()) return;
  learn(answer.front());
  if (count_ == head.row_count(table_of<Order>)) complete_at_token_ = head.token;
}

void OrderFilter::learn(const Result& orders) {
  const auto order_at = [&](size_t line) {
    return LastOrder{std::string(*orders[line][0]), read_time(*orders[line][1])};
  };
  const size_t known = count_ > 0 ? 1 : 0;
  // The database has lost commits, and may have used their numbers again. Ids too many do no harm.
  if (known > 0 && (orders.size() == 0 || order_at(0) != last_)) {
    count_ = 0;
    return;
  }
  std::vector<BloomFilter::Probe> probes;
  for (size_t line = known; line < orders.size(); ++line)
    probes.push_back(ids_.probe(*orders[line][0]));
  for (const BloomFilter::Probe probe : probes) probe.add();
  count_ += probes.size();
  if (orders.size() > 0) last_ = order_at(orders.size() - 1);
}

void OrderFilter::load_absent(std::span<Slot* const> slots) {
  if (!complete_at_token_) return;
  std::vector<std::pair<Slot*, BloomFilter::Probe>> probes;
  for (Slot* slot : slots) {
    if (slot->table == table_of<Order>) probes.emplace_back(slot, ids_.probe(slot->id));
  }
  for (const auto& [slot, probe] : probes) {
    if (!probe.may_be_added()) slot->state = Slot::State::loaded;
  }
}

void OrderFilter::apply(const Changes& changes) {
  if (!complete_at_token_) return;
  complete_at_token_ = changes.after.token;
  count_ = changes.after.row_count(table_of<Order>);
  for (const Slot& slot : changes.slots) {
    if (slot.table != table_of<Order> || slot.stored || !slot.current) continue;
    ids_.probe(slot.id).add();
    const auto& order = *static_cast<const Order*>(slot.current.get());
    if (order.number + 1 == count_) last_ = {order.id, order.created_at};
  }
}

}  // namespace holdfast::sql
