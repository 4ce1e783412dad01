#include "cli/store_options.h"

#include <absl/strings/strip.h>

#include "base/files.h"
#include "cli/environment.h"

namespace holdfast::cli {

namespace {

// The first line, as any editor saves it.
std::string read_password(const std::filesystem::path& file) {
  const std::optional<std::string> line = read_line(file);
  if (!line) throw UsageError("--store-password-file names no file that exists");
  std::string password(absl::StripPrefix(absl::StripSuffix(*line, "\r"), "\xEF\xBB\xBF"));
  if (password.empty() || password.find('\0') != std::string::npos)
    throw UsageError("--store-password-file must start with the password, in UTF-8");
  return password;
}

}  // namespace

sql::Address address_of(const std::string& url, const DatabaseAccess& access) {
  sql::Address address;
  try {
    address = sql::parse_address(url);
  } catch (const std::invalid_argument& error) {
    throw UsageError(error.what());
  }
  if (!access.password_file.empty()) {
    address.password = read_password(access.password_file);
  } else if (const auto password = environment("HOLDFAST_STORE_PASSWORD")) {
    address.password = *password;
  }
  if (!access.tls.empty()) address.tls = enum_named<sql::Tls>(access.tls);
  if (!access.authority_file.empty()) address.authority_file = access.authority_file;
  return address;
}

}  // namespace holdfast::cli
