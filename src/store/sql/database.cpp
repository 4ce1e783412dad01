#include "store/sql/database.h"

#include <fmt/core.h>

#include "store/sql/rows.h"

namespace holdfast::sql {

std::unique_ptr<Connection> Database::connect(Duty duty) {
  const auto began = std::chrono::steady_clock::now();
  std::string problems;
  std::unique_ptr<Connection> connection = connect_to_primary(duty, problems);
  // One connection that is cut as it logs in is no outage.
  if (!connection && !unreachable_ &&
      std::chrono::steady_clock::now() - began < connect_timeout / 2)
    connection = connect_to_primary(duty, problems);
  // Only the engine is sure to try again.
  if (duty == Duty::batches) unreachable_ = !connection;
  if (!connection) throw StoreUnreachable("cannot use the database at " + problems);
  return connection;
}

std::unique_ptr<Connection> Database::connect_to_primary(Duty duty, std::string& problems) {
  const auto open =
      address_.protocol == Protocol::postgres ? connect_to_postgres : connect_to_mysql;
  problems.clear();
  const size_t first = primary_;
  for (size_t tried = 0; tried < address_.hosts.size(); ++tried) {
    const size_t position = (first + tried) % address_.hosts.size();
    const Host& host = address_.hosts[position];
    try {
      std::unique_ptr<Connection> connection = open(address_, host, duty);
      connection->add("SELECT " + connection->dialect().problem);
      const Results results = connection->run();
      if (const Result::Cell problem = results[0][0][0]) throw StoreError(std::string(*problem));
      primary_ = position;
      return connection;
    } catch (const StoreError& error) {
      problems += fmt::format("{}{} port {}: {}", tried > 0 ? "; " : "", host.name, host.port,
                              error.what());
    }
  }
  return nullptr;
}

std::unique_ptr<Connection> Database::borrow() {
  std::unique_lock lock(mutex_);
  if (unreachable_) {
    idle_.clear();
    throw StoreUnreachable("the database is unreachable");
  }
  if (idle_.empty()) return lock.unlock(), connect(Duty::snapshots);
  std::unique_ptr<Connection> connection = std::move(idle_.back());
  idle_.pop_back();
  return connection;
}

void Database::give_back(std::unique_ptr<Connection> connection) {
  const std::lock_guard lock(mutex_);
  // What ended one has most likely ended the others.
  connection->is_broken() ? idle_.clear() : idle_.push_back(std::move(connection));
}

HeadRow Database::read_head(Connection& connection, Reading reading) const {
  const Table& table = schema().head;
  if (reading != Reading::glance) connection.add("START TRANSACTION");
  connection.add(
      table.select + R"( WHERE "id" = 0)" + (reading == Reading::locked ? " FOR UPDATE" : ""), {});
  // A statement of its own, so that the clock is read after the wait for the lock. Settings and
  // roles can change under an open connection.
  const Dialect& dialect = connection.dialect();
  connection.add("SELECT " + dialect.clock + ", " + dialect.problem, {});
  const Results results = connection.run();

  if (const Result::Cell problem = results[1][0][1]) {
    connection.give_up();
    throw TransientStoreError(std::string(*problem));
  }
  if (results[0].size() == 0) throw StoreError(table.name + " has lost its row");
  auto head = read_row<HeadRow>(table, results[0][0]);
  require_known_format(head.format);
  head.entry.at = std::max(head.entry.at, clock_ ? clock_() : read_time(*results[1][0][0]));
  return head;
}

void require_known_format(int64_t format) {
  if (format == format_version) return;
  throw StoreError(fmt::format("the database has format {}, and this release reads format {}",
                               format, format_version));
}

}  // namespace holdfast::sql
