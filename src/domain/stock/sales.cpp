#include "domain/stock/sales.h"

#include <fmt/core.h>

#include <algorithm>

#include "domain/rules.h"

namespace holdfast {
namespace {

void add_use(std::vector<SaleUse>& uses, const Order& order, int64_t sign) {
  if (order.state == OrderState::expired) return;
  for (const OrderLine& line : order.lines) {
    if (line.sale.empty()) continue;
    auto use = std::ranges::lower_bound(uses, line.sale, std::less<>(), &SaleUse::sale);
    if (use == uses.end() || use->sale != line.sale) use = uses.insert(use, {line.sale});
    use->of_limit += line.kept() * sign;
    if (order.state != OrderState::waiting) use->of_quota += line.kept() * sign;
  }
}

Quantity taken_from(Overlay& rows, std::string_view counter_id) {
  const auto* counter = rows.find<SaleCounter>(counter_id);
  return counter != nullptr ? counter->taken : Quantity();
}

MaybeRefusal check_limit(Overlay& rows, const Sale& sale, const std::string& customer,
                         Quantity more) {
  if (!sale.limit_per_customer || !more.positive()) return std::nullopt;
  if (customer.empty()) {
    return Refusal{Code::customer_required,
                   fmt::format("The sale {} has a limit per customer. Name the customer.", sale.id),
                   sale.id};
  }
  const Quantity taken = taken_from(rows, joined_id(sale.id, customer));
  if (taken + more <= *sale.limit_per_customer) return std::nullopt;
  return Refusal{Code::limit_exceeded,
                 fmt::format("The sale {} allows {} per customer, and this one has {} already.",
                             sale.id, to_string(*sale.limit_per_customer), to_string(taken)),
                 sale.id};
}

}  // namespace

std::vector<SaleUse> sale_use_between(const Order& before, const Order& after) {
  std::vector<SaleUse> uses;
  add_use(uses, before, -1);
  add_use(uses, after, 1);
  return uses;
}

MaybeRefusal check_sale_open(Overlay& rows, const OrderLine& line) {
  if (line.sale.empty()) return std::nullopt;
  const auto closed = [&](std::string_view why) {
    return Refusal{Code::sale_closed, fmt::format("The sale {} {}.", line.sale, why), line.sale};
  };
  const auto* sale = rows.find<Sale>(line.sale);
  if (sale == nullptr) return closed("does not exist");
  if (!std::ranges::binary_search(sale->skus, line.sku))
    return closed("does not cover " + line.sku);
  if (sale->starts_at && rows.now() < *sale->starts_at) {
    return closed("starts at " + to_string(*sale->starts_at));
  }
  if (sale->ends_at && rows.now() >= *sale->ends_at) {
    return closed("ended at " + to_string(*sale->ends_at));
  }
  return std::nullopt;
}

MaybeRefusal check_sale_room(Overlay& rows, const Order& before, const Order& after) {
  const std::vector<SaleUse> uses = sale_use_between(before, after);
  // Every limit comes first: an order may wait for a quota, but never past its customer's limit.
  for (const SaleUse& use : uses) {
    const Sale& sale = *rows.find<Sale>(use.sale);
    if (auto refusal = check_limit(rows, sale, after.customer, use.of_limit)) return refusal;
  }
  for (const SaleUse& use : uses) {
    const Sale& sale = *rows.find<Sale>(use.sale);
    const std::optional<Quantity> left = left_in_sale(rows, sale);
    if (!left || use.of_quota <= *left) continue;
    return Refusal{Code::sale_sold_out,
                   fmt::format("Asked for {} in the sale {}, which has {} left.",
                               to_string(use.of_quota), sale.id, to_string(*left)),
                   sale.id};
  }
  return std::nullopt;
}

void apply_sale_use(Overlay& rows, const Order& before, const Order& after) {
  for (const SaleUse& use : sale_use_between(before, after)) {
    if (!use.of_quota.zero()) rows.edit<SaleCounter>(use.sale).taken += use.of_quota;
    // Counted even without a limit, since the sale may be given one later.
    if (!use.of_limit.zero() && !after.customer.empty()) {
      rows.edit<SaleCounter>(joined_id(use.sale, after.customer)).taken += use.of_limit;
    }
  }
}

SaleFigures figures_of(Overlay& rows, Ref<Sale> sale) {
  const Sale& settings = *sale;
  return {std::move(sale), taken_from(rows, settings.id), left_in_sale(rows, settings)};
}

std::optional<Quantity> left_in_sale(Overlay& rows, const Sale& sale) {
  if (!sale.quantity) return std::nullopt;
  return std::max(Quantity(), *sale.quantity - taken_from(rows, sale.id));
}

void want_sale(Overlay& rows, std::string_view sale, std::string_view customer) {
  if (sale.empty()) return;
  rows.want<Sale>(sale);
  rows.want<SaleCounter>(sale);
  if (!customer.empty()) rows.want<SaleCounter>(joined_id(sale, customer));
}

Outcome execute(Overlay& rows, const SetSale& command) {
  const auto* stored = rows.find<Sale>(command.id);
  Sale sale = stored != nullptr ? *stored : Sale{.id = command.id};
  sale.skus = command.skus.applied_to(sale.skus);
  sale.quantity = command.quantity.applied_to(sale.quantity);
  sale.limit_per_customer = command.limit_per_customer.applied_to(sale.limit_per_customer);
  sale.starts_at = command.starts_at.applied_to(sale.starts_at);
  sale.ends_at = command.ends_at.applied_to(sale.ends_at);
  if (sale.skus.empty()) return invalid_field("skus", "must name at least one SKU");
  // A sale is stopped by moving its end, maybe to before its start. Only both at once is a slip.
  if (command.starts_at.value && command.ends_at.value && sale.ends_at <= sale.starts_at) {
    return invalid_field("ends_at", "must be after starts_at");
  }
  Ref<Sale> saved = rows.put(std::move(sale));
  rows.emit(EventType::sale_changed, saved);
  return figures_of(rows, std::move(saved));
}

}  // namespace holdfast
