#include "cli/commands.h"

#include <fmt/core.h>

#include "base/json_writer.h"
#include "cli/environment.h"
#include "cli/remote.h"

namespace holdfast::cli {

int check(Output output) {
  Remote remote(std::chrono::hours(12));
  const auto [text, report] = remote.get("/v1/check");
  const uint64_t finding_count = report["finding_count"];
  if (output == Output::json) {
    fmt::print("{}\n", text);
  } else {
    const simdjson::dom::array findings = report["findings"];
    for (const simdjson::dom::element finding : findings) {
      fmt::print("{} {}: {}\n", std::string_view(finding["kind"]),
                 std::string_view(finding["subject"]), std::string_view(finding["detail"]));
    }
    if (finding_count > findings.size())
      fmt::print("... and {} more\n", finding_count - findings.size());
    fmt::print("Recounted {} levels from {} movements, {} orders and {} returns: {}.\n",
               uint64_t(report["levels"]), uint64_t(report["movements"]),
               uint64_t(report["orders"]), uint64_t(report["returns"]),
               finding_count == 0 ? "no drift" : fmt::format("{} found wrong", finding_count));
  }
  return finding_count == 0 ? 0 : 1;
}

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

}  // namespace holdfast::cli
