#include "http/loop.h"

#include <absl/time/clock.h>
#include <boost/asio/post.hpp>

#include "http/connection.h"

namespace holdfast::http {

void Loop::run() {
  tick();
  io.run();
}

void Loop::tick() {
  now_ = std::chrono::steady_clock::now();
  date_header_ =
      absl::FormatTime("Date: %a, %d %b %Y %H:%M:%S GMT\r\n", absl::Now(), absl::UTCTimeZone());
  // One sweep is far cheaper than a timer for each request.
  std::vector<std::shared_ptr<Connection>> late;
  for (const auto& connection : connections_) {
    connection->look_for_hangup();
    if (connection->is_late()) late.push_back(connection);
  }
  for (const auto& connection : late) connection->time_out();
  if (draining_ && connections_.empty()) return;
  ticker_.expires_after(std::chrono::milliseconds(draining_ ? 10 : 250));
  ticker_.async_wait([this](boost::system::error_code /*cancelled*/) { tick(); });
}

void Loop::adopt(Socket socket) {
  boost::asio::post(io, [this, socket = std::move(socket)]() mutable {
    const auto connection = std::make_shared<Connection>(*this, std::move(socket));
    connections_.insert(connection);
    connection->start();
  });
}

void Loop::forget(const std::shared_ptr<Connection>& connection) { connections_.erase(connection); }

void Loop::deliver(std::shared_ptr<Connection> connection, Responder::Render render) {
  bool was_empty = false;
  {
    const std::lock_guard lock(mail_mutex_);
    was_empty = mail_.empty();
    mail_.emplace_back(std::move(connection), std::move(render));
  }
  if (was_empty) boost::asio::post(io, [this] { read_mail(); });
}

void Loop::read_mail() {
  Mail mail;
  {
    const std::lock_guard lock(mail_mutex_);
    mail.swap(mail_);
  }
  for (auto& [connection, render] : mail) connection->continue_with(std::move(render));
}

void Loop::end_round_soon() {
  if (std::exchange(round_is_ending_, true)) return;
  boost::asio::post(io, [this] {
    round_is_ending_ = false;
    shared.handler->end_round();
  });
}

void Loop::drain() {
  boost::asio::post(io, [this] {
    draining_ = true;
    for (const auto& connection : connections_) connection->hurry();
    ticker_.cancel();
  });
}

}  // namespace holdfast::http
