#pragma once

// How a command is told to reach a database.

#include <filesystem>

#include "store/sql/address.h"

namespace holdfast::cli {

// What may be kept out of the URL. Each wins over the URL's.
struct DatabaseAccess {
  std::filesystem::path password_file;  // Or else HOLDFAST_STORE_PASSWORD.
  std::string tls;
  std::string authority_file;
};

// Throws UsageError, whose message holds no password.
sql::Address address_of(const std::string& url, const DatabaseAccess& access);

}  // namespace holdfast::cli
