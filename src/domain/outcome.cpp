#include "domain/outcome.h"

#include <fmt/core.h>

namespace holdfast {
namespace {

std::string_view noun_of(TableId table) {
  switch (table) {
    case table_of<Item>: return "SKU";
    case table_of<Order>: return "order";
    case table_of<Sale>: return "sale";
    case table_of<Refund>: return "refund";
    case table_of<Adjustment>: return "adjustment";
    case table_of<Return>: return "return";
    case table_of<Count>: return "count";
    case table_of<Transfer>: return "transfer";
    case table_of<Freeze>: return "freeze";
    case table_of<Compensation>: return "compensation";
    case table_of<AuditEntry>: return "audit entry";
    case table_of<Alert>: return "alert";
    case table_of<Keyring>: return "key";
    case table_of<Sink>: return "sink";
    case table_of<ParkedEvent>: return "parked event";
    default: return "warehouse";
  }
}

template <class T>
size_t weight(const T& value) {
  if constexpr (is_a<T, std::shared_ptr>) {
    return weight(*value);
  } else if constexpr (std::same_as<T, Order>) {
    size_t parts = value.actions.size() + value.metadata.size() / 256;
    for (const OrderLine& line : value.lines) parts += line.parts.size();
    return parts;
  } else if constexpr (requires { value.lines; }) {
    return value.lines.size();
  } else if constexpr (requires { value.levels; }) {
    return value.levels.size();
  } else if constexpr (requires { value.line_count; }) {
    return value.line_count;
  } else if constexpr (is_a<T, std::vector>) {
    size_t sum = 0;
    for (const auto& element : value) sum += 1 + weight(element);
    return sum;
  } else if constexpr (std::same_as<T, SaleFigures>) {
    return value.sale->skus.size();
  } else if constexpr (std::same_as<T, Refusal>) {
    return value.shortfalls.size();
  } else {
    return 0;
  }
}

}  // namespace

Refusal invalid_field(std::string field, std::string_view problem) {
  return {Code::invalid_request, fmt::format("{} {}.", field, problem), std::move(field)};
}

Refusal out_of_stock(std::vector<Shortfall> shortfalls) {
  const Shortfall& first = shortfalls.front();
  std::string detail =
      fmt::format("Asked for {} of {}, with {} available{}{}. Nothing was changed.",
                  to_string(first.wanted), first.sku, to_string(first.available),
                  first.warehouse.empty() ? "" : " in ", first.warehouse);
  return {Code::out_of_stock, std::move(detail), {}, std::move(shortfalls)};
}

Refusal not_found(TableId table, std::string_view id) {
  return {Code::not_found, fmt::format("There is no {} named {}.", noun_of(table), id)};
}

size_t weight_of(const Reply& reply) {
  return 1 + std::visit([](const auto& value) { return weight(value); }, reply);
}

}  // namespace holdfast
