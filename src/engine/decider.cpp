#include "engine/decider.h"

#include "domain/decide.h"
#include "domain/rehearsal.h"

namespace holdfast {
namespace {

constexpr size_t prefetch_bytes_max = size_t{4} << 20;

bool acknowledges(const Step& step, const Outcome& outcome) {
  const Refusal* refusal = outcome.refusal();
  return (refusal == nullptr || refusal->code == Code::refund_due) && is_write(step);
}

}  // namespace

Decider::Decider(Overlay& rows, std::span<const Command> timers, const Jobs& jobs,
                 size_t weight_max)
    : rows_(rows), weight_max_(weight_max) {
  rows.reserve(step_count(jobs) + timers.size());
  for (const Command& timer : timers) to_rehearse_.push_back(&timer);
  for (const auto& job : jobs) {
    for (const Step& step : job->steps) to_rehearse_.push_back(&step.command);
  }
  do {
    for (const Command* command : to_rehearse_) prefetch(rows, *command);
  } while (rows.load_wanted(prefetch_bytes_max));
  rows.drop_wanted();
  if (!rows.loads_are_remote()) to_rehearse_.clear();
  prefetch_loads_ = rows.load_count();      // NOLINT(*-prefer-member-initializer)
  prefetched_bytes_ = rows.loaded_bytes();  // NOLINT(*-prefer-member-initializer)
}

// Once a batch. Where one command had to load for itself, those after it are likely to.
void Decider::rehearse_the_rest_after_a_miss(const Command& decided) {
  if (to_rehearse_.empty() || rows_.load_count() == prefetch_loads_) return;
  const std::vector<const Command*> commands = std::exchange(to_rehearse_, {});
  const size_t loaded_before = rows_.loaded_bytes();
  rehearse(rows_, std::ranges::find(commands, &decided) - commands.begin() + 1, commands.size(),
           [&](size_t position) { return weight_of(decide(rows_, *commands[position]).reply); });
  prefetched_bytes_ += rows_.loaded_bytes() - loaded_before;
}

void Decider::run_timer(const Command& timer) {
  if (weight() >= weight_max_ / 2) {
    Timer later = std::get<Timer>(timer);
    later.due_at = rows_.now();
    return rows_.schedule(std::move(later));
  }
  ++commands_;
  rows_.caller = system_caller;
  decide(rows_, timer);
  rows_.forget_undo();
  rehearse_the_rest_after_a_miss(timer);
}

bool Decider::run_job(Job& job) {
  return decide_job(job, job.dry_run ? Writes::dropped : Writes::kept);
}

bool Decider::run_job_unless_it_writes(Job& job) {
  const bool writes = decide_job(job, job.dry_run ? Writes::dropped : Writes::end_the_job);
  if (writes) job.outcomes.clear();
  return !writes;
}

bool Decider::decide_job(Job& job, Writes writes) {
  rows_.caller = job.caller;
  job.outcomes.clear();
  job.outcomes.reserve(job.steps.size());
  const auto job_start = writes != Writes::kept ? std::optional(rows_.savepoint()) : std::nullopt;
  // A dry run cannot be resumed, so how far it gets must not depend on what shares its batch.
  const size_t weight_max = weight_max_ + (job.dry_run ? weight() : 0);
  bool needs_the_head = false;
  for (const Step& step : job.steps) {
    const auto step_start = step.dry_run ? std::optional(rows_.savepoint()) : std::nullopt;
    const Outcome& outcome = job.outcomes.emplace_back(decide(rows_, step.command));
    weight_ += weight_of(outcome.reply);
    ++commands_;
    if (step_start) rows_.rollback(*step_start);
    if (!job_start) rows_.forget_undo();
    needs_the_head = needs_the_head || (!job.dry_run && acknowledges(step, outcome));
    if (writes == Writes::end_the_job) {
      // Even a read ends a hold that is overdue.
      needs_the_head = needs_the_head || rows_.has_written_since(*job_start);
      if (needs_the_head) break;
    }
    if (weight() >= weight_max) break;
    rehearse_the_rest_after_a_miss(step.command);
  }
  if (job_start) rows_.rollback(*job_start);
  return needs_the_head;
}

size_t Decider::weight() const {
  constexpr size_t stored_bytes_of_a_line = 32;
  return weight_ + rows_.movements().size() +
         (rows_.loaded_bytes() - prefetched_bytes_) / stored_bytes_of_a_line;
}

}  // namespace holdfast
