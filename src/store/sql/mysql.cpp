// For MySQL and MariaDB, through MariaDB's connector.

#include <errmsg.h>
#include <fmt/core.h>
#include <mysql.h>
#include <mysqld_error.h>

#include <algorithm>
#include <map>

#include "store/sql/connection.h"
#include "store/sql/scalars.h"

namespace holdfast::sql {
namespace {

// The collations are binary, and unlike utf8mb4_bin they count trailing spaces.
Dialect make_dialect(std::string_view collation) {
  const auto with_collation = [&](std::string_view text) {
    return fmt::format(fmt::runtime(text),
                       fmt::format("CHARACTER SET utf8mb4 COLLATE {}", collation));
  };
  return {
      .types = {"varchar(300)", "varchar(40)", "mediumtext", "longtext", "bigint", "decimal(19, 4)",
                "datetime(3)", "boolean", "longblob"},
      .table_options = with_collation("ENGINE = InnoDB ROW_FORMAT = DYNAMIC {}"),
      .clock = "UTC_TIMESTAMP(3)",
      .problem = R"(CASE
WHEN CONCAT(@@read_only) NOT IN ('0', 'OFF') THEN 'it is read-only, so not the primary'
WHEN @@innodb_flush_log_at_trx_commit <> 1 THEN 'innodb_flush_log_at_trx_commit is not 1, which loses commits'
WHEN @@log_bin AND @@sync_binlog <> 1 THEN 'sync_binlog is not 1, which loses commits'
WHEN @@max_allowed_packet < 16777216 THEN 'max_allowed_packet is under 16 MiB'
END)",
      .current_schema = "DATABASE()",
      .index_names =
          "SELECT index_name FROM information_schema.statistics WHERE table_schema = DATABASE()",
      .lock_schema = "SELECT GET_LOCK(LEFT(CONCAT('holdfast.', DATABASE()), 64), 600)",
      .levels = with_collation(R"(SELECT item.id AS sku, item.safety_stock,
warehouse, on_hand, reserved, committed, damaged
FROM holdfast_items item, JSON_TABLE(item.levels, '$[*]' COLUMNS (
warehouse varchar(300) {} PATH '$.warehouse',
on_hand decimal(19, 4) PATH '$.counters.on_hand', reserved decimal(19, 4) PATH '$.counters.reserved',
committed decimal(19, 4) PATH '$.counters.committed', damaged decimal(19, 4) PATH '$.counters.damaged'
)) AS level)"),
      .unsellable_warehouses = with_collation(R"(SELECT warehouse.id
FROM holdfast_shop shop, JSON_TABLE(shop.warehouses, '$[*]' COLUMNS (
id varchar(300) {} PATH '$.id', unsellable int EXISTS PATH '$.unsellable'
)) AS warehouse WHERE unsellable)")};
}

class MySql final : public Connection {
 public:
  MySql(const Address& address, const Host& host, Duty duty) {
    const Timeouts timeouts = timeouts_of(duty);
    if (address.tls_for(host) == Tls::require) require_tls_on_offer(address, host, timeouts);
    if (!open(address, host, timeouts)) throw StoreError(mysql_error(connection_.get()));
    if (address.tls_for(host) != Tls::off && mysql_get_ssl_cipher(connection_.get()) == nullptr)
      throw_lacks_tls();
    is_mariadb_ = mariadb_connection(connection_.get()) != 0;
    const std::string_view collation = is_mariadb_ ? "utf8mb4_nopad_bin" : "utf8mb4_0900_bin";
    dialect_ = make_dialect(collation);
    add(fmt::format(
        R"(SET NAMES utf8mb4 COLLATE {}; SET SESSION TRANSACTION ISOLATION LEVEL {};
SET sql_mode = 'ANSI_QUOTES,NO_BACKSLASH_ESCAPES,STRICT_ALL_TABLES,NO_ENGINE_SUBSTITUTION',
autocommit = 1, completion_type = NO_CHAIN, sql_select_limit = 18446744073709551615, sql_notes = 0,
sql_safe_updates = 0, innodb_lock_wait_timeout = {lock}, lock_wait_timeout = {lock},
wait_timeout = {stall}, net_read_timeout = {stall}, net_write_timeout = {stall})",
        collation, duty == Duty::snapshots ? "REPEATABLE READ" : "READ COMMITTED",
        fmt::arg("lock", timeouts.lock.count()), fmt::arg("stall", timeouts.stall.count())));
    if (is_mariadb_) add("SET in_predicate_conversion_threshold = 0");
    run();
  }

