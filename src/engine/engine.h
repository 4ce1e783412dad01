#pragma once

#include "engine/snapshot_lane.h"

namespace holdfast {

struct BatchCost {
  size_t commands = 0;
  size_t round_trips = 0;
  std::chrono::nanoseconds commit{};
};

// Hears of batches, on the engine's thread, before their callers do.
class BatchObserver {
 public:
  virtual ~BatchObserver() = default;
  // Whenever the head is read or written, and so at least once in each poll for timers.
  virtual void on_head(const Head& head) = 0;
  virtual void on_commit(const Overlay& batch, const BatchCost& cost) = 0;
  virtual void on_retry() = 0;
  virtual void on_failure() = 0;
};

// Pays for the lock and the sync once a batch. A batch is whatever was queued during the last one.
class Engine {
 public:
  Engine(Store& store, EngineLimits limits, Policy policy, BatchObserver& observer);

  // Any thread may call these. `submit` leaves waking to the caller, who may have more to add.
  void submit(std::unique_ptr<Job> job);
  void wake();
  // Waits for the outcome, and throws StoreError if it is unavailable. Not for the engine's thread.
  Outcome run_command(Command command, Caller caller);
  // The same, with one outcome for each. They may take several batches.
  std::vector<Outcome> run_steps(std::vector<Step> steps, Caller caller, size_t bytes = 0);
  // Whether someone here waits to hear of what other nodes commit.
  void watch_closely(bool watches) { watches_closely_ = watches && store_.is_shared(); }
  // Makes `run` return once the queue is empty, and turns later jobs away.
  void stop();
  [[nodiscard]] bool healthy() const { return healthy_; }
  [[nodiscard]] bool has_jobs() { return !queue_.empty(); }
  [[nodiscard]] const Policy& policy() const { return policy_; }

  void run();
  // Runs the due timers and the queued jobs that fit one batch. True if more work may be ready.
  bool run_batch();

 private:
  bool decide_and_commit(Jobs& jobs);
  // A database may answer reads and yet commit nothing. Then only a commit shows that it works.
  [[nodiscard]] bool writes_keep_failing() const {
    return store_.is_shared() && failures_since_commit_ > 1;
  }

  Store& store_;
  const EngineLimits limits_;
  const Policy policy_;
  BatchObserver& observer_;
  std::atomic<bool> healthy_ = true;
  std::atomic<bool> store_is_unreachable_ = false;
  std::atomic<bool> watches_closely_ = false;
  uint64_t failures_since_commit_ = 0;
  JobQueue queue_;
  std::unique_ptr<SnapshotLane> snapshots_;  // For a shared store.
  std::atomic<bool> snapshots_are_open_ = false;
};

}  // namespace holdfast
