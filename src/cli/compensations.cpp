#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/json_writer.h"
#include "cli/commands.h"
#include "cli/environment.h"
#include "cli/remote.h"
#include "domain/limits.h"

namespace holdfast::cli {
namespace {

void print(simdjson::dom::element item, Output output) {
  if (output == Output::json) return fmt::print("{}\n", simdjson::minify(item));
  fmt::print("{}  {}  {} {}  {} of {}  {} attempts  {}\n", text_of(item["id"]),
             text_of(item["state"]), text_of(item["kind"]), text_of(item["reference"]),
             to_string(quantity_of(item["quantity"])), text_of(item["sku"]),
             uint64_t(item["attempts"]), text_of(item["cause"]));
}

}  // namespace

int compensations(const CompensationsOptions& options, Output output) {
  std::string list = "/v1/compensations?";
  for (const auto& [name, value] : options.filters)
    list += fmt::format("&{}={}", name, http::percent_encoded(value));
  Remote remote(std::chrono::minutes(5));
  if (!options.ids.empty() && !options.filters.empty())
    throw UsageError("give ids or filters, not both");
  if (options.action == "list") {
    for (const std::string& id : options.ids)
      print(remote.get("/v1/compensations/" + http::percent_encoded(id)).json, output);
    if (options.ids.empty())
      remote.for_each_item(list, [&](simdjson::dom::element item) { print(item, output); });
    return 0;
  }

  if (options.reason.empty()) throw UsageError("--reason is required, for the audit log");
  if (options.ids.empty() && !options.filters.contains("state")) {
    throw UsageError("name the compensations by id, or with --state and any other filters");
  }
  bool any_failed = false;
  const auto act_on = [&](std::span<const std::string> ids) {
    if (ids.empty()) return;
    const auto answer =
        remote.post("/v1/compensations/" + options.action, json_object([&](JsonWriter& json) {
                      json.field("ids", ids);
                      json.field("reason", options.reason);
                    }));
    for (const simdjson::dom::element item : simdjson::dom::array(answer.json["items"])) {
      print(item, output);
      any_failed = any_failed || text_of(item["state"]) == "failed";
    }
  };
  for (std::span rest(options.ids); !rest.empty();) {
    const size_t count = std::min(rest.size(), limits::page_items);
    act_on(rest.first(count));
    rest = rest.subspan(count);
  }
  if (options.ids.empty()) {
    remote.for_each_page(list, [&](simdjson::dom::array items) {
      std::vector<std::string> ids;
      for (const simdjson::dom::element item : items) ids.emplace_back(text_of(item["id"]));
      act_on(ids);
    });
  }
  return any_failed ? 1 : 0;
}

}  // namespace holdfast::cli
