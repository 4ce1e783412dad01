#include "store/sql/schema.h"

#include <fmt/core.h>

#include <set>

namespace holdfast::sql {
namespace {

// Tables and views, their columns as "table.column", and indexes.
using Names = std::set<std::string, std::less<>>;

Names read_names(Connection& connection) {
  connection.add(
      "SELECT table_name, column_name FROM information_schema.columns WHERE table_name LIKE "
      "'holdfast%' AND table_schema = " +
      connection.dialect().current_schema);
  connection.add(connection.dialect().index_names);
  const Results results = connection.run();
  Names names;
  for (size_t line = 0; line < results[0].size(); ++line) {
    names.emplace(*results[0][line][0]);
    names.insert(fmt::format("{}.{}", *results[0][line][0], *results[0][line][1]));
  }
  for (size_t line = 0; line < results[1].size(); ++line) names.emplace(*results[1][line][0]);
  return names;
}

std::string definition_of(const Column& column, const Dialect& dialect) {
  const std::string text =
      fmt::format(R"("{}" {})", column.name, dialect.types[static_cast<size_t>(column.type)]);
  return column.nullable ? text : fmt::format("{} NOT NULL DEFAULT '{}'", text, column.blank);
}

void plan_table(const Table& table, const Names& present, const Dialect& dialect,
                std::vector<std::string>& statements) {
  if (!present.contains(table.name)) {
    std::string columns;
    for (const Column& column : table.columns) columns += definition_of(column, dialect) + ", ";
    statements.push_back(fmt::format("CREATE TABLE {} ({}PRIMARY KEY ({})) {}", table.name, columns,
                                     table.key, dialect.table_options));
  } else {
    for (const Column& column : table.columns) {
      if (present.contains(table.name + "." + column.name)) continue;
      statements.push_back(
          fmt::format("ALTER TABLE {} ADD COLUMN {}", table.name, definition_of(column, dialect)));
    }
  }
  for (const TableIndex& index : table.indexes) {
    if (present.contains(index.name)) continue;
    statements.push_back(fmt::format("CREATE {}INDEX {} ON {} ({})", index.unique ? "UNIQUE " : "",
                                     index.name, table.name, index.columns));
  }
}

// For operators alone. No decision reads them.
void plan_views(const Names& present, const Dialect& dialect,
                std::vector<std::string>& statements) {
  if (!present.contains("holdfast_levels")) {
    statements.push_back(fmt::format(R"(CREATE VIEW holdfast_levels AS SELECT sku, warehouse,
COALESCE(on_hand, 0) AS on_hand, COALESCE(reserved, 0) AS reserved,
COALESCE(committed, 0) AS committed, COALESCE(damaged, 0) AS damaged,
CASE WHEN warehouse IN ({}) THEN 0
ELSE COALESCE(on_hand, 0) - COALESCE(reserved, 0) - COALESCE(committed, 0) - safety_stock END AS available
FROM ({}) AS levels)",
                                     dialect.unsellable_warehouses, dialect.levels));
  }
  if (!present.contains("holdfast_stock")) {
    statements.emplace_back(R"(CREATE VIEW holdfast_stock AS SELECT sku, SUM(on_hand) AS total,
SUM(reserved + committed) AS locked, SUM(available) AS available FROM holdfast_levels GROUP BY sku)");
  }
}

std::vector<std::string> plan(Connection& connection) {
  const Names present = read_names(connection);
  const std::string& head = schema().head.name;
  bool has_head_row = false;
  int64_t row_tables = 0;
  if (present.contains(head)) {
    connection.add("SELECT format FROM " + head);
    const Results results = connection.run();
    has_head_row = results[0].size() > 0;
    if (has_head_row) require_known_format(read_integer(*results[0][0][0]));
  }
  if (has_head_row && present.contains(head + ".row_tables")) {
    connection.add("SELECT row_tables FROM " + head);
    row_tables = read_integer(*connection.run()[0][0][0]);
  }
  if (const std::string& events = schema().events.name; !has_head_row && present.contains(events)) {
    connection.add("SELECT 1 FROM " + events + " LIMIT 1");
    if (connection.run()[0].size() > 0)
      throw StoreError(fmt::format("the database has lost the table {}, or its row", head));
  }
  std::vector<std::string> statements;
  const std::vector<const Table*> tables = schema().all();
  const int64_t made_before = has_head_row ? std::ssize(tables) - table_count + row_tables : 0;
  for (int64_t position = 0; const Table* table : tables) {
    // An empty one would pass for a store in which all that had never happened.
    if (position++ < made_before && !present.contains(table->name))
      throw StoreError(fmt::format("the database has lost the table {}", table->name));
    plan_table(*table, present, connection.dialect(), statements);
  }
  plan_views(present, connection.dialect(), statements);
  if (!has_head_row)
    statements.push_back(fmt::format("INSERT INTO {} (format) VALUES ({})", head, format_version));
  if (row_tables < table_count)
    statements.push_back(fmt::format("UPDATE {} SET row_tables = {}", head, table_count));
  return statements;
}

}  // namespace

void complete_schema(Database& database) {
  const std::unique_ptr<Connection> connection = database.connect(Duty::upkeep);
  connection->add("START TRANSACTION");
  connection->add(connection->dialect().lock_schema);
  if (connection->run()[0][0][0] != "1") throw StoreError("another node is changing the tables");
  for (const std::string& statement : plan(*connection)) connection->add(statement);
  connection->commit();
}

}  // namespace holdfast::sql
