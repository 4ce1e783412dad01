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

  // Throws StoreUnreachable with what is wrong with each host. Not for snapshots.
  std::unique_ptr<Connection> connect(Duty duty);
  // Makes the next `connect` look at every host.
  void doubt_primary() { primary_is_in_doubt_ = true; }

  // For snapshots, to the host that batches go to. While that is unreachable, it throws at once.
  struct Borrowed {
    std::unique_ptr<Connection> connection;
    uint64_t generation = 0;
  };
  Borrowed borrow();
  void give_back(Borrowed borrowed);

  enum class Reading { glance, in_snapshot, locked };
  // Adds two queries. All but a glance start a transaction.
  static void ask_for_head(Connection& connection, Reading reading);
  // From their results, with the time now.
  HeadRow head_of(Connection& connection, const Results& results) const;

 private:
  [[nodiscard]] std::unique_ptr<Connection> open(size_t host, Duty duty) const;
  std::unique_ptr<Connection> find_primary(Duty duty, std::string& problems);

  const Address address_;
  const Clock clock_;
  std::atomic<size_t> primary_ = address_.hosts.size() - 1;
  std::atomic<bool> primary_is_in_doubt_ = true;
  std::atomic<bool> unreachable_ = false;
  std::mutex mutex_;
  std::vector<std::unique_ptr<Connection>> idle_;
  uint64_t generation_ = 0;  // Rises with each change of primary.
};

// Throws StoreError unless this release reads it.
void require_known_format(int64_t format);

}  // namespace holdfast::sql
