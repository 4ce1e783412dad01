#include <fmt/core.h>

#include "base/json_writer.h"
#include "cli/commands.h"
#include "cli/environment.h"
#include "cli/remote.h"

namespace holdfast::cli {

int extend_holds(const ExtendHoldsOptions& options, Output output) {
  const std::optional<Time> until = options.seconds > 0
                                        ? system_time() + std::chrono::seconds(options.seconds)
                                        : parse_time(options.until);
  if (!until) throw UsageError("--until must be an RFC 3339 time, such as 2030-01-02T15:04:05Z");
  Remote remote(std::chrono::minutes(1));
  const auto answer = remote.post(
      "/v1/holds/extend", json_object([&](JsonWriter& json) { json.field("expires_at", *until); }));
  fmt::print("{}\n",
             output == Output::json
                 ? answer.text
                 : fmt::format("Every open hold now lasts at least until {}.", to_string(*until)));
  return 0;
}

int trace(const std::string& id, Output output) {
  Remote remote(std::chrono::minutes(5));
  const auto [text, found] = remote.get("/v1/trace/" + http::percent_encoded(id));
  if (output == Output::json) {
    fmt::print("{}\n", text);
    return 0;
  }
  for (const char* kind : {"order", "return", "adjustment"}) {
    if (found[kind].is_object())
      fmt::print("The {} {} is {}.\n", kind, id, text_of(found[kind]["state"]));
  }
  for (const simdjson::dom::element entry : simdjson::dom::array(found["timeline"])) {
    fmt::print("{}  {:<12}  {}\n", text_of(entry["at"]), text_of(entry["kind"]),
               text_of(entry["summary"]));
  }
  if (bool(found["truncated"])) fmt::print("... and more than can be shown.\n");
  return 0;
}

}  // namespace holdfast::cli
