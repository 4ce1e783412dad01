#include "store/sql/database.h"

#include <fmt/core.h>

#include "store/sql/rows.h"

namespace holdfast::sql {

namespace {

// Below any other if it has no head.
int64_t sequence_at(Connection& connection) {
  try {
    connection.add(R"(SELECT COALESCE(MAX("sequence"), -1) FROM )" + schema().head.name);
    return read_integer(*connection.run()[0][0][0]);
  } catch (const StoreError&) {
    return -1;
  }
}

// One connection that is cut as it logs in is no outage.
template <class Attempt>
std::unique_ptr<Connection> twice_if_quick(const Attempt& attempt) {
  const auto began = std::chrono::steady_clock::now();
  std::unique_ptr<Connection> connection = attempt();
  const bool was_quick = std::chrono::steady_clock::now() - began < connect_timeout / 2;
  return !connection && was_quick ? attempt() : std::move(connection);
}

}  // namespace

std::unique_ptr<Connection> Database::open(size_t host, Duty duty) const {
  std::unique_ptr<Connection> connection = connect_to(address_, address_.hosts[host], duty);
  connection->add("SELECT " + connection->dialect().problem);
  const Results results = connection->run();
  if (const Result::Cell problem = results[0][0][0]) throw StoreError(std::string(*problem));
  return connection;
}

std::unique_ptr<Connection> Database::connect(Duty duty) {
  std::string problems;
  const auto attempt = [&] { return find_primary(duty, problems); };
  std::unique_ptr<Connection> connection = unreachable_ ? attempt() : twice_if_quick(attempt);
  unreachable_ = !connection;
  if (!connection) throw StoreUnreachable("cannot use the database at " + problems);
  return connection;
}

// A primary that was replaced may come back and not know it. So of those that claim the role, the
// one with the latest batch has it, and in a tie, not the one that has just failed.
std::unique_ptr<Connection> Database::find_primary(Duty duty, std::string& problems) {
  const size_t count = primary_is_in_doubt_ ? address_.hosts.size() : 1;
  const size_t first = primary_ + (primary_is_in_doubt_ ? 1 : 0);
  primary_is_in_doubt_ = true;
  problems.clear();
  std::unique_ptr<Connection> best;
  size_t best_host = 0;
  for (size_t tried = 0; tried < count; ++tried) {
    const size_t host = (first + tried) % address_.hosts.size();
    try {
      std::unique_ptr<Connection> connection = open(host, duty);
      if (best && sequence_at(*connection) <= sequence_at(*best)) continue;
      best = std::move(connection);
      best_host = host;
    } catch (const StoreError& error) {
      problems += fmt::format("{}{} port {}: {}", problems.empty() ? "" : "; ",
                              address_.hosts[host].name, address_.hosts[host].port, error.what());
    }
  }
  if (!best) return nullptr;
  primary_is_in_doubt_ = false;
  const std::lock_guard lock(mutex_);
  if (primary_.exchange(best_host) != best_host) {
    ++generation_;
    idle_.clear();
  }
  return best;
}

Database::Borrowed Database::borrow() {
  std::unique_lock lock(mutex_);
  if (unreachable_) throw StoreUnreachable("the database is unreachable");
  Borrowed borrowed{.generation = generation_};
  if (!idle_.empty()) {
    borrowed.connection = std::move(idle_.back());
    idle_.pop_back();
    return borrowed;
  }
  const size_t host = primary_;
  lock.unlock();
  std::string problem;
  borrowed.connection = twice_if_quick([&]() -> std::unique_ptr<Connection> {
    try {
      return open(host, Duty::snapshots);
    } catch (const StoreError& error) {
      problem = error.what();
      return nullptr;
    }
  });
  if (!borrowed.connection) throw StoreError("cannot connect for a read: " + problem);
  return borrowed;
}

void Database::give_back(Borrowed borrowed) {
  const std::lock_guard lock(mutex_);
  if (borrowed.generation != generation_) return;
  // What ended one has most likely ended the others.
  borrowed.connection->is_broken() ? idle_.clear()
                                   : idle_.push_back(std::move(borrowed.connection));
}

void Database::ask_for_head(Connection& connection, Reading reading) {
  const Table& table = schema().head;
  if (reading != Reading::glance) connection.add("START TRANSACTION");
  connection.add(
      table.select + R"( WHERE "id" = 0)" + (reading == Reading::locked ? " FOR UPDATE" : ""), {});
  // A statement of its own, so that the clock is read after the wait for the lock. Settings and
  // roles can change under an open connection.
  const Dialect& dialect = connection.dialect();
  connection.add("SELECT " + dialect.clock + ", " + dialect.problem, {});
}

HeadRow Database::head_of(Connection& connection, const Results& results) const {
  const Table& table = schema().head;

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
