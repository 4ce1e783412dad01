#pragma once

#include <chrono>

#include "http/message.h"

namespace holdfast::http {

struct ServerOptions {
  std::string host;
  std::string port;  // "0" takes any that is free.
  size_t threads = 1;
  size_t connections_max = 20'000;
  size_t body_bytes_max = size_t{16} << 20;
  size_t streamed_body_bytes_max = size_t{1} << 30;
  // Bodies being read and replies being written, over all connections.
  size_t held_bytes_max = size_t{192} << 20;
  // To send a request or take a reply. Every 16 KiB moved earns a second back.
  std::chrono::seconds transfer_timeout{10};
  std::chrono::seconds idle_timeout{75};
};

// An HTTP/1.x server that knows no route.
class Server {
 public:
  // Listens at once, and throws std::runtime_error if it cannot. Connections queue until `start`.
  explicit Server(ServerOptions options);
  ~Server();
  Server(const Server&) = delete;
  Server& operator=(const Server&) = delete;

  // Such as http://127.0.0.1:7400.
  [[nodiscard]] std::string url() const;
  void start(Handler& handler);
  // Stops listening, and returns when every request that had begun has been answered.
  void stop();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace holdfast::http
