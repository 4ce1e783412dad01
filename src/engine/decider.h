#pragma once

#include "domain/overlay.h"
#include "engine/jobs.h"

namespace holdfast {

// Decides commands on one overlay, and keeps count of the memory that they take.
class Decider {
 public:
  // Loads the rows that the timers and jobs will read.
  Decider(Overlay& rows, std::span<const Command> timers, const Jobs& jobs, size_t weight_max);

  [[nodiscard]] bool full() const { return weight() >= weight_max_; }
  [[nodiscard]] size_t commands() const { return commands_; }

  // Timers get half of a batch, so that jobs go on beside them. The rest come back in the next.
  void run_timer(const Command& timer);

  // Runs at least one step. True if an outcome says that a write is stored, be it a repeat.
  bool run_job(Job& job);
  // Leaves the rows as they were. False, with no outcomes, if the job needs a batch that can write.
  bool run_job_unless_it_writes(Job& job);

 private:
  enum class Writes { kept, dropped, end_the_job };

  bool decide_job(Job& job, Writes writes);
  void rehearse_the_rest_after_a_miss(const Command& decided);
  [[nodiscard]] size_t weight() const;

  Overlay& rows_;
  size_t weight_max_;
  std::vector<const Command*> to_rehearse_;
  size_t prefetch_loads_ = 0;
  size_t prefetched_bytes_ = 0;
  size_t weight_ = 0;
  size_t commands_ = 0;
};

}  // namespace holdfast
