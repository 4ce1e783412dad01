#include "api/routes.h"

#include <fmt/core.h>

#include "api/reports.h"
#include "api/responses.h"
#include "domain/limits.h"
#include "feeds/sinks/kinds.h"
#include "wire/feed_requests.h"

namespace holdfast::api {
namespace {

using enum http::Method;
using enum Role;

template <class Row>
Command show(std::string&& id, Parameters& /*parameters*/) {
  return ShowRow{table_of<Row>, std::move(id)};
}

template <class Show>
Command show_figures(std::string&& id, Parameters& /*parameters*/) {
  return Show{std::move(id)};
}

Command show_availability(std::string&& /*id*/, Parameters& parameters) {
  ShowAvailability command{parameters.take_all("sku", parse_name)};
  if (command.skus.empty() || command.skus.size() > limits::page_items) {
    throw wire::BadInput{"sku", fmt::format("must be given 1 to {} times", limits::page_items)};
  }
  return command;
}

constexpr wire::ParseCommand retry_parked = wire::parse_intervention<AuditAction::retry_parked>;
constexpr wire::ParseCommand discard_parked = wire::parse_intervention<AuditAction::discard_parked>;

// Searched in order, so the busiest come first.
constexpr auto routes = std::to_array<Route>({
    {post, "/v1/orders", Write{wire::parse_place_order, storefront}},
    {post, "/v1/orders/{id}/confirm", Write{wire::parse_confirm_order, storefront}},
    {post, "/v1/orders/{id}/cancel", Write{wire::parse_cancel_order, storefront}},
    {post, "/v1/orders/{id}/ship", Write{wire::parse_ship_order, warehouse}},
    {post, "/v1/orders/{id}/extend", Write{wire::parse_extend_order, storefront}},
    {post, "/v1/orders/{id}/amend", Write{wire::parse_amend_order, storefront}},
    {post, "/v1/batch", Special::batch},
    {get, "/v1/availability", show_availability},
    {get, "/v1/orders/{id}", show<Order>},
    {get, "/v1/orders", list_orders},
    {post, "/v1/holds/extend", Write{wire::parse_extend_holds, operator_}},
    {get, "/v1/stock/{sku}", show_figures<ShowStock>},
    {get, "/v1/stock/{sku}/holds", list_holds},
    {get, "/v1/stock", list_stock},
    {post, "/v1/adjustments", Write{wire::parse_adjust, warehouse}},
    {get, "/v1/adjustments/{id}", show<Adjustment>},
    {get, "/v1/adjustments", list_adjustments},
    {post, "/v1/returns", Write{wire::parse_receive_return, warehouse}},
    {get, "/v1/returns/{id}", show<Return>},
    {get, "/v1/returns", list_returns},
    {post, "/v1/counts", Write{wire::parse_count_stock, warehouse}},
    {get, "/v1/counts/{id}", show<Count>},
    {get, "/v1/counts", list_counts},
    {post, "/v1/transfers", Write{wire::parse_transfer_stock, warehouse}},
    {get, "/v1/transfers/{id}", show<Transfer>},
    {get, "/v1/transfers", list_transfers},
    {post, "/v1/freezes", Write{wire::parse_start_freeze, warehouse}},
    {post, "/v1/freezes/{id}/end", Write{wire::parse_end_freeze, warehouse}},
    {get, "/v1/freezes/{id}", show<Freeze>},
    {get, "/v1/freezes", list_freezes},
    {post, "/v1/items/{sku}", Write{wire::parse_set_item, operator_}},
    {get, "/v1/items/{sku}", show<Item>},
    {get, "/v1/items", list_items},
    {post, "/v1/warehouses/{id}", Write{wire::parse_set_warehouse, operator_}},
    {get, "/v1/warehouses/{id}", show_figures<ShowWarehouse>},
    {get, "/v1/warehouses", list_warehouses},
    {post, "/v1/sales/{id}", Write{wire::parse_set_sale, operator_}},
    {get, "/v1/sales/{id}", show<Sale>},
    {get, "/v1/sales", list_sales},
    {post, "/v1/refunds/{id}/settle", Write{wire::parse_settle_refund, operator_}},
    {get, "/v1/refunds/{id}", show<Refund>},
    {get, "/v1/refunds", list_refunds},
    {post, "/v1/compensations/{id}/retry",
     Write{wire::parse_intervention<AuditAction::retry>, operator_}},
    {post, "/v1/compensations/{id}/force",
     Write{wire::parse_intervention<AuditAction::force>, operator_}},
    {post, "/v1/compensations/{id}/discard",
     Write{wire::parse_intervention<AuditAction::discard>, operator_}},
    {post, "/v1/compensations/retry",
     Write{wire::parse_intervention<AuditAction::retry>, operator_}},
    {post, "/v1/compensations/force",
     Write{wire::parse_intervention<AuditAction::force>, operator_}},
    {post, "/v1/compensations/discard",
     Write{wire::parse_intervention<AuditAction::discard>, operator_}},
    {get, "/v1/compensations/{id}", show<Compensation>},
    {get, "/v1/compensations", list_compensations},
    {get, "/v1/movements", list_movements},
    {get, "/v1/events", Special::events},
    {post, "/api/inventory/compensate", Special::compensate},
    {get, "/v1/audit/{id}", show<AuditEntry>},
    {get, "/v1/audit", list_audit},
    {get, "/v1/alerts/{id}", show<Alert>},
    {get, "/v1/alerts", list_alerts},
    {post, "/v1/sinks/{id}", Write{feeds::parse_set_sink, admin}},
    {post, "/v1/sinks/{id}/pause", Write{wire::parse_sink_control<AuditAction::pause_sink>, admin}},
    {post, "/v1/sinks/{id}/resume",
     Write{wire::parse_sink_control<AuditAction::resume_sink>, admin}},
    {post, "/v1/sinks/{id}/remove",
     Write{wire::parse_sink_control<AuditAction::remove_sink>, admin}},
    {post, "/v1/sinks/{id}/replay", Special::replay},
    {get, "/v1/sinks/{id}", show<Sink>},
    {get, "/v1/sinks", list_sinks},
    {post, "/v1/parked/{id}/retry", Write{retry_parked, operator_}},
    {post, "/v1/parked/{id}/discard", Write{discard_parked, operator_}},
    {post, "/v1/parked/retry", Write{retry_parked, operator_}},
    {post, "/v1/parked/discard", Write{discard_parked, operator_}},
    {get, "/v1/parked/{id}", show<ParkedEvent>},
    {get, "/v1/parked", list_parked},
    {get, "/v1/reports/returns", Report{report_returns}},
    {get, "/v1/reports/stock", Report{report_stock}},
    {get, "/v1/trace/{id}", Special::trace},
    {get, "/v1/check", Special::check},
    {post, "/v1/check/repair", Special::repair},
    {post, "/v1/backup/start", Special::backup_start},
    {get, "/v1/backup/{id}/file", Special::backup_read},
    {post, "/v1/backup/{id}/end", Special::backup_end},
    {get, "/metrics", Special::metrics},
    {get, "/healthz", Special::health},
    {get, "/readyz", Special::readiness},
});

Match match(const Route& route, std::string_view path) {
  const std::string_view pattern = route.pattern;
  const size_t open = pattern.find('{');
  if (open == std::string_view::npos) return {path == pattern ? &route : nullptr};
  if (!path.starts_with(pattern.substr(0, open))) return {};
  const size_t close = pattern.find('}', open);
  const std::string_view segment = path.substr(open, path.find('/', open) - open);
  if (segment.empty() || path.substr(open + segment.size()) != pattern.substr(close + 1)) return {};
  return {&route, pattern.substr(open + 1, close - open - 1), segment};
}

}  // namespace

std::string Match::name() const {
  return field.empty() ? std::string() : name_in_path(segment, field);
}

Match find_route(http::Method method, std::string_view path) {
  for (const Route& route : routes) {
    if (route.method != method) continue;
    if (const Match found = match(route, path); found.route != nullptr) return found;
  }
  return {};
}

size_t tag_of(const Route& route) { return &route - routes.data() + 1; }

size_t route_tag_count() { return routes.size() + 1; }

std::string name_of_route(size_t tag) {
  if (tag == 0) return "none";
  const Route& route = routes[tag - 1];
  return fmt::format("{} {}", route.method == get ? "GET" : "POST", route.pattern);
}

bool needs_key(http::Method method, std::string_view path) {
  return method != get || (path != "/healthz" && path != "/readyz");
}

Step parse_write(const Match& match, std::string_view query, wire::Body body) {
  Parameters parameters(query);
  const bool dry_run = parameters.take_flag("dry_run");
  parameters.require_none_left();
  return {std::get<Write>(match.route->action).parse(match.name(), body), dry_run};
}

std::variant<Step, Refusal> parse_post(std::string_view path, wire::Body body, Role role) {
  const Target target(path);
  const Match match = find_route(post, target.path);
  if (match.route == nullptr) return Refusal{Code::not_found, "There is no such path for a POST."};
  const auto* write = std::get_if<Write>(&match.route->action);
  if (write == nullptr) return invalid_field("path", "cannot be sent inside a batch or a message");
  if (!covers(role, write->role)) {
    return Refusal{Code::forbidden, fmt::format("This needs the role {}, not {}.",
                                                name_of(write->role), name_of(role))};
  }
  try {
    return parse_write(match, target.query, body);
  } catch (const wire::BadInput& error) {
    return refusal_of(error);
  }
}

}  // namespace holdfast::api
