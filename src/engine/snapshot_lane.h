#pragma once

#include <atomic>
#include <thread>

#include "engine/jobs.h"
#include "store/store.h"

namespace holdfast {

// Answers jobs from snapshots of a shared store, on a thread of its own, so that they neither take
// the head nor wait for it. It gets reads and dry runs, and writes too while most are refused. A
// job that turns out to write is passed on.
class SnapshotLane {
 public:
  SnapshotLane(Store& store, const EngineLimits& limits, Policy policy, JobQueue& writes);
  ~SnapshotLane() { stop(); }
  SnapshotLane(const SnapshotLane&) = delete;
  SnapshotLane& operator=(const SnapshotLane&) = delete;

  [[nodiscard]] bool wants(const Job& job) const {
    return most_are_refused_ || !asks_to_write(job);
  }
  JobQueue& queue() { return queue_; }
  void note_that_most_writes_were_refused() { most_are_refused_ = true; }
  // Returns when each job that it took is answered or passed on.
  void stop();

 private:
  void run_batch();
  void decide(Jobs& jobs);

  Store& store_;
  const size_t batch_weight_;
  const Policy policy_;
  JobQueue& writes_;
  JobQueue queue_;
  std::atomic<bool> most_are_refused_ = false;
  std::thread thread_;
};

}  // namespace holdfast
