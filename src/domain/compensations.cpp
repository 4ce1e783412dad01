#include "domain/compensations.h"

#include <algorithm>

#include "domain/requests.h"

namespace holdfast {
namespace {

constexpr size_t woken_at_once_max = 1'000;

template <class Document>
struct Kind;

template <>
struct Kind<Adjustment> {
  static constexpr auto applied =
      std::pair(AdjustmentState::applied, EventType::adjustment_applied);
  static constexpr auto pending =
      std::pair(AdjustmentState::pending, EventType::adjustment_pending);
  static constexpr auto failed = std::pair(AdjustmentState::failed, EventType::adjustment_failed);
  static CompensationKind of(const Adjustment& adjustment) {
    return adjustment.reason == "purchase" ? CompensationKind::purchase
                                           : CompensationKind::adjustment;
  }
};

template <>
struct Kind<Return> {
  static constexpr auto applied = std::pair(ReturnState::restocked, EventType::return_restocked);
  static constexpr auto pending = std::pair(ReturnState::pending, EventType::return_pending);
  static constexpr auto failed = std::pair(ReturnState::failed, EventType::return_failed);
  static CompensationKind of(const Return& /*received*/) { return CompensationKind::return_; }
};

template <class Document>
Ref<Document> save_as(Overlay& rows, Document document, auto state_and_event) {
  document.state = state_and_event.first;
  Ref<Document> saved = rows.put(std::move(document));
  rows.emit(state_and_event.second, saved);
  return saved;
}

template <class Document>
Obstacle attempt(Overlay& rows, Document& document) {
  const Overlay::Savepoint start = rows.savepoint();
  Obstacle obstacle;
  try {
    obstacle = try_to_apply(rows, document);
  } catch (const QuantityOutOfRange&) {
    obstacle.refusal = quantity_out_of_range();
  }
  if (obstacle.refusal) rows.rollback(start);
  return obstacle;
}

void wait(Overlay& rows, Compensation& compensation, const Obstacle& obstacle) {
  compensation.last_error = obstacle.refusal->detail;
  compensation.waits_in = obstacle.waits_in;
  enqueue(rows, compensation.waits_in, {compensation.number, compensation.id});
}

template <class Document>
Outcome apply_or_defer_new(Overlay& rows, Document document) {
  const Obstacle obstacle = attempt(rows, document);
  if (obstacle.is_final()) return *obstacle.refusal;
  if (!obstacle.refusal) {
    return {save_as(rows, std::move(document), Kind<Document>::applied), Effect::created};
  }
  auto compensation = rows.make<Compensation>();
  compensation.kind = Kind<Document>::of(document);
  compensation.reference = document.id;
  compensation.actor = rows.actor;
  wait(rows, compensation, obstacle);
  document.compensation = rows.put(std::move(compensation))->id;
  return {save_as(rows, std::move(document), Kind<Document>::pending), Effect::waiting};
}

template <class Document>
void retry(Overlay& rows, Compensation compensation) {
  Document document = *rows.find<Document>(compensation.reference);
  // Goods set aside during a stock-take were not counted in it.
  if (kind_of_queue(compensation.waits_in) == QueueKind::compensations_for_thaw) {
    document.occurred = rows.moment();
  }
  dequeue(rows, std::exchange(compensation.waits_in, {}), compensation.number);
  const std::string_view waker = std::exchange(rows.actor, compensation.actor);
  const Obstacle obstacle = attempt(rows, document);
  rows.actor = waker;

  if (!obstacle.refusal) {
    compensation.state = CompensationState::done;
    compensation.finished_at = rows.now();
    save_as(rows, std::move(document), Kind<Document>::applied);
  } else if (obstacle.is_final()) {
    ++compensation.attempts;
    compensation.state = CompensationState::failed;
    compensation.last_error = obstacle.refusal->detail;
    if constexpr (std::same_as<Document, Return>) give_up(rows, document);
    save_as(rows, std::move(document), Kind<Document>::failed);
  } else {
    wait(rows, compensation, obstacle);
    rows.put(std::move(document));
  }
  rows.put(std::move(compensation));
}

bool same_open_units(const Order& before, const Order& after) {
  return std::ranges::equal(before.lines, after.lines, {}, &OrderLine::open, &OrderLine::open);
}

}  // namespace

Obstacle waiting_if_frozen(MaybeRefusal refusal) {
  if (!refusal || refusal->code != Code::inventory_locked) return {std::move(refusal)};
  std::string queue = queue_id(QueueKind::compensations_for_thaw, refusal->subject);
  return {std::move(refusal), std::move(queue)};
}

Outcome apply_or_defer(Overlay& rows, Adjustment adjustment) {
  return apply_or_defer_new(rows, std::move(adjustment));
}

Outcome apply_or_defer(Overlay& rows, Return received) {
  return apply_or_defer_new(rows, std::move(received));
}

void wake_compensations(Overlay& rows, std::string_view queue, uint64_t from) {
  for (size_t woken = 0; const auto entry = next_in_queue(rows, queue, from); ++woken) {
    if (woken == woken_at_once_max) {
      return rows.schedule({rows.now(), TimerKind::queue, joined_id(std::to_string(from), queue)});
    }
    const Compensation& compensation = *rows.find<Compensation>(entry->id);
    if (compensation.kind == CompensationKind::return_) {
      retry<Return>(rows, compensation);
    } else {
      retry<Adjustment>(rows, compensation);
    }
    from = entry->number + 1;
  }
}

void resume_waking(Overlay& rows, const Timer& timer) {
  wake_compensations(rows, std::string_view(timer.id).substr(timer.id.find(id_separator) + 1),
                     std::stoull(timer.id));
}

void wake_compensations_after(Overlay& rows, Overlay::Savepoint since) {
  // What is woken may create a SKU that others wait for.
  while (true) {
    std::vector<std::string> queues;
    for (const auto [before, after] : rows.changed_since<Item>(since)) {
      if (before == nullptr)
        queues.push_back(queue_id(QueueKind::compensations_for_sku, after->id));
    }
    for (const auto [before, after] : rows.changed_since<Order>(since)) {
      if (!after->returning.empty() && !same_open_units(*before, *after)) {
        queues.push_back(queue_id(QueueKind::compensations_for_shipment, after->id));
      }
    }
    if (queues.empty()) return;
    since = rows.savepoint();
    for (const std::string& queue : queues) rows.want<Queue>(queue);
    for (const std::string& queue : queues) wake_compensations(rows, queue);
  }
}

}  // namespace holdfast
