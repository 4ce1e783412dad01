#pragma once

#include "domain/tables.h"

namespace holdfast {

// Each name reaches the caller as the error's `code`.
BOOST_DEFINE_ENUM_CLASS(Code, invalid_request, unauthorized, forbidden, not_found,
                        method_not_allowed, request_timeout, cursor_lost, too_large, id_reused,
                        unavailable, out_of_stock, unknown_sku, unknown_warehouse,
                        warehouse_required, item_paused, kit_has_no_stock, item_in_use, sale_closed,
                        sale_sold_out, limit_exceeded, customer_required, waitlist_full,
                        order_cancelled, refund_due, wrong_state, exceeds_order, stale_version,
                        stale_count, inventory_locked, too_many, stale_plan)

struct Shortfall {
  std::string sku;
  Quantity wanted, available;
  std::string warehouse;  // Where one warehouse, not the SKU's total, falls short.
};

struct Refusal {
  Code code{};
  std::string detail;
  // The field, SKU, warehouse, sale, order or refund that `code` is about.
  std::string subject{};
  std::vector<Shortfall> shortfalls{};
};

// Empty where nothing stands in the way.
using MaybeRefusal = std::optional<Refusal>;

Refusal invalid_field(std::string field, std::string_view problem);
Refusal out_of_stock(std::vector<Shortfall> shortfalls);
Refusal not_found(TableId table, std::string_view id);

struct LevelFigures {
  std::string warehouse;
  Counters counters;
  Quantity available;
};

struct StockFigures {
  std::string sku;
  Counters counters;
  Quantity available;
  std::vector<LevelFigures> levels;
};

struct Availability {
  std::string sku;
  Quantity available;
};

struct SaleFigures {
  Ref<Sale> sale;
  Quantity taken;
  std::optional<Quantity> left;
};

struct SinkFigures {
  Ref<Sink> sink;
  Ref<SinkSecrets> secrets;  // For the node that delivers. Null for a sink from a file.
  Time now;
  uint64_t lag_events = 0;

  [[nodiscard]] double lag_seconds() const {
    return std::chrono::duration<double>(now - sink->progress.behind_since.value_or(now)).count();
  }
};

struct ShownKey {
  Key key;
  std::string secret;  // Only in the reply that makes it.
};

using Reply =
    std::variant<Refusal, Ref<Order>, Ref<Refund>, Ref<Adjustment>, Ref<Return>, Ref<Count>,
                 Ref<Transfer>, Ref<Freeze>, Ref<Compensation>, Ref<Item>, Ref<Warehouse>,
                 Ref<HoldExtension>, Ref<StockFigures>, SaleFigures, std::vector<Availability>,
                 std::vector<Ref<Compensation>>, Ref<AuditEntry>, Ref<Alert>, SinkFigures,
                 std::vector<SinkFigures>, Ref<ParkedEvent>, std::vector<Ref<ParkedEvent>>,
                 Ref<ShownKey>, Ref<Keyring>, std::monostate>;

enum class Effect { done, created, waiting };

// Rules return a reply or a refusal alike, so both convert.
struct Outcome {
  Reply reply;
  Effect effect = Effect::done;

  template <std::convertible_to<Reply> T>
  Outcome(T value, Effect effect = Effect::done)  // NOLINT(google-explicit-constructor)
      : reply(std::move(value)), effect(effect) {}

  [[nodiscard]] const Refusal* refusal() const { return std::get_if<Refusal>(&reply); }
};

// Roughly the memory that a reply holds, in lines.
size_t weight_of(const Reply& reply);

}  // namespace holdfast
