#include <fmt/core.h>
#include <unistd.h>

#include <iostream>

#include "base/json_writer.h"
#include "cli/commands.h"
#include "cli/remote.h"

namespace holdfast::cli {
namespace {

void print_report(simdjson::dom::element report, bool with_plan) {
  const uint64_t finding_count = report["finding_count"];
  const simdjson::dom::array findings = report["findings"];
  for (const simdjson::dom::element finding : findings) {
    fmt::print("{} {}: {}\n", text_of(finding["kind"]), text_of(finding["subject"]),
               text_of(finding["detail"]));
    if (with_plan) fmt::print("  Plan: {}\n", text_of(finding["repair"]));
  }
  if (finding_count > findings.size())
    fmt::print("... and {} more\n", finding_count - findings.size());
  fmt::print("Recounted {} levels from {} movements, {} orders and {} returns: {}.\n",
             uint64_t(report["levels"]), uint64_t(report["movements"]), uint64_t(report["orders"]),
             uint64_t(report["returns"]),
             finding_count == 0 ? "no drift" : fmt::format("{} found wrong", finding_count));
  std::fflush(stdout);
}

bool user_agrees() {
  if (isatty(STDIN_FILENO) != 1) return false;
  fmt::print(stderr, "Apply this plan? [y/N] ");
  std::string answer;
  return std::getline(std::cin, answer) && (answer == "y" || answer == "yes");
}

}  // namespace

int check(const CheckOptions& options, Output output) {
  // Returns the plan's name, or nothing if all is well.
  const auto run_check = [&]() -> std::optional<std::string> {
    Remote remote(std::chrono::hours(12));
    const auto [text, report] = remote.get("/v1/check");
    output == Output::json ? fmt::print("{}\n", text) : print_report(report, options.repair);
    if (uint64_t(report["finding_count"]) == 0) return std::nullopt;
    return std::string(options.repair ? text_of(report["plan"]) : "");
  };
  const std::optional<std::string> plan = run_check();
  if (!plan || !options.repair) return plan ? 1 : 0;
  if (!options.yes && (output == Output::json || !user_agrees())) {
    fmt::print(stderr, "Nothing was changed. To apply the plan unasked, add --yes.\n");
    return 1;
  }

  // A new connection, as the first may have been closed while the user thought.
  Remote remote(std::chrono::hours(12));
  const auto [text, entry] = remote.post("/v1/check/repair", json_object([&](JsonWriter& json) {
                                           json.field("plan", *plan);
                                           json.field("reason", options.reason);
                                         }));
  fmt::print("{}\n", output == Output::json ? text
                                            : fmt::format("Repaired, as audit entry {} records.",
                                                          text_of(entry["id"])));
  return run_check() ? 1 : 0;
}

}  // namespace holdfast::cli
