#pragma once

#include "domain/limits.h"
#include "domain/oversight/findings.h"

namespace holdfast {

struct CheckReport {
  Time as_of;
  uint64_t levels = 0, movements = 0, orders = 0, returns = 0;
  uint64_t finding_count = 0;
  std::vector<Finding> findings;  // The first few, which `plan` would mend.
  RepairPlan plan;
  bool was_alerted = false;  // Whether alerts from an earlier check are firing.

  // Counts a finding, and says whether there is room to keep it.
  bool count_finding() { return finding_count++ < limits::findings; }
};

}  // namespace holdfast
