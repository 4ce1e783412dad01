#include "domain/compensations/attempts.h"

#include <algorithm>
#include <set>

#include "domain/oversight/watch.h"
#include "domain/requests.h"
#include "domain/stock/levels.h"
#include "domain/stock/stock_change.h"

namespace holdfast {
namespace {

template <class Document>
Ref<Document> save_as(Overlay& rows, Document document, CompensationState state) {
  const auto position = static_cast<size_t>(state);
  if constexpr (std::same_as<Document, Return>) {
    using enum ReturnState;
    document.state = std::array{pending, restocked, failed, discarded}[position];
    using enum EventType;
    return rows.put_with_event(
        std::move(document),
        std::array{return_pending, return_restocked, return_failed, return_discarded}[position]);
  } else {
    using enum AdjustmentState;
    document.state = std::array{pending, applied, failed, discarded}[position];
    using enum EventType;
    return rows.put_with_event(std::move(document),
                               std::array{adjustment_pending, adjustment_applied, adjustment_failed,
                                          adjustment_discarded}[position]);
  }
}

template <class Document>
Obstacle attempt(Overlay& rows, Document& document, Waiting waiting) {
  const Overlay::Savepoint start = rows.savepoint();
  Obstacle obstacle;
  try {
    obstacle = try_to_apply(rows, document, waiting);
  } catch (const QuantityOutOfRange&) {
    obstacle.refusal = quantity_out_of_range();
  }
  if (obstacle.refusal) rows.rollback(start);
  return obstacle;
}

FailureCause cause_of(Code code) {
  switch (code) {
    case Code::inventory_locked: return FailureCause::warehouse_frozen;
    case Code::unknown_sku: return FailureCause::unknown_sku;
    case Code::wrong_state: return FailureCause::shipment_missing;
    case Code::exceeds_order: return FailureCause::order_changed;
    case Code::out_of_stock: return FailureCause::out_of_stock;
    default: return FailureCause::item_changed;
  }
}

void note_obstacle(Compensation& compensation, const Obstacle& obstacle,
                   const std::vector<Line>& lines) {
  compensation.last_error = obstacle.refusal->detail;
  compensation.cause = cause_of(obstacle.refusal->code);
  const auto in_the_way = std::ranges::find(lines, obstacle.sku, &Line::sku);
  const Line& line = in_the_way != lines.end() ? *in_the_way : lines.front();
  compensation.sku = line.sku;
  compensation.quantity = line.quantity;
}

// A hash stands in for chance, since rules must give the same answer each time.
Time::duration retry_delay(const Policy& policy, const Compensation& compensation) {
  return policy.retry_delay(compensation.retries_used,
                            stable_hash(compensation.id, compensation.attempts));
}

void wait(Overlay& rows, Compensation& compensation, const Obstacle& obstacle, bool has_its_place) {
  if (!has_its_place || compensation.waits_in != obstacle.waits_in) {
    compensation.waits_in = obstacle.waits_in;
    add_to_backlog(rows, compensation.waits_in, compensation);
  }
  if (compensation.cause == FailureCause::warehouse_frozen) {
    compensation.next_attempt_at.reset();
  } else if (!compensation.next_attempt_at) {
    compensation.next_attempt_at = rows.now() + retry_delay(rows.policy, compensation);
    rows.schedule({*compensation.next_attempt_at, TimerKind::retry, compensation.id});
  }
}

// The only way from one state to another.
template <class Document>
void move_to(Overlay& rows, CompensationState state, Compensation& compensation,
             Document document) {
  using enum CompensationState;
  const CompensationState before = std::exchange(compensation.state, state);
  if (state == pending) {
    compensation.pending_since = rows.now();
    compensation.retries_used = 0;
  } else {
    compensation.waits_in.clear();
    compensation.set_aside = false;
    compensation.next_attempt_at.reset();
  }
  if (state == done || state == discarded) {
    compensation.finished_at = rows.now();
    const std::chrono::days kept(rows.policy.archive_days);
    rows.schedule({rows.now() + kept, TimerKind::archive, compensation.id});
  }
  if (document.compensation == compensation.id) {
    if constexpr (std::same_as<Document, Return>) {
      if (before == pending && state != done) release_claims(rows, document);
      document.attempts = compensation.attempts;
    }
    save_as(rows, std::move(document), state);
  }
  watch_change(rows, before, compensation);
}

template <class Document>
Compensation make_compensation(Overlay& rows, Document& document) {
  auto compensation = rows.make<Compensation>();
  document.compensation = compensation.id;
  compensation.reference = document.id;
  compensation.actor = rows.caller.actor;
  compensation.pending_since = rows.now();
  compensation.line_count = document.lines.size();
  compensation.sku = document.lines.front().sku;
  compensation.quantity = document.lines.front().quantity;
  if constexpr (std::same_as<Document, Return>) {
    compensation.lane = Lane::returns;
    std::set<std::string_view> orders = {""};
    for (const Line& line : document.lines) {
      if (orders.insert(line.order).second)
        compensation.line_count += rows.find<Order>(line.order)->lines.size();
    }
  } else {
    const bool is_purchase = document.reason == "purchase";
    compensation.kind = is_purchase ? CompensationKind::purchase : CompensationKind::adjustment;
    compensation.takes_goods_out =
        std::ranges::any_of(document.lines, &Quantity::negative, &Line::quantity);
    // Goods out must not overtake the goods in that came before them.
    compensation.lane =
        is_purchase && !compensation.takes_goods_out ? Lane::purchases : Lane::others;
  }
  watch_change(rows, std::nullopt, compensation);
  return compensation;
}

template <class Document>
Outcome apply_or_defer_new(Overlay& rows, Document document) {
  const Obstacle obstacle = attempt(rows, document, Waiting::freezes_first);
  if (obstacle.is_final()) return *obstacle.refusal;
  if (!obstacle.refusal) {
    return {save_as(rows, std::move(document), CompensationState::done), Effect::created};
  }
  Compensation compensation = make_compensation(rows, document);
  note_obstacle(compensation, obstacle, document.lines);
  compensation.set_aside = compensation.cause == FailureCause::warehouse_frozen;
  wait(rows, compensation, obstacle, false);
  rows.put(std::move(compensation));
  return {save_as(rows, std::move(document), CompensationState::pending), Effect::waiting};
}

// Leaves nothing changed on a final obstacle.
template <class Document>
Obstacle attempt_for(Overlay& rows, const Compensation& compensation, Document& document,
                     Trigger trigger) {
  const Overlay::Savepoint start = rows.savepoint();
  if constexpr (std::same_as<Document, Return>) {
    const bool has_failed = compensation.state == CompensationState::failed;
    if (auto refusal = has_failed ? claim_again(rows, document) : std::nullopt) {
      rows.rollback(start);
      return {refusal, {}, refusal->subject};
    }
  }
  // Goods set aside during a stock-take were not counted in it.
  if (compensation.set_aside) {
    const Warehouse& warehouse =
        *find_warehouse(shop_of(rows), subject_of_backlog(compensation.waits_in));
    const Moment thaw = warehouse.freezes.empty() ? *warehouse.thawed : rows.moment();
    if (thaw.is_after(document.occurred) || !document.occurred.turn) document.occurred = thaw;
  }
  const bool forced = trigger == Trigger::forced;
  const Caller caller =
      std::exchange(rows.caller, forced ? rows.caller : Caller{compensation.actor});
  const Waiting unforced = compensation.set_aside ? Waiting::freezes_first : Waiting::applies;
  Obstacle obstacle = attempt(rows, document, forced ? Waiting::overridden : unforced);
  rows.caller = caller;
  if (obstacle.is_final()) rows.rollback(start);
  return obstacle;
}

template <class Document>
void try_again(Overlay& rows, Compensation& compensation, Document document, Trigger trigger) {
  using enum CompensationState;
  // A repair has given the document another.
  if (document.compensation != compensation.id)
    return move_to(rows, discarded, compensation, std::move(document));
  const Overlay::Savepoint start = rows.savepoint();
  const Obstacle obstacle = attempt_for(rows, compensation, document, trigger);
  if (obstacle.refusal) note_obstacle(compensation, obstacle, document.lines);
  const bool frozen = obstacle.refusal && compensation.cause == FailureCause::warehouse_frozen;
  compensation.set_aside = compensation.set_aside && frozen;
  if (!frozen && (trigger != Trigger::woken || obstacle.is_final())) ++compensation.attempts;
  if (!frozen && trigger == Trigger::timer) {
    ++compensation.retries_used;
    compensation.next_attempt_at.reset();
  }

  if (!obstacle.refusal) {
    compensation.forced = trigger == Trigger::forced;
    if (compensation.forced) compensation.snapshot = level_changes_since(rows, start);
    move_to(rows, done, compensation, std::move(document));
  } else if (compensation.state == failed) {
    if (obstacle.is_final()) return;
    move_to(rows, pending, compensation, std::move(document));
    wait(rows, compensation, obstacle, false);
  } else if (obstacle.is_final() || (!frozen && compensation.retries_used >= rows.policy.retries)) {
    move_to(rows, failed, compensation, std::move(document));
  } else {
    wait(rows, compensation, obstacle, trigger != Trigger::woken);
    rows.put(std::move(document));
  }
}

template <class Visit>
void with_document(Overlay& rows, const Compensation& compensation, const Visit& visit) {
  if (compensation.kind == CompensationKind::return_) {
    visit(*rows.find<Return>(compensation.reference));
  } else {
    visit(*rows.find<Adjustment>(compensation.reference));
  }
}

}  // namespace

Obstacle obstacle_to_stock_change(Refusal refusal) {
  Obstacle obstacle;
  if (refusal.code == Code::inventory_locked) {
    obstacle.waits_in = backlog_id(WaitsFor::thaw, refusal.subject);
  } else {
    obstacle.sku = refusal.shortfalls.front().sku;
  }
  obstacle.refusal = std::move(refusal);
  return obstacle;
}

Outcome apply_or_defer(Overlay& rows, Adjustment adjustment) {
  return apply_or_defer_new(rows, std::move(adjustment));
}

Outcome apply_or_defer(Overlay& rows, Return received) {
  return apply_or_defer_new(rows, std::move(received));
}

Outcome defer(Overlay& rows, Return received) {
  Compensation compensation = make_compensation(rows, received);
  compensation.cause = FailureCause::loaded;
  compensation.next_attempt_at = rows.now();
  rows.schedule({rows.now(), TimerKind::retry, compensation.id});
  rows.put(std::move(compensation));
  return {save_as(rows, std::move(received), CompensationState::pending), Effect::waiting};
}

void try_again(Overlay& rows, Compensation compensation, Trigger trigger) {
  with_document(rows, compensation,
                [&](const auto& document) { try_again(rows, compensation, document, trigger); });
  rows.put(std::move(compensation));
}

void discard(Overlay& rows, Compensation compensation) {
  with_document(rows, compensation, [&](const auto& document) {
    move_to(rows, CompensationState::discarded, compensation, document);
  });
  rows.put(std::move(compensation));
}

void compensate_afresh(Overlay& rows, TableId table, std::string_view id) {
  try_again(rows,
            table == table_of<Return> ? make_compensation(rows, rows.edit<Return>(id))
                                      : make_compensation(rows, rows.edit<Adjustment>(id)),
            Trigger::woken);
}

}  // namespace holdfast
