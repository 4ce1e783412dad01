#include "store/sql/tables.h"

#include <fmt/core.h>

#include "store/sql/cells.h"

namespace holdfast::sql {
namespace {

// In the order of `Tables`.
constexpr auto row_table_names = std::to_array<std::string_view>(
    {"shop",          "items",          "orders",        "flows",    "sales",
     "sale_counters", "refunds",        "adjustments",   "returns",  "counts",
     "transfers",     "freezes",        "compensations", "queues",   "queue_pages",
     "backlogs",      "backlog_pages",  "audit",         "alerts",   "firing_alerts",
     "watch",         "sku_failures",   "checks",        "settings", "sinks",
     "sink_secrets",  "sink_directory", "parked_events", "keyring"});
static_assert(row_table_names.size() == table_count);

constexpr auto columns_of_names =
    std::to_array<std::string_view>({"id", "customer", "reference", "sku", "warehouse", "actor"});

constexpr size_t short_json_bytes_max = 16'384;

template <class Member>
Column make_column(const std::string& name, size_t offset) {
  Column column{
      .name = name,
      .type = column_type<Member>(),
      .offset = offset,
      .member_is_blank =
          [](const void* member) {
            const auto& value = *static_cast<const Member*>(member);
            if constexpr (is_a<Member, std::variant>) return value.index() == 0;
            return is_blank(value);
          },
      .write_member = [](const void* member,
                         Buffer& out) { write_cell(*static_cast<const Member*>(member), out); },
      .read_member = [](void* member,
                        std::string_view cell) { read_cell(*static_cast<Member*>(member), cell); }};
  const bool is_text = column.type == ColumnType::text;
  column.nullable = is_a<Member, std::optional> || column.type == ColumnType::json ||
                    column.type == ColumnType::bytes || (is_text && column.name != "id");
  if (is_text && std::ranges::count(columns_of_names, column.name) > 0)
    column.type = ColumnType::name;
  if (!column.nullable) {
    Buffer blank;
    write_cell(Member{}, blank);
    column.blank = blank.view();
  }
  return column;
}

// A struct within the row, such as a movement's `before`, gives a column for each of its members.
template <class Part>
void add_columns(Table& table, const void* row, const Part& part, const std::string& prefix) {
  for_each_member<Part>([&](auto member) {
    const auto& value = part.*member.pointer;
    using Member = std::remove_cvref_t<decltype(value)>;
    const std::string name = prefix + member.name;
    if constexpr (Described<Member>) {
      add_columns(table, row, value, name == "entry" ? "" : name + "_");
    } else {
      const auto offset = reinterpret_cast<const char*>(&value) - static_cast<const char*>(row);
      table.columns.push_back(make_column<Member>(name, offset));
    }
  });
}

void add_selects_and_indexes(Table& table) {
  const char* separator = "SELECT ";
  for (const Column& column : table.columns) {
    const std::string whole = fmt::format(R"("{}")", column.name);
    const std::string cut_short =
        fmt::format("CASE WHEN OCTET_LENGTH({0}) > {1} THEN CONCAT(OCTET_LENGTH({0})) ELSE {0} END",
                    whole, short_json_bytes_max);
    table.select += separator + whole;
    table.select_short += separator + (column.type == ColumnType::json ? cut_short : whole);
    separator = ", ";

    const std::string index_name = table.name + "_" + column.name;
    const std::optional<Index> index = enum_named<Index>(column.name);
    if (index && column_indexes.has(*index))
      table.indexes.push_back({index_name, whole + ", " + table.key});
    if (column.name == "id" && !table.has_in_key(column))
      table.indexes.push_back({index_name, whole, /*unique=*/true});
  }
  table.select += " FROM " + table.name;
  table.select_short += " FROM " + table.name;
}

template <class Row>
Table make_table(std::string_view name, std::string_view key) {
  Table table{.name = "holdfast_" + std::string(name),
              .key = std::string(key),
              .make_row = []() -> std::shared_ptr<void> { return std::make_shared<Row>(); }};
  const Row sample;
  add_columns(table, &sample, sample, "");
  add_selects_and_indexes(table);
  return table;
}

Schema make_schema() {
  Schema made{
      .head = make_table<HeadRow>("head", R"("id")"),
      .movements = make_table<MovementRow>("movements", R"("number")"),
      .movement_pages = make_table<MovementPage>("movement_pages", R"("block", "first_number")"),
      .events = make_table<EventPage>("event_pages", R"("last_number")"),
      .timers = make_table<TimerPage>("timer_pages", R"("due_at", "sequence", "part")"),
      .postings = make_table<Postings>("postings", R"("term", "block")"),
      .pieces = make_table<Piece>("pieces", R"("value", "part")")};
  made.movements.indexes.push_back({"holdfast_movements_sku", R"("sku", "number")"});
  for (TableId table = 0; table < table_count; ++table) {
    made.rows.push_back(with_row_type(table, [&]<class Row>(std::type_identity<Row>) {
      // Numbers ascend, so InnoDB only ever appends such rows.
      return make_table<Row>(row_table_names[table], Numbered<Row> ? R"("number")" : R"("id")");
    }));
  }
  return made;
}

}  // namespace

std::vector<const Table*> Schema::all() const {
  std::vector<const Table*> tables = {&head,   &movements, &movement_pages, &events,
                                      &timers, &postings,  &pieces};
  for (const Table& table : rows) tables.push_back(&table);
  return tables;
}

const Schema& schema() {
  static const Schema made = make_schema();
  return made;
}

}  // namespace holdfast::sql
