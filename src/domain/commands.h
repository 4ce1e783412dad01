#pragma once

// What callers can ask. Members named in BOOST_DESCRIBE_STRUCT make up a command's fingerprint,
// by name, so those names must not change. An empty name means that none was given, and lines
// alike but for their quantity are already summed.

#include "domain/oversight/findings.h"

namespace holdfast {

struct PlaceOrder {
  std::string id, customer;
  std::vector<Line> lines;
  int64_t hold_seconds = 900;
  bool confirm = false;
  std::string region, metadata;
  int64_t wait_seconds = 0;
};
BOOST_DESCRIBE_STRUCT(PlaceOrder, (),
                      (customer, lines, hold_seconds, confirm, region, metadata, wait_seconds))

struct ConfirmOrder {
  std::string order, payment;
};

// With `id` and `lines`, cancels those lines; with neither, the whole order.
struct CancelOrder {
  std::string order;
  std::optional<OrderState> if_state;
  std::string id;
  std::vector<Line> lines;
};
BOOST_DESCRIBE_STRUCT(CancelOrder, (), (if_state, lines))

struct ExtendOrder {
  std::string order;
  Time expires_at;
};

struct AmendOrder {
  std::string order, id;
  int64_t expected_version = 0;
  std::vector<Line> lines;
};
BOOST_DESCRIBE_STRUCT(AmendOrder, (), (expected_version, lines))

struct ShipOrder {
  std::string order, id, warehouse;
  std::optional<Time> occurred_at;
  std::vector<Line> lines;
};
BOOST_DESCRIBE_STRUCT(ShipOrder, (), (warehouse, occurred_at, lines))

struct ExtendHolds {
  Time expires_at;
};

struct SettleRefund {
  std::string id;
};

struct Adjust {
  std::string id, reason;
  std::optional<Time> occurred_at;
  std::vector<Line> lines;
};
BOOST_DESCRIBE_STRUCT(Adjust, (), (reason, occurred_at, lines))

struct ReceiveReturn {
  std::string id, order;
  std::optional<Time> occurred_at;
  std::vector<Line> lines;
  std::string default_warehouse{};  // The server's choice, so no part of the request's meaning.
};
BOOST_DESCRIBE_STRUCT(ReceiveReturn, (), (order, occurred_at, lines))

// An order from the system that Holdfast replaces. Only what is still open takes stock. Each
// line says what has shipped and what is cancelled.
struct LoadOrder {
  std::string id, customer;
  OrderState state{};
  std::vector<Line> lines;
  std::optional<Time> expires_at;
  std::string payment, metadata;
  std::vector<std::string> shipments, cancels;  // The ids of those that it has had.
};

// The same for a return, which is either restocked there already or still owed.
struct LoadReturn : ReceiveReturn {
  ReturnState state{};
};

struct CountStock {
  std::string id;
  std::optional<Time> as_of;
  CountBasis basis{};
  std::vector<Line> lines;
};
BOOST_DESCRIBE_STRUCT(CountStock, (), (as_of, basis, lines))

struct TransferStock {
  std::string id, from, to;
  std::vector<Line> lines;
};
BOOST_DESCRIBE_STRUCT(TransferStock, (), (from, to, lines))

struct StartFreeze {
  std::string id, warehouse;
  int64_t seconds = 0;
};
BOOST_DESCRIBE_STRUCT(StartFreeze, (), (warehouse, seconds))

struct EndFreeze {
  std::string id;
};

// A change to one setting: left as it is, cleared, or set.
template <class T>
struct Patch {
  bool given = false;
  std::optional<T> value;

  [[nodiscard]] T applied_to(T current, T cleared = {}) const {
    return given ? value.value_or(std::move(cleared)) : std::move(current);
  }
  [[nodiscard]] std::optional<T> applied_to(std::optional<T> current) const {
    return given ? value : std::move(current);
  }
};

struct SetItem {
  std::string id;
  Patch<std::string> name;
  Patch<bool> tracked, paused;
  Patch<int64_t> decimals;
  Patch<Quantity> safety_stock, backorder_limit, low_stock_threshold;
  Patch<std::vector<Line>> components;
};

struct SetWarehouse {
  std::string id;
  Patch<int64_t> priority;
  Patch<std::vector<std::string>> regions;
  Patch<bool> sellable;
};

struct SetSale {
  std::string id;
  Patch<std::vector<std::string>> skus;
  Patch<Quantity> quantity, limit_per_customer;
  Patch<Time> starts_at, ends_at;
};

// Retries, forces or discards compensations.
struct Intervene {
  AuditAction action{};
  std::vector<std::string> ids;
  std::string reason;
  bool in_bulk = false;
};

// No findings means that a whole check found none.
struct ReportFindings {
  std::vector<Finding> findings;
};

struct Repair {
  RepairPlan plan;
  std::string reason;
};

struct NoteBackup {
  std::string id;
};

struct SetSink {
  std::string id;
  bool from_file = false;  // Then what it omits is cleared.
  std::optional<SinkKind> kind;
  std::string url, target;
  std::string signing;
  Patch<std::vector<std::string>> events;
  std::map<SinkOption, std::optional<std::string>> options;
  std::optional<bool> from_oldest;  // For a new one.
};

// Pauses, resumes, replays or removes one.
struct ControlSink {
  AuditAction action{};
  std::string id, reason;
  std::optional<SinkPlace> place;  // Of a replay. With none, from now.
};

// Retries or discards parked events.
struct SettleParked {
  AuditAction action{};
  std::vector<std::string> ids;
  std::string reason;
  bool in_bulk = false;
};

struct SinkReport {
  uint64_t epoch = 0;
  SinkProgress progress;
  std::vector<ParkedEvent> parks;
  bool is_gone = false;  // The target has asked for no more.

  [[nodiscard]] bool has_news_for(const Sink& sink) const {
    return progress != sink.progress || !parks.empty() || is_gone;
  }
};

// Takes or renews a sink's lease, unless another node has it. A life of zero gives it up.
struct LeaseSink {
  std::string id, node;
  std::chrono::seconds life{};
  bool takes_over = false;  // Where there can be no other node.
  std::optional<SinkReport> report;
};

// For a sink that no node can deliver.
struct NoteSinkLag {
  std::string id;
  Time behind_since;
};

struct ShowSinks {};

// Creates, rotates or revokes one.
struct ChangeKey {
  AuditAction action{};
  std::string id, reason;
  Role role{};
  int64_t grace_seconds = 0;  // For which the secret that is replaced still works.
  std::string secret, digest;
};

// All of them, if `id` is empty.
struct ShowKeys {
  std::string id;
};

struct ShowRow {
  TableId table = 0;
  std::string id;
};

struct ShowStock {
  std::string id;
};

struct ShowWarehouse {
  std::string id;
};

struct ShowAvailability {
  std::vector<std::string> skus;
};

using Command =
    std::variant<PlaceOrder, ConfirmOrder, CancelOrder, ExtendOrder, AmendOrder, ShipOrder,
                 ExtendHolds, SettleRefund, Adjust, ReceiveReturn, CountStock, TransferStock,
                 StartFreeze, EndFreeze, SetItem, SetWarehouse, SetSale, Intervene, ReportFindings,
                 Repair, NoteBackup, SetSink, ControlSink, SettleParked, Ref<LeaseSink>,
                 NoteSinkLag, ShowSinks, ChangeKey, ShowKeys, LoadOrder, LoadReturn, ShowRow,
                 ShowStock, ShowWarehouse, ShowAvailability, Timer>;

}  // namespace holdfast
