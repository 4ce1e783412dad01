#pragma once

#include "domain/overlay.h"

namespace holdfast {

// Logs what a committed batch did to compensations and alerts.
void log_compensations_and_alerts(const Overlay& batch);

}  // namespace holdfast
