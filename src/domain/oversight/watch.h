#pragma once

// Watches compensations, and raises and resolves the alerts on them.

#include "domain/overlay.h"

namespace holdfast {

// `before` is empty for a new one.
void watch_change(Overlay& rows, std::optional<CompensationState> before,
                  const Compensation& after);

// For the timers of these kinds.
void on_delays_timer(Overlay& rows);
void on_alert_timer(Overlay& rows, std::string_view sku_or_none);

}  // namespace holdfast
