#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/json_writer.h"
#include "cli/commands.h"
#include "cli/environment.h"
#include "cli/printing.h"
#include "cli/remote.h"
#include "domain/limits.h"

namespace holdfast::cli {
namespace {

// True if any is left failed.
bool act_on(std::span<const std::string> ids, const CompensationsOptions& options, Remote& remote,
            ItemTable& table) {
  bool any_failed = false;
  for (size_t at_once = limits::page_items; !ids.empty();) {
    const auto some = ids.first(std::min(ids.size(), at_once));
    http::Response response =
        remote.client.fetch(http::Method::post, "/v1/compensations/" + options.action,
                            json_object([&](JsonWriter& json) {
                              json.field("ids", some);
                              json.field("reason", options.reason);
                            }));
    const bool has_too_many_lines = response.status == 409 && some.size() > 1;
    if (has_too_many_lines) {
      at_once = some.size() / 2;
      continue;
    }
    const simdjson::dom::array items = remote.accepted(std::move(response)).json["items"];
    for (const simdjson::dom::element item : items) {
      table.add(item);
      any_failed = any_failed || text_of(item["state"]) == "failed";
    }
    ids = ids.subspan(some.size());
  }
  return any_failed;
}

}  // namespace

int compensations(const CompensationsOptions& options, Output output) {
  std::string list = "/v1/compensations?";
  for (const auto& [name, value] : options.filters)
    list += fmt::format("&{}={}", name, http::percent_encoded(value));
  Remote remote(std::chrono::minutes(5));
  if (!options.ids.empty() && !options.filters.empty())
    throw UsageError("give ids or filters, not both");
  ItemTable table({"id", "state", "kind", "reference", "sku", "quantity", "attempts", "cause"},
                  output);
  if (options.action == "list") {
    for (const std::string& id : options.ids)
      table.add(remote.get("/v1/compensations/" + http::percent_encoded(id)).json);
    if (options.ids.empty())
      remote.for_each_item(list, [&](simdjson::dom::element item) { table.add(item); });
    return 0;
  }

  if (options.reason.empty()) throw UsageError("--reason is required, for the audit log");
  if (options.ids.empty() && !options.filters.contains("state")) {
    throw UsageError("name the compensations by id, or with --state and any other filters");
  }
  bool any_failed = act_on(options.ids, options, remote, table);
  if (options.ids.empty()) {
    remote.for_each_page(list, [&](simdjson::dom::array items) {
      std::vector<std::string> ids;
      for (const simdjson::dom::element item : items) ids.emplace_back(text_of(item["id"]));
      any_failed = act_on(ids, options, remote, table) || any_failed;
    });
  }
  return any_failed ? 1 : 0;
}

}  // namespace holdfast::cli
