#pragma once

#include <chrono>
#include <functional>
#include <stdexcept>

#include "http/message.h"

namespace holdfast::http {

struct ClientError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// Sends requests to one server over a few kept-alive connections. For one thread.
class Client {
 public:
  using OnResponse = absl::AnyInvocable<void(Response)>;

  // Throws ClientError unless `url` is http://HOST[:PORT][/PREFIX].
  Client(const std::string& url, const std::string& key, std::chrono::seconds timeout);
  ~Client();
  Client(const Client&) = delete;
  Client& operator=(const Client&) = delete;

  // Starts a request on an idle connection, or on a new one. `on_response` may start more.
  void send(Method method, const std::string& target, std::string body, OnResponse on_response);
  // Returns when every request has its response. Throws ClientError if one cannot be had.
  void run();

  Response fetch(Method method, const std::string& target, std::string body = {});
  // Posts a CSV file whose bytes `next_piece` gives, until it gives none or the server answers.
  Response upload(const std::string& target, std::function<std::string()> next_piece);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

// `text` as one segment of a path, or one value in a query.
std::string percent_encoded(std::string_view text);

}  // namespace holdfast::http
