#pragma once

#include "domain/roles.h"
#include "domain/rows/stock.h"

namespace holdfast {

// Of a secret, only its digest is stored.
struct Key {
  std::string id;
  Role role{};
  Time created_at;
  std::string digest;
  std::optional<Time> rotated_at;
  std::string previous_digest;
  std::optional<Time> previous_ends_at;
  std::optional<Time> revoked_at;
};
BOOST_DESCRIBE_STRUCT(Key, (),
                      (id, role, created_at, digest, rotated_at, previous_digest, previous_ends_at,
                       revoked_at))

// The one row of every named key, which each node keeps in memory. Its id is empty.
struct Keyring {
  std::string id;
  std::vector<Key> keys;  // By id.
  uint64_t changes = 0;
};
BOOST_DESCRIBE_STRUCT(Keyring, (), (id, keys, changes))

}  // namespace holdfast
