#pragma once

#include <simdjson.h>

#include <functional>

#include "domain/quantity.h"
#include "http/client.h"

namespace holdfast::cli {

// The server that HOLDFAST_URL and HOLDFAST_KEY name: by default, the local one.
class Remote {
 public:
  explicit Remote(std::chrono::seconds timeout);

  struct Answer {
    std::string text;
    simdjson::dom::element json;  // Valid until the next request.
  };
  // Both throw std::runtime_error, with the server's words, if it refuses.
  Answer get(const std::string& target) {
    return accepted(client.fetch(http::Method::get, target));
  }
  Answer post(const std::string& target, std::string body) {
    return accepted(client.fetch(http::Method::post, target, std::move(body)));
  }
  Answer accepted(http::Response response);

  // Visits each page's `items`. `target` has a query, which may be empty.
  void for_each_page(const std::string& target,
                     const std::function<void(simdjson::dom::array)>& visit);
  void for_each_item(const std::string& target,
                     const std::function<void(simdjson::dom::element)>& visit);

  http::Client client;

 private:
  simdjson::dom::parser parser_;
};

inline std::string_view text_of(simdjson::dom::element text) { return text.get_string().value(); }
Quantity quantity_of(simdjson::dom::element number);

}  // namespace holdfast::cli
