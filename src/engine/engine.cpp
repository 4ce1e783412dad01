#include "engine/engine.h"

#include <algorithm>
#include <future>

#include "base/log.h"
#include "domain/decide.h"
#include "engine/batch_log.h"

namespace holdfast {
namespace {

// How late a timer can be on an idle server.
constexpr std::chrono::milliseconds timer_poll{50};
constexpr size_t batch_timers_min = 1'024;
constexpr size_t prefetch_bytes_max = size_t{4} << 20;

void finish(std::unique_ptr<Job> job) {
  auto done = std::move(job->done);
  done(std::move(job));
}

// Decides commands on one overlay, and keeps count of the memory that they take.
class Decider {
 public:
  Decider(Overlay& rows, size_t weight_max) : rows_(rows), weight_max_(weight_max) {}

  [[nodiscard]] bool full() const { return weight() >= weight_max_; }

  [[nodiscard]] size_t commands() const { return commands_; }

  // Timers get half of a batch, so that jobs go on beside them. The rest come back in the next.
  void run_timer(const Command& timer) {
    if (weight() >= weight_max_ / 2) {
      Timer later = std::get<Timer>(timer);
      later.due_at = rows_.now();
      return rows_.schedule(std::move(later));
    }
    ++commands_;
    rows_.caller = system_caller;
    decide(rows_, timer);
    rows_.forget_undo();
  }

  // Runs at least one step.
  void run_job(Job& job) {
    rows_.caller = job.caller;
    job.outcomes.reserve(job.steps.size());
    const auto job_start = job.dry_run ? std::optional(rows_.savepoint()) : std::nullopt;
    // A dry run cannot be resumed, so how far it gets must not depend on what shares its batch.
    const size_t weight_max = weight_max_ + (job.dry_run ? weight() : 0);
    for (const Step& step : job.steps) {
      const auto step_start = step.dry_run ? std::optional(rows_.savepoint()) : std::nullopt;
      weight_ += weight_of(job.outcomes.emplace_back(decide(rows_, step.command)).reply);
      ++commands_;
      if (step_start) rows_.rollback(*step_start);
      if (!job_start) rows_.forget_undo();
      if (weight() >= weight_max) break;
    }
    if (job_start) rows_.rollback(*job_start);
  }

 private:
  [[nodiscard]] size_t weight() const {
    constexpr size_t stored_bytes_of_a_line = 32;
    return weight_ + rows_.movements().size() +
           (rows_.loaded_bytes() - prefetched_bytes_) / stored_bytes_of_a_line;
  }

  Overlay& rows_;
  size_t weight_max_;
  size_t prefetched_bytes_ = rows_.loaded_bytes();
  size_t weight_ = 0;
  size_t commands_ = 0;
};

}  // namespace

Engine::Engine(Store& store, EngineLimits limits, Policy policy, BatchObserver& observer)
    : store_(store), limits_(limits), policy_(policy), observer_(observer) {}

void Engine::submit(std::unique_ptr<Job> job) {
  {
    const std::lock_guard lock(mutex_);
    const bool fits = queue_.empty() || (queue_steps_ + job->steps.size() <= limits_.queue_steps &&
                                         queue_bytes_ + job->bytes <= limits_.queue_bytes);
    if (fits && !stopping_) {
      queue_steps_ += job->steps.size();
      queue_bytes_ += job->bytes;
      queue_.push_back(std::move(job));
      return;
    }
  }
  finish(std::move(job));
}

Outcome Engine::run_command(Command command, Caller caller) {
  std::promise<std::unique_ptr<Job>> finished;
  auto future = finished.get_future();
  auto job = std::make_unique<Job>(Job{.caller = caller});
  job->steps.push_back({std::move(command)});
  job->done = [finished = std::move(finished)](std::unique_ptr<Job> done) mutable {
    finished.set_value(std::move(done));
  };
  submit(std::move(job));
  wake();
  job = future.get();
  if (job->outcomes.empty()) throw StoreError("a command was turned away, or its batch failed");
  return std::move(job->outcomes.front());
}

void Engine::stop() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  wake();
}