  [[nodiscard]] const Dialect& dialect() const override { return dialect_; }

  using Connection::add;
  void add(std::string_view statement, std::initializer_list<Value> values) override {
    Buffer& out = next_statement();
    for (const Value& value : values) {
      const size_t mark = statement.find('?');
      out += statement.substr(0, mark);
      statement.remove_prefix(mark + 1);
      std::visit([&](const auto& given) { write_value(given, out); }, value);
    }
    out += statement;
  }

 private:
  [[noreturn]] static void throw_lacks_tls() {
    throw StoreError("the server does not support SSL, but SSL was required");
  }

  // Unless it verifies, the connector logs in to a server that has no TLS, and may send it the
  // password in the clear. So the server is first met with no password.
  void require_tls_on_offer(Address address, const Host& host, const Timeouts& timeouts) {
    address.user = "holdfast-checks-for-tls";
    address.password.clear();
    open(address, host, timeouts);
    const auto offered = connection_->server_capabilities;
    if (offered == 0) throw StoreError(mysql_error(connection_.get()));
    if ((offered & CLIENT_SSL) == 0) throw_lacks_tls();
  }

  bool open(const Address& address, const Host& host, const Timeouts& timeouts) {
    [[maybe_unused]] static const int once = mysql_library_init(0, nullptr, nullptr);
    connection_.reset(mysql_init(nullptr));
    MYSQL* const connection = connection_.get();
    const auto set = [&](mysql_option option, auto value) {
      mysql_options(connection, option, &value);
    };
    set(MYSQL_OPT_PROTOCOL, unsigned{MYSQL_PROTOCOL_TCP});
    set(MYSQL_OPT_LOCAL_INFILE, 0U);
    set(MYSQL_OPT_CONNECT_TIMEOUT, static_cast<unsigned>(connect_timeout.count()));
    set(MYSQL_OPT_READ_TIMEOUT, static_cast<unsigned>(timeouts.reply.count()));
    set(MYSQL_OPT_WRITE_TIMEOUT, static_cast<unsigned>(timeouts.reply.count()));
    mysql_options(connection, MYSQL_SET_CHARSET_NAME, "utf8mb4");
    const Tls tls = address.tls_for(host);
    set(MYSQL_OPT_SSL_ENFORCE, static_cast<my_bool>(tls != Tls::off));
    set(MYSQL_OPT_SSL_VERIFY_SERVER_CERT, static_cast<my_bool>(tls == Tls::verify));
    if (tls == Tls::verify)
      mysql_options(connection, MYSQL_OPT_SSL_CA, address.authorities().c_str());

    return mysql_real_connect(connection, host.name.c_str(), address.user.c_str(),
                              address.password.c_str(), address.database.c_str(), host.port,
                              nullptr, CLIENT_MULTI_STATEMENTS) != nullptr;
  }

  static void write_value(int64_t number, Buffer& out) { write_integer(number, out); }
  static void write_value(std::string_view text, Buffer& out) { write_quoted(text, out); }
  static void write_value(Time time, Buffer& out) {
    out += '\'';
    write_time(time, out);
    out += '\'';
  }
  template <class Element>
  static void write_value(std::span<const Element> list, Buffer& out) {
    for (char separator = '('; const Element& element : list) {
      out += std::exchange(separator, ',');
      write_value(element, out);
    }
    out += ')';
  }

  // Positions in a table.
  using Columns = std::vector<size_t>;

