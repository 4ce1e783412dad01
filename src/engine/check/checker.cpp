#include "engine/check/checker.h"

#include <fmt/core.h>
#include <pthread.h>

#include "base/log.h"
#include "domain/fingerprint.h"
#include "domain/requests.h"
#include "engine/check/check.h"
#include "engine/check/returns.h"

namespace holdfast {

CheckReport Checker::check_all() { return publish(check(*store_.view(), stopping_.get_token())); }

CheckReport Checker::check_last_days_returns() {
  const std::unique_ptr<View> view = store_.view();
  return publish(
      check_returns(*view, view->head().at - std::chrono::days(1), stopping_.get_token()));
}

CheckReport Checker::publish(CheckReport report) {
  if (report.finding_count > 0 || report.was_alerted) {
    engine_.run_command(ReportFindings{report.findings}, system_caller);
  }
  on_report_(report);
  return report;
}

Outcome Checker::repair(std::string_view plan_name, std::string reason, Caller caller) {
  CheckReport report = check(*store_.view(), stopping_.get_token());
  if (report.finding_count == 0 || name_of(report.plan) != plan_name) return stale_plan();
  return engine_.run_command(Repair{std::move(report.plan), std::move(reason)}, caller);
}

void Checker::schedule(std::chrono::seconds interval) {
  scheduler_ = std::jthread([this, interval](const std::stop_token& stop) {
    std::mutex mutex;
    std::unique_lock lock(mutex);
    // Soon after a start too, or a server that is restarted often would never check.
    auto wait = std::min(interval, std::chrono::seconds(300));
    while (!std::condition_variable_any().wait_for(lock, stop, std::exchange(wait, interval),
                                                   [&] { return stop.stop_requested(); })) {
      try {
        const CheckReport report = check_last_days_returns();
        log(report.finding_count == 0 ? Severity::info : Severity::error,
            "checked the last day's returns",
            {{"returns", std::to_string(report.returns)},
             {"findings", std::to_string(report.finding_count)}});
      } catch (const StoreError& error) {
        log(Severity::warning, "the scheduled check did not finish", {{"error", error.what()}});
      }
    }
  });
  pthread_setname_np(scheduler_.native_handle(), "check");
}

std::string name_of(const RepairPlan& plan) { return fmt::format("{:016x}", fingerprint_of(plan)); }

}  // namespace holdfast