bool Engine::has_jobs() {
  const std::lock_guard lock(mutex_);
  return !queue_.empty();
}

void Engine::run() {
  while (true) {
    const bool more_is_ready = run_batch();
    std::unique_lock lock(mutex_);
    if (stopping_ && queue_.empty()) return;
    if (!more_is_ready)
      queued_.wait_for(lock, timer_poll, [&] { return stopping_ || !queue_.empty(); });
  }
}

Engine::Jobs Engine::take_jobs() {
  const std::lock_guard lock(mutex_);
  Jobs jobs;
  for (size_t steps = 0; !queue_.empty() && steps < limits_.batch_steps; queue_.pop_front()) {
    steps += queue_.front()->steps.size();
    queue_steps_ -= queue_.front()->steps.size();
    queue_bytes_ -= queue_.front()->bytes;
    jobs.push_back(std::move(queue_.front()));
  }
  return jobs;
}

void Engine::put_back(Jobs& jobs, size_t from) {
  const std::lock_guard lock(mutex_);
  for (; jobs.size() > from; jobs.pop_back()) {
    queue_steps_ += jobs.back()->steps.size();
    queue_bytes_ += jobs.back()->bytes;
    queue_.push_front(std::move(jobs.back()));
  }
}

bool Engine::run_batch() {
  Jobs jobs = take_jobs();
  bool more_is_ready = false;
  try {
    more_is_ready = decide_and_commit(jobs);
    if (!healthy_.exchange(true)) log(Severity::info, "the store is working again");
  } catch (const StoreError& error) {
    store_.abandon();
    observer_.on_failure();
    if (healthy_.exchange(false)) log(Severity::error, "a batch failed", {{"error", error.what()}});
    // Refusals go too. The last unit may have gone to an earlier order that is now lost.
    for (const auto& job : jobs) job->outcomes.clear();
  }
  for (auto& job : jobs) finish(std::move(job));
  return more_is_ready;
}

bool Engine::decide_and_commit(Jobs& jobs) {
  Overlay rows(store_, store_.begin(), policy_);
  observer_.on_head(rows.previous_head());
  size_t steps = 0;
  for (const auto& job : jobs) steps += job->steps.size();
  // At least as many as a batch can set, so that no load lets them pile up.
  std::vector<Timer> due = store_.take_due_timers(std::max(batch_timers_min, steps));
  if (due.empty() && jobs.empty()) {
    store_.abandon();
    return false;
  }
  const std::vector<Command> timers(std::move_iterator(due.begin()), std::move_iterator(due.end()));
  rows.reserve(steps + timers.size());

  do {
    for (const Command& timer : timers) prefetch(rows, timer);
    for (const auto& job : jobs) {
      for (const Step& step : job->steps) prefetch(rows, step.command);
    }
  } while (rows.load_wanted(prefetch_bytes_max));
  rows.drop_wanted();

  Decider decider(rows, limits_.batch_weight);
  for (const Command& timer : timers) decider.run_timer(timer);
  size_t decided = 0;
  while (decided < jobs.size() && (decided == 0 || !decider.full()))
    decider.run_job(*jobs[decided++]);
  const bool jobs_are_left = decided < jobs.size();
  if (jobs_are_left) put_back(jobs, decided);

  if (timers.empty() && !rows.has_changes()) {
    store_.abandon();
    return jobs_are_left;
  }
  const auto commit_began = std::chrono::steady_clock::now();
  observer_.on_head(store_.commit(rows));
  observer_.on_commit(rows, decider.commands(), std::chrono::steady_clock::now() - commit_began);
  log_compensations_and_alerts(rows);
  const auto is_due = [&](const Timer& timer) { return timer.due_at <= rows.now(); };
  return jobs_are_left || !timers.empty() || std::ranges::any_of(rows.timers(), is_due);
}

}  // namespace holdfast
