#include <fmt/format.h>
#include <fmt/ranges.h>

#include "cli/commands.h"
#include "cli/environment.h"
#include "cli/progress_bar.h"
#include "cli/remote.h"
#include "files/cells.h"

namespace holdfast::cli {
namespace {

// On-Demand keeps numbers as they were written, and an order's metadata may hold any.
namespace json = simdjson::ondemand;

struct Table {
  std::string_view rows;  // The member whose elements are a row each. Empty if the item is one.
  std::vector<std::string_view> columns;
};

const Table& table_for(const std::string& kind) {
  static const std::map<std::string, Table> tables = {
      {"stock",
       {"warehouses",
        {"sku", "warehouse", "on_hand", "reserved", "committed", "damaged", "available"}}},
      {"orders",
       {"lines",
        {"id", "customer", "state", "created_at", "expires_at", "region", "payment", "sku",
         "quantity", "shipped", "cancelled", "returned", "warehouse", "sale", "metadata"}}},
      {"returns",
       {"lines",
        {"id", "order", "state", "created_at", "occurred_at", "restocked_at", "sku", "quantity",
         "warehouse", "condition"}}},
      {"movements",
       {"",
        {"id", "at", "occurred_at", "sku", "warehouse", "kind", "reason", "reference", "actor",
         "before_on_hand", "before_reserved", "before_committed", "before_damaged", "after_on_hand",
         "after_reserved", "after_committed", "after_damaged"}}},
  };
  return tables.at(kind);
}

using Row = std::vector<std::string>;

std::string cell_of(json::value value) {
  switch (json::json_type(value.type())) {
    case json::json_type::null: return {};
    case json::json_type::string: return files::write_name_cell(value);
    case json::json_type::object: return files::write_name_cell(json::object(value).raw_json());
    default: return std::string(value.raw_json_token());
  }
}

// Adds a row to `parts` for each element of the table's `rows`.
void fill(const Table& table, json::object object, const std::string& prefix, Row& row,
          std::vector<Row>& parts) {
  for (json::field member : object) {
    const std::string name = prefix + std::string(member.unescaped_key().value());
    if (const auto column = std::ranges::find(table.columns, name); column != table.columns.end()) {
      row[column - table.columns.begin()] = cell_of(member.value());
    } else if (name == "before" || name == "after") {
      fill(table, member.value(), name + "_", row, parts);
    } else if (name == table.rows) {
      for (json::object element : json::array(member.value())) {
        Row part(row.size());
        fill(table, element, "", part, parts);
        parts.push_back(std::move(part));
      }
    }
  }
}

void print_rows(const Table& table, json::object item) {
  Row shared(table.columns.size());
  std::vector<Row> parts;
  fill(table, item, "", shared, parts);
  // An order that was cancelled before it came has no lines, but is still an order.
  if (parts.empty() && table.rows != "warehouses") parts.emplace_back(shared.size());
  for (Row& row : parts) {
    for (size_t column = 0; column < row.size(); ++column) {
      if (row[column].empty()) row[column] = shared[column];
    }
    fmt::print("{}\n", fmt::join(row, ","));
  }
}

}  // namespace

int export_list(const std::string& kind, const Period& period, Output output) {
  const std::string query = period.query();
  if (kind == "stock" && !query.empty())
    throw UsageError("stock is exported as it is now. For a period, use: holdfast report stock");
  const Table& table = table_for(kind);
  Remote remote(std::chrono::hours(1));
  ProgressBar progress(0, "exported");
  json::parser parser;
  int64_t items = 0;
  for (std::string cursor;;) {
    http::Response response = remote.client.fetch(
        http::Method::get, fmt::format("/v1/{}?limit=1000{}{}", kind, query, cursor));
    if (response.status != 200) remote.accepted(response);  // Throws the server's words.
    if (cursor.empty() && output == Output::text) fmt::print("{}\n", fmt::join(table.columns, ","));
    const simdjson::padded_string text(response.body);
    json::document page = parser.iterate(text);
    for (json::object item : page["items"]) {
      output == Output::json ? fmt::print("{}\n", item.raw_json().value())
                             : print_rows(table, item);
      ++items;
    }
    std::string_view next;
    if (page["next_cursor"].get(next) != simdjson::SUCCESS) return 0;
    cursor = fmt::format("&cursor={}", next);
    if (isatty(STDOUT_FILENO) == 0) progress.advance_to(items);
  }
}

}  // namespace holdfast::cli
