#pragma once

// A return or adjustment that cannot apply yet is stored with a compensation, which is tried again
// until it is done, failed or discarded.

#include "domain/compensations/backlog.h"
#include "domain/outcome.h"

namespace holdfast {

// Why a stock change did not apply, if it did not, and the backlog to wait in, if waiting can help.
struct Obstacle {
  MaybeRefusal refusal{};
  std::string waits_in{};
  std::string sku{};  // Of the line that is in the way, if one is.

  [[nodiscard]] bool is_final() const { return refusal && waits_in.empty(); }
};

// For what `apply_stock_change` refused.
Obstacle obstacle_to_stock_change(Refusal refusal);

enum class Waiting {
  applies,
  freezes_first,  // For goods that are not on the shelf yet, since a freeze changes their date.
  overridden,     // Passes over all that waiting could mend, and nothing else.
};

// What each kind supplies. On an obstacle the argument is unchanged, and the caller rolls back.
Obstacle try_to_apply(Overlay& rows, Adjustment& adjustment, Waiting waiting);
Obstacle try_to_apply(Overlay& rows, Return& received, Waiting waiting);
// A pending return claims its units from its orders, and a failed one does not.
void release_claims(Overlay& rows, const Return& received);
MaybeRefusal claim_again(Overlay& rows, const Return& received);

// Stores a new request as applied or pending, or refuses it.
Outcome apply_or_defer(Overlay& rows, Adjustment adjustment);
Outcome apply_or_defer(Overlay& rows, Return received);

// Stores one that another system had not finished as pending, to be tried at once.
Outcome defer(Overlay& rows, Return received);

enum class Trigger { woken, timer, retried, forced };

// REQUIRES, both: the compensation is pending or failed.
void try_again(Overlay& rows, Compensation compensation, Trigger trigger);
void discard(Overlay& rows, Compensation compensation);

// Gives a pending document that has lost its compensation a new one, and tries it.
void compensate_afresh(Overlay& rows, TableId table, std::string_view id);

}  // namespace holdfast
