#include "domain/compensations/waking.h"

#include <algorithm>

#include "domain/compensations/attempts.h"
#include "domain/decide.h"
#include "domain/rehearsal.h"
#include "domain/stock/levels.h"

namespace holdfast {
namespace {

bool is_due(const Overlay& rows, const Compensation& compensation) {
  return compensation.next_attempt_at && *compensation.next_attempt_at <= rows.now();
}

// Grouped by SKU within each lane. Goods out keep their order, after all the goods in.
auto turn_of(const Compensation* compensation) {
  const bool out = compensation->takes_goods_out;
  return std::tuple(compensation->lane, out, out ? std::string_view() : compensation->sku);
}

void work_off(Overlay& rows, std::string_view backlog) {
  const WaitsFor what = what_backlog_waits_for(backlog);
  // Frozen again. The next thaw goes on from here.
  if (what == WaitsFor::thaw && is_frozen(rows, subject_of_backlog(backlog))) return;

  const std::vector<std::string> ids = take_woken(rows, backlog);
  prefetch_compensations(rows, ids);
  std::vector<const Compensation*> taken;
  taken.reserve(ids.size());
  for (const std::string& id : ids) {
    if (const auto* compensation = rows.find<Compensation>(id)) taken.push_back(compensation);
  }
  std::ranges::stable_sort(taken, {}, turn_of);
  run_steps(rows, taken.size(), [&](size_t position) {
    const Compensation& compensation = *rows.find<Compensation>(taken[position]->id);
    if (what == WaitsFor::its_turn) {
      if (is_due(rows, compensation)) try_again(rows, compensation, Trigger::timer);
    } else if (compensation.waits_in == backlog) {
      try_again(rows, compensation, Trigger::woken);
    }
  });
  come_back_for_woken(rows, backlog);
}

bool same_open_units(const Order& before, const Order& after) {
  return std::ranges::equal(before.lines, after.lines, {}, &OrderLine::open, &OrderLine::open);
}

}  // namespace

void wake_compensations(Overlay& rows, std::string_view backlog) {
  if (wake_backlog(rows, backlog)) work_off(rows, backlog);
}

void wake_compensations_after(Overlay& rows, Overlay::Savepoint since) {
  // What is woken may create a SKU that others wait for.
  while (true) {
    std::vector<std::string> backlogs;
    for (const auto [before, after] : rows.changed_since<Item>(since)) {
      if (before == nullptr) backlogs.push_back(backlog_id(WaitsFor::sku, after->id));
    }
    for (const auto [before, after] : rows.changed_since<Order>(since)) {
      if (!after->returning.empty() && !same_open_units(*before, *after)) {
        backlogs.push_back(backlog_id(WaitsFor::shipment, after->id));
      }
    }
    if (backlogs.empty()) return;
    since = rows.savepoint();
    for (const std::string& backlog : backlogs) rows.want<Backlog>(backlog);
    run_steps(rows, backlogs.size(),
              [&](size_t position) { wake_compensations(rows, backlogs[position]); });
  }
}

void on_backlog_timer(Overlay& rows, std::string_view backlog) {
  if (rows.find<Backlog>(backlog) == nullptr) return;
  rows.edit<Backlog>(backlog).has_timer = false;
  work_off(rows, backlog);
}

// It joins the others that are due, so that they all run in their lanes' order.
void on_retry_timer(Overlay& rows, std::string_view id) {
  const auto* compensation = rows.find<Compensation>(id);
  if (compensation == nullptr || !is_due(rows, *compensation)) return;
  const std::string due = backlog_id(WaitsFor::its_turn);
  add_to_backlog(rows, due, *compensation);
  wake_backlog(rows, due);
  come_back_for_woken(rows, due);
}

}  // namespace holdfast
