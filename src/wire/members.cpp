#include "wire/members.h"

#include <algorithm>

namespace holdfast {
namespace {

void write_lines(JsonWriter& json, const std::vector<Line>& lines, std::string_view quantity_key,
                 bool with_condition) {
  json.objects("lines", lines, [&](const Line& line) {
    json.field("sku", line.sku);
    json.field(quantity_key, line.quantity);
    write_if_named(json, "order", line.order);
    write_if_named(json, "warehouse", line.warehouse);
    if (with_condition) json.field("condition", line.condition);
  });
}

void write_allocations(JsonWriter& json, const OrderLine& line) {
  json.key("allocations").array([&] {
    for (const Part& part : line.parts) {
      for (const Allocation& allocation : part.allocations) {
        json.object([&] {
          json.field("sku", part.sku);
          json.field("warehouse", allocation.warehouse);
          json.field("quantity", allocation.open + allocation.shipped);
        });
      }
    }
  });
}

void write_deferrable(JsonWriter& json, const auto& document) {
  json.field("id", document.id);
  json.field("state", document.state);
  json.field("created_at", document.created_at);
  json.field("occurred_at", document.occurred.at);
  json.name_or_null("compensation", document.compensation);
}

std::string_view subject_key(Code code) {
  switch (code) {
    case Code::invalid_request: return "field";
    case Code::refund_due: return "refund";
    case Code::wrong_state: return "state";
    case Code::unknown_warehouse:
    case Code::inventory_locked: return "warehouse";
    case Code::sale_closed:
    case Code::sale_sold_out:
    case Code::limit_exceeded:
    case Code::customer_required: return "sale";
    default: return "sku";
  }
}

}  // namespace

void write_members(JsonWriter& json, const Order& order) {
  json.field("id", order.id);
  json.name_or_null("customer", order.customer);
  json.field("state", order.state);
  json.field("version", order.version);
  json.field("created_at", order.created_at);
  json.field("expires_at", order.expires_at);
  json.key("metadata").raw(order.metadata.empty() ? std::string_view("null") : order.metadata);
  write_if_named(json, "region", order.region);
  if (order.fingerprint == loaded_fingerprint) json.field("loaded", true);
  for (const Action& action : order.actions) {
    if (action.is_taken_payment()) json.field("payment", action.id);
  }
  json.objects("lines", order.lines, [&](const OrderLine& line) {
    json.field("sku", line.sku);
    json.field("quantity", line.quantity);
    json.field("shipped", line.shipped);
    json.field("cancelled", line.cancelled);
    json.field("returned", line.returned());
    write_if_named(json, "warehouse", line.warehouse);
    write_if_named(json, "sale", line.sale);
    write_allocations(json, line);
  });
}

void write_members(JsonWriter& json, const Refund& refund) {
  json.field("id", refund.id);
  json.field("order", refund.order);
  json.name_or_null("payment", refund.payment);
  json.field("cause", refund.cause);
  json.field("state", refund.state);
  json.field("created_at", refund.created_at);
  json.field("settled_at", refund.settled_at);
}

void write_members(JsonWriter& json, const Adjustment& adjustment) {
  write_deferrable(json, adjustment);
  json.field("reason", adjustment.reason);
  write_lines(json, adjustment.lines, "delta", true);
}

void write_members(JsonWriter& json, const Return& received) {
  write_deferrable(json, received);
  json.name_or_null("order", received.order);
  json.field("unmatched", std::ranges::any_of(received.lines,
                                              [](const Line& line) { return line.order.empty(); }));
  json.field("restocked_at", received.restocked_at);
  if (received.fingerprint == loaded_fingerprint) json.field("loaded", true);
  write_lines(json, received.lines, "quantity", true);
  json.objects("restocked", received.restocked, [&](const LevelTotal& total) {
    json.field("sku", total.sku);
    json.field("warehouse", total.warehouse);
    json.field("sellable", total.counters.on_hand);
    json.field("damaged", total.counters.damaged);
  });
}

void write_members(JsonWriter& json, const Count& count) {
  json.field("id", count.id);
  json.field("created_at", count.created_at);
  json.field("as_of", count.as_of);
  json.field("basis", count.basis);
  json.objects("lines", count.lines, [&](const CountLine& line) {
    for_each_member<CountLine>([&](auto member) { json.field(member.name, line.*member.pointer); });
  });
}

void write_members(JsonWriter& json, const Transfer& transfer) {
  json.field("id", transfer.id);
  json.field("created_at", transfer.created_at);
  json.field("from", transfer.from);
  json.field("to", transfer.to);
  write_lines(json, transfer.lines, "quantity", false);
}

void write_members(JsonWriter& json, const Freeze& freeze) {
  json.field("id", freeze.id);
  json.field("warehouse", freeze.warehouse);
  json.field("state", freeze.state);
  json.field("created_at", freeze.created_at);
  json.field("ends_at", freeze.ends_at);
}

void write_members(JsonWriter& json, const Item& item) {
  json.field("sku", item.id);
  json.name_or_null("name", item.name);
  json.field("tracked", !item.untracked);
  json.field("paused", item.paused);
  json.field("decimals", item.decimals);
  json.field("safety_stock", item.safety_stock);
  json.field("backorder_limit", item.backorder_limit);
  json.field("low_stock_threshold", item.low_stock_threshold);
  if (!item.is_kit()) return json.key("components").raw("null");
  json.objects("components", item.components, [&](const Component& component) {
    json.field("sku", component.sku);
    json.field("quantity", component.quantity);
  });
}

void write_members(JsonWriter& json, const Warehouse& warehouse) {
  json.field("id", warehouse.id);
  json.field("priority", warehouse.priority);
  json.field("regions", warehouse.regions);
  json.field("sellable", !warehouse.unsellable);
  json.field("frozen", !warehouse.freezes.empty());
}

void write_members(JsonWriter& json, const HoldExtension& extension) {
  json.field("made_at", extension.made_at);
  json.field("expires_at", extension.expires_at);
}

void write_members(JsonWriter& json, const StockFigures& stock) {
  json.field("sku", stock.sku);
  write_counters(json, stock.counters);
  json.field("available", stock.available);
  json.objects("warehouses", stock.levels, [&](const LevelFigures& level) {
    json.field("warehouse", level.warehouse);
    write_counters(json, level.counters);
    json.field("available", level.available);
  });
}

void write_members(JsonWriter& json, const StockNotice& notice) {
  json.field("sku", notice.sku);
  json.field("available", notice.available);
  if (notice.warehouse.empty()) return;
  json.field("warehouse", notice.warehouse);
  json.field("missing", notice.missing);
}

void write_members(JsonWriter& json, const Sale& sale) {
  for_each_member<Sale>([&](auto member) { json.field(member.name, sale.*member.pointer); });
}

void write_members(JsonWriter& json, const SaleFigures& figures) {
  write_members(json, *figures.sale);
  json.field("taken", figures.taken);
  json.field("left", figures.left);
}

void write_members(JsonWriter& json, const std::vector<Availability>& items) {
  json.objects("items", items, [&](const Availability& item) {
    json.field("sku", item.sku);
    json.field("available", item.available);
  });
}

void write_members(JsonWriter& json, const Refusal& refusal) {
  json.field("status", status_of(refusal.code));
  json.field("code", refusal.code);
  json.field("detail", refusal.detail);
  write_if_named(json, subject_key(refusal.code), refusal.subject);
  if (refusal.shortfalls.empty()) return;
  json.objects("shortfalls", refusal.shortfalls, [&](const Shortfall& shortfall) {
    json.field("sku", shortfall.sku);
    json.field("wanted", shortfall.wanted);
    json.field("available", shortfall.available);
    write_if_named(json, "warehouse", shortfall.warehouse);
  });
}

}  // namespace holdfast
