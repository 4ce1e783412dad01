#pragma once

#include <cstdint>
#include <string>

namespace holdfast::feeds {

// Its parts are decoded.
struct Url {
  // Throws BadInput, which repeats no part of it. The second scheme is the first with TLS.
  Url(std::string_view text, std::string_view scheme, std::string_view secure_scheme);

  bool is_secure = false;
  std::string user, password, host;
  uint16_t port = 0;          // Where it is given.
  std::string path;           // With no first slash.
  std::string query;          // Still encoded.
  std::string host_as_given;  // Still encoded, and in brackets if need be.
  std::string origin;         // With no user or password.
  std::string shown;          // The origin and the path.
};

inline Url http_url(std::string_view text) { return {text, "http", "https"}; }
Url amqp_url(std::string_view text);
Url redis_url(std::string_view text);

}  // namespace holdfast::feeds
