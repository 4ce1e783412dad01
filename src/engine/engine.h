#pragma once

#include <absl/functional/any_invocable.h>

#include <atomic>
#include <condition_variable>
#include <mutex>

#include "domain/commands.h"
#include "domain/outcome.h"
#include "store/store.h"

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

struct EngineLimits {
  size_t queue_steps = 50'000;
  size_t queue_bytes = size_t{48} << 20;
  size_t batch_steps = 2'048;
  size_t batch_weight = 100'000;  // In lines, roughly.
};

// Hears of batches, on the engine's thread, before their callers do.
class BatchObserver {
 public:
  virtual ~BatchObserver() = default;
  // At the start of each batch, even an empty one, and after its commit.
  virtual void on_head(const Head& head) = 0;
  virtual void on_commit(const Overlay& batch, size_t commands, std::chrono::nanoseconds took) = 0;
  virtual void on_failure() = 0;
};

// Pays for the lock and the sync once a batch. A batch is whatever was queued during the last one.
class Engine {
 public:
  Engine(Store& store, EngineLimits limits, Policy policy, BatchObserver& observer);

  // Any thread may call these. `submit` leaves waking to the caller, who may have more to add.
  void submit(std::unique_ptr<Job> job);
  void wake() { queued_.notify_one(); }
  // Waits for the outcome, and throws StoreError if it is unavailable. Not for the engine's thread.
  Outcome run_command(Command command, Caller caller);
  // Makes `run` return once the queue is empty, and turns later jobs away.
  void stop();
  [[nodiscard]] bool healthy() const { return healthy_; }
  [[nodiscard]] bool has_jobs();
  [[nodiscard]] const Policy& policy() const { return policy_; }

  void run();
  // Runs the due timers and the queued jobs that fit one batch. True if more work may be ready.
  bool run_batch();

 private:
  using Jobs = std::vector<std::unique_ptr<Job>>;

  Jobs take_jobs();
  void put_back(Jobs& jobs, size_t from);
  bool decide_and_commit(Jobs& jobs);

  Store& store_;
  const EngineLimits limits_;
  const Policy policy_;
  BatchObserver& observer_;
  std::atomic<bool> healthy_ = true;

  std::mutex mutex_;
  std::condition_variable queued_;
  std::deque<std::unique_ptr<Job>> queue_;
  size_t queue_steps_ = 0;
  size_t queue_bytes_ = 0;
  bool stopping_ = false;
};

}  // namespace holdfast
