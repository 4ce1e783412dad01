#include "engine/snapshot_lane.h"

#include <pthread.h>

#include "base/log.h"
#include "engine/decider.h"

namespace holdfast {

SnapshotLane::SnapshotLane(Store& store, const EngineLimits& limits, Policy policy,
                           JobQueue& writes)
    : store_(store),
      batch_weight_(limits.batch_weight),
      policy_(policy),
      writes_(writes),
      queue_(limits),
      thread_([this] {
        while (queue_.wait(std::chrono::seconds(1))) run_batch();
      }) {
  pthread_setname_np(thread_.native_handle(), "snapshots");
}

void SnapshotLane::stop() {
  queue_.close();
  if (thread_.joinable()) thread_.join();
}

void SnapshotLane::run_batch() {
  // Taken before the snapshot, so that each sees every write that was acknowledged before it came.
  Jobs jobs;
  queue_.take(jobs);
  if (jobs.empty()) return;
  try {
    retrying([&] { decide(jobs); });
  } catch (const StoreError& error) {
    if (dynamic_cast<const StoreUnreachable*>(&error) == nullptr)
      log(Severity::error, "a read failed", {{"error", error.what()}});
    for (auto& job : std::exchange(jobs, {})) {
      job->outcomes.clear();
      finish(std::move(job));
    }
  }
  bool passed_any_on = false;
  for (auto& job : jobs) {
    passed_any_on = passed_any_on || job->outcomes.empty();
    job->outcomes.empty() ? writes_.add(std::move(job)) : finish(std::move(job));
  }
  if (passed_any_on) writes_.wake();
}

void SnapshotLane::decide(Jobs& jobs) {
  const std::unique_ptr<View> view = store_.view();
  Overlay rows(*view, view->head(), policy_);
  Decider decider(rows, {}, jobs, batch_weight_);
  ptrdiff_t refused_over_passed_on = 0;
  size_t decided = 0;
  for (; decided < jobs.size() && (decided == 0 || !decider.full()); ++decided) {
    Job& job = *jobs[decided];
    if (view->timers_may_be_due() && !std::ranges::all_of(job.steps, is_read)) {
      job.outcomes.clear();  // A hold that is due to end may free what it wants.
      continue;
    }
    const bool is_answered = decider.run_job_unless_it_writes(job);
    if (asks_to_write(job)) refused_over_passed_on += is_answered ? 1 : -1;
  }
  queue_.put_back(jobs, decided);
  if (refused_over_passed_on < 0) most_are_refused_ = false;
}

}  // namespace holdfast
