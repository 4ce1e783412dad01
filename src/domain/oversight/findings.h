#pragma once

// What a check finds, and the plan that would mend it.

#include "domain/tables.h"

namespace holdfast {

BOOST_DEFINE_ENUM_CLASS(FindingKind, level, sale_counter, return_, adjustment)

struct Finding {
  FindingKind kind{};
  std::string subject;  // The SKU, sale, return or adjustment.
  std::string detail;
  std::string repair{};  // What the plan would do about it.
};

// A movement to add: for the return `reference`, or with none, for the repair itself.
struct Correction {
  std::string reference;
  Counters change;
  Quantity already_counted;
};
BOOST_DESCRIBE_STRUCT(Correction, (), (reference, change, already_counted))

struct LevelRepair {
  std::string sku, warehouse;
  Counters unrecorded;  // What the counters hold beyond their movements.
  std::vector<Correction> corrections;
  std::optional<Time> counted_at;  // A later count would make all this wrong.
};
BOOST_DESCRIBE_STRUCT(LevelRepair, (), (sku, warehouse, unrecorded, corrections, counted_at))

struct SaleCounterRepair {
  std::string id;
  Quantity change;
};
BOOST_DESCRIBE_STRUCT(SaleCounterRepair, (), (id, change))

// It holds differences, not figures, so it stays right while sales go on.
struct RepairPlan {
  uint64_t repairs_before = 0;
  std::vector<LevelRepair> levels;
  std::vector<SaleCounterRepair> sale_counters;
  // Pending, with no compensation.
  std::vector<std::string> returns, adjustments;
};
BOOST_DESCRIBE_STRUCT(RepairPlan, (), (repairs_before, levels, sale_counters, returns, adjustments))

}  // namespace holdfast
