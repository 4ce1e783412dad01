#include "domain/decide.h"
#include "domain/sinks/sinks.h"
#include "domain/stock/flow.h"
#include "domain/stock/sales.h"
#include "domain/wait_queue.h"

namespace holdfast {
namespace {

// What a command may do to the SKUs that it names, beyond reading them.
struct Use {
  bool flows = false;  // Changes on_hand or committed.
  bool frees = false;  // May let waiting orders in.
};

class Prefetcher {
 public:
  explicit Prefetcher(Overlay& rows)
      : rows_(rows),
        orders_wait_(rows.want<Queue>(queue_id(QueueKind::all_waiting_orders)) != nullptr) {
    rows.want<Shop>("");
  }

  void operator()(const PlaceOrder& command) {
    rows_.want<Order>(command.id);
    for (const Line& line : command.lines) {
      item(line.sku, {.flows = command.confirm});
      want_sale(rows_, line.sale, command.customer);
      if (command.wait_seconds > 0)
        want_queue(rows_, queue_id(QueueKind::orders_for_sku, line.sku));
    }
    if (command.wait_seconds > 0) want_queue(rows_, queue_id(QueueKind::all_waiting_orders));
  }
  void operator()(const ConfirmOrder& command) { order(command.order, {.flows = true}); }
  void operator()(const CancelOrder& command) { order(command.order, {.frees = true}); }
  void operator()(const ExtendOrder& command) { rows_.want<Order>(command.order); }
  void operator()(const ShipOrder& command) { order(command.order, {.flows = true}); }
  void operator()(const AmendOrder& command) {
    order(command.order, {.frees = true});
    goods(command.lines);
  }
  void operator()(const ExtendHolds& /*command*/) {}
  void operator()(const SettleRefund& command) { rows_.want<Refund>(command.id); }
  void operator()(const Adjust& command) { document<Adjustment>(command); }
  void operator()(const CountStock& command) { document<Count>(command); }
  void operator()(const TransferStock& command) { document<Transfer>(command); }
  void operator()(const ReceiveReturn& command) {
    document<Return>(command);
    if (!command.order.empty()) rows_.want<Order>(command.order);
  }
  void operator()(const Intervene& command) {
    for (const std::string& id : command.ids) rows_.want<Compensation>(id);
  }
  void operator()(const ReportFindings& /*command*/) {}
  void operator()(const Repair& /*command*/) {}
  void operator()(const NoteBackup& /*command*/) {}
  void operator()(const StartFreeze& command) { rows_.want<Freeze>(command.id); }
  void operator()(const EndFreeze& command) { rows_.want<Freeze>(command.id); }
  void operator()(const SetItem& command) {
    item(command.id, {.frees = true});
    if (command.components.value) goods(*command.components.value);
  }
  void operator()(const SetWarehouse& /*command*/) {}
  void operator()(const SetSale& command) { want_sale(rows_, command.id, {}); }
  void operator()(const SetSink& /*command*/) {}
  void operator()(const ControlSink& /*command*/) {}
  void operator()(const SettleParked& command) {
    for (const std::string& id : command.ids) rows_.want<ParkedEvent>(id);
  }
  void operator()(const Ref<LeaseSink>& command) { want_sink(rows_, command->id); }
  void operator()(const NoteSinkLag& command) { want_sink(rows_, command.id); }
  void operator()(const ChangeKey& /*command*/) {}
  void operator()(const ShowKeys& /*command*/) {}
  void operator()(const LoadOrder& command) { document<Order>(command); }
  void operator()(const ShowSinks& /*command*/) {
    const auto* directory = rows_.want<SinkDirectory>("");
    if (directory == nullptr) return;
    for (const std::string& id : directory->sinks) {
      rows_.want<Sink>(id);
      rows_.want<SinkSecrets>(id);
    }
  }
  void operator()(const ShowRow& command) { rows_.want(command.table, command.id); }
  void operator()(const ShowStock& command) { item(command.id, {}); }
  void operator()(const ShowWarehouse& /*command*/) {}
  void operator()(const ShowAvailability& command) {
    for (const std::string& sku : command.skus) item(sku, {});
  }
  void operator()(const Timer& timer) {
    if (timer.kind == TimerKind::retry || timer.kind == TimerKind::archive) {
      rows_.want<Compensation>(timer.id);
    }
    if (timer.kind != TimerKind::order) return;
    // Most timers find their order paid.
    const auto* found = rows_.want<Order>(timer.id);
    if (found != nullptr && found->has_deadline()) order(timer.id, {.frees = true});
  }

  void compensation(std::string_view id) {
    const auto* found = rows_.want<Compensation>(id);
    if (found == nullptr || found->finished_at) return;
    if (found->kind == CompensationKind::return_) {
      if (const auto* received = rows_.want<Return>(found->reference)) goods(received->lines);
    } else if (const auto* adjustment = rows_.want<Adjustment>(found->reference)) {
      goods(adjustment->lines);
    }
  }

  void order(std::string_view id, Use use) {
    const auto* found = rows_.want<Order>(id);
    if (found == nullptr) return;
    use.flows = use.flows || found->paid;
    for (const OrderLine& line : found->lines) {
      if (line.is_kit()) rows_.want<Item>(line.sku);
      for (const Part& part : line.parts) item(part.sku, use);
      want_sale(rows_, line.sale, found->customer);
    }
  }

 private:
  void item(std::string_view sku, Use use) {
    const auto* found = rows_.want<Item>(sku);
    if (found == nullptr) return;
    for (const Component& component : found->components) item(component.sku, use);
    if (use.frees && orders_wait_) want_queue(rows_, queue_id(QueueKind::orders_for_sku, sku));
    if (!use.flows) return;
    for (const Level& level : found->levels) want_flow(rows_, sku, level);
  }

  void goods(const std::vector<Line>& lines) {
    for (const Line& line : lines) {
      item(line.sku, {.flows = true, .frees = true});
      if (!line.order.empty()) rows_.want<Order>(line.order);
    }
  }

  template <class Row>
  void document(const auto& command) {
    rows_.want<Row>(command.id);
    goods(command.lines);
  }

  Overlay& rows_;
  bool orders_wait_;
};

}  // namespace

void prefetch(Overlay& rows, const Command& command) { std::visit(Prefetcher(rows), command); }

void prefetch_compensations(Overlay& rows, std::span<const std::string> ids) {
  Prefetcher prefetcher(rows);
  do {
    for (const std::string& id : ids) prefetcher.compensation(id);
  } while (rows.load_wanted());
}

void prefetch_orders(Overlay& rows, std::span<const std::string> ids) {
  Prefetcher prefetcher(rows);
  do {
    for (const std::string& id : ids) prefetcher.order(id, {});
  } while (rows.load_wanted());
}

}  // namespace holdfast
