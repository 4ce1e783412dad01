// Statements go as one simple query, not as a pipeline. A server that has half of a pipeline counts
// as busy, so it would never time out the transaction of a node that stalled there.

#include <fmt/core.h>
#include <libpq-fe.h>
#include <poll.h>

#include <algorithm>
#include <cstring>
#include <map>

#include "store/sql/connection.h"
#include "store/sql/scalars.h"

namespace holdfast::sql {
namespace {

const Dialect& postgres_dialect() {
  static const Dialect dialect{
      .types = {R"(text COLLATE "C")", "text", "text", "text", "bigint", "numeric(19, 4)",
                "timestamptz", "boolean", "bytea"},
      // Compressing pages, or moving them out of their rows, would take a tenth of the time.
      .table_options = "WITH (toast_tuple_target = 8160)",
      .clock = "clock_timestamp()",
      .problem = R"(CASE
WHEN current_setting('transaction_read_only') = 'on' THEN 'it is read-only, so not the primary'
WHEN current_setting('fsync') = 'off' THEN 'fsync is off, which loses commits'
WHEN current_setting('synchronous_commit') = 'off' THEN 'synchronous_commit is off, which loses commits'
WHEN current_setting('server_encoding') NOT IN ('UTF8', 'SQL_ASCII') THEN 'the encoding is not UTF8'
END)",
      .current_schema = "current_schema()",
      .index_names = "SELECT indexname FROM pg_indexes WHERE schemaname = current_schema()",
      // The key is "holdfast" in ASCII.
      .lock_schema = "SELECT 1 FROM pg_advisory_xact_lock(7525352680979788660)",
      .levels = R"(SELECT item.id AS sku, level.warehouse, item.safety_stock,
(counters->>'on_hand')::numeric AS on_hand, (counters->>'reserved')::numeric AS reserved,
(counters->>'committed')::numeric AS committed, (counters->>'damaged')::numeric AS damaged
FROM holdfast_items item, json_to_recordset(item.levels::json) AS level(warehouse text, counters json))",
      .unsellable_warehouses = R"(SELECT warehouse.id FROM holdfast_shop shop,
json_to_recordset(shop.warehouses::json) AS warehouse(id text, unsellable boolean) WHERE unsellable)"};
  return dialect;
}

std::string_view type_of(const Column& column) {
  const std::string_view type = postgres_dialect().types[static_cast<size_t>(column.type)];
  return type.substr(0, type.find_first_of(" ("));
}

void write_hex(std::string_view bytes, Buffer& out) {
  out.append(2 * bytes.size(), [&](char* end) {
    constexpr std::string_view digits = "0123456789abcdef";
    for (const char byte : bytes) {
      *end++ = digits[static_cast<uint8_t>(byte) >> 4];
      *end++ = digits[byte & 0xf];
    }
    return end;
  });
}

// Inside an array, which is itself inside single quotes.
void write_element(std::string_view text, Buffer& out) {
  out.append(2 * text.size() + 2, [&](char* end) {
    *end++ = '"';
    for (const char byte : text) {
      if (byte == '"' || byte == '\\') *end++ = '\\';
      if (byte == '\'') *end++ = byte;
      *end++ = byte;
    }
    *end++ = '"';
    return end;
  });
}

template <class Write>
void write_array(size_t size, Buffer& out, const Write& write_element_at) {
  out += "'{";
  for (size_t index = 0; index < size; ++index) {
    if (index > 0) out += ',';
    write_element_at(index);
  }
  out += "}'";
}

