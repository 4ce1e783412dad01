#include "domain/oversight/audit.h"

#include "domain/oversight/keys.h"
#include "domain/rules.h"
#include "domain/stock/levels.h"
#include "domain/stock/stock_change.h"

namespace holdfast {
namespace {

template <class Row>
AuditedThing stored(Overlay& rows, std::string_view id) {
  if (Ref<Row> row = rows.share<Row>(id)) return row;
  return {};
}

template <class Part>
AuditedThing copied(const Part* part) {
  if (part != nullptr) return std::make_shared<const Part>(*part);
  return {};
}

template <class Kind>
constexpr std::optional<AuditAction> action_of;
template <>
constexpr std::optional action_of<SetItem> = AuditAction::set_item;
template <>
constexpr std::optional action_of<SetWarehouse> = AuditAction::set_warehouse;
template <>
constexpr std::optional action_of<SetSale> = AuditAction::set_sale;
template <>
constexpr std::optional action_of<Adjust> = AuditAction::adjust;
template <>
constexpr std::optional action_of<CountStock> = AuditAction::count;
template <>
constexpr std::optional action_of<TransferStock> = AuditAction::transfer;
template <>
constexpr std::optional action_of<StartFreeze> = AuditAction::start_freeze;
template <>
constexpr std::optional action_of<EndFreeze> = AuditAction::end_freeze;
template <>
constexpr std::optional action_of<SettleRefund> = AuditAction::settle_refund;
template <>
constexpr std::optional action_of<SetSink> = AuditAction::set_sink;

}  // namespace

Audit::Audit(Overlay& rows, AuditAction action, std::string target, std::string reason)
    : rows_(&rows),
      action_(action),
      target_(std::move(target)),
      reason_(std::move(reason)),
      start_(rows.savepoint()),
      before_(thing()) {}

std::optional<Audit> Audit::of(Overlay& rows, const Command& command) {
  return std::visit(
      [&]<class Kind>(const Kind& kind) -> std::optional<Audit> {
        if constexpr (std::same_as<Kind, ExtendHolds>) {
          return Audit(rows, AuditAction::extend_holds, "holds");
        } else if constexpr (std::same_as<Kind, Adjust>) {
          return Audit(rows, *action_of<Kind>, kind.id, kind.reason);
        } else if constexpr (std::same_as<Kind, ControlSink> || std::same_as<Kind, ChangeKey>) {
          return Audit(rows, kind.action, kind.id, kind.reason);
        } else if constexpr (action_of<Kind>) {
          return Audit(rows, *action_of<Kind>, kind.id);
        } else {
          return std::nullopt;
        }
      },
      command);
}

AuditedThing Audit::thing() const {
  Overlay& rows = *rows_;
  switch (action_) {
    case AuditAction::set_item: return stored<Item>(rows, target_);
    case AuditAction::set_warehouse: return copied(find_warehouse(shop_of(rows), target_));
    case AuditAction::set_sale: return stored<Sale>(rows, target_);
    case AuditAction::adjust: return stored<Adjustment>(rows, target_);
    case AuditAction::start_freeze:
    case AuditAction::end_freeze: return stored<Freeze>(rows, target_);
    case AuditAction::settle_refund: return stored<Refund>(rows, target_);
    case AuditAction::retry:
    case AuditAction::force:
    case AuditAction::discard: return stored<Compensation>(rows, target_);
    case AuditAction::set_sink:
    case AuditAction::pause_sink:
    case AuditAction::resume_sink:
    case AuditAction::replay_sink:
    case AuditAction::remove_sink: return stored<Sink>(rows, target_);
    case AuditAction::retry_parked:
    case AuditAction::discard_parked: return stored<ParkedEvent>(rows, target_);
    case AuditAction::create_key:
    case AuditAction::rotate_key:
    case AuditAction::revoke_key: return copied(find_key(rows, target_));
    case AuditAction::extend_holds: {
      const auto& extensions = shop_of(rows).hold_extensions;
      return copied(extensions.empty() ? nullptr : &extensions.back());
    }
    default: return {};  // All that it did is in its levels.
  }
}

Ref<AuditEntry> Audit::record() {
  auto entry = rows_->make<AuditEntry>();
  entry.actor = rows_->caller.actor;
  entry.address = rows_->caller.address;
  entry.action = action_;
  entry.target = target_;
  entry.reason = reason_;
  entry.before = before_;
  entry.after = thing();
  entry.levels = level_changes_since(*rows_, start_);
  for (const auto [before, after] : rows_->changed_since<SaleCounter>(start_)) {
    auto [sale, customer] = split_id(after->id);
    entry.sale_counters.push_back({std::move(sale), std::move(customer),
                                   before != nullptr ? before->taken : Quantity(), after->taken});
  }
  return rows_->put(std::move(entry));
}

Outcome execute(Overlay& rows, const NoteBackup& command) {
  return Audit(rows, AuditAction::backup, command.id).record();
}

}  // namespace holdfast
