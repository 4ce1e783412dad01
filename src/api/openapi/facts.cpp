#include "api/openapi/facts.h"

#include <fmt/core.h>

#include "domain/limits.h"
#include "domain/sinks/settings.h"
#include "files/layouts.h"
#include "files/level_list.h"
#include "wire/replies.h"

namespace holdfast::api::openapi {
namespace {

Object one_of_texts(const Array& texts) { return {{"type", "string"}, {"enum", texts}}; }

template <class Enum>
Object enum_of() {
  return one_of_texts(Array(enum_names<Enum>.begin(), enum_names<Enum>.end()));
}

Array names_of(const EventTypes& types) {
  Array names;
  for (size_t value = 0; value < types.size(); ++value) {
    if (types[value]) names.emplace_back(event_type_name(static_cast<EventType>(value)));
  }
  return names;
}

}  // namespace

int64_t limit_named(std::string_view name) {
  static const std::map<std::string_view, int64_t> by_name = {
      {"batch_requests", limits::batch_requests},
      {"components", limits::components},
      {"decimals", Quantity::decimals_max},
      {"hold", limits::hold.count()},
      {"lines", limits::lines},
      {"name_bytes", limits::name_bytes},
      {"page_items", limits::page_items},
      {"quantity", limits::quantity.raw() / Quantity::scale},
      {"minus_quantity", -limits::quantity.raw() / Quantity::scale},
      {"regions", limits::regions},
      {"text_bytes", limits::text_bytes}};
  return by_name.at(name);
}

void add_enums(Object& types) {
  types["AdjustmentState"] = enum_of<AdjustmentState>();
  types["AlertKind"] = enum_of<AlertKind>();
  types["AlertState"] = enum_of<AlertState>();
  types["AuditAction"] = enum_of<AuditAction>();
  types["CompensationKind"] = enum_of<CompensationKind>();
  types["CompensationState"] = enum_of<CompensationState>();
  types["Condition"] = enum_of<Condition>();
  types["CountBasis"] = enum_of<CountBasis>();
  types["CountResult"] = enum_of<CountResult>();
  types["ErrorCode"] = enum_of<Code>();
  types["EventType"] = one_of_texts(names_of(EventTypes().set()));
  types["FailureCause"] = enum_of<FailureCause>();
  types["FindingKind"] = enum_of<FindingKind>();
  types["FreezeState"] = enum_of<FreezeState>();
  types["Layout"] = enum_of<files::LayoutKind>();
  types["MovementKind"] = enum_of<MovementKind>();
  types["OrderState"] = enum_of<OrderState>();
  types["ParkedState"] = enum_of<ParkedState>();
  types["RefundCause"] = enum_of<RefundCause>();
  types["RefundState"] = enum_of<RefundState>();
  types["ReturnState"] = enum_of<ReturnState>();
  types["Role"] = enum_of<Role>();
  types["SinkKind"] = enum_of<SinkKind>();

  Object rows_by_cause;
  for (const std::string_view cause : enum_names<files::SkipCause>)
    rows_by_cause[fmt::format("{}?", cause)] = "integer";
  types["SkippedRows"] = Object{{"members", rows_by_cause}};
}

void add_sink_options(Object& types) {
  Object fields;
  Object members;
  for (const std::string_view name : enum_names<SinkOption>) {
    const SinkOptionRule& rule = rule_of(*enum_named<SinkOption>(name));
    std::string about = fmt::format("{}. For", rule.meaning);
    for (const SinkKind kind : rule.kinds) about += fmt::format(" {},", name_of(kind));
    about.back() = '.';
    if (!rule.unless_given.empty()) about += fmt::format(" By default {}.", rule.unless_given);
    const std::string type = rule.most > 0 ? fmt::format("integer(1..{})", rule.most) : "text";
    const std::string key = fmt::format("{}?", name);
    fields[key] = fmt::format("{}: {}", type, about);
    members[key] = fmt::format("{}{}: {}", type, rule.unless_given.empty() ? "|null" : "", about);
  }
  types["sink_option_fields"] = Object{{"fields", fields}};
  types["sink_option_members"] = Object{{"members", members}};
}

void add_events(Object& types, const Object& kinds) {
  Array choices;
  Object mapping;
  EventTypes taken;
  for (const auto& [name, kind] : kinds) {
    const std::string pattern(text_in(kind.at("types")));
    const EventTypes its_own = event_types_like({&pattern, 1}) & ~taken;
    taken |= its_own;
    const Array its_names = names_of(its_own);
    types[name] =
        Object{{"extends", Array(1, "cloud_event")},
               {"members", Object{{"type", one_of_texts(its_names)}, {"data", kind.at("data")}}}};
    choices.emplace_back(reference("schemas", name));
    for (const Json& type : its_names) mapping[text_in(type)] = choices.back().at("$ref");
  }
  types["Event"] =
      Object{{"description", "A CloudEvent. Its `data` is the thing as the event left it."},
             {"oneOf", choices},
             {"discriminator", Object{{"propertyName", "type"}, {"mapping", mapping}}}};
}

}  // namespace holdfast::api::openapi
