#include "domain/sinks/settings.h"

#include <fmt/core.h>

#include <algorithm>

namespace holdfast {
namespace {

using enum SinkKind;

Refusal not_for(std::string_view field, SinkKind kind) {
  return invalid_field(std::string(field), fmt::format("is not for a {} sink", name_of(kind)));
}

}  // namespace

const SinkOptionRule& rule_of(SinkOption option) {
  using enum SinkOption;
  static const std::vector all = {webhook, rabbitmq, redis, clickhouse, mirror};
  static const std::vector all_but_mirror = {webhook, rabbitmq, redis, clickhouse};
  static const std::map<SinkOption, SinkOptionRule> rules = {
      {timeout_seconds, {"To connect, and for an answer", all_but_mirror, "15", 300}},
      {first_retry_seconds,
       {"The first wait after a failure, in place of the server's", all, "", 86'400}},
      {retries, {"Before a rejected event is parked, in place of the server's", all, "", 20}},
      {lag_alert_seconds, {"How far behind it may be", all, "300", 2'592'000}},
      {ca_file, {"Certificates on the node, to verify the target by", all_but_mirror, ""}},
      {batch_size, {"Events in a request", {webhook}, "1", 1'000}},
      {connections, {"Requests at once", {webhook}, "8", 64}},
      {exchange, {"Where events are published", {rabbitmq}, "holdfast.events"}},
      {stream, {"Where events are added", {redis}, "holdfast:events"}},
      {max_length,
       {"Roughly, past which the oldest entries are dropped", {redis}, "", 1'000'000'000}},
      {table, {"The table to keep equal", {mirror}, "t_stock"}},
      {sku_column, {"Its key", {mirror}, "sku_id"}},
      {available_column, {"Gets what is for sale; stock, if no column is named", {mirror}, ""}},
      {on_hand_column, {"Gets what is on hand", {mirror}, ""}},
      {locked_column, {"Gets what is on hand and not for sale", {mirror}, ""}}};
  return rules.at(option);
}

bool applies_to(SinkOption option, SinkKind kind) {
  return std::ranges::count(rule_of(option).kinds, kind) > 0;
}

std::string_view text_of(const SinkSettings& settings, SinkOption option) {
  const auto given = settings.options.find(option);
  return given != settings.options.end() ? given->second : rule_of(option).unless_given;
}

int64_t number_of(const SinkSettings& settings, SinkOption option) {
  const std::string digits(text_of(settings, option));
  return digits.empty() ? 0 : std::stoll(digits);
}

Policy policy_of(const SinkSettings& settings, Policy policy) {
  if (const int64_t seconds = number_of(settings, SinkOption::first_retry_seconds))
    policy.first_retry = std::chrono::seconds(seconds);
  if (const int64_t retries = number_of(settings, SinkOption::retries)) policy.retries = retries;
  return policy;
}

MaybeRefusal apply(const SetSink& command, SinkSettings& settings, SinkSecrets& secrets) {
  if (command.kind) {
    settings.kind = *command.kind;
    settings.target = command.target;
    secrets.url = command.url;
  }
  if (secrets.url.empty()) return invalid_field("url", "and kind are required for a new sink");
  const SinkKind kind = settings.kind;

  if (!command.signing.empty()) secrets.signing = command.signing;
  if (kind == webhook && secrets.signing.empty())
    return invalid_field("secret", "is required for a webhook");
  if (kind != webhook && !secrets.signing.empty()) return not_for("secret", kind);

  settings.events = command.events.applied_to(settings.events);
  // With some changes left out, their tables would be wrong.
  if ((kind == clickhouse || kind == mirror) && !settings.events.empty())
    return not_for("events", kind);

  for (const auto& [option, value] : command.options) {
    if (!applies_to(option, kind)) return not_for(name_of(option), kind);
    settings.options.erase(option);
    if (value) settings.options[option] = *value;
  }
  return std::nullopt;
}

}  // namespace holdfast
