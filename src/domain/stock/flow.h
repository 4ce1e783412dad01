#pragma once

// A level's changes by when they occurred, and how they stand to its counts.

#include "domain/overlay.h"

namespace holdfast {

// Whether the level's last count was taken after a change that occurred at `moment`.
bool count_came_after(const Level& level, const Moment& moment);

void record_flow(Overlay& rows, std::string_view sku, Level& level, const FlowEntry& entry);

// The sum of the changes, other than counts, that occurred after `time`.
FlowEntry flow_after(Overlay& rows, std::string_view sku, const Level& level, Time time);

// Asks for the page that the level's next change goes to.
void want_flow(Overlay& rows, std::string_view sku, const Level& level);

}  // namespace holdfast
