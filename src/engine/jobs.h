#pragma once

#include <absl/functional/any_invocable.h>

#include <condition_variable>
#include <mutex>

#include "domain/commands.h"
#include "domain/outcome.h"
#include "domain/overlay.h"

namespace holdfast {

struct Step {
  Command command;
  bool dry_run = false;
};

// Commands from one caller, decided in order within one batch.
struct Job {
  std::vector<Step> steps;
  Caller caller;
  bool dry_run = false;  // Each step sees those before it, and then all are dropped.
  size_t bytes = 0;      // Roughly the memory that the steps hold.

  // One for each step that ran. A batch that grows too large leaves the last steps unrun. Empty if
  // the job was turned away or its batch failed, in which case it may or may not have taken effect.
  std::vector<Outcome> outcomes;
  // Called once, on any thread, when the outcomes are durable or known to be unavailable.
  absl::AnyInvocable<void(std::unique_ptr<Job>)> done;
};

using Jobs = std::vector<std::unique_ptr<Job>>;

void finish(std::unique_ptr<Job> job);

bool is_read(const Step& step);
// Neither a read nor a dry run.
bool is_write(const Step& step);
// False for reads and dry runs.
bool asks_to_write(const Job& job);

struct EngineLimits {
  size_t queue_steps = 50'000;
  size_t queue_bytes = size_t{48} << 20;
  size_t batch_steps = 2'048;
  size_t batch_weight = 100'000;  // In lines, roughly.
};

// Any thread may use it.
class JobQueue {
 public:
  explicit JobQueue(const EngineLimits& limits) : limits_(limits) {}

  // Finishes the job at once if there is no room. Leaves waking to the caller.
  void add(std::unique_ptr<Job> job);
  void wake() { queued_.notify_one(); }
  // Turns later jobs away.
  void close();
  [[nodiscard]] bool empty();

  // Until there is a job, or for `at_most`. False once it is closed and empty.
  bool wait(std::chrono::milliseconds at_most);
  // Adds to `jobs` until they fill a batch.
  void take(Jobs& jobs);
  void put_back(Jobs& jobs, size_t from);

 private:
  const EngineLimits limits_;
  std::mutex mutex_;
  std::condition_variable queued_;
  std::deque<std::unique_ptr<Job>> queue_;
  size_t steps_ = 0;
  size_t bytes_ = 0;
  bool closed_ = false;
};

size_t step_count(const Jobs& jobs);

}  // namespace holdfast
