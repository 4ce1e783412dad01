#pragma once

// A return or adjustment that cannot apply yet is stored with a compensation, which sits in the
// queue of what it waits for until that wakes it.

#include "domain/outcome.h"
#include "domain/wait_queue.h"

namespace holdfast {

// Why a stock change did not apply, if it did not, and the queue to wait in, if waiting can help.
struct Obstacle {
  MaybeRefusal refusal{};
  std::string waits_in{};

  [[nodiscard]] bool is_final() const { return refusal && waits_in.empty(); }
};

Obstacle waiting_if_frozen(MaybeRefusal refusal);

// What each kind supplies. On an obstacle the argument is unchanged, and the caller rolls back.
Obstacle try_to_apply(Overlay& rows, Adjustment& adjustment);
Obstacle try_to_apply(Overlay& rows, Return& received);
void give_up(Overlay& rows, const Return& received);

// Stores a new request as applied or pending, or refuses it.
Outcome apply_or_defer(Overlay& rows, Adjustment adjustment);
Outcome apply_or_defer(Overlay& rows, Return received);

// Tries the queue's compensations again, oldest first. A long queue goes on from a timer.
void wake_compensations(Overlay& rows, std::string_view queue, uint64_t from = 0);
void resume_waking(Overlay& rows, const Timer& timer);

// Wakes those that waited for a SKU or a shipment that has come since the savepoint.
void wake_compensations_after(Overlay& rows, Overlay::Savepoint since);

}  // namespace holdfast