// Each column has two parameters: an array, and one value for where the array has none. The second
// spares the server from reading the same time or state again for each row.
std::string insert_statement(const Table& table, IfPresent if_present) {
  std::string names;
  std::string arrays;
  std::string values;
  std::string updates;
  for (size_t parameter = 1; const Column& column : table.columns) {
    const char* comma = parameter > 1 ? ", " : "";
    names += fmt::format(R"({}"{}")", comma, column.name);
    arrays += fmt::format(R"({}unnest(${}::{}[]) AS "{}")", comma, parameter, type_of(column),
                          column.name);
    values += fmt::format(R"({}COALESCE("{}", ${}::{}))", comma, column.name, parameter + 1,
                          type_of(column));
    parameter += 2;
    if (table.has_in_key(column)) continue;
    updates +=
        fmt::format(R"({0}"{1}" = EXCLUDED."{1}")", updates.empty() ? "" : ", ", column.name);
  }
  std::string statement =
      fmt::format("INSERT INTO {} AS present ({}) SELECT {} FROM (SELECT {}) AS given", table.name,
                  names, values, arrays);
  if (if_present == IfPresent::fail) return statement;
  statement += fmt::format(" ON CONFLICT ({}) DO UPDATE SET {}", table.key, updates);
  if (if_present == IfPresent::add)
    statement += fmt::format(R"( + present."{}")", table.columns.back().name);
  return statement;
}

class Postgres final : public Connection {
 public:
  Postgres(const Address& address, const Host& host, Duty duty) : timeouts_(timeouts_of(duty)) {
    open(address, host);
    PQsetnonblocking(connection_.get(), 1);
    PQsetNoticeReceiver(connection_.get(), note_warning, &warning_);
    const auto milliseconds = [](std::chrono::seconds time) { return time.count() * 1'000; };
    // Every statement has one right plan, by an index, whatever the statistics say at the time.
    add(fmt::format(R"(SET default_transaction_isolation = '{}'; SET lock_timeout = {};
SET idle_in_transaction_session_timeout = {stall}; SET tcp_user_timeout = {stall};
SET statement_timeout = {reply}; SET TimeZone = UTC; SET DateStyle = ISO; SET bytea_output = hex;
SET standard_conforming_strings = on; SET client_min_messages = warning; SET jit = off;
SET array_nulls = on;
SET plan_cache_mode = force_generic_plan; SET max_parallel_workers_per_gather = 0)",
                    duty == Duty::snapshots ? "repeatable read" : "read committed",
                    milliseconds(timeouts_.lock), fmt::arg("stall", milliseconds(timeouts_.stall)),
                    fmt::arg("reply", milliseconds(timeouts_.reply))));
    if (duty != Duty::upkeep)
      add("SET enable_seqscan = off; SET enable_bitmapscan = off; SET enable_sort = off");
    run();
  }

  [[nodiscard]] const Dialect& dialect() const override { return postgres_dialect(); }

  using Connection::add;
  void add(std::string_view statement, std::initializer_list<Value> values) override {
    Buffer& out = start_execute(statement, [&] { return with_parameters(statement, values); });
    for (char separator = '('; const Value& value : values) {
      out += std::exchange(separator, ',');
      std::visit([&](const auto& given) { write_value(given, out); }, value);
    }
    if (values.size() > 0) out += ')';
  }

 private:
  void open(const Address& address, const Host& host) {
    const Tls tls = address.tls_for(host);
    const std::vector<std::pair<const char*, std::string>> settings = {
        {"host", host.name},
        {"port", std::to_string(host.port)},
        {"user", address.user},
        {"password", address.password},
        {"dbname", address.database},
        {"sslmode", std::array{"disable", "require", "verify-full"}[static_cast<size_t>(tls)]},
        {"sslrootcert", tls == Tls::verify ? address.authorities() : ""},
        {"connect_timeout", std::to_string(connect_timeout.count())},
        {"client_encoding", "UTF8"},
        {"application_name", "holdfast"}};
    std::vector<const char*> names(settings.size() + 1);
    std::vector<const char*> values(settings.size() + 1);
    for (size_t index = 0; index < settings.size(); ++index) {
      names[index] = settings[index].first;
      values[index] = settings[index].second.c_str();
    }
    connection_.reset(PQconnectdbParams(names.data(), values.data(), /*expand_dbname=*/0));
    if (PQstatus(connection_.get()) != CONNECTION_OK) throw StoreError(last_error());
  }

