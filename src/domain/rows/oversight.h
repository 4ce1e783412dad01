#pragma once

// What operators did, and what they should look at.

#include <variant>

#include "domain/rows/compensation.h"
#include "domain/rows/keys.h"
#include "domain/rows/sinks.h"

namespace holdfast {

BOOST_DEFINE_ENUM_CLASS(AuditAction, set_item, set_warehouse, set_sale, adjust, count, transfer,
                        start_freeze, end_freeze, extend_holds, settle_refund, retry, force,
                        discard, repair, backup, set_sink, pause_sink, resume_sink, replay_sink,
                        remove_sink, retry_parked, discard_parked, create_key, rotate_key,
                        revoke_key)

// One customer's counter in a sale, or with no customer, the quota's.
struct SaleCounterChange {
  std::string sale, customer;
  Quantity before, after;
};
BOOST_DESCRIBE_STRUCT(SaleCounterChange, (), (sale, customer, before, after))

using AuditedThing = std::variant<std::monostate, Ref<Item>, Ref<Warehouse>, Ref<Sale>, Ref<Freeze>,
                                  Ref<HoldExtension>, Ref<Refund>, Ref<Compensation>,
                                  Ref<Adjustment>, Ref<Sink>, Ref<Key>, Ref<ParkedEvent>>;

// No rule changes one once it is made.
struct AuditEntry {
  std::string id;
  uint64_t number = 0;
  Time created_at;
  std::string actor, address;
  AuditAction action{};
  std::string target, reason;
  AuditedThing before, after;
  std::vector<LevelChange> levels;
  std::vector<SaleCounterChange> sale_counters;
};
BOOST_DESCRIBE_STRUCT(AuditEntry, (),
                      (id, number, created_at, actor, address, action, target, reason, before,
                       after, levels, sale_counters))

BOOST_DEFINE_ENUM_CLASS(AlertKind, compensation_failed, failure_rate, sku_failures,
                        compensations_delayed, discrepancy, sink_lag, sink_rejections)
BOOST_DEFINE_ENUM_CLASS(AlertState, firing, resolved)

// One incident.
struct Alert {
  std::string id;
  uint64_t number = 0;
  Time created_at;
  AlertKind kind{};
  std::string subject, detail;
  AlertState state{};
  std::optional<Time> resolved_at;
};
BOOST_DESCRIBE_STRUCT(Alert, (),
                      (id, number, created_at, kind, subject, detail, state, resolved_at))

// Finds the alert that is firing for a kind and a subject, which make up its id.
struct FiringAlert {
  std::string id;
  std::string alert;
};
BOOST_DESCRIBE_STRUCT(FiringAlert, (), (id, alert))

struct PeriodCount {
  Time start;
  uint64_t count = 0;
  uint64_t failed = 0;
};
BOOST_DESCRIBE_STRUCT(PeriodCount, (), (start, count, failed))

// The one row of figures that alerts on compensations go by. Its id is empty.
struct Watch {
  std::string id;
  std::vector<PeriodCount> pending_by_minute;  // Those that are not yet delayed.
  uint64_t delayed = 0;
  std::vector<PeriodCount> ended_by_hour;
  bool has_rate_timer = false;
};
BOOST_DESCRIBE_STRUCT(Watch, (), (id, pending_by_minute, delayed, ended_by_hour, has_rate_timer))

// When the last few compensations for a SKU failed.
struct SkuFailures {
  std::string id;
  std::vector<Time> times;
};
BOOST_DESCRIBE_STRUCT(SkuFailures, (), (id, times))

// The one row about checks. Its id is empty.
struct CheckRecord {
  std::string id;
  std::vector<std::string> alerted_subjects;
  uint64_t repair_count = 0;
};
BOOST_DESCRIBE_STRUCT(CheckRecord, (), (id, alerted_subjects, repair_count))

// What the nodes of one database must agree on. It belongs to that database, so no copy holds it.
struct Setting {
  std::string id;
  std::string value;
};
BOOST_DESCRIBE_STRUCT(Setting, (), (id, value))

}  // namespace holdfast
