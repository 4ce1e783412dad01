#pragma once

#include <atomic>
#include <mutex>

#include "store/sql/connection.h"
#include "store/sql/tables.h"

namespace holdfast::sql {

// The primary among an address's hosts, and the connections to it that are idle. Any thread may use
// it.
class Database {
 public:
  // With no `clock`, the time is the database's.
  Database(Address address, Clock clock) : address_(std::move(address)), clock_(std::move(clock)) {}

  // Tries each host, and throws StoreUnreachable with what is wrong with each.
  std::unique_ptr<Connection> connect(Duty duty);

  // For snapshots. While the last `connect` has failed, it throws at once.
  std::unique_ptr<Connection> borrow();
  void give_back(std::unique_ptr<Connection> connection);

  enum class Reading { glance, in_snapshot, locked };
  // Returns the head with the time now. All but a glance start a transaction.
  HeadRow read_head(Connection& connection, Reading reading) const;

 private:
  std::unique_ptr<Connection> connect_to_primary(Duty duty, std::string& problems);

  const Address address_;
  const Clock clock_;
  std::atomic<size_t> primary_ = 0;
  std::atomic<bool> unreachable_ = false;
  std::mutex mutex_;
  std::vector<std::unique_ptr<Connection>> idle_;
};

// Throws StoreError unless this release reads it.
void require_known_format(int64_t format);

}  // namespace holdfast::sql