  [[nodiscard]] std::string last_error() const {
    const std::string_view lines = PQerrorMessage(connection_.get());
    return std::string(lines.substr(0, lines.find('\n')));
  }

  static void note_warning(void* warning, const PGresult* notice) {
    const char* severity = PQresultErrorField(notice, PG_DIAG_SEVERITY_NONLOCALIZED);
    if (severity != nullptr && std::strcmp(severity, "WARNING") == 0)
      *static_cast<std::string*>(warning) = PQresultErrorField(notice, PG_DIAG_MESSAGE_PRIMARY);
  }

  // Prepares the statement the first time, with the text that `make_text` returns.
  template <class MakeText>
  Buffer& start_execute(std::string_view key, const MakeText& make_text) {
    auto found = prepared_.find(key);
    if (found == prepared_.end()) {
      found = prepared_.emplace(key, fmt::format("s{}", prepared_.size())).first;
      add(fmt::format("PREPARE {} AS {}", found->second, make_text()));
    }
    Buffer& out = next_statement();
    out += "EXECUTE ";
    out += found->second;
    return out;
  }

  static std::string with_parameters(std::string_view statement,
                                     std::initializer_list<Value> values) {
    constexpr std::array forms = {"${}::bigint", "${}::text", "${}::timestamptz",
                                  "= ANY(${}::bigint[])", "= ANY(${}::text[])"};
    std::string text;
    for (size_t number = 1; const Value& value : values) {
      const std::string_view before = statement.substr(0, statement.find('?'));
      statement.remove_prefix(before.size() + 1);
      text += before.substr(0, before.size() - (before.ends_with("IN ") ? 3 : 0));
      text += fmt::format(fmt::runtime(forms[value.index()]), number++);
    }
    return text.append(statement);
  }

  static void write_value(int64_t number, Buffer& out) { write_integer(number, out); }
  static void write_value(std::string_view text, Buffer& out) { write_quoted(text, out); }
  static void write_value(Time time, Buffer& out) { write_quoted(to_string(time), out); }
  static void write_value(std::span<const int64_t> numbers, Buffer& out) {
    write_array(numbers.size(), out, [&](size_t index) { write_integer(numbers[index], out); });
  }
  static void write_value(std::span<const std::string_view> texts, Buffer& out) {
    write_array(texts.size(), out, [&](size_t index) { write_element(texts[index], out); });
  }

  void add_rows(const Table& table, const CellGrid& cells, IfPresent if_present) override {
    Buffer& out = start_execute(fmt::format("{} {}", table.name, static_cast<int>(if_present)),
                                [&] { return insert_statement(table, if_present); });
    for (size_t column = 0; column < table.columns.size(); ++column) {
      out += column == 0 ? '(' : ',';
      write_column(cells, column, table.columns[column].type == ColumnType::bytes, out);
    }
    out += ')';
  }

  static void write_column(const CellGrid& cells, size_t column, bool is_bytes, Buffer& out) {
    const Result::Cell first = cells.at(0, column);
    // The longest array decides how many rows there are.
    bool is_constant = column > 0 && !is_bytes;
    for (size_t row = 1; row < cells.rows() && is_constant; ++row)
      is_constant = cells.at(row, column) == first;
    write_array(is_constant ? 0 : cells.rows(), out, [&](size_t row) {
      const Result::Cell cell = cells.at(row, column);
      if (!cell) return out += "NULL";
      if (!is_bytes) return write_element(*cell, out);
      out += R"(\\x)";
      write_hex(*cell, out);
    });
    out += ',';
    is_constant&& first ? write_quoted(*first, out) : void(out += "NULL");
  }

