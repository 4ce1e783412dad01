#pragma once

#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/steady_timer.hpp>

#include <atomic>
#include <mutex>
#include <unordered_set>

#include "http/server.h"

namespace holdfast::http {

using Socket =
    boost::asio::basic_stream_socket<boost::asio::ip::tcp, boost::asio::io_context::executor_type>;
using Instant = std::chrono::steady_clock::time_point;

// What all of a server's threads share.
struct Shared {
  ServerOptions options;
  Handler* handler = nullptr;
  std::atomic<size_t> connections = 0;
  std::atomic<size_t> held_bytes = 0;
};

class Connection;

// One thread and its connections. Other threads may only call `adopt`, `deliver` and `drain`.
class Loop {
 public:
  explicit Loop(Shared& shared) : shared(shared) {}

  // Returns once it has been drained.
  void run();
  void adopt(Socket socket);
  void deliver(std::shared_ptr<Connection> connection, Responder::Render render);
  void drain();

  void forget(const std::shared_ptr<Connection>& connection);
  void end_round_soon();
  [[nodiscard]] bool draining() const { return draining_; }
  // Both are read a few times a second, not once a request.
  [[nodiscard]] Instant now() const { return now_; }
  [[nodiscard]] std::string_view date_header() const { return date_header_; }

  Shared& shared;
  boost::asio::io_context io{1};

 private:
  using Mail = std::vector<std::pair<std::shared_ptr<Connection>, Responder::Render>>;

  void tick();
  void read_mail();

  boost::asio::steady_timer ticker_{io};
  std::unordered_set<std::shared_ptr<Connection>> connections_;
  Instant now_;
  std::string date_header_;
  bool round_is_ending_ = false;
  bool draining_ = false;

  std::mutex mail_mutex_;
  Mail mail_;
};

}  // namespace holdfast::http
