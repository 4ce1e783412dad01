#include "cli/verbs.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "domain/sinks/settings.h"

namespace holdfast::cli {
namespace {

using Arguments = std::vector<Argument>;
using Verbs = std::vector<Verb>;
using Type = Argument::Type;

constexpr http::Method by_get = http::Method::get;
constexpr http::Method by_post = http::Method::post;

Argument needed(Argument argument) { return argument.is_required = true, argument; }
Argument word(Argument argument) { return argument.is_positional = true, needed(argument); }

Argument own_id() {
  return {"id", "Give the same again to make it count once; by default a new one", Type::own_id};
}
Argument reason() { return {"reason", "For the audit log"}; }
Argument occurred_at() { return {"occurred_at", "An RFC 3339 time; by default now"}; }
Argument line_words(const char* help = "Such as MUG=2") {
  return word({"lines", help, Type::lines});
}
Argument some_lines() {
  return {"lines", "Such as MUG=2; by default all that is left", Type::lines, false, true};
}
Argument line_warehouse() { return {"warehouse", "For each line", Type::of_each_line}; }
Argument line_condition() { return {"condition", "sellable or damaged", Type::of_each_line}; }

template <class Enum>
Argument choice(const char* name) {
  return {name, fmt::format("One of: {}", fmt::join(enum_names<Enum>, ", "))};
}

Arguments filters(std::initializer_list<const char*> names, const Arguments& choices = {}) {
  Arguments all = {{"since", "A date (UTC) or an RFC 3339 time"},
                   {"until", "The same, and left out of the period"}};
  for (const char* name : names)
    all.push_back({name, fmt::format("Only those with this {}", name)});
  all.insert(all.end(), choices.begin(), choices.end());
  return all;
}

Verbs stock_verbs() {
  return {{"stock",
           "list",
           "Every SKU",
           by_get,
           "/v1/stock",
           {},
           {"sku", "on_hand", "reserved", "committed", "damaged", "available"}},
          {"stock", "show", "One SKU, by warehouse", by_get, "/v1/stock/{sku}"},
          {"stock",
           "holds",
           "The orders that hold a SKU",
           by_get,
           "/v1/stock/{sku}/holds",
           {{"warehouse", "Only those that hold it there"}},
           {"id", "state", "customer", "expires_at", "lines"}},
          {"stock",
           "movements",
           "Changes to levels, oldest first, with the figures that each left",
           by_get,
           "/v1/movements",
           filters({"sku", "warehouse", "reference"}, {choice<MovementKind>("kind")}),
           {"at", "sku", "warehouse", "kind", "reference", "actor", "after/on_hand",
            "after/reserved", "after/committed"}},
          {"stock",
           "adjust",
           "Put goods in, or take them out",
           by_post,
           "/v1/adjustments",
           {line_words("Such as MUG=10 or MUG=-2"), needed({"reason", "Such as purchase"}),
            line_warehouse(), line_condition(), occurred_at(), own_id()}},
          {"stock",
           "count",
           "Set what is on hand",
           by_post,
           "/v1/counts",
           {line_words(),
            line_warehouse(),
            {"as_of", "An RFC 3339 time; by default now"},
            {"basis", "on_hand or net_of_committed"},
            own_id()}},
          {"stock",
           "transfer",
           "Move goods between warehouses",
           by_post,
           "/v1/transfers",
           {line_words(), needed({"from", "A warehouse"}), needed({"to", "Another"}), own_id()}},
          {"stock",
           "set",
           "Change a SKU's settings, or pause its sales",
           by_post,
           "/v1/items/{sku}",
           {{"name", "For people"},
            {"paused", "Whether orders are refused", Type::boolean},
            {"tracked", "Whether it has stock", Type::boolean},
            {"decimals", "0 to 4", Type::number},
            {"safety_stock", "Kept back in each warehouse", Type::number},
            {"backorder_limit", "How far it may be oversold", Type::number},
            {"low_stock_threshold", "At or below which a stock.low event is raised", Type::number},
            {"components", "Makes it a kit, as in MUG=2 SAUCER=2", Type::lines}},
           {},
           true},
          {"warehouses",
           "list",
           "Every warehouse",
           by_get,
           "/v1/warehouses",
           {},
           {"id", "priority", "regions", "sellable", "frozen"}},
          {"warehouses",
           "set",
           "Declare or change one",
           by_post,
           "/v1/warehouses/{id}",
           {{"priority", "Lower is drawn on first", Type::number},
            {"regions", "That it serves first, with spaces between", Type::names},
            {"sellable", "Whether orders draw on it", Type::boolean}},
           {},
           true},
          {"warehouses",
           "freeze",
           "Freeze one for a stock-take",
           by_post,
           "/v1/freezes",
           {word({"warehouse", "Its id"}), needed({"seconds", "At most this long", Type::number}),
            own_id()}},
          {"warehouses",
           "freezes",
           "The freezes",
           by_get,
           "/v1/freezes",
           filters({"warehouse"}, {choice<FreezeState>("state")}),
           {"id", "warehouse", "state", "created_at", "ends_at"}},
          {"warehouses", "thaw", "End a freeze, by the id that `warehouses freezes` gives", by_post,
           "/v1/freezes/{freeze}/end"},
          {"sales",
           "list",
           "Every sale",
           by_get,
           "/v1/sales",
           {},
           {"id", "skus", "starts_at", "ends_at", "quantity", "taken", "left"}},
          {"sales", "show", "One sale", by_get, "/v1/sales/{id}"},
          {"sales",
           "set",
           "Create, schedule or change one",
           by_post,
           "/v1/sales/{id}",
           {{"skus", "What it sells, with spaces between", Type::names},
            {"quantity", "Its quota", Type::number},
            {"limit_per_customer", "In units", Type::number},
            {"starts_at", "An RFC 3339 time, or now"},
            {"ends_at", "The same. To stop it, give now"}},
           {},
           true}};
}

Verbs order_verbs() {
  return {{"orders",
           "list",
           "The orders, oldest first",
           by_get,
           "/v1/orders",
           filters({"customer", "sku"}, {choice<OrderState>("state")}),
           {"id", "state", "customer", "created_at", "lines"}},
          {"orders", "show", "One order", by_get, "/v1/orders/{id}"},
          {"orders",
           "place",
           "Place one, and hold its stock",
           by_post,
           "/v1/orders",
           {line_words(),
            own_id(),
            {"customer", "Who orders; a limit in a sale needs one"},
            {"wait_seconds", "For stock, on the waitlist", Type::number},
            {"confirm", "It is paid already", Type::flag},
            {"hold_seconds", "By default 900", Type::number},
            {"region", "Whose warehouses come first"},
            line_warehouse(),
            {"sale", "For each line", Type::of_each_line}}},
          {"orders",
           "confirm",
           "Mark one as paid",
           by_post,
           "/v1/orders/{id}/confirm",
           {{"payment", "The payment's id"}}},
          {"orders",
           "cancel",
           "Free all that has not shipped",
           by_post,
           "/v1/orders/{id}/cancel",
           {{"if_state", "Only in this state"}}},
          {"orders",
           "cancel-lines",
           "Free some units",
           by_post,
           "/v1/orders/{order}/cancel",
           {line_words(), own_id()}},
          {"orders",
           "extend",
           "Make its hold last longer",
           by_post,
           "/v1/orders/{id}/extend",
           {needed({"expires_at", "An RFC 3339 time"})}},
          {"orders",
           "amend",
           "Set the totals of some SKUs",
           by_post,
           "/v1/orders/{order}/amend",
           {line_words(), needed({"expected_version", "As `orders show` gave it", Type::number}),
            own_id()}},
          {"orders",
           "ship",
           "Record a shipment",
           by_post,
           "/v1/orders/{order}/ship",
           {some_lines(), {"warehouse", "If not the one promised"}, occurred_at(), own_id()}},
          {"returns",
           "list",
           "The returns, oldest first",
           by_get,
           "/v1/returns",
           filters({"order", "sku"}, {choice<ReturnState>("state")}),
           {"id", "state", "order", "created_at", "lines"}},
          {"returns", "show", "One return", by_get, "/v1/returns/{id}"},
          {"returns",
           "receive",
           "Record goods that have come back",
           by_post,
           "/v1/returns",
           {word({"id", "The return's own, so that it counts once"}),
            line_words(),
            {"order", "That they left in"},
            line_warehouse(),
            line_condition(),
            occurred_at()}},
          {"refunds",
           "list",
           "Those that are due, unless a state is given",
           by_get,
           "/v1/refunds",
           filters({"order"}, {choice<RefundState>("state")}),
           {"id", "order", "payment", "cause", "state", "created_at"}},
          {"refunds", "settle", "Mark one as paid back", by_post, "/v1/refunds/{id}/settle"}};
}

Arguments sink_settings() {
  Arguments all = {{"kind", "webhook, rabbitmq, redis, clickhouse or mirror"},
                   {.name = "url",
                    .help = "The target, which goes with --kind",
                    .variable = "HOLDFAST_SINK_URL"},
                   {.name = "secret", .help = "A webhook's", .variable = "HOLDFAST_SINK_SECRET"},
                   {"events", "Such as 'holdfast.order.*'", Type::names},
                   {"from", "now or oldest, for a new sink"}};
  for (size_t value = 0; value < enum_names<SinkOption>.size(); ++value) {
    const SinkOptionRule& rule = rule_of(static_cast<SinkOption>(value));
    std::string help(rule.meaning);
    if (rule.kinds.size() == 1) help += fmt::format(" ({})", name_of(rule.kinds.front()));
    if (!rule.unless_given.empty()) help += fmt::format("; by default {}", rule.unless_given);
    all.push_back({std::string(enum_names<SinkOption>[value]), help,
                   rule.most > 0 ? Type::number : Type::text});
  }
  return all;
}

Verbs oversight_verbs() {
  const Arguments some_parked = {word({"ids", "As `sinks parked` gives them", Type::names}),
                                 needed(reason())};
  return {
      {"keys",
       "list",
       "Every named key",
       by_get,
       "/v1/keys",
       {},
       {"id", "role", "state", "created_at", "rotated_at"}},
      {"keys",
       "create",
       "Make one, and show its secret this once",
       by_post,
       "/v1/keys",
       {word({"id", "Its name, which the audit log gives"}),
        needed({"role", "storefront, warehouse, viewer, operator or admin"}), reason()}},
      {"keys",
       "rotate",
       "Give one a new secret",
       by_post,
       "/v1/keys/{id}/rotate",
       {{"grace_seconds", "For which the old one still works; by default 0", Type::number},
        reason()}},
      {"keys", "revoke", "End one for good", by_post, "/v1/keys/{id}/revoke", {reason()}},
      {"sinks",
       "list",
       "Every sink",
       by_get,
       "/v1/sinks",
       {},
       {"id", "kind", "target", "state", "lag_events", "lag_seconds", "parked", "error"}},
      {"sinks", "show", "One sink", by_get, "/v1/sinks/{id}"},
      {"sinks",
       "set",
       "Create or change one",
       by_post,
       "/v1/sinks/{id}",
       sink_settings(),
       {},
       true},
      {"sinks", "pause", "Stop delivering", by_post, "/v1/sinks/{id}/pause", {reason()}},
      {"sinks", "resume", "Deliver again, at once", by_post, "/v1/sinks/{id}/resume", {reason()}},
      {"sinks",
       "replay",
       "Move its cursor",
       by_post,
       "/v1/sinks/{id}/replay",
       {word({"cursor", "An event's id, oldest or now"}), reason()}},
      {"sinks", "remove", "Forget one", by_post, "/v1/sinks/{id}/remove", {reason()}},
      {"sinks",
       "parked",
       "Events that a target kept rejecting",
       by_get,
       "/v1/parked",
       filters({"sink", "subject"}, {choice<ParkedState>("state")}),
       {"id", "sink", "event/type", "subject", "state", "error"}},
      {"sinks", "retry", "Deliver parked events again", by_post, "/v1/parked/retry", some_parked},
      {"sinks", "discard", "Give up on parked events", by_post, "/v1/parked/discard", some_parked},
      {"alerts",
       "list",
       "The alerts, oldest first",
       by_get,
       "/v1/alerts",
       filters({"subject"}, {choice<AlertState>("state"), choice<AlertKind>("kind")}),
       {"id", "state", "kind", "subject", "created_at", "detail"}},
      {"audit",
       "list",
       "What operators did, oldest first",
       by_get,
       "/v1/audit",
       filters({"target", "actor"}, {choice<AuditAction>("action")}),
       {"id", "at", "actor", "action", "target", "reason"}},
      {"audit", "show", "One entry, with before and after", by_get, "/v1/audit/{id}"}};
}

}  // namespace

const std::vector<Noun>& nouns() {
  static const std::vector<Noun> all = {
      {"stock", "Show, adjust, count and transfer stock"},
      {"warehouses", "List, set and freeze warehouses"},
      {"sales", "List, create and stop sales"},
      {"orders", "List, place, confirm, cancel and ship orders"},
      {"returns", "List and receive returns"},
      {"refunds", "List and settle refunds"},
      {"keys", "Create, rotate and revoke keys"},
      {"sinks", "Set, pause and replay sinks, and settle their parked events"},
      {"alerts", "List alerts"},
      {"audit", "Read the audit log"}};
  return all;
}

const std::vector<Verb>& verbs() {
  static const Verbs all = [] {
    Verbs made;
    for (const Verbs& some : {stock_verbs(), order_verbs(), oversight_verbs()})
      made.insert(made.end(), some.begin(), some.end());
    return made;
  }();
  return all;
}

}  // namespace holdfast::cli
