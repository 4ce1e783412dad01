#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/time.h"
#include "cli/commands.h"
#include "cli/environment.h"
#include "cli/remote.h"
#include "files/cells.h"

namespace holdfast::cli {
namespace {

std::string time_parameter(std::string_view name, const std::string& given) {
  if (given.empty()) return {};
  const bool is_date = given.size() == std::string_view("2030-01-02").size();
  const std::optional<Time> time = parse_time(is_date ? given + "T00:00:00Z" : given);
  if (!time) {
    throw UsageError(fmt::format(
        "--{} must be a date or an RFC 3339 time, such as 2030-01-02 or 2030-01-02T00:00:00+08:00",
        name));
  }
  return fmt::format("&{}={}", name, to_string(*time));
}

std::string cell_of(simdjson::dom::element value) {
  if (value.is_null()) return {};
  return value.is_string() ? files::write_name_cell(value) : to_string(quantity_of(value));
}

}  // namespace

std::string Period::query() const {
  const std::string start = time_parameter("since", since);
  const std::string end = time_parameter("until", until);
  // Both are in UTC by now, so they sort as text.
  const size_t name_bytes = std::string_view("&since=").size();
  if (!start.empty() && !end.empty() && end.substr(name_bytes) <= start.substr(name_bytes)) {
    throw UsageError("--until must be after --since. The period leaves out --until itself");
  }
  return start + end;
}

int report(const std::string& kind, const Period& period, Output output) {
  const auto columns =
      kind == "returns"
          ? std::vector{"return_id", "sku_id", "expected_qty", "actual_qty", "time_diff"}
          : std::vector{"sku", "warehouse", "opening", "in", "out", "closing"};
  Remote remote(std::chrono::hours(1));
  bool needs_header = output == Output::text;
  remote.for_each_page(fmt::format("/v1/reports/{}?{}", kind, period.query()),
                       [&](simdjson::dom::array rows) {
                         if (std::exchange(needs_header, false))
                           fmt::print("{}\n", fmt::join(columns, ","));
                         for (const simdjson::dom::element row : rows) {
                           if (output == Output::json) {
                             fmt::print("{}\n", simdjson::minify(row));
                             continue;
                           }
                           std::vector<std::string> cells;
                           cells.reserve(columns.size());
                           for (const char* column : columns) cells.push_back(cell_of(row[column]));
                           fmt::print("{}\n", fmt::join(cells, ","));
                         }
                       });
  return 0;
}

}  // namespace holdfast::cli
