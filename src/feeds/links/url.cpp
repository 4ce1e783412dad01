#include "feeds/links/url.h"

#include <fmt/core.h>
#include <boost/url/parse.hpp>

#include "wire/input.h"

namespace holdfast::feeds {

Url::Url(std::string_view text, std::string_view scheme, std::string_view secure_scheme) {
  const auto url = boost::urls::parse_absolute_uri(text);
  const bool is_whole =
      url && !url->encoded_host().empty() && (!url->has_port() || url->port_number() > 0) &&
      // Otherwise a password with a slash in it could be taken for a path, and shown.
      (url->has_userinfo() || url->encoded_path().find('@') == std::string_view::npos) &&
      text.find("%00") == std::string_view::npos;
  if (!is_whole || (url->scheme() != scheme && url->scheme() != secure_scheme)) {
    throw wire::BadInput{
        "url",
        fmt::format("must be {}://[USER:PASSWORD@]HOST[:PORT][/...], or the same with {}://, "
                    "with any other special characters percent-encoded",
                    scheme, secure_scheme)};
  }
  is_secure = url->scheme() == secure_scheme;
  user = url->user();
  password = url->password();
  host = url->host_address();
  port = url->port_number();
  path = url->path();
  if (!path.empty()) path.erase(0, 1);
  query = std::string(url->encoded_query());
  host_as_given = std::string(url->encoded_host());
  origin = std::string(url->scheme()) + "://" + std::string(url->encoded_host_and_port());
  shown = origin + std::string(url->encoded_path());
}

Url amqp_url(std::string_view text) {
  Url url(text, "amqp", "amqps");
  if (!url.query.empty()) throw wire::BadInput{"url", "takes no query"};
  return url;
}

Url redis_url(std::string_view text) {
  Url url(text, "redis", "rediss");
  if (!url.query.empty() || url.path.find_first_not_of("0123456789") != std::string::npos)
    throw wire::BadInput{"url", "must end in the host, its port or a database's number"};
  // Clients disagree on whether a lone name before the @ is the user or the password.
  if (!url.user.empty() && url.password.empty())
    throw wire::BadInput{"url", "must have a colon before its password"};
  return url;
}

}  // namespace holdfast::feeds
