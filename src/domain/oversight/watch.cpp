#include "domain/oversight/watch.h"

#include <fmt/core.h>

#include <algorithm>

#include "domain/oversight/alerts.h"

namespace holdfast {
namespace {

using namespace std::chrono_literals;
using std::chrono::floor;

// deploy/prometheus-rules.yml has the same thresholds.
constexpr auto delayed_after = 30min;
constexpr uint64_t failed_percent_max = 5;
constexpr size_t sku_failures_an_hour_max = 3;

// An alert on a rate is resolved only by a timer, so that it does not flap about its threshold.
constexpr auto review_every = 10min;
constexpr std::string_view all_compensations = "compensations";

// The period's entry, and whether it is new. Time never runs backwards, so it is the last.
std::pair<PeriodCount&, bool> current(std::vector<PeriodCount>& periods, Time start) {
  const bool is_new = periods.empty() || periods.back().start != start;
  if (is_new) periods.push_back({start});
  return {periods.back(), is_new};
}

Time all_delayed_at(const PeriodCount& minute) { return minute.start + 1min + delayed_after; }

void count_pending(Overlay& rows) {
  const auto [minute, is_new] =
      current(rows.edit<Watch>("").pending_by_minute, floor<std::chrono::minutes>(rows.now()));
  ++minute.count;
  if (is_new) rows.schedule({all_delayed_at(minute), TimerKind::delays});
}

void uncount_pending(Overlay& rows, Time pending_since) {
  auto& watch = rows.edit<Watch>("");
  const Time start = floor<std::chrono::minutes>(pending_since);
  const auto minute = std::ranges::find(watch.pending_by_minute, start, &PeriodCount::start);
  if (minute != watch.pending_by_minute.end()) {
    --minute->count;
  } else if (--watch.delayed == 0) {
    resolve_alert(rows, AlertKind::compensations_delayed, all_compensations);
  }
}

PeriodCount ended_in_the_last_day(Overlay& rows) {
  PeriodCount day;
  for (const PeriodCount& hour : rows.find<Watch>("")->ended_by_hour) {
    if (hour.start + 24h <= rows.now()) continue;
    day.count += hour.count;
    day.failed += hour.failed;
  }
  return day;
}

// True if the rate is too high. It can also rise with no new failure, as old successes leave the
// day, so it is reviewed while the day has any.
bool judge_failure_rate(Overlay& rows) {
  const PeriodCount day = ended_in_the_last_day(rows);
  if (day.failed > 0 && !std::exchange(rows.edit<Watch>("").has_rate_timer, true)) {
    rows.schedule({rows.now() + review_every, TimerKind::alert});
  }
  if (day.failed * 100 <= day.count * failed_percent_max) return false;
  raise_alert(rows, AlertKind::failure_rate, all_compensations,
              fmt::format("{} of the {} compensations that ended in the last day failed.",
                          day.failed, day.count));
  return true;
}

std::optional<std::string> sku_problem(Overlay& rows, std::string_view sku) {
  const auto& times = rows.find<SkuFailures>(sku)->times;
  if (times.size() <= sku_failures_an_hour_max || times.front() + 1h <= rows.now())
    return std::nullopt;
  return fmt::format("Over {} compensations for {} failed within an hour.",
                     sku_failures_an_hour_max, sku);
}

void count_ending(Overlay& rows, bool failed) {
  auto& hours = rows.edit<Watch>("").ended_by_hour;
  std::erase_if(hours, [&](const PeriodCount& hour) { return hour.start + 24h <= rows.now(); });
  PeriodCount& hour = current(hours, floor<std::chrono::hours>(rows.now())).first;
  ++hour.count;
  if (failed) ++hour.failed;
}

void alert_on_failure(Overlay& rows, const Compensation& failed) {
  raise_alert(rows, AlertKind::compensation_failed, failed.id,
              fmt::format("The compensation {} for the {} {} failed. {}", failed.id,
                          name_of(failed.kind), failed.reference, failed.last_error));
  auto& times = rows.edit<SkuFailures>(failed.sku).times;
  if (times.size() > sku_failures_an_hour_max) times.erase(times.begin());
  times.push_back(rows.now());

  judge_failure_rate(rows);
  const auto problem = sku_problem(rows, failed.sku);
  if (problem && raise_alert(rows, AlertKind::sku_failures, failed.sku, *problem)) {
    rows.schedule({rows.now() + review_every, TimerKind::alert, failed.sku});
  }
}

}  // namespace

void watch_change(Overlay& rows, std::optional<CompensationState> before,
                  const Compensation& after) {
  using enum CompensationState;
  if (before == pending) uncount_pending(rows, after.pending_since);
  if (before == failed) resolve_alert(rows, AlertKind::compensation_failed, after.id);
  if (after.state == pending) count_pending(rows);
  if (after.state == done || after.state == failed) count_ending(rows, after.state == failed);
  if (after.state == failed) alert_on_failure(rows, after);
}

void on_delays_timer(Overlay& rows) {
  auto& watch = rows.edit<Watch>("");
  const uint64_t before = watch.delayed;
  auto& minutes = watch.pending_by_minute;
  for (; !minutes.empty() && all_delayed_at(minutes.front()) <= rows.now();
       minutes.erase(minutes.begin())) {
    watch.delayed += minutes.front().count;
  }
  if (watch.delayed == before) return;
  raise_alert(rows, AlertKind::compensations_delayed, all_compensations,
              fmt::format("Compensations pending for over {} minutes rose to {}.",
                          delayed_after.count(), watch.delayed));
}

void on_alert_timer(Overlay& rows, std::string_view sku) {
  if (sku.empty()) {
    rows.edit<Watch>("").has_rate_timer = false;
    if (!judge_failure_rate(rows)) resolve_alert(rows, AlertKind::failure_rate, all_compensations);
  } else if (sku_problem(rows, sku)) {
    rows.schedule({rows.now() + review_every, TimerKind::alert, std::string(sku)});
  } else {
    resolve_alert(rows, AlertKind::sku_failures, sku);
  }
}

}  // namespace holdfast