  void send(const std::string& statements, bool commits, Results& results) override {
    PGconn* const connection = connection_.get();
    warning_.clear();
    silence_ = {};
    if (PQsendQuery(connection, statements.c_str()) == 0) throw_lost();
    for (int unsent = PQflush(connection); unsent != 0; unsent = PQflush(connection)) {
      if (unsent < 0) throw_lost();
      wait_for(POLLIN | POLLOUT);
    }
    std::string last_tag;
    while (true) {
      while (PQisBusy(connection) != 0) wait_for(POLLIN);
      const std::shared_ptr<PGresult> reply(PQgetResult(connection), PQclear);
      if (!reply) break;
      const ExecStatusType status = PQresultStatus(reply.get());
      if (status != PGRES_TUPLES_OK && status != PGRES_COMMAND_OK) throw_failure(reply.get());
      if (status == PGRES_TUPLES_OK) results.push_back(result_of(reply));
      last_tag = PQcmdStatus(reply.get());
    }
    // A wait for the standby that was cancelled ends in COMMIT and a warning.
    if (commits && !warning_.empty()) throw Failure{Failure::Kind::lost, warning_};
    if (commits && last_tag != "COMMIT") throw Failure{Failure::Kind::other, "it was rolled back"};
  }

  // In short spells, since the rest of a reply may sit in the TLS library, where poll cannot see
  // it.
  void wait_for(int events) {
    constexpr std::chrono::milliseconds spell{20};
    pollfd socket{PQsocket(connection_.get()), static_cast<int16_t>(events), 0};
    silence_ = poll(&socket, 1, spell.count()) == 0 ? silence_ + spell : decltype(silence_)();
    if (silence_ >= timeouts_.reply)
      throw Failure{Failure::Kind::lost, "the database does not answer"};
    if (PQconsumeInput(connection_.get()) == 0) throw_lost();
  }

  [[noreturn]] void throw_lost() const { throw Failure{Failure::Kind::lost, last_error()}; }

  [[noreturn]] void throw_failure(const PGresult* reply) const {
    const char* code = PQresultErrorField(reply, PG_DIAG_SQLSTATE);
    if (code == nullptr) throw_lost();
    const std::string_view severity = PQresultErrorField(reply, PG_DIAG_SEVERITY_NONLOCALIZED);
    // A deadlock, a conflict, a lock timeout, a cancelled statement or a demoted primary.
    constexpr std::array<std::string_view, 5> passing = {"40P01", "40001", "55P03", "57014",
                                                         "25006"};
    using enum Failure::Kind;
    const auto kind = std::ranges::count(passing, code) > 0 ? try_again : other;
    throw Failure{severity == "ERROR" ? kind : lost,
                  PQresultErrorField(reply, PG_DIAG_MESSAGE_PRIMARY)};
  }

  static Result result_of(const std::shared_ptr<PGresult>& reply) {
    constexpr Oid bytea = 17;
    const int columns = PQnfields(reply.get());
    const int rows = PQntuples(reply.get());
    Result result{.columns = static_cast<size_t>(columns), .storage = {reply}};
    result.names.reserve(result.columns);
    for (int column = 0; column < columns; ++column)
      result.names.emplace_back(PQfname(reply.get(), column));
    result.cells.reserve(result.columns * rows);
    for (int row = 0; row < rows; ++row) {
      for (int column = 0; column < columns; ++column) {
        Result::Cell& cell = result.cells.emplace_back();
        if (PQgetisnull(reply.get(), row, column) != 0) continue;
        cell.emplace(PQgetvalue(reply.get(), row, column), PQgetlength(reply.get(), row, column));
        if (PQftype(reply.get(), column) != bytea) continue;
        size_t size = 0;
        void* bytes = PQunescapeBytea(reinterpret_cast<const unsigned char*>(cell->data()), &size);
        result.storage.emplace_back(bytes, PQfreemem);
        cell.emplace(static_cast<const char*>(bytes), size);
      }
    }
    return result;
  }

  const Timeouts timeouts_;
  std::chrono::milliseconds silence_{};
  std::string warning_;
  std::unique_ptr<PGconn, void (*)(PGconn*)> connection_{nullptr, PQfinish};
  std::map<std::string, std::string, std::less<>> prepared_;
};

}  // namespace

std::unique_ptr<Connection> connect_to_postgres(const Address& address, const Host& host,
                                                Duty duty) {
  return std::make_unique<Postgres>(address, host, duty);
}

}  // namespace holdfast::sql
