#include "store/sql/address.h"

#include <absl/strings/ascii.h>
#include <fmt/core.h>
#include <boost/url/decode_view.hpp>
#include <boost/url/pct_string_view.hpp>

#include <algorithm>
#include <charconv>
#include <stdexcept>

namespace holdfast::sql {
namespace {

[[noreturn]] void refuse(std::string_view problem) {
  throw std::invalid_argument(fmt::format(
      "the database's URL {}. Its form is postgres://user:password@host:port/database, or the "
      "same with mysql://",
      problem));
}

// Removes and returns what comes before the first `separator`, or else all of `text`.
std::string_view take_until(std::string_view& text, char separator) {
  const std::string_view taken = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(text.size(), taken.size() + 1));
  return taken;
}

std::string decoded(std::string_view text) {
  const auto encoded = boost::urls::make_pct_string_view(text);
  if (!encoded) refuse("has a % that starts no escape: write it as %25");
  std::string plain = encoded->decode();
  if (plain.find('\0') != std::string::npos) refuse("holds %00");
  return plain;
}

Host parse_host(std::string_view text, Protocol protocol) {
  Host host{.port = static_cast<uint16_t>(protocol == Protocol::postgres ? 5432 : 3306)};
  if (text.starts_with('[')) {
    host.name = take_until(text, ']').substr(1);
    if (!take_until(text, ':').empty()) refuse("has more after a host's ] than a port");
  } else {
    host.name = decoded(take_until(text, ':'));
  }
  if (host.name.empty()) refuse("names no host");
  if (text.empty()) return host;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), host.port);
  if (error != std::errc() || end != text.end() || host.port == 0)
    refuse("has a port that is no number from 1 to 65535");
  return host;
}

// By PostgreSQL's names or MySQL's.
void apply_parameter(Address& address, std::string_view name, const std::string& value) {
  if (name == "sslrootcert" || name == "ssl-ca") {
    address.authority_file = value;
    return;
  }
  if (name != "sslmode" && name != "ssl-mode")
    refuse("takes only the parameters sslmode and sslrootcert, or ssl-mode and ssl-ca");
  const std::string mode = absl::AsciiStrToLower(value);
  if (mode == "disable" || mode == "disabled") {
    address.tls = Tls::off;
  } else if (mode == "require" || mode == "required") {
    address.tls = Tls::require;
  } else if (mode == "verify-full" || mode == "verify_identity") {
    address.tls = Tls::verify;
  } else {
    refuse(
        "takes an sslmode of disable, require or verify-full, or an ssl-mode of DISABLED, REQUIRED "
        "or VERIFY_IDENTITY");
  }
}

bool is_loopback(const std::string& host) {
  const bool is_numeric = host.find_first_not_of("0123456789.") == std::string::npos;
  return host == "localhost" || host == "::1" || (is_numeric && host.starts_with("127."));
}

}  // namespace

Tls Address::tls_for(const Host& host) const {
  return tls.value_or(is_loopback(host.name) && authority_file.empty() ? Tls::off : Tls::verify);
}

std::string Address::authorities() const {
  return authority_file.empty() ? "/etc/ssl/certs/ca-certificates.crt" : authority_file;
}

std::string Address::shown() const {
  std::string url = fmt::format("{}://{}", name_of(protocol), user);
  for (char separator = '@'; const Host& host : hosts) {
    const bool is_ipv6 = host.name.find(':') != std::string::npos;
    url += fmt::format("{}{}:{}", std::exchange(separator, ','),
                       is_ipv6 ? "[" + host.name + "]" : host.name, host.port);
  }
  return url + "/" + database;
}

// A list of hosts is no URL to a general parser.
Address parse_address(std::string_view url) {
  Address address;
  const std::string_view scheme = take_until(url, ':');
  const bool is_mysql = scheme == "mysql" || scheme == "mariadb";
  if ((!is_mysql && scheme != "postgres" && scheme != "postgresql") || !url.starts_with("//"))
    refuse("has no known scheme");
  address.protocol = is_mysql ? Protocol::mysql : Protocol::postgres;

  // The last one, so that a password may hold any character but a bare %.
  const size_t at = url.rfind('@');
  if (at == std::string_view::npos) refuse("names no user");
  std::string_view login = url.substr(2, at - 2);
  address.user = decoded(take_until(login, ':'));
  address.password = decoded(login);
  if (address.user.empty()) refuse("names no user");

  std::string_view parameters = url.substr(at + 1);
  std::string_view path = take_until(parameters, '?');
  std::string_view hosts = take_until(path, '/');
  do {
    address.hosts.push_back(parse_host(take_until(hosts, ','), address.protocol));
  } while (!hosts.empty());
  address.database = decoded(path);
  if (address.database.empty()) refuse("names no database");
  while (!parameters.empty()) {
    std::string_view value = take_until(parameters, '&');
    const std::string_view name = take_until(value, '=');
    apply_parameter(address, name, decoded(value));
  }
  return address;
}

std::string without_passwords(std::string_view text) {
  const size_t scheme_end = text.find("://");
  const size_t at = text.rfind('@');
  if (scheme_end == std::string_view::npos || at == std::string_view::npos || at < scheme_end)
    return std::string(text);
  return fmt::format("{}://...{}", text.substr(0, scheme_end), text.substr(at));
}

}  // namespace holdfast::sql