  void add_rows(const Table& table, const CellGrid& cells, IfPresent if_present) override {
    // Reading values is much of the server's work, so a column of defaults is left out.
    Columns columns;
    for (size_t column = 0; column < table.columns.size(); ++column) {
      const std::string_view blank = table.columns[column].blank;
      bool is_needed = if_present != IfPresent::fail || column == 0;
      for (size_t row = 0; row < cells.rows() && !is_needed; ++row)
        is_needed = cells.at(row, column).value_or(blank) != blank;
      if (is_needed) columns.push_back(column);
    }
    if (is_mariadb_ && table.is_keyed_by_number())
      return insert_in_bulk(table, columns, cells, if_present);
    Buffer& out = next_statement();
    write_insert_into(table, columns, out);
    for (size_t row = 0; row < cells.rows(); ++row) {
      if (row > 0) out += ',';
      for (char separator = '('; const size_t column : columns) {
        out += std::exchange(separator, ',');
        write_cell(table.columns[column].type, cells.at(row, column), out);
      }
      out += ')';
    }
    if (if_present != IfPresent::fail) write_updates(table, if_present, out);
  }

  static void write_insert_into(const Table& table, const Columns& columns, Buffer& out) {
    out += "INSERT INTO " + table.name;
    for (char separator = '('; const size_t column : columns)
      out += fmt::format(R"({}"{}")", std::exchange(separator, ','), table.columns[column].name);
    out += ") VALUES ";
  }

  // MariaDB can run a prepared statement for many rows at once. That costs a round trip, and spares
  // it the parsing, which is a third of its work.
  void insert_in_bulk(const Table& table, const Columns& columns, const CellGrid& cells,
                      IfPresent if_present) {
    const size_t count = cells.rows();
    std::vector<const char*> starts(count * columns.size());
    std::vector<decltype(MYSQL_BIND::buffer_length)> sizes(starts.size());
    std::vector<char> indicators(starts.size(), STMT_INDICATOR_NULL);
    std::vector<MYSQL_BIND> parameters(columns.size());
    for (size_t column = 0, at = 0; column < parameters.size(); ++column) {
      parameters[column].buffer_type = MYSQL_TYPE_STRING;
      parameters[column].buffer = static_cast<void*>(&starts[at]);
      parameters[column].length = &sizes[at];
      parameters[column].u.indicator = &indicators[at];
      for (size_t row = 0; row < count; ++row, ++at) {
        const Result::Cell cell = cells.at(row, columns[column]);
        if (!cell) continue;
        starts[at] = cell->data();
        sizes[at] = cell->size();
        indicators[at] = STMT_INDICATOR_NONE;
      }
    }
    round_trip(/*holds_commit=*/false, [&] {
      MYSQL_STMT* const statement = prepared_insert(table, columns, if_present);
      const auto array_size = static_cast<unsigned>(count);
      if (mysql_stmt_attr_set(statement, STMT_ATTR_ARRAY_SIZE, &array_size) != 0 ||
          mysql_stmt_bind_param(statement, parameters.data()) != 0 ||
          mysql_stmt_execute(statement) != 0) {
        throw_failure(mysql_stmt_errno(statement), mysql_stmt_error(statement));
      }
    });
  }

  MYSQL_STMT* prepared_insert(const Table& table, const Columns& columns, IfPresent if_present) {
    constexpr size_t statements_max = 256;
    if (prepared_.size() > statements_max) prepared_.clear();
    std::shared_ptr<MYSQL_STMT>& statement = prepared_[{&table, columns, if_present}];
    if (statement) return statement.get();
    Buffer text;
    write_insert_into(table, columns, text);
    for (const size_t column : columns) text += column == columns.front() ? "(?" : ",?";
    text += ')';
    if (if_present != IfPresent::fail) write_updates(table, if_present, text);
    statement.reset(mysql_stmt_init(connection_.get()), mysql_stmt_close);
    const std::string_view sql = text.view();
    if (mysql_stmt_prepare(statement.get(), sql.data(), sql.size()) != 0)
      throw_failure(mysql_stmt_errno(statement.get()), mysql_stmt_error(statement.get()));
    return statement.get();
  }

