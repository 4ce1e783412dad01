#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/reflect.h"

namespace holdfast::sql {

BOOST_DEFINE_ENUM_CLASS(Protocol, postgres, mysql)
// `require` encrypts, and `verify` also checks the certificate and its name.
BOOST_DEFINE_ENUM_CLASS(Tls, off, require, verify)

struct Host {
  std::string name;
  uint16_t port = 0;
};

struct Address {
  Protocol protocol{};
  std::string user, password, database;
  std::vector<Host> hosts;
  std::optional<Tls> tls;
  std::string authority_file;

  // Unless it was chosen: `verify`, but `off` on loopback where no authority is named.
  [[nodiscard]] Tls tls_for(const Host& host) const;
  // The system's certificates, unless a file was named.
  [[nodiscard]] std::string authorities() const;
  // The URL with no password.
  [[nodiscard]] std::string shown() const;
};

// Reads scheme://user:password@host:port,host:port/database?sslmode=...&sslrootcert=... Throws
// std::invalid_argument, whose message repeats no part of the URL.
Address parse_address(std::string_view url);

// `text` without whatever may be a password in a URL.
std::string without_passwords(std::string_view text);

}  // namespace holdfast::sql
