#include "api/trace.h"

#include <fmt/core.h>

#include "api/responses.h"
#include "domain/orders/order_changes.h"
#include "wire/replies.h"

namespace holdfast::api {
namespace {

constexpr size_t bytes_max = size_t{16} << 20;

// What happened within one millisecond is shown in this order.
BOOST_DEFINE_ENUM_CLASS(EntryKind, audit, movement, event, compensation)

std::string summary_of(const Movement& movement) {
  std::string summary = fmt::format("{} {}: {} in {}", name_of(movement.kind), movement.reference,
                                    movement.sku, movement.warehouse);
  for_each_member<Counters>([&](auto counter) {
    const Quantity before = movement.before.*counter.pointer;
    const Quantity after = movement.after.*counter.pointer;
    if (before != after)
      summary += fmt::format(", {} {} -> {}", counter.name, to_string(before), to_string(after));
  });
  if (!movement.already_counted.zero()) summary += ", already counted";
  return summary;
}

class Timeline {
 public:
  explicit Timeline(View& view) : view_(view) {}

  void add(const Order& order) {
    add_events(order.id, order.last_event);
    add_movements(order.id, [](MovementKind kind) { return kind <= MovementKind::ship; });
    view_.list<Refund>({{{Index::order, order.id}}}, [&](const Refund& refund) {
      add_events(order.id, refund.last_event);
      add_audit(refund.id, {AuditAction::settle_refund});
      return has_room();
    });
    view_.list<Return>({{{Index::order, order.id}}}, [&](const Return& received) {
      if (received.id != order.id) add(received, MovementKind::return_);
      return has_room();
    });
  }

  void add(const auto& document, MovementKind its_kind) {
    add_events(document.id, document.last_event);
    add_movements(document.id, [&](MovementKind kind) { return kind == its_kind; });
    if (its_kind == MovementKind::adjustment) add_audit(document.id, {AuditAction::adjust});
    const Ref<Compensation> found = view_.find<Compensation>(document.compensation);
    if (!found) return;
    add(found->created_at, EntryKind::compensation, Reply(found),
        fmt::format("compensation {} for {} is now {}, after {} attempts. {}", found->id,
                    document.id, name_of(found->state), found->attempts, found->last_error));
    add_audit(found->id, {AuditAction::retry, AuditAction::force, AuditAction::discard});
  }

  void write(JsonWriter& json) {
    std::ranges::stable_sort(entries_, {}, [](const Entry& entry) {
      return std::tuple(entry.at, entry.kind, entry.number);
    });
    json.objects("timeline", entries_, [&](const Entry& entry) {
      json.field("at", entry.at);
      json.field("kind", entry.kind);
      json.field("summary", entry.summary);
      json.key("data").raw(entry.json);
    });
    json.field("truncated", !has_room());
  }

 private:
  struct Entry {
    Time at;
    EntryKind kind;
    uint64_t number;
    std::string summary, json;
  };

  [[nodiscard]] bool has_room() const { return bytes_ < bytes_max; }

  void add(Time at, EntryKind kind, const auto& data, std::string summary, uint64_t number = 0) {
    bytes_ += entries_.emplace_back(Entry{at, kind, number, std::move(summary), to_json(data)})
                  .json.size();
  }

  void add_events(const std::string& subject, EventLink link) {
    while (link != 0 && has_room()) {
      const Recorded<Event> event = view_.event(link - 1);
      add(event.at, EntryKind::event, event, event_type_name(event.entry.type) + " " + subject,
          event.number);
      link = event.entry.previous;
    }
  }

  // Ids are unique only within a kind.
  void add_movements(const std::string& reference, const auto& is_wanted) {
    view_.list_movements({{{Index::reference, reference}}},
                         [&](const Recorded<Movement>& movement) {
                           if (is_wanted(movement.entry.kind)) {
                             add(movement.at, EntryKind::movement, movement,
                                 summary_of(movement.entry), movement.number);
                           }
                           return has_room();
                         });
  }

  void add_audit(const std::string& target, std::initializer_list<AuditAction> actions) {
    view_.list(table_of<AuditEntry>, {{{Index::target, target}}}, [&](const AnyRow& row) {
      const auto entry = std::static_pointer_cast<const AuditEntry>(row);
      if (std::ranges::count(actions, entry->action) == 0) return true;
      add(entry->created_at, EntryKind::audit, Reply(entry),
          fmt::format("{} {} by {} from {}: {}", name_of(entry->action), target, entry->actor,
                      entry->address, to_json(entry->reason)),
          entry->number);
      return has_room();
    });
  }

  View& view_;
  std::vector<Entry> entries_;
  size_t bytes_ = 0;
};

}  // namespace

http::Response trace(View& view, const std::string& id) {
  Overlay rows(view, view.head());
  const Ref<Order> order = current_order(rows, id);
  const Ref<Return> received = rows.share<Return>(id);
  const Ref<Adjustment> adjustment = rows.share<Adjustment>(id);
  if (!order && !received && !adjustment) {
    return response_of(Refusal{
        Code::not_found, fmt::format("There is no order, return or adjustment named {}.", id)});
  }
  Timeline timeline(view);
  if (order) timeline.add(*order);
  if (received) timeline.add(*received, MovementKind::return_);
  if (adjustment) timeline.add(*adjustment, MovementKind::adjustment);
  return json_response(json_object([&](JsonWriter& json) {
    json.field("id", id);
    if (order) json.field("order", Reply(order));
    if (received) json.field("return", Reply(received));
    if (adjustment) json.field("adjustment", Reply(adjustment));
    timeline.write(json);
  }));
}

}  // namespace holdfast::api