  static void write_cell(ColumnType type, Result::Cell cell, Buffer& out) {
    using enum ColumnType;
    if (!cell || type == integer || type == quantity || type == flag)
      return out += cell.value_or("NULL");
    if (type == bytes) out += "_binary";  // The server reads hex several times slower.
    write_quoted(*cell, out);
  }

  void write_updates(const Table& table, IfPresent if_present, Buffer& out) const {
    out += is_mariadb_ ? " ON DUPLICATE KEY UPDATE" : " AS given ON DUPLICATE KEY UPDATE";
    const char* form = is_mariadb_ ? R"({0}"{1}"=VALUES("{1}"))" : R"({0}"{1}"=given."{1}")";
    for (char separator = ' '; const Column& column : table.columns) {
      if (!table.has_in_key(column))
        out += fmt::format(fmt::runtime(form), std::exchange(separator, ','), column.name);
    }
    if (if_present == IfPresent::add)
      out += fmt::format(R"(+{}."{}")", table.name, table.columns.back().name);
  }

  void send(const std::string& statements, bool /*commits*/, Results& results) override {
    MYSQL* const connection = connection_.get();
    int status = mysql_real_query(connection, statements.data(), statements.size());
    for (; status == 0; status = mysql_next_result(connection)) {
      if (mysql_field_count(connection) > 0) results.push_back(read_result());
      if (mysql_more_results(connection) == 0) return;
    }
    throw_failure();
  }

  Result read_result() {
    const std::shared_ptr<MYSQL_RES> reply(mysql_store_result(connection_.get()),
                                           mysql_free_result);
    if (!reply) throw_failure();
    Result result{.columns = mysql_num_fields(reply.get()), .storage = {reply}};
    result.names.reserve(result.columns);
    while (const MYSQL_FIELD* field = mysql_fetch_field(reply.get()))
      result.names.emplace_back(field->name);
    result.cells.reserve(result.columns * mysql_num_rows(reply.get()));
    while (char* const* row = mysql_fetch_row(reply.get())) {
      const auto* sizes = mysql_fetch_lengths(reply.get());
      for (size_t column = 0; column < result.columns; ++column) {
        Result::Cell& cell = result.cells.emplace_back();
        if (row[column] != nullptr) cell.emplace(row[column], sizes[column]);
      }
    }
    return result;
  }

  // The server runs no statement after one that fails, and closing the connection undoes the rest.
  [[noreturn]] void throw_failure() const {
    throw_failure(mysql_errno(connection_.get()), mysql_error(connection_.get()));
  }

  [[noreturn]] static void throw_failure(unsigned code, const char* message) {
    constexpr unsigned rolled_back_by_the_group = 3'101;
    constexpr unsigned mysql_ended_an_idle_session = 4'031;
    Failure failure{Failure::Kind::other, message};
    switch (code) {
      case ER_LOCK_DEADLOCK:
      case ER_LOCK_WAIT_TIMEOUT:
      case ER_CHECKREAD:
      case ER_OPTION_PREVENTS_STATEMENT:
      case rolled_back_by_the_group: failure.kind = Failure::Kind::try_again; break;
      case ER_SERVER_SHUTDOWN:
      case ER_QUERY_INTERRUPTED:
      case ER_CONNECTION_KILLED:
      case ER_NET_READ_INTERRUPTED:
      case mysql_ended_an_idle_session: failure.kind = Failure::Kind::lost; break;
      default:
        if (code >= CR_MIN_ERROR && code <= CR_MAX_ERROR) failure.kind = Failure::Kind::lost;
    }
    throw std::move(failure);
  }

  std::unique_ptr<MYSQL, void (*)(MYSQL*)> connection_{nullptr, mysql_close};
  bool is_mariadb_ = false;
  Dialect dialect_;

  std::map<std::tuple<const Table*, Columns, IfPresent>, std::shared_ptr<MYSQL_STMT>> prepared_;
};

}  // namespace

std::unique_ptr<Connection> connect_to_mysql(const Address& address, const Host& host, Duty duty) {
  return std::make_unique<MySql>(address, host, duty);
}

}  // namespace holdfast::sql
