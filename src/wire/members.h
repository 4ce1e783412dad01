#pragma once

// The members of each thing's JSON object. Only files in this folder include it.

#include "wire/replies.h"

namespace holdfast {

void write_members(JsonWriter& json, const Order& order);
void write_members(JsonWriter& json, const Refund& refund);
void write_members(JsonWriter& json, const Adjustment& adjustment);
void write_members(JsonWriter& json, const Return& received);
void write_members(JsonWriter& json, const Count& count);
void write_members(JsonWriter& json, const Transfer& transfer);
void write_members(JsonWriter& json, const Freeze& freeze);
void write_members(JsonWriter& json, const Item& item);
void write_members(JsonWriter& json, const Warehouse& warehouse);
void write_members(JsonWriter& json, const HoldExtension& extension);
void write_members(JsonWriter& json, const StockFigures& stock);
void write_members(JsonWriter& json, const StockNotice& notice);
void write_members(JsonWriter& json, const Sale& sale);
void write_members(JsonWriter& json, const SaleFigures& figures);
void write_members(JsonWriter& json, const std::vector<Availability>& items);
void write_members(JsonWriter& json, const Refusal& refusal);
void write_members(JsonWriter& json, const Compensation& compensation);

void write_members(JsonWriter& json, const AuditEntry& entry);
void write_members(JsonWriter& json, const Alert& alert);
void write_members(JsonWriter& json, const Key& key);
void write_members(JsonWriter& json, const ShownKey& shown);
void write_members(JsonWriter& json, const Keyring& ring);
void write_members(JsonWriter& json, const Sink& sink);
void write_members(JsonWriter& json, const SinkFigures& figures);
void write_members(JsonWriter& json, const ParkedEvent& parked);
inline void write_members(JsonWriter& /*json*/, std::monostate /*nothing*/) {}

template <class Row>
void write_members(JsonWriter& json, const Ref<Row>& row) {
  write_members(json, *row);
}

template <class Item>
void write_members(JsonWriter& json, const std::vector<Item>& items) {
  json.objects("items", items, [&](const Item& item) { write_members(json, item); });
}

inline void write_if_named(JsonWriter& json, std::string_view key, const std::string& name) {
  if (!name.empty()) json.field(key, name);
}

inline void write_counters(JsonWriter& json, const Counters& counters) {
  for_each_member<Counters>(
      [&](auto counter) { json.field(counter.name, counters.*counter.pointer); });
}

}  // namespace holdfast
