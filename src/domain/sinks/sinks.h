#pragma once

#include "domain/outcome.h"
#include "domain/overlay.h"

namespace holdfast {

// The rows that a lease reads.
void want_sink(Overlay& rows, const std::string& id);
SinkFigures figures_of(Overlay& rows, Ref<Sink> sink);

// Makes every node look at the sinks before it delivers more. Returns a number never given before.
uint64_t note_sink_change(Overlay& rows);
// Puts the row, and raises or resolves its alerts.
SinkFigures save_sink(Overlay& rows, Sink sink);

}  // namespace holdfast
