#pragma once

#include <functional>
#include <optional>
#include <span>
#include <variant>

#include "base/time.h"
#include "store/errors.h"
#include "store/sql/address.h"
#include "store/sql/cell_grid.h"

namespace holdfast::sql {

// What a connection is for, which sets its isolation level and its timeouts.
enum class Duty { batches, snapshots, upkeep };

struct Timeouts {
  std::chrono::seconds lock;   // To wait for one.
  std::chrono::seconds stall;  // Until the server ends the transaction of a silent node.
  std::chrono::seconds reply;  // Until the node gives up on a silent server.
};
Timeouts timeouts_of(Duty duty);
inline constexpr std::chrono::seconds connect_timeout{2};

// The SQL in which servers differ.
struct Dialect {
  std::array<std::string, 9> types;  // By ColumnType.
  std::string table_options;
  std::string clock;    // UTC, as the statement runs.
  std::string problem;  // Why this server must not be used, or NULL.
  std::string current_schema;
  std::string index_names;
  std::string lock_schema;  // Until the transaction and the connection have ended.
  std::string levels;       // sku, warehouse, safety_stock and the counters, from the items.
  std::string unsellable_warehouses;
};

class Result {
 public:
  using Cell = std::optional<std::string_view>;

  size_t columns = 0;
  std::vector<std::string_view> names;
  std::vector<Cell> cells;
  std::vector<std::shared_ptr<void>> storage;

  [[nodiscard]] size_t size() const { return cells.size() / columns; }
  [[nodiscard]] std::span<const Cell> operator[](size_t row) const {
    return std::span(cells).subspan(row * columns, columns);
  }
};
using Results = std::vector<Result>;

// A list, never empty, goes in "IN ?".
using Value = std::variant<int64_t, std::string_view, Time, std::span<const int64_t>,
                           std::span<const std::string_view>>;

// What an insert does with a row whose key is taken. `add` adds to the last column.
enum class IfPresent { fail, replace, add };

// Gathers statements, and sends them together. Identifiers go in double quotes. One thread uses it
// at a time, and nobody once a call has thrown.
class Connection {
 public:
  // In one statement, so that no server plans it as a scan or refuses its size.
  static constexpr size_t values_max = 4'096;

  virtual ~Connection() = default;
  [[nodiscard]] virtual const Dialect& dialect() const = 0;

  void add(std::string_view statement) { next_statement() += statement; }
  // For one that is run often. Each ? stands for a value.
  virtual void add(std::string_view statement, std::initializer_list<Value> values) = 0;
  void add_insert(const Table& table, std::span<const void* const> rows, IfPresent if_present);

  // One for each statement that returns rows. It takes one round trip for every few megabytes.
  Results run();
  // The same, and then COMMIT. Any error but a transient one leaves the outcome unknown.
  void commit();

  // If it cannot, the connection is broken, and closing it does the same.
  void roll_back() noexcept;

  void give_up() { broken_ = true; }
  [[nodiscard]] bool is_broken() const { return broken_; }
  [[nodiscard]] bool was_told_to_try_again() const { return was_told_to_try_again_; }
  [[nodiscard]] size_t round_trips() const { return round_trips_; }

 protected:
  struct Failure {
    // `try_again` is the server's word that it committed nothing.
    enum class Kind { lost, try_again, other } kind;
    std::string message;
  };
  static constexpr size_t statement_bytes = size_t{1} << 20;

  // Where to write it.
  Buffer& next_statement();
  // Turns the Failure that `talk` may throw into a StoreError.
  void round_trip(bool holds_commit, const std::function<void()>& talk);
  // Adds one statement. It may run it at once, if the table is keyed by number.
  virtual void add_rows(const Table& table, const CellGrid& cells, IfPresent if_present) = 0;
  // Throws Failure.
  virtual void send(const std::string& statements, bool commits, Results& results) = 0;

 private:
  Results send_all(bool commits);
  void join_pieces(Result& result);

  std::vector<std::string> messages_;
  Buffer open_message_;
  CellGrid cells_;
  bool broken_ = false;
  bool was_told_to_try_again_ = false;
  size_t round_trips_ = 0;
};

// Doubles each single quote. Both drivers have backslashes stand for themselves.
void write_quoted(std::string_view text, Buffer& out);

// These throw StoreError.
std::unique_ptr<Connection> connect_to_postgres(const Address& address, const Host& host,
                                                Duty duty);
std::unique_ptr<Connection> connect_to_mysql(const Address& address, const Host& host, Duty duty);
inline std::unique_ptr<Connection> connect_to(const Address& address, const Host& host, Duty duty) {
  return (address.protocol == Protocol::postgres ? connect_to_postgres : connect_to_mysql)(
      address, host, duty);
}

}  // namespace holdfast::sql
