#include "api/routes.h"

#include <fmt/core.h>

#include "api/keys.h"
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

template <AuditAction action>
Command parse_key_change(std::string&& id, wire::Body body) {
  ChangeKey command = wire::read_key_change(action, std::move(id), body);
  if (action == AuditAction::revoke_key) return command;
  command.secret = make_key();
  command.digest = digest_of_key(command.secret);
  return command;
}

constexpr wire::ParseCommand retry_parked = wire::parse_intervention<AuditAction::retry_parked>;
constexpr wire::ParseCommand discard_parked = wire::parse_intervention<AuditAction::discard_parked>;

constexpr std::string_view imports_path = "/v1/imports";

// Searched in order, so the busiest come first.
constexpr auto routes = std::to_array<Route>({
    {post, "/v1/orders", storefront, wire::parse_place_order},
    {post, "/v1/orders/{id}/confirm", storefront, wire::parse_confirm_order},
    {post, "/v1/orders/{id}/cancel", storefront, wire::parse_cancel_order},
    {post, "/v1/orders/{id}/ship", warehouse, wire::parse_ship_order},
    {post, "/v1/orders/{id}/extend", storefront, wire::parse_extend_order},
    {post, "/v1/orders/{id}/amend", storefront, wire::parse_amend_order},
    {post, "/v1/batch", storefront, Special::batch},
    {get, "/v1/availability", storefront, show_availability},
    {get, "/v1/orders/{id}", storefront, show<Order>},
    {get, "/v1/orders", warehouse, list_orders},
    {post, "/v1/holds/extend", operator_, wire::parse_extend_holds},
    {get, "/v1/stock/{sku}", storefront, show_figures<ShowStock>},
    {get, "/v1/stock/{sku}/holds", warehouse, list_holds},
    {get, "/v1/stock", warehouse, list_stock},
    {post, "/v1/adjustments", warehouse, wire::parse_adjust},
    {get, "/v1/adjustments/{id}", warehouse, show<Adjustment>},
    {get, "/v1/adjustments", warehouse, list_adjustments},
    {post, "/v1/returns", warehouse, wire::parse_receive_return},
    {get, "/v1/returns/{id}", warehouse, show<Return>},
    {get, "/v1/returns", warehouse, list_returns},
    {post, "/v1/counts", warehouse, wire::parse_count_stock},
    {get, "/v1/counts/{id}", warehouse, show<Count>},
    {get, "/v1/counts", warehouse, list_counts},
    {post, "/v1/transfers", warehouse, wire::parse_transfer_stock},
    {get, "/v1/transfers/{id}", warehouse, show<Transfer>},
    {get, "/v1/transfers", warehouse, list_transfers},
    {post, "/v1/freezes", warehouse, wire::parse_start_freeze},
    {post, "/v1/freezes/{id}/end", warehouse, wire::parse_end_freeze},
    {get, "/v1/freezes/{id}", warehouse, show<Freeze>},
    {get, "/v1/freezes", warehouse, list_freezes},
    {post, "/v1/items/{sku}", operator_, wire::parse_set_item},
    {get, "/v1/items/{sku}", storefront, show<Item>},
    {get, "/v1/items", warehouse, list_items},
    {post, "/v1/warehouses/{id}", operator_, wire::parse_set_warehouse},
    {get, "/v1/warehouses/{id}", warehouse, show_figures<ShowWarehouse>},
    {get, "/v1/warehouses", warehouse, list_warehouses},
    {post, "/v1/sales/{id}", operator_, wire::parse_set_sale},
    {get, "/v1/sales/{id}", storefront, show<Sale>},
    {get, "/v1/sales", viewer, list_sales},
    {post, "/v1/refunds/{id}/settle", operator_, wire::parse_settle_refund},
    {get, "/v1/refunds/{id}", viewer, show<Refund>},
    {get, "/v1/refunds", viewer, list_refunds},
    {post, "/v1/compensations/{id}/retry", operator_, wire::parse_intervention<AuditAction::retry>},
    {post, "/v1/compensations/{id}/force", operator_, wire::parse_intervention<AuditAction::force>},
    {post, "/v1/compensations/{id}/discard", operator_,
     wire::parse_intervention<AuditAction::discard>},
    {post, "/v1/compensations/retry", operator_, wire::parse_intervention<AuditAction::retry>},
    {post, "/v1/compensations/force", operator_, wire::parse_intervention<AuditAction::force>},
    {post, "/v1/compensations/discard", operator_, wire::parse_intervention<AuditAction::discard>},
    {get, "/v1/compensations/{id}", warehouse, show<Compensation>},
    {get, "/v1/compensations", warehouse, list_compensations},
    {get, "/v1/movements", warehouse, list_movements},
    {get, "/v1/events", viewer, Special::events},
    {post, "/api/inventory/compensate", warehouse, Special::compensate},
    {get, "/v1/audit/{id}", viewer, show<AuditEntry>},
    {get, "/v1/audit", viewer, list_audit},
    {get, "/v1/alerts/{id}", viewer, show<Alert>},
    {get, "/v1/alerts", viewer, list_alerts},
    {post, "/v1/sinks/{id}", admin, feeds::parse_set_sink},
    {post, "/v1/sinks/{id}/pause", admin, wire::parse_sink_control<AuditAction::pause_sink>},
    {post, "/v1/sinks/{id}/resume", admin, wire::parse_sink_control<AuditAction::resume_sink>},
    {post, "/v1/sinks/{id}/remove", admin, wire::parse_sink_control<AuditAction::remove_sink>},
    {post, "/v1/sinks/{id}/replay", admin, Special::replay},
    {get, "/v1/sinks/{id}", viewer, show<Sink>},
    {get, "/v1/sinks", viewer, list_sinks},
    {post, "/v1/parked/{id}/retry", operator_, retry_parked},
    {post, "/v1/parked/{id}/discard", operator_, discard_parked},
    {post, "/v1/parked/retry", operator_, retry_parked},
    {post, "/v1/parked/discard", operator_, discard_parked},
    {get, "/v1/parked/{id}", viewer, show<ParkedEvent>},
    {get, "/v1/parked", viewer, list_parked},
    {post, "/v1/legacy/orders", operator_, wire::parse_load_order},
    {post, "/v1/legacy/returns", operator_, wire::parse_load_return},
    {post, "/v1/keys", admin, parse_key_change<AuditAction::create_key>},
    {post, "/v1/keys/{id}/rotate", admin, parse_key_change<AuditAction::rotate_key>},
    {post, "/v1/keys/{id}/revoke", admin, parse_key_change<AuditAction::revoke_key>},
    {get, "/v1/keys/{id}", admin, show_figures<ShowKeys>},
    {get, "/v1/keys", admin, list_keys},
    {get, "/v1/reports/returns", viewer, Report{report_returns}},
    {get, "/v1/reports/stock", viewer, Report{report_stock}},
    {get, "/v1/trace/{id}", viewer, Special::trace},
    {get, "/v1/check", operator_, Special::check},
    {post, "/v1/check/repair", operator_, Special::repair},
    {post, "/v1/backup/start", admin, Special::backup_start},
    {get, "/v1/backup/{id}/file", admin, Special::backup_read},
    {post, "/v1/backup/{id}/end", admin, Special::backup_end},
    {post, imports_path, operator_, Special::import_start},
    {get, imports_path, viewer, Special::import_list},
    {post, "/v1/imports/{id}/end", operator_, Special::import_end},
    {get, "/metrics", viewer, Special::metrics},
    {get, "/openapi.json", storefront, Special::openapi},
    {get, "/healthz", storefront, Special::health},
    {get, "/readyz", storefront, Special::readiness},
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

bool streams_body(http::Method method, std::string_view path) {
  return method == post && path == imports_path;
}

bool needs_key(http::Method method, std::string_view path) {
  return method != get || (path != "/healthz" && path != "/readyz");
}

MaybeRefusal check_role(const Route& route, Role role) {
  // Each request in a batch is checked by itself.
  const bool is_a_batch = route.pattern == "/v1/batch";
  if (route.method == get ? may_read(role, route.role) : is_a_batch || may_write(role, route.role))
    return std::nullopt;
  return Refusal{Code::forbidden, fmt::format("This needs the role {}, not {}.",
                                              name_of(route.role), name_of(role))};
}

std::span<const Route> all_routes() { return routes; }

Step parse_write(const Match& match, std::string_view query, wire::Body body) {
  Parameters parameters(query);
  const bool dry_run = parameters.take_flag("dry_run");
  parameters.require_none_left();
  Step step{std::get<wire::ParseCommand>(match.route->action)(match.name(), body), dry_run};
  if (auto* key = std::get_if<ChangeKey>(&step.command); key != nullptr && dry_run)
    key->secret.clear();
  return step;
}

std::variant<Step, Refusal> parse_post(std::string_view path, wire::Body body, Role role) {
  const Target target(path);
  const Match match = find_route(post, target.path);
  if (match.route == nullptr) return Refusal{Code::not_found, "There is no such path for a POST."};
  if (!std::holds_alternative<wire::ParseCommand>(match.route->action))
    return invalid_field("path", "cannot be sent inside a batch or a message");
  if (MaybeRefusal refusal = check_role(*match.route, role)) return *refusal;
  try {
    return parse_write(match, target.query, body);
  } catch (const wire::BadInput& error) {
    return refusal_of(error);
  }
}

}  // namespace holdfast::api
