#include "engine/jobs.h"

#include <algorithm>

namespace holdfast {

void finish(std::unique_ptr<Job> job) {
  auto done = std::move(job->done);
  done(std::move(job));
}

bool is_read(const Step& step) {
  using Reads = boost::mp11::mp_list<ShowRow, ShowStock, ShowWarehouse, ShowAvailability, ShowSinks,
                                     ShowKeys>;
  return std::visit(
      []<class Kind>(const Kind&) { return boost::mp11::mp_contains<Reads, Kind>::value; },
      step.command);
}

bool is_write(const Step& step) { return !step.dry_run && !is_read(step); }

bool asks_to_write(const Job& job) {
  return !job.dry_run && std::ranges::any_of(job.steps, is_write);
}

size_t step_count(const Jobs& jobs) {
  size_t steps = 0;
  for (const auto& job : jobs) steps += job->steps.size();
  return steps;
}

void JobQueue::add(std::unique_ptr<Job> job) {
  {
    const std::lock_guard lock(mutex_);
    const bool fits = queue_.empty() || (steps_ + job->steps.size() <= limits_.queue_steps &&
                                         bytes_ + job->bytes <= limits_.queue_bytes);
    if (fits && !closed_) {
      steps_ += job->steps.size();
      bytes_ += job->bytes;
      queue_.push_back(std::move(job));
      return;
    }
  }
  finish(std::move(job));
}

void JobQueue::close() {
  {
    const std::lock_guard lock(mutex_);
    closed_ = true;
  }
  wake();
}

bool JobQueue::empty() {
  const std::lock_guard lock(mutex_);
  return queue_.empty();
}

bool JobQueue::wait(std::chrono::milliseconds at_most) {
  std::unique_lock lock(mutex_);
  if (at_most.count() > 0)
    queued_.wait_for(lock, at_most, [&] { return closed_ || !queue_.empty(); });
  return !closed_ || !queue_.empty();
}

void JobQueue::take(Jobs& jobs) {
  size_t steps = step_count(jobs);
  const std::lock_guard lock(mutex_);
  for (; !queue_.empty() && steps < limits_.batch_steps; queue_.pop_front()) {
    steps += queue_.front()->steps.size();
    steps_ -= queue_.front()->steps.size();
    bytes_ -= queue_.front()->bytes;
    jobs.push_back(std::move(queue_.front()));
  }
}

void JobQueue::put_back(Jobs& jobs, size_t from) {
  const std::lock_guard lock(mutex_);
  for (; jobs.size() > from; jobs.pop_back()) {
    steps_ += jobs.back()->steps.size();
    bytes_ += jobs.back()->bytes;
    queue_.push_front(std::move(jobs.back()));
  }
}

}  // namespace holdfast
