#include "wire/members.h"

namespace holdfast {
namespace {

// One side of a change: the thing's own members, and the counters that changed with it.
void write_side(JsonWriter& json, const AuditEntry& entry, bool after) {
  const AuditedThing& thing = after ? entry.after : entry.before;
  if (thing.index() == 0 && entry.levels.empty() && entry.sale_counters.empty())
    return json.raw("null");
  json.object([&] {
    std::visit([&](const auto& value) { write_members(json, value); }, thing);
    if (!entry.levels.empty()) {
      json.objects("levels", entry.levels, [&](const LevelChange& level) {
        json.field("sku", level.sku);
        json.field("warehouse", level.warehouse);
        write_counters(json, after ? level.after : level.before);
      });
    }
    if (entry.sale_counters.empty()) return;
    json.objects("sale_counters", entry.sale_counters, [&](const SaleCounterChange& counter) {
      json.field("sale", counter.sale);
      json.name_or_null("customer", counter.customer);
      json.field("taken", after ? counter.after : counter.before);
    });
  });
}

}  // namespace

void write_members(JsonWriter& json, const Compensation& compensation) {
  json.field("id", compensation.id);
  json.field("kind", compensation.kind);
  json.field("reference", compensation.reference);
  json.field("state", compensation.state);
  json.field("priority", std::array{100, 90, 80}[static_cast<size_t>(compensation.lane)]);
  json.field("sku", compensation.sku);
  json.field("quantity", compensation.quantity);
  json.field("attempts", compensation.attempts);
  json.field("next_attempt_at", compensation.next_attempt_at);
  json.field("cause", compensation.cause);
  json.name_or_null("last_error", compensation.last_error);
  json.field("created_at", compensation.created_at);
  json.field("finished_at", compensation.finished_at);
  json.field("archived", compensation.archived);
  json.field("forced", compensation.forced);
  if (!compensation.forced) return;
  json.objects("snapshot", compensation.snapshot, [&](const LevelChange& level) {
    json.field("sku", level.sku);
    json.field("warehouse", level.warehouse);
    json.key("before").object([&] { write_counters(json, level.before); });
    json.key("after").object([&] { write_counters(json, level.after); });
  });
}

void write_members(JsonWriter& json, const AuditEntry& entry) {
  json.field("id", entry.id);
  json.field("at", entry.created_at);
  json.field("actor", entry.actor);
  json.name_or_null("address", entry.address);
  json.field("action", entry.action);
  json.field("target", entry.target);
  json.name_or_null("reason", entry.reason);
  write_side(json.key("before"), entry, false);
  write_side(json.key("after"), entry, true);
}

void write_members(JsonWriter& json, const Key& key) {
  json.field("id", key.id);
  json.field("role", key.role);
  json.field("state", key.revoked_at ? "revoked" : "active");
  json.field("created_at", key.created_at);
  json.field("rotated_at", key.rotated_at);
  json.field("previous_ends_at", key.previous_ends_at);
  json.field("revoked_at", key.revoked_at);
}

void write_members(JsonWriter& json, const ShownKey& shown) {
  write_members(json, shown.key);
  write_if_named(json, "secret", shown.secret);
}

void write_members(JsonWriter& json, const Keyring& ring) { write_members(json, ring.keys); }

void write_members(JsonWriter& json, const Alert& alert) {
  json.field("id", alert.id);
  json.field("kind", alert.kind);
  json.field("subject", alert.subject);
  json.field("state", alert.state);
  json.field("detail", alert.detail);
  json.field("created_at", alert.created_at);
  json.field("resolved_at", alert.resolved_at);
}

}  // namespace holdfast
