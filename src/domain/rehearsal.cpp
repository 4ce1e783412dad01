#include "domain/rehearsal.h"

namespace holdfast {
namespace {

constexpr int rounds_max = 12;
constexpr size_t lines_max = 100'000;
constexpr size_t loaded_bytes_max = size_t{4} << 20;

// Returns how many of the steps needed a row.
size_t run_through(Overlay& rows, size_t first, size_t end, const RehearsedStep& step) {
  const Overlay::Savepoint start = rows.savepoint();
  const Caller caller = rows.caller;
  const uint64_t compensation_budget = rows.compensation_budget;
  rows.is_rehearsing = true;
  size_t stopped = 0;
  for (size_t position = first, lines = 0; position < end && lines < lines_max; ++position) {
    const Overlay::Savepoint before = rows.savepoint();
    bool is_undone = true;
    try {
      lines += step(position);
      is_undone = false;
    } catch (const Overlay::NotLoaded&) {
      ++stopped;
    } catch (const QuantityOutOfRange&) {
      ++lines;  // The real run will be refused.
    }
    lines += rows.movements().size() - before.movements;
    if (is_undone) rows.rollback(before);
  }
  rows.is_rehearsing = false;
  rows.compensation_budget = compensation_budget;
  rows.caller = caller;
  rows.rollback(start);
  return stopped;
}

}  // namespace

void rehearse(Overlay& rows, size_t first, size_t end, const RehearsedStep& step) {
  const size_t bytes_max = rows.loaded_bytes() + loaded_bytes_max;
  for (int round = 0; round < rounds_max; ++round) {
    // One step may as well load for itself.
    if (run_through(rows, first, end, step) < 2 || !rows.load_wanted(bytes_max)) break;
  }
  rows.drop_wanted();
}

}  // namespace holdfast
