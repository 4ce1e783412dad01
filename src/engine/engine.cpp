#include "engine/engine.h"

#include <algorithm>
#include <future>

#include "base/log.h"
#include "engine/batch_log.h"
#include "engine/decider.h"

namespace holdfast {
namespace {

// How late a timer can be on an idle server.
constexpr std::chrono::milliseconds timer_poll{50};
constexpr std::chrono::milliseconds close_poll{15};
constexpr size_t batch_timers_min = 1'024;

}  // namespace

Engine::Engine(Store& store, EngineLimits limits, Policy policy, BatchObserver& observer)
    : store_(store),
      limits_(limits),
      policy_(policy),
      observer_(observer),
      queue_(limits),
      snapshots_(store.is_shared() ? std::make_unique<SnapshotLane>(store, limits, policy, queue_)
                                   : nullptr) {}

void Engine::submit(std::unique_ptr<Job> job) {
  // It would only wait for the next attempt to connect, which may take seconds to fail.
  if (store_is_unreachable_) return finish(std::move(job));
  JobQueue& queue = snapshots_are_open_ && snapshots_->wants(*job) ? snapshots_->queue() : queue_;
  queue.add(std::move(job));
}

void Engine::wake() {
  queue_.wake();
  if (snapshots_) snapshots_->queue().wake();
}

Outcome Engine::run_command(Command command, Caller caller) {
  std::vector<Step> steps;
  steps.push_back({std::move(command)});
  return std::move(run_steps(std::move(steps), caller).front());
}

std::vector<Outcome> Engine::run_steps(std::vector<Step> steps, Caller caller, size_t bytes) {
  std::vector<Outcome> outcomes;
  auto job =
      std::make_unique<Job>(Job{.steps = std::move(steps), .caller = caller, .bytes = bytes});
  while (!job->steps.empty()) {
    std::promise<std::unique_ptr<Job>> finished;
    auto future = finished.get_future();
    job->done = [finished = std::move(finished)](std::unique_ptr<Job> done) mutable {
      finished.set_value(std::move(done));
    };
    submit(std::move(job));
    wake();
    job = future.get();
    if (job->outcomes.empty()) throw StoreError("a command was turned away, or its batch failed");
    job->steps.erase(job->steps.begin(), job->steps.begin() + std::ssize(job->outcomes));
    std::ranges::move(job->outcomes, std::back_inserter(outcomes));
    job->outcomes.clear();
  }
  return outcomes;
}

void Engine::stop() {
  if (snapshots_) snapshots_->stop();
  queue_.close();
}

void Engine::run() {
  bool more_is_ready = run_batch();
  // Only now, so that the first read finds the holds ended that expired while no node ran.
  snapshots_are_open_ = snapshots_ != nullptr;
  const auto pause = [&] { return watches_closely_ ? close_poll : timer_poll; };
  while (queue_.wait(more_is_ready ? std::chrono::milliseconds() : pause()))
    more_is_ready = run_batch();
}

bool Engine::run_batch() {
  Jobs jobs;
  queue_.take(jobs);
  bool more_is_ready = false;
  try {
    bool is_first_try = true;
    more_is_ready = retrying([&] {
      if (!std::exchange(is_first_try, false)) {
        store_.abandon();
        observer_.on_retry();
      }
      return decide_and_commit(jobs);
    });
    store_is_unreachable_ = false;
    if (!writes_keep_failing() && !healthy_.exchange(true))
      log(Severity::info, "the store is working again");
  } catch (const StoreError& error) {
    store_.abandon();
    store_is_unreachable_ = dynamic_cast<const StoreUnreachable*>(&error) != nullptr;
    if (!store_is_unreachable_) ++failures_since_commit_;
    observer_.on_failure();
    if (healthy_.exchange(false)) log(Severity::error, "a batch failed", {{"error", error.what()}});
    // Refusals go too. The last unit may have gone to an earlier order that is now lost.
    for (const auto& job : jobs) job->outcomes.clear();
  }
  for (auto& job : jobs) finish(std::move(job));
  return more_is_ready;
}

bool Engine::decide_and_commit(Jobs& jobs) {
  if (jobs.empty() && !writes_keep_failing()) {
    const Store::Glance glance = store_.glance();
    observer_.on_head(glance.head);
    if (!glance.timers_may_be_due) return false;
  }
  Overlay rows(store_, store_.begin(), policy_);
  observer_.on_head(rows.previous_head());
  if (store_.is_shared()) queue_.take(jobs);  // Those that came during the wait for the head.
  // At least as many as a batch can set, so that no load lets them pile up.
  std::vector<Timer> due = store_.take_due_timers(std::max(batch_timers_min, step_count(jobs)));
  const std::vector<Command> timers(std::move_iterator(due.begin()), std::move_iterator(due.end()));

  Decider decider(rows, timers, jobs, limits_.batch_weight);
  for (const Command& timer : timers) decider.run_timer(timer);
  size_t decided = 0;
  size_t acknowledged = 0;
  while (decided < jobs.size() && (decided == 0 || !decider.full()))
    acknowledged += decider.run_job(*jobs[decided++]) ? 1 : 0;
  const bool jobs_are_left = decided < jobs.size();
  if (jobs_are_left) queue_.put_back(jobs, decided);
  if (snapshots_ && 2 * acknowledged < decided) snapshots_->note_that_most_writes_were_refused();

  // A repeat must not vouch for a commit that no replica is known to have.
  const bool must_write =
      !timers.empty() || writes_keep_failing() || (acknowledged > 0 && store_.head_is_in_doubt());
  if (!must_write && !rows.has_changes()) {
    store_.abandon();
    return jobs_are_left;
  }
  const auto commit_began = std::chrono::steady_clock::now();
  const Head head = store_.commit(rows);
  failures_since_commit_ = 0;
  observer_.on_commit(rows, {decider.commands(), store_.round_trips(),
                             std::chrono::steady_clock::now() - commit_began});
  observer_.on_head(head);
  log_compensations_and_alerts(rows);
  const auto is_due = [&](const Timer& timer) { return timer.due_at <= rows.now(); };
  return jobs_are_left || !timers.empty() || std::ranges::any_of(rows.timers(), is_due);
}

}  // namespace holdfast
