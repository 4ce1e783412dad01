#pragma once

#include "store/store.h"

namespace holdfast {

// Roughly how many rows, movements and events a copy has to move.
uint64_t size_of_copy(const Head& head);

bool holds_nothing(const Head& head);

// Writes all that `from` shows into `to`, in many commits, and calls `advance` for each thing that
// `size_of_copy` counts. Numbers, times and the cursors of events stay as they were.
// REQUIRES: `to` holds nothing, and nobody serves it meanwhile.
void copy_store(View& from, Store& to, const std::function<void()>& advance = [] {});

}  // namespace holdfast
