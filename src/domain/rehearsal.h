#pragma once

// `prefetch` knows the usual paths. Off them, a row costs a load of its own, and where loads are
// remote, a thousand steps would make a thousand round trips. A rehearsal runs each step until it
// needs a row, loads all those rows together, and goes round again.

#include <functional>

#include "domain/overlay.h"

namespace holdfast {

// A step changes nothing but the rows, and returns roughly the lines that it worked on.
using RehearsedStep = std::function<size_t(size_t position)>;

// Loads what the steps from `first` up to `end` will read, and leaves the rows as they were.
void rehearse(Overlay& rows, size_t first, size_t end, const RehearsedStep& step);

// Calls `step(position)` for each in turn. After the first that has to load, rehearses the rest.
template <class Step>
void run_steps(Overlay& rows, size_t count, const Step& step) {
  const size_t loads = rows.load_count();
  bool may_rehearse = rows.loads_are_remote();
  for (size_t position = 0; position < count; ++position) {
    step(position);
    if (!may_rehearse || rows.load_count() == loads) continue;
    may_rehearse = false;
    rehearse(rows, position + 1, count, [&](size_t later) { return step(later), size_t{1}; });
  }
}

}  // namespace holdfast
