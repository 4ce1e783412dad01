#pragma once

// When compensations are tried: as soon as what they wait for comes, and on their timers. A batch
// tries only so many, and a timer comes back for the rest.

#include "domain/compensations/backlog.h"

namespace holdfast {

void wake_compensations(Overlay& rows, std::string_view backlog);
// Wakes those that waited for a SKU or a shipment that has come since the savepoint.
void wake_compensations_after(Overlay& rows, Overlay::Savepoint since);

// For the timers of these kinds.
void on_backlog_timer(Overlay& rows, std::string_view backlog);
void on_retry_timer(Overlay& rows, std::string_view compensation);

}  // namespace holdfast
